"""The records of a JSON or JSON Lines file. A large file is streamed, and must be UTF-8."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any, NamedTuple, TypeVar

import ijson

from prismdb.formats.common.encodings import decoded
from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.common.unread import OTHER_KEY, unread_keys
from prismdb.model.errors import InputError
from prismdb.model.message import Found, Skipped

BAD_RECORD = "bad record"
INVALID_JSON = "invalid JSON"
SYSTEM_KEYS = ("system", "system_prompt")

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_OBJECT_OPENING = re.compile(r'[\[\s]*+\{\s*+["}]')
_WRAPPER_KEYS = ("conversations", "data", "items", "records", "results")
_RECORD_KEYS = ("role", "messages", "mapping", "chat_messages", "type")

Advance = Callable[[float], None]
T = TypeVar("T")


class Located(NamedTuple):
    """A record with its place. It `is_whole_file` when the file is this one object."""

    value: Any
    where: str
    is_whole_file: bool = False


def looks_like_json(entry: Entry) -> bool:
    if _OBJECT_OPENING.match(entry.opening):
        return True
    return entry.opening.startswith("[") and not entry.is_large and _is_json(entry.text)


def peek(entry: Entry) -> Iterator[Located]:
    """The good records, for a pass that looks ahead and shows no progress."""
    return (record for record in records(entry, lambda share: None) if isinstance(record, Located))


def read_each(entry: Entry, read: Callable[[Located], Iterator[Found]]) -> Iterator[Found]:
    """What `read` finds in each line, each item of the array, or the one object."""
    if _is_streamed_array(entry):
        for _ in peek(entry):  # a damaged file is refused before any of it is stored
            pass
    for record in records(entry, entry.advance):
        if isinstance(record, Skipped):
            yield record
        else:
            yield from guarded(read(record), record.where)


def guarded(found: Iterator[T], where: str) -> Iterator[T | Skipped]:
    """A malformed record costs only itself."""
    try:
        yield from found
    except InputError as error:
        yield Skipped(BAD_RECORD, f"{where}: {error}")
    except RecursionError:
        yield Skipped(BAD_RECORD, f"{where}: nested too deeply")


def records(entry: Entry, advance: Advance) -> Iterator[Located | Skipped]:
    if _has_lines(entry):
        return _from_lines(entry, advance)
    return _from_stream(entry, advance) if _is_streamed_array(entry) else _from_text(entry, advance)


def line_record(line: str | bytes, where: str, *, is_utf8: bool = True) -> Located | Skipped:
    try:
        text = line if isinstance(line, str) else line.decode("utf-8-sig")
        return Located(_DECODER.decode(text.rstrip(", \r\n")), where)
    except UnicodeDecodeError as error:
        if not is_utf8 and (guessed := decoded(error.object)):
            return line_record(guessed, where)
        return Skipped(INVALID_JSON, f"{where}: not UTF-8")
    except (ValueError, RecursionError):
        return Skipped(INVALID_JSON, where)


def past_bom(stream: IO[bytes]) -> IO[bytes]:
    if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        stream.seek(0)
    return stream


def _is_json(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def _has_lines(entry: Entry) -> bool:
    first_line, _, rest = entry.opening.partition("\n")
    if rest.strip() and _is_json(first_line):
        return True
    return entry.suffix in (".jsonl", ".ndjson") and first_line.strip() != "{" and not first_line.startswith("[")


def _is_streamed_array(entry: Entry) -> bool:
    return entry.is_large and entry.opening.startswith("[") and not _has_lines(entry)


def _from_lines(entry: Entry, advance: Advance) -> Iterator[Located | Skipped]:
    done = 0
    for number, line in enumerate(_lines(entry), 1):
        done += len(line)
        if line.strip():
            yield line_record(line, f"{entry.label} line {number}")
            advance(done / entry.size)


def _lines(entry: Entry) -> Iterator[str | bytes]:
    if entry.is_large:
        with entry.open() as stream:
            yield from stream
    else:
        yield from entry.text.split("\n")  # `splitlines` would also split at a U+2028 inside a string


def _from_stream(entry: Entry, advance: Advance) -> Iterator[Located]:
    number = 0
    # The C parser is quick, but refuses half of a surrogate pair and integers past 64 bits. Both are valid JSON.
    for parser in (ijson, ijson.get_backend("python")):
        with entry.open() as stream:
            try:
                for value in islice(parser.items(past_bom(stream), "item", use_float=True), number, None):
                    number += 1
                    yield Located(value, f"{entry.label} record {number}")
                    advance(stream.tell() / entry.size)
                return
            except (ijson.JSONError, ValueError) as error:
                cause = str(error).partition("\n")[0]
                if not isinstance(error, UnicodeDecodeError) and "overflow" not in cause:
                    break
    advice = "a file this large must be complete, and in UTF-8"
    raise UnreadableError(INVALID_JSON, f"{cause:.80} near record {number + 1}; {advice}")


def _from_text(entry: Entry, advance: Advance) -> Iterator[Located | Skipped]:
    values = _values(entry.text)
    if len(values) == 1:
        whole, wrapping = _unwrapped(values[0])
        yield from (Skipped(OTHER_KEY, f"{entry.label}: {key:.80}") for key in unread_keys(wrapping))
        if not isinstance(whole, list):
            yield Located(whole, entry.label, is_whole_file=True)
            return
        values = whole
    for number, value in enumerate(values, 1):
        yield Located(value, f"{entry.label} record {number}")
        advance(number / len(values))


def _values(text: str) -> list[Any]:
    """One value, or several in a row as `jq` prints them."""
    values: list[Any] = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = _DECODER.raw_decode(text, space.end())
            values.append(value)
    except ValueError as error:
        raise UnreadableError(INVALID_JSON, f"{error}; mend it, or name the format 'text' if it is prose") from None
    except RecursionError:
        raise UnreadableError(INVALID_JSON, "it is nested too deeply") from None
    return values


def _unwrapped(value: Any) -> tuple[Any, dict[str, Any]]:
    """The list inside `{"data": [...]}` and the like, and the fields beside it."""
    if isinstance(value, dict):
        fields = {key.lower(): field for key, field in value.items()}
        is_prompted = "conversations" in fields and not fields.keys().isdisjoint(SYSTEM_KEYS)  # ShareGPT's one
        is_record = is_prompted or not fields.keys().isdisjoint(_RECORD_KEYS)
        if not is_record and (key := next((key for key in _WRAPPER_KEYS if isinstance(fields.get(key), list)), None)):
            return fields.pop(key), fields
    return value, {}
