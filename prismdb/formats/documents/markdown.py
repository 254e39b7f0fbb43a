"""Markdown, kept as it was written and cut at its headings."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import yaml
from markdown_it import MarkdownIt

from prismdb.formats.common.entry import Entry
from prismdb.formats.documents.dates import loose_fields, note_date
from prismdb.formats.documents.document import LABEL_CHARS, Outline, document
from prismdb.model.message import Found

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n+|\Z)", re.DOTALL)
_FRONT_MATTER_CHARS = 65_536
_FRONT_MATTER_DEPTH = 16
_WORD = re.compile(r"\w+")
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


def read(entry: Entry) -> Iterator[Found]:
    metadata, body = _split_front_matter(entry.text)
    yield document(entry, _sections(body), metadata, note_date(entry, metadata or loose_fields(body)))


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Whatever is not a plain YAML mapping stays in the text: it may be prose between two rules."""
    match = _FRONT_MATTER.match(text[:_FRONT_MATTER_CHARS])
    try:
        # The base loader keeps `yes` and dates as the strings that they were written as.
        fields = yaml.load(match[1], yaml.BaseLoader) if match and _is_plain(match[1]) else None
    except yaml.YAMLError:
        fields = None
    if not match or not isinstance(fields, dict):
        return {}, text
    # YAML drops a repeated key, and takes the end of `title: Flat #3 is let` for a comment.
    is_whole = set(_WORD.findall(match[1])) <= set(_words_in(fields))
    body = text[match.end() :]
    return fields, body if is_whole and body.strip() else text


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _WORD.findall(value)
    else:
        for each in value.items() if isinstance(value, dict) else value:
            yield from _words_in(each)


def _is_plain(front_matter: str) -> bool:
    """Aliases can expand without bound, and deep nesting overflows the loader."""
    depth = 0
    for event in yaml.parse(front_matter, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > _FRONT_MATTER_DEPTH:
            return False
    return True


def _sections(text: str) -> Iterator[tuple[str, str]]:
    line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
    outline, label, start = Outline(), "", 0
    for token, title in pairwise(_BLOCKS.parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            end = line_starts[token.map[0]]
            yield label, text[start:end]
            label, start = outline.enter(int(token.tag[1]), _plain(title.content)), end
    yield label, text[start:]


def _plain(title: str) -> str:
    tokens = _INLINE.parseInline(title[: 4 * LABEL_CHARS])[0].children or []
    return "".join(" " if "break" in token.type else token.content for token in tokens if token.type != "html_inline")
