"""Embedders that take the model's cost out of a benchmark, or count it."""

import sqlite3
import threading
import time
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bench.errors import BenchError
from prismdb import Embedder, LocalEmbedder

Vectors = NDArray[np.float32]

_CACHE_SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (model, text, vector, PRIMARY KEY (model, text));
"""


def default_embedder(cache: Path | None) -> Embedder:
    """prismdb's default model, behind a vector cache if one is named."""
    return _behind(cache, LocalEmbedder())


def chosen_embedder(name: str | None, cache: Path | None) -> Embedder | None:
    if name == "none":
        return None
    return _behind(cache, LocalEmbedder(name)) if name else default_embedder(cache)


def _behind(cache: Path | None, model: Embedder) -> Embedder:
    return model if cache is None else Cached(model, cache)


class Wrapper:
    """Stands for another embedder, with its name and its limit."""

    def __init__(self, inner: Embedder) -> None:
        self.inner = inner

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def max_tokens(self) -> int | None:
        return getattr(self.inner, "max_tokens", None)


class Cached(Wrapper):
    """Keeps vectors in a SQLite file, by model and text. Several processes may share the file."""

    def __init__(self, inner: Embedder, path: Path) -> None:
        super().__init__(inner)
        if hasattr(inner, "embed_query"):
            self.embed_query = inner.embed_query  # not cached, as the same text has another vector as a question
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        try:
            self._file = sqlite3.connect(path, timeout=300, check_same_thread=False)
            self._file.executescript(_CACHE_SET_UP)
        except sqlite3.Error as error:
            raise BenchError(f"{path} cannot be a vector cache ({error}); name a new file") from error

    def embed(self, texts: list[str]) -> Vectors:
        name = self.name
        keys = {text: int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True) for text in texts}
        select = "SELECT vector FROM vectors WHERE model = ? AND text = ?"
        with self._lock:
            found = {text: row[0] for text, key in keys.items() for row in self._file.execute(select, (name, key))}
        if missing := [text for text in keys if text not in found]:
            vectors = np.asarray(self.inner.embed(missing), np.float32)
            found |= {text: vector.tobytes() for text, vector in zip(missing, vectors, strict=True)}
            rows = [(name, keys[text], found[text]) for text in missing]
            with self._lock, self._file:
                self._file.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        return np.stack([np.frombuffer(found[text], np.float32) for text in texts])


class Metered(Wrapper):
    """Adds up the time spent embedding, so that a measurement can leave it out."""

    seconds = 0.0

    def embed(self, texts: list[str]) -> Vectors:
        start = time.perf_counter()
        vectors = self.inner.embed(texts)
        self.seconds += time.perf_counter() - start
        return vectors


class Recorded(Wrapper):
    """Keeps every text that it is asked for."""

    def __init__(self, inner: Embedder) -> None:
        super().__init__(inner)
        self.texts: list[str] = []

    def embed(self, texts: list[str]) -> Vectors:
        self.texts += texts
        return self.inner.embed(texts)


class Given:
    """Looks up vectors that were made beforehand. prismdb outlives a failing embedder, so check `unknown`."""

    name = "given"

    def __init__(self, rows: Mapping[str, int], vectors: Vectors) -> None:
        self._rows, self._vectors = rows, vectors
        self.unknown: str | None = None

    def embed(self, texts: list[str]) -> Vectors:
        try:
            return self._vectors[[self._rows[text.strip()] for text in texts]]
        except KeyError as error:
            self.unknown = self.unknown or error.args[0]
            raise


class Hashed:
    """Sums a fixed random vector for each longer word: texts that share words are near, at almost no cost."""

    name = "hashed-words"

    def __init__(self, dimensions: int = 384, buckets: int = 8192) -> None:
        self._table = np.random.default_rng(0).standard_normal((buckets, dimensions), np.float32)

    def embed(self, texts: list[str]) -> Vectors:
        vectors = np.stack([self._table[self._buckets(text)].sum(axis=0) for text in texts])
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    def _buckets(self, text: str) -> list[int]:
        words = [word for word in text.lower().encode().split() if len(word) > 3] or [text.encode()]
        return sorted({crc32(word) % len(self._table) for word in words})
