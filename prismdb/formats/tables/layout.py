"""Finds a table's delimiter, its header and what its columns mean."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from prismdb.formats.common.entry import UnreadableError
from prismdb.formats.common.fields import column_number, match_fields
from prismdb.formats.common.timestamps import DATE_ORDERS, read_time
from prismdb.formats.tables.rows import Row, rows
from prismdb.model.errors import InputError

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_HEADER_WITHIN_ROWS = 20
_NUMERIC = re.compile(r"[-+]?[\d.,:]+")
_ADVICE = "name them, as in columns={'text': 'Body', 'speaker': 2} (--column text=Body)"


@dataclass(frozen=True, slots=True)
class Layout:
    """`names` are the header's cells, or column numbers if there is none. Messages start at `first_line`."""

    delimiter: str
    first_line: int
    names: list[str]
    positions: Mapping[str, int]


def find_layout(text: str, chosen: Mapping[str, str | int]) -> Layout:
    samples = {delimiter: list(islice(rows(text, delimiter), _SAMPLE_ROWS)) for delimiter in _DELIMITERS}
    headed = [layout for delimiter in samples for layout in _headers(delimiter, samples[delimiter], chosen)]
    if headed:
        best = max(headed, key=lambda layout: (len(layout.positions), -layout.first_line))
        if len(best.positions) > 1 or best.first_line == _table(samples[best.delimiter])[0].line + 1:
            return best
    delimiter = max(samples, key=lambda delimiter: _evenness(samples[delimiter]))
    if not samples[delimiter]:
        raise UnreadableError("no messages", "the table is empty")
    return _inferred(delimiter, _table(samples[delimiter]), chosen)


def has_known_header(text: str) -> bool:
    """Whether text with no telling extension starts like a table of messages."""
    first_line = text.partition("\n")[0][:1000]
    headers = (layout for each in _DELIMITERS for layout in _headers(each, list(rows(first_line, each)), {}))
    return any(not {"role", "speaker"}.isdisjoint(layout.positions) for layout in headers)


def _headers(delimiter: str, sample: list[Row], chosen: Mapping[str, str | int]) -> Iterator[Layout]:
    for row in sample[:_HEADER_WITHIN_ROWS]:
        positions = match_fields((cell[:100] for cell in row.cells), chosen)
        numbered = sum(column_number(column) is not None for column in chosen.values())
        # Under numbered columns any row would pass for a header, and "user" is a speaker as well as a heading.
        is_named = "text" in match_fields((cell[:100] for cell in row.cells), {}) if numbered else True
        if "text" in positions and positions.keys() >= chosen.keys() and is_named:
            yield Layout(delimiter, row.line + 1, [cell.strip() for cell in row.cells], positions)


def _evenness(sample: list[Row]) -> tuple[int, int]:
    widths = Counter(len(row.cells) for row in sample if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _table(sample: list[Row]) -> list[Row]:
    """The sample without the titles above it."""
    wide = [sum(bool(cell.strip()) for cell in row.cells) > 1 and not row.cells[0].startswith("#") for row in sample]
    return sample[wide.index(True) :] if True in wide else sample


def _inferred(delimiter: str, table: list[Row], chosen: Mapping[str, str | int]) -> Layout:
    """A layout from the cells alone, where they leave no doubt."""
    width = Counter(len(row.cells) for row in table).most_common(1)[0][0]
    columns = list(zip(*(row.cells for row in table if len(row.cells) == width), strict=True))
    kinds = [Counter(map(_kind, filter(str.strip, column[1:] or column))).most_common(1) for column in columns]
    kind_of = {position: kind[0][0] for position, kind in enumerate(kinds) if kind}
    has_header = any(kind != "words" and _kind(columns[position][0]) == "words" for position, kind in kind_of.items())
    names = [column[0].strip() if has_header else str(number) for number, column in enumerate(columns, 1)]
    positions = dict(match_fields(names, chosen))
    free = {position: kind for position, kind in kind_of.items() if position not in positions.values()}
    if "time" in free.values():
        positions.setdefault("time", next(position for position, kind in free.items() if kind == "time"))
    wordy = [position for position, kind in free.items() if kind == "words"]
    # Beside a known column of words, an unknown heading may be anything: in "user, assistant" both hold messages.
    is_alone = len(wordy) == 1 and (not has_header or list(kind_of.values()).count("words") == 1)
    if "text" not in positions and is_alone:
        positions["text"] = wordy[0]
    elif not has_header and not chosen and len(wordy) <= 3:
        positions |= _chat_columns(columns, wordy, is_surely_data="time" in positions)
    if "text" not in positions or not positions.keys() >= chosen.keys():
        missing = next((f"{column!r} is not one of" for field, column in chosen.items() if field not in positions), "")
        problem = missing or "cannot tell which holds the messages among"
        raise UnreadableError("unknown columns", f"{problem} the columns {table[0].cells!r:.200}; {_ADVICE}")
    return Layout(delimiter, table[0].line + has_header, names, positions)


def _chat_columns(columns: Sequence[Sequence[str]], wordy: list[int], *, is_surely_data: bool) -> dict[str, int]:
    """The text is the column with the most words; the others are the speaker and the conversation."""
    spaces = {position: sum(cell.strip().count(" ") for cell in columns[position]) for position in wordy}
    ranked = sorted(wordy, key=spaces.__getitem__, reverse=True)
    if len(ranked) < 2 or spaces[ranked[0]] <= 1.5 * spaces[ranked[1]]:
        return {}
    others = sorted(ranked[1:])
    first_speaker, *speakers = columns[others[0]]
    if not is_surely_data and first_speaker not in speakers:  # the first row may be a header
        return {}
    return {"text": ranked[0], **dict(zip(("speaker", "conversation"), others, strict=False))}


def _kind(cell: str) -> str:
    for date_order in DATE_ORDERS:
        try:
            if read_time(cell, date_order):
                return "time"
        except InputError:
            continue
    return "number" if _NUMERIC.fullmatch(cell.strip()) or not cell.strip() else "words"
