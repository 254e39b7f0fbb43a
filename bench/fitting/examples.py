"""What the ranker is fitted to: the candidates that `recall` gathers for a question, and which are its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn, cast

import numpy as np
from numpy.typing import NDArray

import prismdb
from bench.data import ABSENT
from bench.fitting.lessons import Lesson
from bench.quality.memory import store
from bench.quality.yardstick import key_passages, plain

_NOW = datetime(2026, 1, 1, tzinfo=UTC)
_EMBEDDED_SHARE = 0.7  # of a memory whose vectors are pending
_FEWEST_WORDS = 3  # of a key passage that was cut between two spans, for one of them to count


@dataclass(frozen=True)
class Example:
    """`holds` has a row for each key passage, marking the candidates that hold it."""

    data_set: str
    origin: str
    category: str
    candidates: prismdb.Candidates
    holds: NDArray[np.bool_]

    @property
    def is_absent(self) -> bool:
        return self.category == ABSENT


class _GatheredError(Exception):
    """Ends a recall once its candidates are known."""


class _Interrupting(prismdb.Ranker):
    def __init__(self) -> None:
        """It needs no trees, so a ranker can be fitted when the one at hand no longer suits the features."""

    def log_odds(self, candidates: prismdb.Candidates) -> NoReturn:
        raise _GatheredError(candidates)


def examples_of(lesson: Lesson, embedder: prismdb.Embedder, folder: Path) -> Iterator[Example]:
    """The memory is kept in the folder, and is built only if it is not there."""
    path, chosen = folder / f"{lesson.name}.prism", None if lesson.vectors == "none" else embedder
    if not path.exists():
        _build(lesson, chosen, path)
    with prismdb.open(path, embedder=chosen, read_only=True) as db:
        for question, keys in zip(lesson.questions, key_passages(lesson.messages, lesson.questions), strict=True):
            if (keys or question.category == ABSENT) and (seen := _candidates(db, question.text)):
                texts = list(map(plain, seen.texts))
                holds = np.array([_holders(key.words, texts) for key in keys], bool).reshape(len(keys), len(texts))
                yield Example(lesson.data_set, lesson.origin, question.category, seen, holds)


def _candidates(db: prismdb.Scope, question: str) -> prismdb.Candidates | None:
    try:
        db.recall(question, now=_NOW, ranker=_Interrupting())
    except _GatheredError as gathered:
        return cast(prismdb.Candidates, gathered.args[0])
    return None


def _build(lesson: Lesson, embedder: prismdb.Embedder | None, path: Path) -> None:
    unfinished = path.with_suffix(".part")
    unfinished.unlink(missing_ok=True)
    embedded = int(len(lesson.messages) * (_EMBEDDED_SHARE if lesson.vectors == "pending" else 1))
    with prismdb.open(unfinished, embedder=embedder) as db:
        store(db, lesson.messages[:embedded], lesson.files, path.parent)
        db.maintain()
    with prismdb.open(unfinished, embedder=None) as db:
        store(db, lesson.messages[embedded:], (), path.parent)
    unfinished.rename(path)


def _holders(key: str, texts: Sequence[str]) -> list[bool]:
    whole = [f" {key} " in text for text in texts]
    if any(whole):
        return whole
    run = key.split()
    starts = tuple(f" {' '.join(run[:count])} " for count in range(_FEWEST_WORDS, len(run)))
    ends = tuple(f" {' '.join(run[-count:])} " for count in range(_FEWEST_WORDS, len(run)))
    return [text.endswith(starts) or text.startswith(ends) for text in texts]
