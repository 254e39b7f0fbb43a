"""The sealed part of the text index: tantivy's segments, which are searched in memory and leave no files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tantivy
from tantivy import Occur, Query

from prismdb.indexes.base import NOTHING, Scored, best
from prismdb.model.columns import Ints, Mask, ranges
from prismdb.storage.scratch import private_folder

Documents = Iterable[tuple[int, list[str]]]  # each a row and its terms

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="whitespace")
    .add_integer_field("row", indexed=True, fast=True)
    .build()
)
_WRITER_BYTES = 128_000_000
_MOST_RANGES = 8
_SHORTEST_RANGE = 16


class Segments:
    """Has a document for each distinct text among the first `size` passages.

    With `keep_files`, the index can be saved; without, it never touches a disk.
    """

    def __init__(self, keep_files: bool) -> None:
        self.size = 0
        self.documents = 0
        self.tokens = 0
        self.files: dict[str, bytes] = {}
        self._in_memory = None if keep_files else tantivy.Index(_SCHEMA)
        self._frequencies: dict[str, int] = {}

    def load(self, files: dict[str, bytes], size: int, tokens: int) -> None:
        if any(Path(name).name != name for name in files):
            raise ValueError("a segment's name is a path")
        self.files, self.size, self.tokens = files, size, tokens
        with self._on_disk() as (index, _):
            self._open(index)

    def add(self, documents: Documents, size: int) -> None:
        """Raises `OSError` if the files find no room."""
        self.size = size
        if self._in_memory is not None:
            self._write(self._in_memory, documents)
            return
        try:
            with self._on_disk() as (index, folder):
                self._write(index, documents)
                names = [path.name for path in folder.iterdir() if path.suffix != ".lock"]
                # A segment's files never change; the lists of segments do.
                unchanged = {name: data for name, data in self.files.items() if not name.endswith(".json")}
                self.files = {name: unchanged.get(name) or (folder / name).read_bytes() for name in names}
        except ValueError as error:  # how tantivy reports a full disk
            raise OSError(str(error)) from error

    @contextmanager
    def _on_disk(self) -> Iterator[tuple[tantivy.Index, Path]]:
        """A searcher keeps its files mapped, so the folder, which holds plain text, can go at once."""
        with private_folder() as folder:
            for name, data in self.files.items():
                (folder / name).write_bytes(data)
            yield tantivy.Index(_SCHEMA, path=str(folder)), folder

    def _write(self, index: tantivy.Index, documents: Documents) -> None:
        writer = index.writer(_WRITER_BYTES, 1)
        for row, terms in documents:
            document = tantivy.Document()
            document.add_text("terms", " ".join(terms))
            document.add_integer("row", row)
            writer.add_document(document)
            self.tokens += len(terms)
        writer.commit()
        writer.wait_merging_threads()
        self._open(index)

    def _open(self, index: tantivy.Index) -> None:
        index.config_reader("manual")
        self._searcher = index.searcher()
        self.documents = self._searcher.num_docs
        self._frequencies = {}

    def frequency(self, term: str) -> int:
        if term not in self._frequencies and (holding := self._searcher.doc_freq("terms", term)):
            self._frequencies[term] = holding
        return self._frequencies.get(term, 0)

    def top(
        self, boosts: Mapping[str, float], phrases: Sequence[Sequence[str]], k: int, allowed: Mask | None
    ) -> Scored:
        """The best `k` of the allowed rows that hold every phrase, by BM25 with each term's score boosted."""
        passing = self.size if allowed is None else int(np.count_nonzero(allowed[: self.size]))
        if not boosts or not passing:
            return NOTHING
        query = Query.boolean_query([(Occur.Should, Query.boost_query(_term(t), b)) for t, b in boosts.items()])
        conditions = [_phrase(phrase) for phrase in phrases]
        if allowed is not None and passing < self.size // 8 and (rows := _among(allowed[: self.size])):
            conditions.append(rows)
            passing = self.size
        if conditions:
            query = query.and_must_match(*(Query.const_score_query(condition, 0) for condition in conditions))
        limit = (k + k // 4 + 8) * self.size // passing
        while True:
            found = self._search(query, min(limit, self.documents))
            kept = slice(None) if allowed is None else allowed[found.rows]
            top = best(found.rows[kept], found.scores[kept], k)
            # tantivy breaks ties by segment, which varies between builds, so a tie must not straddle the limit.
            if len(found.rows) < limit or (len(top.rows) == k and top.scores[-1] > found.scores[-1]):
                return top
            limit *= 4

    def _search(self, query: Query, limit: int) -> Scored:
        hits = self._searcher.search(query, limit, count=False).hits
        if not hits:
            return NOTHING
        scores, addresses = zip(*hits, strict=True)
        rows = self._searcher.fast_field_values("row", list(addresses))
        return Scored(np.array(rows, np.int64), np.array(scores, np.float32).round(4))

    def latest(
        self, terms: Sequence[str], at_least: int, before: int, limit: int, among: Ints | None = None
    ) -> list[int]:
        query = Query.boolean_query([(Occur.Should, _term(term)) for term in terms], at_least)
        if before < self.size:
            query = query.and_must_match(_range(0, before - 1))
        if among is not None:
            query = query.and_must_match(Query.term_set_query(_SCHEMA, "row", among.tolist()))
        return [row for row, _ in self._searcher.search(query, limit, count=False, order_by_field="row").hits]


def _term(term: str) -> Query:
    return Query.term_query(_SCHEMA, "terms", term, "freq")


def _phrase(terms: Sequence[str]) -> Query:
    return Query.phrase_query(_SCHEMA, "terms", list(terms)) if len(terms) > 1 else _term(terms[0])


def _range(first: int, last: int) -> Query:
    return Query.range_query(_SCHEMA, "row", tantivy.FieldType.Integer, first, last)


def _among(allowed: Mask) -> Query | None:
    """A query for just these rows, unless it is cheaper to fetch more and drop the others."""
    rows: Ints = np.flatnonzero(allowed)
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(rows))
    longest = np.argsort(-lengths)[:_MOST_RANGES]
    longest = longest[lengths[longest] >= _SHORTEST_RANGE]
    others = np.delete(rows, ranges(starts[longest], starts[longest] + lengths[longest]))
    # Listing costs with the number of rows, and fetching past the others with its inverse. This is where they meet.
    if len(others) * len(rows) >= len(allowed):
        return None
    runs = zip(rows[starts[longest]].tolist(), lengths[longest].tolist(), strict=True)
    queries = [_range(first, first + length - 1) for first, length in runs]
    if len(others):
        queries.append(Query.term_set_query(_SCHEMA, "row", others.tolist()))
    return Query.boolean_query([(Occur.Should, query) for query in queries])
