"""BEAM's own evaluator, run unmodified from the user's checkout."""

import json
import math
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bench.errors import BenchError
from bench.quality import keys
from bench.quality.bundle import digest_of_sources
from bench.quality.run import Record

ORDERING = "event_ordering"
CATEGORIES = (
    "abstention",
    "contradiction_resolution",
    ORDERING,
    "information_extraction",
    "instruction_following",
    "knowledge_update",
    "multi_session_reasoning",
    "preference_following",
    "summarization",
    "temporal_reasoning",
)
OFFICIAL_HOST = "api.openai.com"

Answers = dict[str, list[dict[str, str]]]  # its input: each category's questions and responses, in order


@dataclass(frozen=True)
class Evaluator:
    checkout: Path
    python: str
    workers: int

    def command(self, folder: Path, tier: str, conversations: int, methods: Sequence[str]) -> list[str]:
        """It judges each `folder/N/METHOD.json`. It must be run in the checkout, where it looks for the rubrics."""
        return [
            *(self.python, "-B", "-m", "src.evaluation.run_evaluation"),
            *("--input_directory", str(folder.resolve()), "--chat_size", tier),
            *("--start_index", "0", "--end_index", str(conversations)),
            *("--max_workers", str(self.workers), "--allowed_result_files", *(f"{name}.json" for name in methods)),
        ]

    def environment(self) -> dict[str, str]:
        """It builds two clients that it never uses, which crash unless the key's variable is set."""
        inherited = {name: value for name, value in os.environ.items() if name != keys.READER_VARIABLE}
        # It opens the rubrics in the default encoding, and some are not ASCII.
        return inherited | {keys.JUDGE_VARIABLE: self.key(), "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}

    def key(self) -> str:
        """The one that the judge is sent."""
        config = self.checkout / "src" / "llms_config.json"
        try:
            key = json.loads(config.read_bytes())["gpt"]["api_key"] or os.environ.get(keys.JUDGE_VARIABLE)
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = type(error).__name__  # its text could quote the file
            raise BenchError(f"cannot read gpt.api_key from {config} ({cause}); restore it with git") from None
        if not key:
            raise BenchError(f"BEAM's judge has no key; put an OpenAI key in {keys.JUDGE_VARIABLE}")
        return str(key)

    def rubrics_file(self, conversation: str) -> Path:
        return self.checkout / "chats" / conversation / "probing_questions" / "probing_questions.json"


def judge_host() -> str:
    """The evaluator names no address for its judge, so these variables redirect it."""
    url = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    return (urlsplit(url).hostname or "an unknown host") if url else OFFICIAL_HOST


def identify(checkout: Path) -> dict[str, Any] | None:
    """None if the checkout has no evaluator. Only code counts, since `src/llms_config.json` is there to be edited."""
    if not (checkout / "src" / "evaluation" / "run_evaluation.py").exists():
        return None
    versioned = (checkout / ".git").exists()
    if versioned and (edited := _git(checkout, "diff", "--name-only", "HEAD", "--", "src/*.py")):
        raise BenchError(f"BEAM's code has been edited ({', '.join(edited.split())}); restore it with git")
    return {
        "commit": _git(checkout, "rev-parse", "HEAD") if versioned else None,
        "sources": digest_of_sources(list((checkout / "src").rglob("*.py"))),
    }


def finished_categories(output: Path, answers: Answers) -> dict[str, list[Record]]:
    """It prints a conversation's exception and still exits with 0, so only its output tells what it has judged."""
    try:
        verdicts = json.loads(output.read_bytes())
    except (FileNotFoundError, ValueError):  # it finished none, or was killed while it rewrote the file
        return {}
    return {
        category: rows
        for category, rows in verdicts.items()
        if len(rows) == len(answers.get(category, ())) and all(_score_field(category) in row for row in rows)
    }


def official_score(category: str, verdict: Mapping[str, Any]) -> float | None:
    """What BEAM's own report adds up. Kendall's tau is undefined for some answers."""
    score = float(verdict[_score_field(category)])
    return score if math.isfinite(score) else None


def _score_field(category: str) -> str:
    return "tau_norm" if category == ORDERING else "llm_judge_score"


def _git(checkout: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=checkout, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"cannot tell the evaluator's version: {done.stderr.strip()}")
    return done.stdout.strip()
