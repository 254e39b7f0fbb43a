"""State updates: a sentence that revises or denies a fact, and the earlier statement of that fact."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Protocol

from prismdb.ingest.reading import MessageRow, Reading, Sentence
from prismdb.model.times import UNKNOWN_TIME
from prismdb.text.english.statements import AMENDS, DENIAL, GIVES_UP, IMPLIED, REVISION
from prismdb.text.entities import entities
from prismdb.text.terms import Analyzer

_SHARED = 0.5  # of the shorter sentence's keywords
LOOKED_AT = 48
_MOST_KEYWORDS = 12


class History(Protocol):
    def latest(self, terms: Sequence[str], at_least: int, before: int, limit: int) -> Sequence[int]:
        """Passages before a row that hold at least so many of the terms, newest first."""


def is_update(sentence: str) -> bool:
    return bool(DENIAL.search(sentence) or REVISION.search(sentence))


def earlier_statement(reading: Reading, update: Sentence, history: History) -> int | None:
    """The span where the same speaker last said most of the same thing, if there is one."""
    analyzer, message = Analyzer.of(reading.catalog.language), reading.message(update.message)
    subject, at_least = search_for(analyzer, update.text)
    if AMENDS.match(update.text) and (amended := _own_last_turn(reading, message)) is not None:
        return amended
    if not subject:
        return None
    holders = history.latest(subject, at_least, message.spans.start, LOOKED_AT)
    best, found, keywords = 0, None, set(subject)
    for sentence in _statements_before(reading, message.row, holders):
        if (agreement := _agreement(analyzer, update.text, keywords, sentence.text)) > best:
            best, found = agreement, sentence.span
    return found


def _own_last_turn(reading: Reading, message: MessageRow) -> int | None:
    """The last span of the speaker's turn before, if at most one reply lies between."""
    times, other = reading.catalog.messages.time, reading.predecessor(message)
    if other and other.role != message.role:
        other = reading.predecessor(other)
    if other is None or (other.role, other.name) != (message.role, message.name):
        return None
    return other.spans[-1] if other.spans and times[other.row] <= times[message.row] else None


def search_for(analyzer: Analyzer, sentence: str) -> tuple[list[str], int]:
    """The keywords of what changed, from around the words that say so, and how many an earlier statement must hold."""
    cue = DENIAL.search(sentence) or REVISION.search(sentence)
    clause = sentence[sentence.rfind(", ", 0, cue.start()) + 1 :] if cue else sentence
    implied = " ".join(word for pattern, word in IMPLIED if pattern.search(sentence))
    subject = analyzer.keywords(f"{implied} {REVISION.sub(' ', DENIAL.sub(' ', clause))}")[:_MOST_KEYWORDS]
    return subject, max(len(subject) // 3, 1)


def _statements_before(reading: Reading, message: int, spans: Sequence[int]) -> Iterator[Sentence]:
    """The speaker's own sentences in the spans, but for those dated later: history can be imported out of order."""
    catalog, messages = reading.catalog, reading.catalog.messages
    others, time = catalog.passages.message[list(spans)], messages.time[message]
    fitting = (
        (messages.role.codes[others] == messages.role.codes[message])
        & (messages.name.codes[others] == messages.name.codes[message])
        & (messages.first_revision[others] != messages.first_revision[message])
        & (messages.time[others] <= time)
        & ((time != UNKNOWN_TIME) | (messages.source[others] == messages.source[message]))
    )
    for span, other in compress(zip(spans, others.tolist(), strict=True), fitting):
        if span not in catalog.note_rows:
            yield from reading.message(other).sentences([span])


def _agreement(analyzer: Analyzer, update: str, subject: set[str], statement: str) -> int:
    """How many keywords the sentences share, or 0 if they may well be about different facts."""
    said = set(analyzer.keywords(statement))
    shared = len(subject & said)
    if shared == 1:
        # One word is enough only if it is nearly all that was said, or names the value that is given up.
        values = entities(statement)
        bare = len(said) <= 2 and (len(subject) == 1 or (values and entities(update)))
        named = len(said) <= 4 and set(values) & set(entities(update)) and GIVES_UP.search(update)
        return int(bool(bare or named))
    return shared if shared >= _SHARED * min(len(subject), len(said)) else 0
