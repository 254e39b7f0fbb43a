"""The timeline, which holds the opening of each topic, and summaries, which hold each region's key sentences."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from string import punctuation

from prismdb.ingest.cues import is_statement
from prismdb.ingest.reading import MessageRow, Reading, Sentence
from prismdb.model.capsule import SUMMARY, TIMELINE
from prismdb.model.message import ASSISTANT, DOCUMENT, USER
from prismdb.model.tables import Part
from prismdb.text.english.statements import FOLLOW_UP
from prismdb.text.terms import STOP_TERMS

TIMELINE_MESSAGES = 256  # a long conversation has a timeline capsule for each stretch of this many messages
REGION_MESSAGES = 16
REGION_SECTIONS = 16
_LONGEST_SECTION = 8  # in spans
_KEY_SENTENCES = 2
_SPANS_SEARCHED = 3  # for a key sentence: from either end, and among those nearest to the prompt
_PROMPT_CHARS = 400
_PUNCTUATION = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
_STOP_WORDS = frozenset(term.encode() for term in STOP_TERMS)


def outline_parts(reading: Reading, message: MessageRow) -> Iterable[Part]:
    if message.role == DOCUMENT:
        return _document_parts(reading, message)
    return _turn_parts(reading, message) if message.role in (USER, ASSISTANT) else ()


def _turn_parts(reading: Reading, message: MessageRow) -> Iterator[Part]:
    spans, position, previous = message.spans, message.position, reading.predecessor(message)
    lead = _first_statement(message, spans[:_SPANS_SEARCHED])
    conclusion = _first_statement(message, spans[:0:-1][:_SPANS_SEARCHED]) if len(spans) > 1 else None
    if lead and message.role == USER and not (previous and FOLLOW_UP.match(message.text)):
        yield lead.part(reading.source_capsule(message, TIMELINE, position // TIMELINE_MESSAGES), TIMELINE)
    region = reading.source_capsule(message, SUMMARY, message.session, position // REGION_MESSAGES)
    ends = [end for end in (lead, conclusion) if end]
    chosen = _key_sentences(message, previous, ends) if previous and message.role == ASSISTANT else set(ends)
    for sentence in sorted(chosen):
        yield sentence.part(region, SUMMARY)


def _key_sentences(reply: MessageRow, prompt: MessageRow, ends: list[Sentence]) -> list[Sentence]:
    """A reply's lead and conclusion, unless it has sentences that speak more to what was asked."""
    asked = set(_words(prompt.text[:_PROMPT_CHARS])) - _STOP_WORDS

    def shared(text: str) -> int:
        return len(asked.intersection(_words(text)))

    nearest: Sequence[int] = reply.spans
    if len(nearest) > 1:
        nearest = nlargest(_SPANS_SEARCHED, nearest, key=lambda span: shared(reply.span_text(span)))
    candidates = list(dict.fromkeys(ends))
    candidates += [each for each in reply.sentences(nearest) if each not in ends and is_statement(each.text)]
    if len(candidates) <= _KEY_SENTENCES:
        return candidates
    return nlargest(_KEY_SENTENCES, candidates, key=lambda each: shared(each.text) + (each in ends))


def _words(text: str) -> list[bytes]:
    """Unstemmed, which is several times faster: a reply mostly repeats its prompt's words as they are."""
    return text.lower().encode().translate(_PUNCTUATION).split()


def _document_parts(reading: Reading, document: MessageRow) -> Iterator[Part]:
    name, headed = document.id, {place.offset for place in reading.catalog.details(document.row).places}
    section, since = 0, _LONGEST_SECTION
    for span in document.spans:
        since, is_headed = since + 1, document.start(span) in headed
        if not is_headed and since < _LONGEST_SECTION:
            continue
        if lead := _first_statement(document, [span]):
            if is_headed or not section:
                stretch = section // TIMELINE_MESSAGES
                yield lead.part(reading.source_capsule(document, TIMELINE, name, stretch), TIMELINE)
            region = section // REGION_SECTIONS
            yield lead.part(reading.source_capsule(document, SUMMARY, DOCUMENT, name, region), SUMMARY)
            section, since = section + 1, 0


def _first_statement(message: MessageRow, spans: Iterable[int]) -> Sentence | None:
    for sentence in message.sentences(spans):
        if is_statement(sentence.text):
            return sentence
    return None
