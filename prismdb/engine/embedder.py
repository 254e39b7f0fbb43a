"""A handle's embedder: matching it to the file, checking what it returns, and telling an outage from a bad input."""

import json
import math
import os
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, TypeVar, cast
from urllib.parse import quote

import numpy as np

from prismdb.embedding.deadline import in_time, seconds_left
from prismdb.embedding.local import DEFAULT_MODEL, LocalEmbedder
from prismdb.embedding.protocol import Embedder
from prismdb.model.columns import Floats
from prismdb.model.errors import EmbedderError, EmbedderUnavailableError, InputError
from prismdb.model.limits import checked_name
from prismdb.model.vectors import Codes, quantized, unit
from prismdb.storage.schema import Settings


class Default(Enum):
    EMBEDDER = "the default embedder"


T = TypeVar("T")
# Fits a model to an embedder, given its name and a way to embed with it.
Lesson = Callable[[str, Callable[[list[str]], Floats]], T]
EmbedderChoice = Embedder | str | os.PathLike[str] | Default | None

# No tokenizer makes more tokens than there are bytes, so a span of this size is read whole, whatever it holds.
_MOST_SPAN_BYTES = 504
_LEAST_SPAN_BYTES = 4
_SPECIAL_TOKENS = 8
_PROBE = "A short, plain sentence."  # part of the file format, since its vector is stored
_PROBE_SECONDS = 300  # for which a model is taken to be the same
_LESSON_SECONDS = 3  # which leaves a part of a reader's wait for the question
_SAME_MODEL = 0.95  # the least cosine between its probes: processors and servers round differently
_REMEMBERED_QUERIES = 256
_CAUSE_CHARS, _TELLING_CHARS = 1_000, 4
_WORD = re.compile(r"\w+")
_OUR_WORDS = re.compile(r"the embedder '[^']*' failed|the (?:embedding endpoint|deadline) [^(]*")


def embedder_for(choice: EmbedderChoice) -> Embedder | None:
    if choice is None:
        return None
    if isinstance(choice, Default | str | os.PathLike):
        return LocalEmbedder(DEFAULT_MODEL if choice is Default.EMBEDDER else choice)
    if not callable(getattr(choice, "embed", None)) or not isinstance(getattr(choice, "name", None), str):
        raise InputError("an embedder is a model's name or folder, None, or an object with `name` and `embed(texts)`")
    return choice


def settings_for(embedder: Embedder | None) -> Settings:
    max_tokens = getattr(embedder, "max_tokens", None)
    if max_tokens is not None and (not isinstance(max_tokens, int) or max_tokens < _LEAST_SPAN_BYTES):
        raise InputError(
            f"an embedder's max_tokens must be a whole number from {_LEAST_SPAN_BYTES}, not {max_tokens!r}"
        )
    span_bytes = _MOST_SPAN_BYTES if max_tokens is None else max(max_tokens - _SPECIAL_TOKENS, _LEAST_SPAN_BYTES)
    name = None if embedder is None else checked_name("an embedder's name", embedder.name)
    return Settings(name, min(span_bytes, _MOST_SPAN_BYTES))


@dataclass
class Embedded:
    """Codes, and causes of failure, by text key. An `outage` is a failure that no input is to blame for."""

    codes: dict[int, Codes] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    outage: str | None = None

    def __or__(self, later: "Embedded") -> "Embedded":
        return Embedded(self.codes | later.codes, self.failures | later.failures, later.outage or self.outage)

    @property
    def error(self) -> str | None:
        return self.outage or next(iter(self.failures.values()), None)


class CheckedEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.name = embedder.name
        self.probe: bytes | None = None  # its latest codes for a fixed text
        self._probed_until = -math.inf
        self.start_over()

    def start_over(self) -> None:
        self._queries: OrderedDict[str, Floats] = OrderedDict()
        self._lock = threading.Lock()
        self._learned: dict[object, tuple[Future[Any], float]] = {}  # by lesson: its outcome, and when it started

    def check_name(self, settings: Settings) -> None:
        if settings.embedder != self.name:
            made = f"the embedder {settings.embedder!r}" if settings.embedder else "no embedder"
            raise EmbedderError(
                f"the file was made with {made}, not with {self.name!r}: give that again, or use embedder=None "
                "(--embedder none) for text search alone; to re-embed, open it with embedder=None and call "
                "reindex(embedder=...), or run `prismdb reindex`"
            )

    def change_since(self, settings: Settings) -> str | None:
        """The error to report if the model behind the name is not the one that made the file's vectors."""
        if settings.probe is None or self.probe is None or _are_alike(settings.probe, self.probe):
            return None
        return (
            f"the embedder {self.name!r} now gives other vectors than it did for this file, so its model has changed; "
            "go back to the earlier model, or re-embed with reindex() or `prismdb reindex`"
        )

    def queries(self, texts: Sequence[str], settings: Settings) -> tuple[Floats, int]:
        """Unit vectors for the texts, and how many of them needed embedding."""
        with self._lock:
            known = {text: self._queries[text] for text in texts if text in self._queries}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        if new:
            embed = getattr(self.embedder, "embed_query", None) or self.embedder.embed
            call = partial(self._probe_and_call, embed, new, settings)
            # A local model waits for no one, though its first use may take long.
            may_wait = seconds_left() < math.inf and not isinstance(self.embedder, LocalEmbedder)
            known |= zip(new, unit(in_time(call) if may_wait else call()), strict=True)
            with self._lock:
                self._queries.update(known)
                while len(self._queries) > _REMEMBERED_QUERIES:
                    self._queries.popitem(last=False)
        return np.array([known[text] for text in texts]), len(new)

    def learned(self, lesson: Lesson[T]) -> T | None:
        """What the lesson makes of this embedder. It is waited for briefly, and then goes on in the background.

        Until it is done, and for a while after it has failed, this is None.
        """
        with self._lock:
            outcome, started = self._learned.get(lesson, (None, -math.inf))
            if outcome is None or (
                outcome.done() and outcome.exception() and time.monotonic() > started + _PROBE_SECONDS
            ):
                outcome, started = self._learned[lesson] = Future(), time.monotonic()
                threading.Thread(target=self._learn, args=(lesson, outcome), daemon=True).start()
        seconds = min(started + _LESSON_SECONDS - time.monotonic(), seconds_left())
        wait([outcome], None if isinstance(self.embedder, LocalEmbedder) else max(seconds, 0))
        if not outcome.done() or isinstance(outcome.exception(), EmbedderError):
            return None
        return cast(T, outcome.result())

    def _learn(self, lesson: Lesson[T], outcome: Future[T]) -> None:
        try:
            outcome.set_result(lesson(self.name, lambda texts: unit(self._call(self.embedder.embed, texts, 0))))
        except BaseException as failure:
            outcome.set_exception(failure)

    def take_probe(self, dimension: int = 0) -> None:
        probe = quantized(self._call(self.embedder.embed, [_PROBE], dimension)).tobytes()
        if self.probe is not None and not _are_alike(self.probe, probe):
            with self._lock:
                self._queries.clear()
                self._learned.clear()
        self.probe, self._probed_until = probe, time.monotonic() + _PROBE_SECONDS

    def _probe_if_due(self, settings: Settings) -> None:
        """An embedder may refuse this one text, unless the file shows that its model did not."""
        try:
            if time.monotonic() >= self._probed_until:
                self.take_probe()
        except EmbedderError as error:
            if settings.probe is not None or isinstance(error, EmbedderUnavailableError):
                raise

    def _probe_and_call(self, embed: Callable[[list[str]], Any], texts: list[str], settings: Settings) -> Floats:
        self._probe_if_due(settings)
        return self._call(embed, texts, 0)

    def passages(
        self, texts: Mapping[int, str], settings: Settings, dimension: int, stopped: Callable[[], bool]
    ) -> Embedded:
        """Embed texts, given by key. A batch that fails is halved until the inputs at fault stand alone."""
        try:
            self._probe_if_due(settings)
        except EmbedderError as error:
            return Embedded(outage=str(error))
        if change := self.change_since(settings):
            return Embedded(outage=change)
        embedded, batches = Embedded(), [list(texts.items())]
        # No stop before an input is blamed, or every run that is short of time would start over.
        while batches and not embedded.outage and not (embedded.failures and stopped()):
            batch = batches.pop()
            try:
                vectors = self._call(self.embedder.embed, [text for _, text in batch], dimension)
            except EmbedderError as error:
                if isinstance(error, EmbedderUnavailableError) or not self._answers(dimension):
                    embedded.outage = without_quotes(str(error), [text for _, text in batch])
                elif len(batch) == 1:
                    embedded.failures[batch[0][0]] = without_quotes(str(error), [batch[0][1]])
                else:
                    batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                embedded.codes.update(zip((key for key, _ in batch), quantized(vectors), strict=True))
                dimension = vectors.shape[1]
        return embedded

    def _answers(self, dimension: int) -> bool:
        try:
            self.take_probe(dimension)
        except EmbedderError:
            return False
        return True

    def _call(self, embed: Callable[[list[str]], Any], texts: list[str], dimension: int) -> Floats:
        try:
            vectors = np.asarray(embed(texts), np.float32)
        except EmbedderError:
            raise
        except Exception as error:  # a caller's own code
            raise EmbedderError(f"the embedder {self.name!r} failed: {type(error).__name__}: {error}") from error
        if vectors.ndim != 2 or not vectors.size or vectors.shape != (len(texts), dimension or vectors.shape[1]):
            wanted = f"({len(texts)}, {dimension or 'dimension'})"
            raise EmbedderError(f"the embedder {self.name!r} returned an array of shape {vectors.shape}, not {wanted}")
        if not np.isfinite(vectors).all():
            raise EmbedderError(f"the embedder {self.name!r} returned a vector with NaN or infinity in it")
        return vectors


def without_quotes(cause: str, texts: Sequence[str]) -> str:
    """An error may repeat its input, whole or in bits, and goes into logs, where no erasure reaches."""
    spellings = (
        each
        for text in texts
        for each in (
            text,
            repr(text),
            ascii(text),
            json.dumps(text),
            quote(text, errors="replace"),
            repr(text.encode(errors="replace")),
        )
    )
    sent = "".join(f" {word}" for word in set(_WORD.findall(" ".join(spellings).casefold())))

    def masked(word: re.Match[str]) -> str:
        is_short = len(word[0]) < _TELLING_CHARS and word[0].isascii()  # which must at least start a word
        return "[text]" if " " * is_short + word[0].casefold() in sent else word[0]

    ours = match.end() if (match := _OUR_WORDS.match(cause)) else 0
    return cause[:ours] + re.sub(r"\[text\](?:\W*\[text\])+", "[text]", _WORD.sub(masked, cause[ours:_CAUSE_CHARS]))


def _are_alike(one: bytes, other: bytes) -> bool:
    if one == other or len(one) != len(other):
        return one == other
    return float(np.vecdot(*(unit(np.frombuffer(probe, np.int8)) for probe in (one, other)))) >= _SAME_MODEL


CurrentEmbedder = Callable[[], CheckedEmbedder | None]  # the engine's, which `reindex` may replace
