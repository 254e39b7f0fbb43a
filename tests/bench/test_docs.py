import re
import shlex
from pathlib import Path

from bench.__main__ import main

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"


def test_the_documented_commands_are_accepted(tmp_path, monkeypatch):
    for folder in (
        "BEAM",
        "locomo",
        "claude-code-log",
        "prismdb/runs/retrieval",
        "prismdb/runs/ours",
        "prismdb/runs/baselines",
    ):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "prismdb")
    lines = re.findall(r"^python -m bench (.*)", PAGE.read_text(encoding="utf-8").replace("\\\n", ""), re.MULTILINE)
    commands = [shlex.split(line, comments=True) for line in lines]
    for name, *arguments in commands:
        main.commands[name].make_context(name, arguments)
    assert {name for name, *_ in commands} >= {"retrieval", "answer", "report", "verify", "speed", "embedding", "scale"}
