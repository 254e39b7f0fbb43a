"""A pack for a model that has the MCP server's tools: each quote has a short reference, and all fits one budget."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import prismdb
from prismdb.packs.fences import REFERENCES

_QUOTES_SHARE = 0.86  # references seldom take more than the rest


class Cited(NamedTuple):
    text: str
    references: list[str]


def cited(
    pack_within: Callable[[int], prismdb.EvidencePack], memory: prismdb.Scope, budget: int, lead: str = ""
) -> Cited:
    """With no quote, the text is the pack's own, which may be empty."""
    room = int((budget - prismdb.count_tokens(f"{lead}{REFERENCES}")) * _QUOTES_SHARE)
    while (pack := pack_within(max(room, 1))).found:
        try:
            references = [memory.shorten(item.pointer) for item in pack.items]
        except prismdb.NotFoundError:  # another process has just hidden or erased one
            room -= 1
            continue
        lines = (f"[{item.mark}] {reference}" for item, reference in zip(pack.items, references, strict=True))
        text = "\n".join([f"{lead}{pack.text}", REFERENCES, *lines])
        if (tokens := prismdb.count_tokens(text)) <= budget:
            return Cited(text, references)
        room = min(room, pack.tokens) * budget // tokens - 1
    return Cited(pack.text, [])
