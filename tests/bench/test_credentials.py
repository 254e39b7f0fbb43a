import json
from random import Random

from click.testing import CliRunner

from bench.__main__ import main
from bench.credentials.command import is_caught
from bench.credentials.made_up import plant


def test_a_secret_that_is_partly_left_is_not_caught():
    assert is_caught(plant("«ghp_‹alnum 36›» tail", "JSON", Random(0)))
    assert not is_caught(plant("«ghp_‹alnum 36› tail»", "JSON", Random(0)))


def test_the_command_reports_catches_and_hits_in_the_logs(tmp_path):
    (tmp_path / "log.jsonl").write_text(json.dumps({"message": ["$ env\nDB_PASSWORD=tiger77"]}))
    result = CliRunner().invoke(main, ["credentials", str(tmp_path), "--rounds", "1", "--hostile-chars", "1000"])
    assert result.exit_code == 0, result.output
    assert "| All |" in result.output and "| Full | 1 |" in result.output and "| Keys only | 0 |" in result.output


def test_a_folder_without_logs_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["credentials", str(tmp_path)])
    assert result.exit_code == 1 and "holds no text" in result.output
