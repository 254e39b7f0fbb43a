"""JSON messages: plain records, and every shape that `add` takes."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from prismdb.formats.api import langchain
from prismdb.formats.api.blocks import Record, as_record, fields_of, is_block_type, optional_text
from prismdb.formats.api.messages import Conversation
from prismdb.formats.api.shapes import standard_record, wrapped_items
from prismdb.formats.api.tool_turns import as_tool_turn, paired
from prismdb.formats.common.chronology import Chronology, Stamp
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import SPELLINGS, match_fields, role_and_name
from prismdb.formats.common.records import SYSTEM_KEYS, Located, guarded, peek, read_each
from prismdb.formats.common.timestamps import read_time, time_of
from prismdb.formats.common.unread import OTHER_KEY, unread_keys
from prismdb.model.errors import InputError
from prismdb.model.message import SYSTEM, TOOL_CALL, Found, Message, Skipped
from prismdb.model.remarks import Described

_WORDY_KEYS = (*SPELLINGS["text"].split(), "caption", "subject", "title", "note")
_LIST_KEYS = ("conversation", "conversations", "history", "turns", "chat", "dialogue")
# What these hold is stored in another spelling, or is reported block by block.
_OF_A_MESSAGE = ("content", "metadata", "tool_calls", "function_call", "audio")
_OF_LANGCHAIN = ("data", "invalid_tool_calls", "tool_call_chunks", "additional_kwargs", "response_metadata")
_OF_AN_EXCHANGE = ("choices", "input", "output", "instructions", "contents", "candidates", "systeminstruction")
_SETTINGS = ("thinking", "reasoning", "include", "config")


def recognises(value: object, columns: Mapping[str, str | int]) -> bool:
    try:
        items = _items_of(value)
        return any(_is_message(item, columns) for item in ([value] if items is None else items))
    except (InputError, RecursionError):
        return False


def read(entry: Entry) -> Iterator[Found]:
    reader = _Reader(entry, Chronology(partial(_stamps, entry), entry.job.date_order))
    yield from paired(read_each(entry, reader.read))
    yield from reader.unread()


class _Item(NamedTuple):
    """One message as the file has it, with the source of its record."""

    value: object
    source: str
    where: str


class _Reader:
    def __init__(self, entry: Entry, chronology: Chronology) -> None:
        self._entry = entry
        self._chronology = chronology
        self._splitter = _Splitter(entry)
        self._conversation = cache(lambda source: Conversation(imported_as=source))
        self._unread: Counter[str] = Counter()  # by key
        self._first_unread: dict[str, str] = {}

    def read(self, record: Located) -> Iterator[Found]:
        items = self._splitter.items(record)
        for item in items:
            yield from guarded(self._in_turn(item), item.where)
        if items and items[0].value is not record.value and (whole := langchain.standard(fields_of(record.value))):
            self._note_unread(_keys_beside_messages(whole, items[0].source), record.where)
            if isinstance(title := whole.get("title"), str) and title.strip():
                yield Described(items[0].source, title)

    def unread(self) -> Iterator[Skipped]:
        """One for each key, or a key that every record has would fill the report."""
        for key, where in self._first_unread.items():
            others = f", and {self._unread[key] - 1:,} more" if self._unread[key] > 1 else ""
            yield Skipped(OTHER_KEY, f"{where}{others}: {key:.80}")

    def _note_unread(self, keys: Iterable[str], where: str) -> None:
        for key in keys:
            self._unread[key] += 1
            self._first_unread.setdefault(key, where)

    def _in_turn(self, item: _Item) -> Iterator[Found]:
        source, record, fields = _opened(item, self._entry)
        yield from self._chronology.due(source, guarded(self._messages(source, record, fields, item.where), item.where))

    def _messages(self, source: str, record: Record, fields: Record, where: str) -> Iterator[Found]:
        standard = {**record, **_standard_fields(record, fields)}
        standard["timestamp"] = read_time(time_of(fields), self._chronology.date_order)
        spelled = [value if isinstance(value := fields.get(key), str) else None for key in ("role", "speaker")]
        found = list(self._conversation(source).read(standard, where))
        for message in found:
            yield message if isinstance(message, Skipped) else (source, as_tool_turn(message, source, *spelled))
        if messages := [each for each in found if isinstance(each, Message)]:
            self._note_unread(_keys_beside_text(record, fields, messages), where)


class _Splitter:
    """Takes a file's records in order, since conversations without names go by their count."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._unnamed = 0

    def items(self, record: Located) -> list[_Item]:
        if (values := _items_of(record.value)) is None:
            return [_Item(record.value, self._entry.source, record.where)]
        source = self._source_of(record)
        return [_Item(value, source, f"{record.where} message {number}") for number, value in enumerate(values, 1)]

    def _source_of(self, record: Located) -> str:
        """A response continues the file's conversation. A list of messages is a conversation of its own."""
        fields = fields_of(record.value)
        if record.is_whole_file or any(key in fields for key in ("choices", "output", "candidates")):
            return self._entry.source
        named = _by_field(fields, {})
        for key in (named.get("conversation"), named.get("id"), named.get("session")):
            if key != "" and isinstance(key, str | int):
                return self._entry.part(str(key))
        self._unnamed += 1
        # The first keeps the file's name, so that it is not renamed when a second is appended.
        return self._entry.source if self._unnamed == 1 else self._entry.part(str(self._unnamed))


