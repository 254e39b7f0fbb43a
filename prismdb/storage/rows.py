"""A catalog's rows as the file holds them, and back.

They are the same, except that a revision does not store again what it keeps from the one before. Its text lacks the
ranges that `kept_texts` lists. And of a run of kept spans only the first is stored: the gap in the row numbers after
it says how many more there are.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from operator import attrgetter

import numpy as np

from prismdb.model.capsule import SPAN, span_id
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.tables import Edges, KeptText, KeptTexts, Mentions, Messages, Notes, Parts, Passages
from prismdb.storage.sql import Columns, Rows


def rows_beyond(scope: int, catalog: Catalog, stored: Mapping[str, int]) -> Rows:
    new = {}
    for name, table in catalog.tables.items():
        if (start := stored.get(name, 0)) < len(table):
            rows = np.arange(start, len(table))
            if isinstance(table, Passages):
                rows = _without_continued_runs(table, rows)
            new[name] = {"scope": np.full(len(rows), scope), "row": rows} | table.columns(rows)
    for message, kept in _by_message(catalog.kept_texts, stored.get(KeptTexts.stored_as, 0)):
        text, messages = catalog.content(message), new[Messages.stored_as]
        bounds = zip([0, *(each.end for each in kept)], [*(each.start for each in kept), len(text)], strict=True)
        messages["text"][message - messages["row"][0]] = "".join(text[start:end] for start, end in bounds)
    return new


def _by_message(table: KeptTexts, start: int) -> Iterator[tuple[int, list[KeptText]]]:
    columns = (table.message, table.start, table.end, table.earlier, table.earlier_start)
    rows = map(KeptText, *(column[start:].tolist() for column in columns))
    return ((message, list(group)) for message, group in groupby(rows, attrgetter("message")))


def _without_continued_runs(passages: Passages, rows: Ints) -> Ints:
    kept_from, before = passages.kept_from[rows], rows - 1
    if kept_from.max() <= 0:
        return rows
    continues = (kept_from > 0) & (kept_from == passages.kept_from[before] + 1)
    stored: Ints = rows[~(continues & (passages.message[rows] == passages.message[before]))]
    return stored


def take_in(catalog: Catalog, table: str, columns: Columns, extent: Mapping[str, int]) -> None:
    """Append stored rows, table after table in their order. Raises `ValueError` if spans are missing."""
    held = len(catalog.tables[table])
    if table == Passages.stored_as:
        _take_in_passages(catalog, columns, extent[table])
    else:
        catalog.tables[table].extend(columns)
    if table == KeptTexts.stored_as:
        for message, kept in _by_message(catalog.kept_texts, held):
            catalog.messages.text[message] = _whole_text(catalog, message, kept)


def _whole_text(catalog: Catalog, message: int, kept: list[KeptText]) -> str:
    own, pieces, used, length = catalog.content(message), [], 0, 0
    for _, start, end, earlier, earlier_start in kept:
        between = start - length
        pieces += [own[used : used + between], catalog.content(earlier)[earlier_start : earlier_start + end - start]]
        used, length = used + between, end
    return "".join([*pieces, own[used:]])


def _take_in_passages(catalog: Catalog, columns: Columns, size: int) -> None:
    rows = np.append(columns["row"], size)
    after_gaps = np.flatnonzero(np.diff(columns["row"]) > 1) + 1
    for start, stop in pairwise([0, *after_gaps.tolist(), len(columns["row"])]):
        catalog.passages.extend({name: values[start:stop] for name, values in columns.items()})
        if missing := int(rows[stop]) - len(catalog.passages):
            _continue_run(catalog, missing)


def _continue_run(catalog: Catalog, count: int) -> None:
    passages, messages = catalog.passages, catalog.messages
    head = len(passages) - 1
    if head < 0 or not 0 <= passages.kept_from[head] < head - count:
        raise ValueError("its passages disagree with its log")
    kept, row = passages.kept_from[head] + 1 + np.arange(count), int(passages.message[head])
    shift = passages.end[head] - passages.start[kept[0]]
    source, revision = catalog.source_of(row), int(messages.revision[row])
    address = catalog.scope, source, messages.id[row], revision, int(messages.digest[row])
    columns = passages.start[kept] + shift, passages.end[kept] + shift, passages.text_key[kept], kept
    passages.append(
        (span_id(*address, start, end), SPAN, row, start, end, key, earlier)
        for start, end, key, earlier in zip(*(column.tolist() for column in columns), strict=True)
    )


def without_derived(rows: Rows) -> Rows:
    """Only what callers wrote, with its spans and vectors. Of the parts, those are what notes cite."""
    passages, parts = rows[Passages.stored_as], rows[Parts.stored_as]
    notes = passages["id"][np.isin(passages["row"], rows[Notes.stored_as]["passage"])]
    cited = np.isin(parts["capsule"], notes)
    written = {name: columns for name, columns in rows.items() if name not in (Edges.stored_as, Mentions.stored_as)}
    return written | {Parts.stored_as: {name: values[cited] for name, values in parts.items()}}
