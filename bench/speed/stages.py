"""What is timed. Each stage runs in a process of its own, on the corpus and stores in one folder."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from itertools import cycle
from pathlib import Path

import numpy as np

from bench.embedders import Recorded
from bench.errors import BenchError
from bench.measure import Figures, latencies, megabytes_in, peak_megabytes, seconds_of
from bench.speed.corpus import Corpus
from bench.speed.stores import STORES, Floor, K, Prism, Store

LIBRARIES = {"prismdb": "prismdb", "lancedb": "lancedb", "chroma": "chromadb"}
SMALL_SPANS = 1_000
_STARTS = 5


def load(name: str, folder: Path) -> Figures:
    shutil.rmtree(folder / name, ignore_errors=True)
    (folder / name).mkdir()
    import_module(LIBRARIES[name])
    with _corpus(folder) as corpus:
        seconds = seconds_of(_build, name, folder / name, corpus)
    return {"load_s": seconds, "size_mb": megabytes_in(folder / name), "load_peak_mb": peak_megabytes()}


def read(name: str, folder: Path) -> Figures:
    with _corpus(folder) as corpus, closing(STORES[name](folder / name, corpus.embedder)) as store:
        questions = corpus.questions
        source_of = dict(zip(questions, cycle(dict.fromkeys(corpus.span_sources)), strict=False))
        figures = _warm_latencies("search", store.search, questions)
        figures |= _warm_latencies("filtered", lambda text: store.search(text, source_of[text]), questions)
        if isinstance(store, Prism):
            figures |= _warm_latencies("recall", lambda text: store.db.recall(text, budget=4000).text, questions)
        return figures | {"vector_recall": _vector_recall(store.nearest, corpus)}


def write(name: str, folder: Path) -> Figures:
    """Works on a copy, so that the other stages can be run again."""
    with _corpus(folder) as corpus, tempfile.TemporaryDirectory(dir=folder) as scratch:
        copy = shutil.copytree(folder / name, Path(scratch) / "large")
        with closing(STORES[name](copy, corpus.embedder)) as store:
            adds, searches = _add_and_search(store, corpus)
        small = Path(scratch) / "small"
        small.mkdir()
        _build(name, small, corpus.first(SMALL_SPANS))
        with closing(STORES[name](small, corpus.embedder)) as store:
            small_adds, _ = _add_and_search(store, corpus)
    return latencies("add", adds) | latencies("after_write", searches) | latencies("small_add", small_adds)


def start(name: str, folder: Path) -> Figures:
    with _corpus(folder) as corpus:
        question, asked = corpus.questions[0], Recorded(corpus.embedder)
        with closing(STORES[name](folder / name, asked)) as store:
            store.search(question)  # a store may embed more than the question
        vectors = json.dumps(dict(zip(asked.texts, corpus.embedder.embed(asked.texts).tolist(), strict=True)))
    command = [sys.executable, "-m", "bench.speed.first_result", name, str(folder / name), question, vectors]
    return {"start_s": statistics.median(_seconds_to_first_line(command) for _ in range(_STARTS))}


def floor(folder: Path) -> Figures:
    """It has no file, so it is loaded and read in one process."""
    with _corpus(folder) as corpus:
        bare = Floor(corpus)
        figures = {"load_s": seconds_of(bare.load)} | _warm_latencies("search", bare.search, corpus.questions)
        return figures | {"vector_recall": _vector_recall(bare.nearest, corpus)}


STAGES = {"load": load, "read": read, "write": write, "start": start}


@contextmanager
def _corpus(folder: Path) -> Iterator[Corpus]:
    corpus = Corpus.load(folder / "corpus")
    given = corpus.embedder
    yield corpus
    if given.unknown is not None:
        raise BenchError(f"the corpus has no vector for {given.unknown!r:.80}; run again without --reuse")


def _build(name: str, folder: Path, corpus: Corpus) -> None:
    with closing(STORES[name](folder, corpus.embedder)) as store:
        store.load(corpus)


def _warm_latencies(name: str, ask: Callable[[str], object], questions: list[str]) -> Figures:
    if not sum(bool(ask(question)) for question in questions):
        raise BenchError(f"{name} found nothing for any question, so its time would mean nothing")
    return latencies(name, [seconds_of(ask, question) for question in questions])


def _add_and_search(store: Store, corpus: Corpus) -> tuple[list[float], list[float]]:
    rounds = list(zip(corpus.later, cycle(corpus.questions), strict=False))
    for _, question in rounds:
        store.search(question)
    times = [(seconds_of(store.add, entry), seconds_of(store.search, question)) for entry, question in rounds]
    return [add for add, _ in times], [search for _, search in times]


def _vector_recall(nearest: Callable[[str], list[str]], corpus: Corpus) -> float:
    """A result counts if it is as near as the tenth nearest span, since repeated text makes ties."""
    embed = corpus.embedder.embed
    spans, found = embed(corpus.spans), 0
    for question, vector in zip(corpus.questions, embed(corpus.questions), strict=True):
        tenth = np.partition(spans @ vector, -K)[-K]
        found += int((embed(nearest(question)) @ vector >= tenth - 1e-6).sum())
    return found / (K * len(corpus.questions))


def _seconds_to_first_line(command: list[str]) -> float:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as process:
        assert process.stdout
        line = process.stdout.readline()
        seconds = time.perf_counter() - began
    if process.returncode or not line:
        raise BenchError(f"a new {command[3]} process gave no result; its error is above")
    return seconds
