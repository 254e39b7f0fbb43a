"""Whether `context` finds a follow-up's evidence as often as that of the same question written out."""

import json
import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from bench import options
from bench.cases import planting
from bench.data import EVERYDAY, Message
from bench.embedders import chosen_embedder
from bench.measure import table
from bench.people import SOURCE, memory_of

WORDINGS = ("follow_up", "written_out")

_FOLDER = Path(__file__).parent / "cases" / "follow_ups"
_EXCHANGES_BEFORE = 150


def history_of(case: dict[str, Any], others: Sequence[list[Message]], seed: int) -> list[Message]:
    """Other subjects, the exchanges with the answer, a gap of more subjects, and the latest turns."""
    exchanges = random.Random(seed).sample(others, _EXCHANGES_BEFORE + case["gap"])
    exchanges.insert(_EXCHANGES_BEFORE, case["earlier"])
    return [turn for exchange in (*exchanges, case["latest"]) for turn in exchange]


@click.command("follow-ups")
@click.option("--cases", "name", type=click.Choice(["held-out", "tuning"]), default="held-out", show_default=True)
@click.option("--budget", type=click.IntRange(min=1), default=1000, show_default=True)
@options.embedder
@options.vector_cache
def follow_ups(name: str, budget: int, embedder: str | None, vector_cache: Path | None) -> None:
    """Ask for something said earlier, as a follow-up and written out, and look for it in `context`."""
    model = chosen_embedder(embedder, vector_cache)
    cases = [json.loads(line) for line in (_FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
    everyday = (
        planting.read_cases(EVERYDAY, writer)
        for writer in ("parent", "developer", "retiree", "student", "manager", "caterer")
    )
    blocks = [block for each in everyday for case in each for block in case.blocks]
    others = [block for block in blocks if [turn["role"] for turn in block] == ["user", "assistant"]]
    others += [[*block, {"role": "assistant", "content": "Noted."}] for block in blocks if block[-1]["role"] == "user"]
    found: dict[str, list[list[float]]] = defaultdict(list)
    for seed, case in enumerate(cases):
        with memory_of(history_of(case, others, seed), embedder=model) as db:
            sent = [
                [each["content"] for each in db.context(case[key], source=SOURCE, budget=budget)] for key in WORDINGS
            ]
        shares = [statistics.fmean(needle in "\n".join(texts) for needle in case["needles"]) for texts in sent]
        for kind in (case["kind"], *["all follow-ups"] * (case["kind"] != "new_subject")):
            found[kind].append(shares)
    rows = (
        [kind, str(len(shares)), *(f"{100 * statistics.fmean(column):.1f}" for column in zip(*shares, strict=True))]
        for kind, shares in sorted(found.items())
    )
    click.echo(table(("Kind", "Cases", "As a follow-up, %", "Written out, %"), rows))
