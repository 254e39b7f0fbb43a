"""The sentences that the profile's model learns from."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.cases import people
from bench.data import BEAM_TIERS, LOGS, Conversation
from prismdb.ingest.spans import cut_spans
from prismdb.profile.model import INSTRUCTION, KINDS, PASSING, REVOKED
from prismdb.profile.wording import Wording, wordings

_SPAN_BYTES = 504
_FIRST_SPANS = 4
_SPANS_A_CONVERSATION = 150
_ORDINARY_MARKS = ("<name>", "<revision>", "<replies>")


@dataclass(frozen=True)
class Sentence:
    """`matter` joins a statement with the one that it replaces, and is None for other sentences."""

    writer: str
    turn: people.Turn
    span: str
    wording: Wording
    kind: int
    matter: int | None
    replaces: bool

    @property
    def text(self) -> str:
        return self.span[self.wording.start : self.wording.end]


def written_sentences(writer: str) -> Iterator[Sentence]:
    for number, turn in enumerate(people.read_turns(writer)):
        kind = KINDS.index(turn.kind)
        spans = [(turn.text, turn.needle, kind, bool(turn.earlier))]
        if turn.earlier:
            spans.append((turn.earlier, turn.stale, INSTRUCTION if kind == REVOKED else kind, False))
        for span, needle, its_kind, replaces in spans:
            for wording in wordings(span, [(0, len(span))]):
                if needle and wording.start <= span.index(needle) < wording.end:
                    yield Sentence(writer, turn, span, wording, its_kind, number, replaces)
                else:
                    yield Sentence(writer, turn, span, wording, PASSING, None, False)


def working_sentences(conversations: Sequence[Conversation]) -> Iterator[Sentence]:
    """Prompts about work in hand, with their pasted code and logs, which model-written turns are too tidy to be like.

    They have no labels. Few say anything lasting, so all count as passing but those with a cue that they might.
    """
    for conversation in (each for each in conversations if each.tier in (*BEAM_TIERS, LOGS)):
        prompts = (message["content"] for message in conversation.messages() if message["role"] == "user")
        spans = [(text, span) for text in prompts for span in cut_spans(text, _SPAN_BYTES, [])[:_FIRST_SPANS]]
        for text, (start, end) in random.Random(0).sample(spans, min(len(spans), _SPANS_A_CONVERSATION)):
            span = text[start:end]
            found = [
                each._replace(start=each.start - start, end=each.end - start) for each in wordings(text, [(start, end)])
            ]
            if all(mark in _ORDINARY_MARKS for each in found for mark in each.marks if not mark[-2].isdigit()):
                turn = people.Turn(people.PASSING, span)
                yield from (Sentence(str(conversation), turn, span, each, PASSING, None, False) for each in found)
