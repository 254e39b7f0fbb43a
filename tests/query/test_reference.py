"""The examples of docs/query.md, run in order."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from prismdb.cli import main
from prismdb.query.schema import TABLES

PAGE = (Path(__file__).parents[2] / "docs" / "query.md").read_text()
EXAMPLES = re.findall(r"^```(python|sql|console)\n(.*?)^```\n(?:```text\n(.*?)^```\n)?", PAGE, re.MULTILINE | re.DOTALL)


def test_the_examples_run_and_print_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code, shown in EXAMPLES:
        if language == "python":
            exec(code, names)
        elif language == "console":
            for line in code.splitlines():
                result = CliRunner().invoke(main, shlex.split(line)[2:])
                assert (result.exit_code, bool(result.stdout)) == (0, True), line
        elif shown:
            result = CliRunner().invoke(main, ["query", "memory.prism", code])
            assert [line.rstrip() for line in (result.stdout or result.stderr).splitlines()] == shown.splitlines()
        else:
            for statement in filter(str.strip, code.split(";")):
                assert names["db"].query(statement), statement
    names["db"].close()


def test_the_page_lists_every_column():
    for table, columns in TABLES.items():
        (listed,) = re.findall(rf"^\| `{table}` \|.*\|(.*)\|$", PAGE, re.MULTILINE)
        assert set(re.findall(r"`(\w+)`", listed)) == set(columns)
