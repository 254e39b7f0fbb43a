"""Finds what would keep answers from being judged, before a reader is paid for them."""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bench.data import Conversation
from bench.errors import BenchError
from bench.quality import keys
from bench.quality.evaluator import CATEGORIES, ORDERING, Answers, Evaluator, finished_categories, judge_host

_TRIAL = "trial"
_TRIAL_RESPONSE = "I do not know."
_LOG_LINES = 8
# By what the evaluator printed last. The first that matches decides.
_ADVICE = {
    r"ModuleNotFoundError|ImportError": "install its packages for --evaluator-python",
    r"Error code: 40[13]": f"the judge refuses its key: gpt.api_key in src/llms_config.json, or {keys.JUDGE_VARIABLE}",
    r"Error code: 429": "the judge's account has no credit, or is at its rate limit",
    r"Error code: |Connection error|Request timed out": "check that the judge can be reached, and serves its model",
    r"huggingface|sentence.transformers": "it cannot load its models, which it downloads from Hugging Face",
}


def check_data(conversations: Sequence[Conversation], evaluator: Evaluator | None) -> None:
    """Mending a file later would change the run's fingerprint, and lose the replies that were paid for."""
    for conversation in conversations:
        if not (conversation.messages() and conversation.questions()):
            raise BenchError(f"{conversation} has no messages or no questions; check out the data again")
        if evaluator:
            _check_rubrics(conversation, evaluator.rubrics_file(str(conversation)))


def try_evaluator(evaluator: Evaluator, conversation: Conversation) -> None:
    """Has two made-up answers judged, one in each of the ways that it scores. That needs all that a real run needs."""
    key = evaluator.key()
    click.echo(f"Trying the evaluator, with its judge at {judge_host()}. At first it downloads its models.", err=True)
    questions = conversation.questions()
    ordering = [question for question in questions if question.category == ORDERING]
    answers: Answers = {
        question.category: [{"question": question.text, "llm_response": _TRIAL_RESPONSE}]
        for question in (questions[0], *ordering[:1])
    }
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, conversation.name)
        folder.mkdir()
        (folder / f"{_TRIAL}.json").write_text(json.dumps(answers))
        done = subprocess.run(
            evaluator.command(folder.parent, conversation.tier, 1, [_TRIAL]),
            cwd=evaluator.checkout,
            env=evaluator.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        judged = finished_categories(folder / f"evaluation-{_TRIAL}.json", answers)
    if judged.keys() != answers.keys():
        raise _failed_trial(done.returncode, keys.masked(done.stdout, key))


def _check_rubrics(conversation: Conversation, file: Path) -> None:
    """The evaluator takes an answer's rubric from this file by position, and never compares the questions."""
    if not conversation.name.isdecimal():
        raise BenchError(f"the evaluator takes only numbered conversations; move {conversation} out of the checkout")
    try:
        rows = [(category, row) for category, each in json.loads(file.read_bytes()).items() for row in each]
        listed = [(category, row["question"]) for category, row in rows]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BenchError(f"the evaluator needs the rubrics in {file} ({error!r}); check out the data again") from error
    if listed != [(question.category, question.text) for question in conversation.questions()]:
        raise BenchError(f"{file} holds other questions than {conversation} does; keep only the copy in chats/")
    for category, row in rows:
        rubric = row.get("rubric")
        if category not in CATEGORIES:
            raise BenchError(f"the evaluator cannot score {category!r} in {file}; check out the data again")
        if not (rubric and isinstance(rubric, list) and all(isinstance(item, str) for item in rubric)):
            raise BenchError(f"a question of {category} in {file} has no rubric; check out the data again")


def _failed_trial(status: int, log: str) -> BenchError:
    tail = "".join(f"\n  {line:.300}" for line in list(filter(str.strip, log.splitlines()))[-_LOG_LINES:])
    advice = next((words for sign, words in _ADVICE.items() if re.search(sign, tail)), "it left its output incomplete")
    return BenchError(
        f"the evaluator failed its trial, so the reader was not called: {advice} (see docs/benchmarks.md). "
        f"It exited with status {status}, and its log ends:{tail}"
    )
