"""The `scale` command: one long history, a million spans, and thousands of small scopes."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path

import click

import prismdb
from bench import options
from bench.data import Message
from bench.embedders import Hashed, Metered, default_embedder
from bench.finding import find_beam
from bench.measure import (
    Figures,
    describe_machine,
    figure,
    in_own_process,
    latencies,
    machine,
    megabytes_in,
    met,
    peak_megabytes,
    table,
)
from bench.tokens import count_tokens

_QUESTIONS = 100
_MESSAGES_PER_ADD = 200
_MESSAGES_PER_SCOPE = 10
_SENTENCE_END = re.compile(r"(?<=[a-z])(?=[.!?:]\s|$)", re.MULTILINE)
_TITLES = {
    "tokens": "Tokens",
    "spans": "Spans",
    "scopes": "Scopes",
    "load_s": "Load (s)",
    "load_peak_mb": "Peak memory, loading (MB)",
    "size_mb": "On disk (MB)",
    "reopen_s": "Reopen to first result (s)",
    "search_ms": "`search`, median (ms)",
    "recall_ms": "`recall`, median (ms)",
    "recall_p95_ms": "`recall`, p95 (ms)",
    "cold_ms": "A scope's first `search`, median (ms)",
    "warm_ms": "Its next `search`, median (ms)",
    "read_peak_mb": "Peak memory, reading (MB)",
}


@click.command()
@click.argument("beam", type=options.FOLDER)
@click.option("--out", type=options.NEW_FOLDER, default="runs/scale", show_default=True)
@click.option("--case", "cases", type=click.Choice(["history", "spans", "scopes"]), multiple=True, help="Default: all.")
@click.option("--tokens", type=click.IntRange(1), nargs=2, default=(1_000_000, 15_000_000), show_default=True)
@click.option("--spans", type=click.IntRange(1), nargs=2, default=(100_000, 1_000_000), show_default=True)
@click.option("--scopes", type=click.IntRange(1), nargs=2, default=(1, 2_000), show_default=True)
@options.vector_cache
def scale(
    beam: Path,
    out: Path,
    cases: tuple[str, ...],
    tokens: tuple[int, int],
    spans: tuple[int, int],
    scopes: tuple[int, int],
    vector_cache: Path | None,
) -> None:
    """Measure time and peak memory at a small and a large size. Embedding time is left out."""
    out.mkdir(parents=True, exist_ok=True)
    plans: dict[str, tuple[tuple[int, int], Callable[[Path, int], Figures], Callable[[Path], Figures]]] = {
        "history": (tokens, partial(_load_history, beam, vector_cache), partial(_read_history, beam, vector_cache)),
        "spans": (spans, partial(_load_spans, beam), partial(_read_spans, beam)),
        "scopes": (scopes, partial(_load_scopes, beam), partial(_read_scopes, beam)),
    }
    click.echo(f"{describe_machine(machine())}.")
    for case in cases or plans:
        sizes, load, read = plans[case]
        small, large = (_measure(out, load, read, size) for size in sizes)
        (out / f"{case}.json").write_text(json.dumps({"machine": machine(), "small": small, "large": large}, indent=2))
        click.echo(f"\n{growth_table(case, small, large)}")


def growth_table(case: str, small: Figures, large: Figures) -> str:
    growth = {key: large[key] / small[key] for key in small}
    verdicts = {}
    if case == "history":
        verdicts = {
            "recall_ms": f"≤ 3×: {met(growth['recall_ms'] <= 3)}",
            "load_s": f"{growth['load_s'] / growth['tokens']:.2f}× the time per token",
            **{key: f"< 2 GB: {met(large[key] < 2000)}" for key in ("load_peak_mb", "read_peak_mb")},
        }
    rows = (
        [title, figure(small[key]), figure(large[key]), f"{figure(growth[key])}×", verdicts.get(key, "")]
        for key, title in _TITLES.items()
        if key in small
    )
    width = 5 if verdicts else 4
    return table([case.title(), "Small", "Large", "Growth", "Target"][:width], (row[:width] for row in rows))


def _measure(out: Path, load: Callable[[Path, int], Figures], read: Callable[[Path], Figures], size: int) -> Figures:
    with tempfile.TemporaryDirectory(dir=out) as folder:
        file = Path(folder).resolve() / "memory.prism"
        return in_own_process(load, file, size) | {"size_mb": megabytes_in(file.parent)} | in_own_process(read, file)


class _Stopwatch:
    """Times calls, less what they spend in the embedder."""

    def __init__(self, embedder: Metered) -> None:
        self._embedder = embedder
        self.total = 0.0

    def __call__(self, function: Callable[..., object], *arguments: object, **keywords: object) -> float:
        start = time.perf_counter() - self._embedder.seconds
        function(*arguments, **keywords)
        seconds = time.perf_counter() - self._embedder.seconds - start
        self.total += seconds
        return seconds


def _load_history(beam: Path, cache: Path | None, file: Path, size: int) -> Figures:
    tokens = 0

    def additions(db: prismdb.Database) -> Iterator[Callable[[], object]]:
        nonlocal tokens
        for source, messages in _portions(beam, _MESSAGES_PER_ADD):
            yield partial(db.add, messages, source=source)
            tokens += sum(count_tokens(message["content"]) for message in messages)
            if tokens >= size:
                return

    return _load(file, Metered(default_embedder(cache)), additions) | {"tokens": tokens}


def _load_spans(beam: Path, file: Path, size: int) -> Figures:
    def additions(db: prismdb.Database) -> Iterator[Callable[[], object]]:
        for source, messages in _endless_portions(beam, _MESSAGES_PER_ADD):
            yield partial(db.add, messages, source=source)
            if db.stats()["spans"] >= size:
                return

    return _load(file, Metered(Hashed()), additions)


def _load_scopes(beam: Path, file: Path, size: int) -> Figures:
    embedder = Metered(Hashed())
    timed = _Stopwatch(embedder)
    with prismdb.open(file, embedder=embedder) as db:
        for number, (_, messages) in enumerate(islice(_endless_portions(beam, _MESSAGES_PER_SCOPE), size)):
            timed(db.scope(f"user-{number}").add, messages, source="chat")
        timed(db.close)
    return {"scopes": size, "load_s": timed.total, "load_peak_mb": peak_megabytes()}


def _load(
    file: Path, embedder: Metered, additions: Callable[[prismdb.Database], Iterator[Callable[[], object]]]
) -> Figures:
    timed = _Stopwatch(embedder)
    with prismdb.open(file, embedder=embedder, maintenance="manual") as db:
        for add in additions(db):
            timed(add)
        timed(db.maintain)
        timed(db.search, "an index that is built on first use counts too")
        spans = db.stats()["spans"]
        timed(db.close)
    return {"spans": spans, "load_s": timed.total, "load_peak_mb": peak_megabytes()}


def _read_history(beam: Path, cache: Path | None, file: Path) -> Figures:
    return _read(file, Metered(default_embedder(cache)), _questions(beam))


def _read_spans(beam: Path, file: Path) -> Figures:
    return _read(file, Metered(Hashed()), _questions(beam))


def _read(file: Path, embedder: Metered, questions: Sequence[str]) -> Figures:
    timed = _Stopwatch(embedder)
    start = time.perf_counter()
    with prismdb.open(file, embedder=embedder) as db:
        figures = {"reopen_s": time.perf_counter() - start + timed(db.search, questions[0])}
        db.recall(questions[0])
        figures |= latencies("search", [timed(db.search, question) for question in questions])
        figures |= latencies("recall", [timed(db.recall, question) for question in questions])
    return figures | {"read_peak_mb": peak_megabytes()}


def _read_scopes(beam: Path, file: Path) -> Figures:
    """Every scope is asked twice. A file of few scopes is opened again and again, for as many cold samples."""
    embedder, questions = Metered(Hashed()), _questions(beam)
    timed = _Stopwatch(embedder)
    cold: list[float] = []
    warm: list[float] = []
    while len(cold) < len(questions):
        with prismdb.open(file, embedder=embedder) as db:
            for scope in [db.scope(name) for name in db.scopes() if name != "default"]:
                cold.append(timed(scope.search, questions[len(cold) % len(questions)]))
                warm.append(timed(scope.search, questions[len(cold) % len(questions)]))
    return latencies("cold", cold) | latencies("warm", warm) | {"read_peak_mb": peak_megabytes()}


def _questions(beam: Path) -> list[str]:
    """Those of the first conversations, which both sizes hold."""
    questions = (question.text for conversation in find_beam(beam) for question in conversation.questions())
    return list(islice(questions, _QUESTIONS))


def _portions(beam: Path, size: int) -> Iterator[tuple[str, list[Message]]]:
    for conversation in find_beam(beam):
        messages = conversation.messages()
        yield from ((str(conversation), messages[start : start + size]) for start in range(0, len(messages), size))


def _endless_portions(beam: Path, size: int) -> Iterator[tuple[str, list[Message]]]:
    """The data over and over. Each copy's sentences end in a word of its own, as repeated text would be cheaper."""
    for copy in count():
        for source, messages in _portions(beam, size):
            tagged = [each | {"content": _SENTENCE_END.sub(f" copy{copy}", each["content"])} for each in messages]
            yield f"{source}/{copy}", tagged
