"""Has the evaluator judge a bundle's answers, in as many attempts as it takes."""

import subprocess
import sys
from collections.abc import Sequence

from bench.errors import BenchError
from bench.quality.answering import answers_file
from bench.quality.bundle import Bundle, OpenBundle
from bench.quality.evaluator import Answers, Evaluator, finished_categories, judge_host
from bench.quality.run import Record


def judge(
    bundle: OpenBundle, evaluator: Evaluator, tier: str, conversations: Sequence[str], methods: Sequence[str]
) -> None:
    """Each attempt gets a folder, with the categories that no earlier one finished: none is paid for twice."""
    if not (left := _unjudged(bundle, conversations, methods)):
        return
    attempt = f"judging/{tier}/attempt-{len(list(bundle.folder.glob(f'judging/{tier}/attempt-*'))) + 1}"
    command = evaluator.command(bundle.folder / attempt, tier, len({name for name, _ in left}), methods)
    bundle.write(f"{attempt}/command.json", command)
    bundle.write(f"{attempt}/host.json", judge_host())
    for (conversation, method), answers in left.items():
        bundle.write(f"{attempt}/{conversation.partition('/')[2]}/{method}.json", answers)
    # Its log goes to the terminal and not into the bundle, as a traceback could show its key.
    done = subprocess.run(
        command, cwd=evaluator.checkout, env=evaluator.environment(), stdout=sys.__stderr__, pass_fds=[bundle.lock]
    )
    if left := _unjudged(bundle, conversations, methods):
        names = ", ".join(dict.fromkeys(conversation for conversation, _ in left))
        raise BenchError(
            f"the evaluator exited with status {done.returncode} and left {names} unfinished; "
            "mend the error that it printed and run the same command to resume"
        )


def verdicts(bundle: Bundle, conversation: str, method: str) -> dict[str, list[Record]]:
    """The evaluator's results for each category that it finished, in any attempt."""
    tier, _, name = conversation.partition("/")
    answers: Answers = bundle.read(answers_file(conversation, method))
    outputs = sorted(bundle.folder.glob(f"judging/{tier}/attempt-*/{name}/evaluation-{method}.json"))
    return {category: rows for output in outputs for category, rows in finished_categories(output, answers).items()}


def judge_hosts(bundle: Bundle) -> list[str]:
    """Those of the attempts that gave any verdict."""
    attempts = {output.parents[1] for output in bundle.folder.glob("judging/*/*/*/evaluation-*.json")}
    return sorted({bundle.read(f"{attempt.relative_to(bundle.folder)}/host.json") for attempt in attempts})


def _unjudged(bundle: Bundle, conversations: Sequence[str], methods: Sequence[str]) -> dict[tuple[str, str], Answers]:
    left = {}
    for conversation in conversations:
        for method in methods:
            done, answers = verdicts(bundle, conversation, method), bundle.read(answers_file(conversation, method))
            if rest := {category: rows for category, rows in answers.items() if category not in done}:
                left[conversation, method] = rest
    return left