def _stamps(entry: Entry) -> Iterator[Stamp]:
    """What is malformed is reported when it is read."""
    splitter = _Splitter(entry)
    for record in peek(entry):
        with suppress(InputError, RecursionError):
            for item in splitter.items(record):
                with suppress(InputError, RecursionError):
                    source, _, fields = _opened(item, entry)
                    yield Stamp(source, time_of(fields), record.where)


def _opened(item: _Item, entry: Entry) -> tuple[str, Record, Record]:
    """A message's source, its record, and the record's values by field."""
    record = standard_record(item.value)
    fields = _by_field(record, entry.job.columns)
    key = optional_text(fields.get("conversation"), "conversation")
    return entry.part(key) if key and item.source == entry.source else item.source, record, fields


def _standard_fields(record: Record, fields: Record) -> Record:
    """The fields under the names that `add` knows."""
    standard = {"id": fields.get("id"), "session": fields.get("session")}
    if fields.get("role") or (fields.get("speaker") and not is_block_type(record.get("type"))):
        role, speaker = optional_text(fields.get("role"), "role"), optional_text(fields.get("speaker"), "the speaker")
        standard["role"], standard["name"] = role_and_name(role, speaker)
    if "text" in fields:
        is_call = isinstance(text := fields["text"], dict) and standard.get("role") == TOOL_CALL
        text = json.dumps(text, ensure_ascii=False) if is_call else str(text) if type(text) in (int, float) else text
        standard |= _with_other_words(record, text)
    return standard


def _with_other_words(record: Record, text: object) -> Record:
    """Words under a second key stand in for a text that is missing, or else are metadata, as in a table."""
    if text and not isinstance(text, str):  # a string beside blocks repeats them
        return {"content": text}
    words = {key: value for key in _WORDY_KEYS if isinstance(value := record.get(key), str) and value.strip()}
    text = text or next(iter(words.values()), text)
    others, metadata = {key: value for key, value in words.items() if value != text}, record.get("metadata") or {}
    return {"content": text, "metadata": others | metadata} if others and type(metadata) is dict else {"content": text}


def _keys_beside_text(record: Record, fields: Record, messages: Sequence[Message]) -> Iterable[str]:
    """Those of a message whose words are stored nowhere."""
    read = [*_OF_A_MESSAGE, *(_OF_LANGCHAIN if langchain.is_message(record) else ())]
    read += ["parts"] if isinstance(record.get("content"), list) else []
    others = {key: value for key, value in record.items() if key not in read and value not in fields.values()}
    if not others or is_block_type(record.get("type")):
        return ()
    stored = [value for each in messages for value in (each.content, each.name, *each.metadata.values())]
    return unread_keys(others, "\n".join(value for value in (*stored, *fields.values()) if isinstance(value, str)))


def _keys_beside_messages(record: Record, source: str) -> Iterable[str]:
    if "messages" in record:
        read = ["messages", "system"]
    else:
        turns = [key for key in _LIST_KEYS if isinstance(record.get(key), list)]
        read = [turns[0], *SYSTEM_KEYS] if turns else [*_OF_AN_EXCHANGE, "system_instruction"]
        read += ["output_text"] if record.get("output") else []  # which it repeats
    return unread_keys({key: value for key, value in record.items() if key not in (*read, *_SETTINGS, "title")}, source)


def _by_field(record: Record, columns: Mapping[str, str | int]) -> dict[str, Any]:
    values = list(record.values())
    fields = {field: values[position] for field, position in match_fields(record, columns).items()}
    if "from" in record and "value" in record:  # ShareGPT
        fields.setdefault("text", record["value"])
    if isinstance(author := fields.get("speaker"), dict):
        fields["speaker"] = author.get("role") or author.get("name")
    if "text" in columns and "role" not in fields and "speaker" not in fields:
        fields["role"] = "user"
    return fields


def _items_of(value: object) -> list[Any] | None:
    """The messages of a record that holds several, or None if it is one itself."""
    if isinstance(value, list):
        return None if langchain.is_pair(value) else value
    record = langchain.standard(as_record(value, "a record"))  # a dumped prompt holds messages
    items = wrapped_items(record)
    if items is None and "role" not in record:
        turns = next((record[key] for key in _LIST_KEYS if isinstance(record.get(key), list)), None)
        return turns and [*_system_turn(record, turns[0]), *turns]
    return items


def _system_turn(record: Record, first: object) -> Iterable[Record]:
    """ShareGPT has the system's prompt beside the turns, among them, or both."""
    prompt = next((record[key] for key in SYSTEM_KEYS if isinstance(record.get(key), str)), None)
    is_repeated = isinstance(first, dict) and prompt in first.values()
    return [{"role": SYSTEM, "content": prompt}] if prompt and not is_repeated else []


def _is_message(item: object, columns: Mapping[str, str | int]) -> bool:
    try:
        record = standard_record(item)
    except InputError:
        return False
    fields = _by_field(record, columns)
    if isinstance(fields.get("role"), str):
        return "text" in fields or "tool_calls" in record
    if is_block_type(record.get("type")):
        return "call_id" in record
    # Most JSON has a "name" and some kind of text, so that pair proves nothing.
    has_speaker = isinstance(fields.get("speaker"), str) and ("speaker" in columns or "name" not in record)
    return (has_speaker or record.get("type") in ("human", "ai")) and isinstance(fields.get("text"), str | list)
