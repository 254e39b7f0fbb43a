"""What each ranking signal is worth: evidence recall with it left out."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click

import prismdb
from bench.data import Conversation, find_conversations
from bench.embedders import default_embedder
from bench.options import FOLDER, vector_cache
from bench.quality.yardstick import check, key_passages
from bench.tokens import count_tokens
from prismdb.recall import selection
from prismdb.recall.signals import SIGNALS

_NOTHING = "nothing"

Shares = dict[str, dict[str, dict[str, list[float]]]]  # by the signal left out, the tier and the category


@click.command()
@click.argument("roots", nargs=-1, required=True, type=FOLDER)
@click.option("--tier", "tiers", multiple=True, help="Measure only these tiers.")
@click.option("--budget", default=1000, show_default=True)
@vector_cache
def ablation(roots: tuple[Path, ...], tiers: tuple[str, ...], budget: int, vector_cache: Path | None) -> None:
    """Leave out each ranking signal in turn, and print the change in evidence recall."""
    shares: Shares = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    embedder = default_embedder(vector_cache)
    for conversation in find_conversations(roots, tiers):
        _measure(conversation, embedder, budget, shares)
    recalls = {
        name: {tier: 100 * mean(map(mean, categories.values())) for tier, categories in by_tier.items()}
        for name, by_tier in shares.items()
    }
    whole = recalls.pop(_NOTHING)
    click.echo(f"| Left out | {' | '.join(whole)} |\n|---|{'---|' * len(whole)}")
    click.echo(f"| {_NOTHING} | {' | '.join(f'{recall:.1f}' for recall in whole.values())} |")
    for name, by_tier in recalls.items():
        click.echo(f"| `{name}` | {' | '.join(f'{by_tier[tier] - whole[tier]:+.1f}' for tier in whole)} |")


def _measure(conversation: Conversation, embedder: prismdb.Embedder, budget: int, shares: Shares) -> None:
    messages, questions = conversation.messages(), conversation.questions()
    now = datetime.now(UTC)
    with (
        TemporaryDirectory() as folder,
        prismdb.open(
            Path(folder) / "memory.prism", embedder=embedder, count_tokens=lru_cache(4096)(count_tokens)
        ) as db,
    ):
        db.add(messages, source="chat")
        for question, keys in zip(questions, key_passages(messages, questions), strict=True):
            for name in [_NOTHING, *(signal.__name__ for signal in SIGNALS)] if keys else []:
                with patch.object(selection, "SIGNALS", [signal for signal in SIGNALS if signal.__name__ != name]):
                    pack = db.recall(question.text, budget=budget, now=now)
                shares[name][conversation.tier][question.category].append(mean(check(pack.text, keys)["held"]))
