"""What retrieval and answer runs share: the fingerprint, and the walk over conversations and methods."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import click

import prismdb
from bench.data import Conversation, digest_of
from bench.quality.bundle import RUN, Bundle, digest_of_sources
from bench.quality.memory import Memory
from bench.quality.methods import METHODS, Method
from bench.tokens import TOKENIZER

Record = dict[str, Any]
# Given a conversation, its memory, a method's name and the method: a record for each thing asked.
Ask = Callable[[Conversation, Memory, str, Method], list[Record]]


@dataclass(frozen=True)
class Plan:
    conversations: Sequence[Conversation]
    methods: Sequence[str]
    embedder: prismdb.Embedder
    ranker: Path | None = None

    def fingerprint(self, **settings: object) -> dict[str, Any]:
        """All that decides the result. A version number alone would miss an edit in a checkout."""
        product = Path(prismdb.__file__).parent
        return {
            **settings,
            "data": {str(conversation): conversation.digest() for conversation in self.conversations},
            "methods": list(self.methods),
            "embedder": self.embedder.name,
            "tokenizer": TOKENIZER,
            "product": {
                "version": metadata.version("prismdb-memory"),
                "sources": digest_of_sources([*product.rglob("*.py"), *product.rglob("*.json")]),
                "ranker": self.ranker and digest_of(self.ranker),
            },
            "harness": digest_of_sources(list(Path(__file__).parents[1].rglob("*.py"))),
        }


def ask_all(bundle: Bundle, plan: Plan, ask: Ask) -> None:
    """Write the records that the bundle lacks, a conversation at a time."""
    now = datetime.fromisoformat(bundle.read(RUN)["started"])
    ranker = prismdb.Ranker.load(plan.ranker) if plan.ranker else None
    for conversation in plan.conversations:
        if not (wanted := unasked(bundle, plan, conversation)):
            continue
        folder = bundle.work / str(conversation)
        with Memory(conversation.messages(), folder, plan.embedder, now, conversation.files, ranker) as memory:
            for name in wanted:
                click.echo(f"{conversation}: {name}", err=True)
                method = METHODS[name](memory)
                _note_memory(bundle, conversation, memory)
                bundle.write(records_file(str(conversation), name), ask(conversation, memory, name, method))
        shutil.rmtree(folder, ignore_errors=True)


def unasked(bundle: Bundle, plan: Plan, conversation: Conversation) -> list[str]:
    """The methods whose records the bundle lacks."""
    return [name for name in plan.methods if not bundle.has(records_file(str(conversation), name))]


def records_file(conversation: str, method: str) -> str:
    return f"records/{conversation}/{method}.json"


def memory_file(conversation: str) -> str:
    return f"memories/{conversation}.json"


def by_tier(fingerprint: Mapping[str, Any]) -> dict[str, list[str]]:
    """The conversations of a run."""
    tiers: dict[str, list[str]] = {}
    for conversation in fingerprint["data"]:
        tiers.setdefault(conversation.partition("/")[0], []).append(conversation)
    return tiers


def _note_memory(bundle: Bundle, conversation: Conversation, memory: Memory) -> None:
    """The first build's times are kept: opening a finished memory again takes none."""
    name = memory_file(str(conversation))
    if not bundle.has(name) or (memory.built and not bundle.read(name)["prismdb"]):
        facts = {"messages": len(memory.messages), "replay_tokens": memory.replay_tokens, "prismdb": memory.built}
        bundle.write(name, facts)
