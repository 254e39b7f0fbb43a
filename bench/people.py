"""Whether `profile` and `context` know the person who asks, and whether `recall` knows their language."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import prismdb
from bench import options
from bench.cases import people
from bench.cases.people import Person
from bench.data import Message
from bench.embedders import chosen_embedder
from bench.measure import table
from bench.tokens import count_tokens

SOURCE = "chat"
PROFILE_TOKENS = 500
RECALL_TOKENS = 200
UNRELATED = "Why is the sky blue?"

Marks = Iterable[tuple[str, float]]  # a measure's name, and one case's value


@contextmanager
def memory_of(messages: Sequence[Message], **opening: Any) -> Iterator[prismdb.Database]:
    with (
        TemporaryDirectory() as folder,
        prismdb.open(Path(folder, "memory.prism"), count_tokens=count_tokens, timezone="UTC", **opening) as db,
    ):
        db.add(messages, source=SOURCE)
        db.maintain()
        yield db


def measured(person: Person, db: prismdb.Scope) -> Marks:
    profile = db.profile(budget=PROFILE_TOKENS)
    standing = db.context(UNRELATED, source=SOURCE)[0]["content"].partition("</standing_instructions>")
    rules = standing[0] if standing[1] else ""
    lasting = "\n".join(f"{turn.text}\n{turn.earlier or ''}" for turn in person.statements)
    yield (
        "profile: quotes that are passing remarks, %",
        100 * statistics.fmean([item.text not in lasting for item in profile.items] or [0]),
    )
    yield (
        "context: passing remarks among the instructions",
        sum(turn.text in rules for turn in person.passing if len(turn.text) > 12),
    )
    for turn in person.statements:
        if turn.kind != people.REVOKED:
            yield "profile: facts found, %", 100 * (turn.needle in profile.text)
        if turn.earlier:
            yield (
                "profile: old versions still shown, %",
                100 * (turn.stale in profile.text and turn.stale not in turn.text),
            )
            alone = turn.stale in profile.text and turn.needle not in profile.text
            yield "profile: old versions shown without the new, %", 100 * alone
        if turn.kind == "instruction":
            yield "context: instructions carried, %", 100 * (turn.needle in rules)
        if turn.kind == people.REVOKED:
            unchecked = turn.stale in rules and turn.needle not in rules
            yield "context: withdrawn instructions carried as if in force, %", 100 * unchecked
        if turn.request:
            sent = db.context(turn.request, source=SOURCE).pack
            yield "context: constraints carried with a request, %", 100 * (turn.needle in str(sent))
        if turn.question:
            pack = db.recall(turn.question, budget=RECALL_TOKENS)
            yield f"recall: facts found in {RECALL_TOKENS} tokens, %", 100 * (turn.needle in pack.text)


@click.command("people")
@click.option("--writer", "writers", type=click.Choice(people.writers()), multiple=True, default=people.HELD_OUT)
@click.option("--language", "names_language", is_flag=True, help="Open each file with its person's language.")
@options.embedder
@options.vector_cache
def known_people(writers: Sequence[str], names_language: bool, embedder: str | None, vector_cache: Path | None) -> None:
    """Plant each person's 15 facts among passing turns, and look for them. By default, the held-out people."""
    model = chosen_embedder(embedder, vector_cache)
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for writer in writers:
        for seed, person in enumerate(people.people_of(writer)):
            with memory_of(
                person.history(seed), embedder=model, language=person.language if names_language else None
            ) as db:
                for name, value in measured(person, db):
                    values[name][writer].append(value)
    rows = (
        [
            name,
            *(
                f"{statistics.fmean(each):.1f} ({len(each)})" if (each := by_writer[writer]) else ""
                for writer in writers
            ),
        ]
        for name, by_writer in sorted(values.items())
    )
    click.echo(table(("Mean (cases)", *writers), rows))
