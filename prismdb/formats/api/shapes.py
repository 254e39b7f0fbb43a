"""What an item is: a message in some library's shape, or a request or a response that holds several."""

from collections.abc import Mapping
from typing import Any

from prismdb.formats.api import blocks, gemini, langchain
from prismdb.formats.api.blocks import Record, as_list, as_record
from prismdb.model.errors import InputError
from prismdb.model.message import SYSTEM, USER


def standard_record(item: object) -> Record:
    """An item's fields, with a message's `role` and `content` under those names."""
    if not isinstance(item, tuple | list):
        return gemini.standard(langchain.standard(as_record(item, "a message")))
    if not langchain.is_pair(item):
        kind = type(item).__name__
        raise InputError(f"a {kind} is a message only as (role, content), with a role such as 'human' or 'ai'")
    return {"role": item[0], "content": item[1]}


def wrapped_items(record: Record) -> list[Any] | None:
    """The items of a request or a response, or None if the record is itself an item."""
    if "role" in record or blocks.is_block_type(record.get("type")):
        return None
    if isinstance(record.get("choices"), list):
        # Further choices are other answers to the same turn, not later turns.
        choices = [as_record(choice, "a choice") for choice in record["choices"][:1]]
        first = _dated([choice.get("message") or choice for choice in choices], record.get("created"))
        return first + [blocks.FURTHER_CHOICE] * len(record["choices"][1:])
    if isinstance(record.get("messages"), list | tuple):
        items, system = list(record["messages"]), record.get("system")
    elif _holds_items(record, "output") or _holds_items(record, "input"):
        items = [*_input_items(record), *_dated(as_list(record.get("output"), "output"), record.get("created_at"))]
        system = record.get("instructions") if "input" in record else None
    elif "model" in record and isinstance(record.get("input"), str):
        items, system = _input_items(record), record.get("instructions")
    else:
        return gemini.wrapped_items(record)
    return [{"role": SYSTEM, "content": system}, *items] if system else items


def _holds_items(record: Record, key: str) -> bool:
    """An item of an unknown type may have an `output` or an `input` of its own, which holds no messages."""
    if not isinstance(items := record.get(key), list):
        return False
    return "type" not in record or any(
        isinstance(item, Mapping) and ("role" in item or blocks.is_block_type(item.get("type"))) for item in items
    )


def _input_items(request: Record) -> list[Any]:
    given = request.get("input")
    return [{"role": USER, "content": given}] if isinstance(given, str) else as_list(given, "input")


def _dated(items: list[Any], created: object) -> list[Any]:
    return [{"timestamp": created or None, **as_record(item, "a response's message")} for item in items]
