"""Composite capsules, edges and mentions, made by rule from the messages that are new.

A rule reads its message and earlier rows only, never what is hidden nor how common a word is. So the same messages
give the same rows, however they were split into calls. An erasure relies on how little a rule reads of other messages:
the two before its own in its source, and what it finds by `updates.search_for`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prismdb.ingest.cues import has_cue, is_code
from prismdb.ingest.exchanges import exchange_parts
from prismdb.ingest.outline import outline_parts
from prismdb.ingest.reading import MessageRow, Reading, Sentence
from prismdb.ingest.updates import History, earlier_statement, is_update
from prismdb.model.capsule import INSTRUCTION, UPDATE, UPDATES
from prismdb.model.catalog import Catalog
from prismdb.model.message import ASSISTANT, SYSTEM, USER
from prismdb.model.tables import Edge, Mention, Part
from prismdb.text.english.statements import INSTRUCTION_CUES, PREFERENCE, RULE, UPDATE_CUES
from prismdb.text.entities import entities

# Raise it when the same messages would give other rows. A file that records another is derived again.
RULES_VERSION = 2

_OPENING_SPANS = 2
_MOST_LOOKUPS = 8  # of earlier statements, for one message: a pasted changelog must not cost a search for each line


class Derived(NamedTuple):
    messages: Sequence[int]
    parts: list[Part]
    edges: list[Edge]
    mentions: list[Mention]


def derive(catalog: Catalog, messages: Sequence[int], history: History) -> Derived:
    parts: list[Part] = []
    edges: list[Edge] = []
    mentions: list[Mention] = []
    reading = Reading(catalog)
    for message in map(reading.message, messages):
        outline = list(outline_parts(reading, message))
        parts += exchange_parts(reading, message) + outline
        if message.role in (USER, SYSTEM):
            statements, revisions = _read_statements(reading, message, history)
            parts += statements
            edges += revisions
        named: Sequence[int] = message.spans
        # The body of a long reply names much in passing, and would tie everything to everything.
        if message.role == ASSISTANT and len(named) > _OPENING_SPANS:
            named = sorted({*named[:_OPENING_SPANS], *(part.first for part in outline)})
        mentions += [
            Mention(span, reading.key_of(name)) for span in named for name in entities(message.span_text(span))
        ]
    return Derived(messages, parts, edges, mentions)


def _read_statements(reading: Reading, message: MessageRow, history: History) -> tuple[list[Part], list[Edge]]:
    """The message's instructions and updates, with edges to what those revise."""
    parts: list[Part] = []
    edges: list[Edge] = []
    ids, lookups = reading.catalog.passages.id, 0
    for sentence, may_instruct, may_update in _cued_sentences(message):
        if may_instruct and (RULE.search(sentence.text) or PREFERENCE.search(sentence.text)):
            parts.append(sentence.part(reading.sentence_capsule(sentence, INSTRUCTION), INSTRUCTION))
        if may_update and is_update(sentence.text):
            capsule = reading.sentence_capsule(sentence, UPDATE)
            parts.append(sentence.part(capsule, UPDATE))
            lookups += 1
            if lookups <= _MOST_LOOKUPS and (earlier := earlier_statement(reading, sentence, history)) is not None:
                edges += [Edge(later, int(ids[earlier]), UPDATES) for later in (capsule, int(ids[sentence.span]))]
    return parts, edges


def _cued_sentences(message: MessageRow) -> Iterator[tuple[Sentence, bool, bool]]:
    """The prose of the spans that have a cue, each sentence with whether it may be an instruction, and an update."""
    for span in message.spans:
        text = message.span_text(span)
        may_instruct, may_update = has_cue(text, INSTRUCTION_CUES), has_cue(text, UPDATE_CUES)
        for sentence in message.sentences([span]) if may_instruct or may_update else ():
            if not is_code(sentence.text):
                yield sentence, may_instruct, may_update
