"""The timeline, which holds the opening of each topic, and summaries, which hold each region's key sentences."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from string import punctuation

from prismdb.ingest.cues import is_statement
from prismdb.ingest.reading import Sentence, predecessor, sentences_of, source_capsule
from prismdb.model.capsule import SUMMARY, TIMELINE
from prismdb.model.catalog import Catalog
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


def outline_parts(catalog: Catalog, message: int) -> Iterator[Part]:
    role = catalog.messages.role[message]
    if role == DOCUMENT:
        yield from _document_parts(catalog, message)
    elif role in (USER, ASSISTANT):
        yield from _turn_parts(catalog, message)


def _turn_parts(catalog: Catalog, message: int) -> Iterator[Part]:
    messages, spans = catalog.messages, catalog.spans(message)
    position = int(messages.position[message])
    lead = _first_statement(catalog, message, spans[:_SPANS_SEARCHED])
    conclusion = _first_statement(catalog, message, spans[1:][::-1][:_SPANS_SEARCHED])
    if lead and messages.role[message] == USER and _opens_topic(catalog, message):
        yield lead.part(source_capsule(catalog, message, TIMELINE, position // TIMELINE_MESSAGES), TIMELINE)
    region = source_capsule(catalog, message, SUMMARY, messages.session[message], position // REGION_MESSAGES)
    for sentence in _key_sentences(catalog, message, [end for end in (lead, conclusion) if end]):
        yield sentence.part(region, SUMMARY)


def _key_sentences(catalog: Catalog, message: int, ends: list[Sentence]) -> list[Sentence]:
    """A message's lead and conclusion, unless it is a reply with sentences that speak more to what was asked."""
    prompt, spans = predecessor(catalog, message), catalog.spans(message)
    if prompt is None or catalog.messages.role[message] != ASSISTANT:
        return sorted(set(ends))
    asked = set(_words(catalog.content(prompt)[:_PROMPT_CHARS])) - _STOP_WORDS

    def shared(text: str) -> int:
        return len(asked.intersection(_words(text)))

    text, rows = catalog.content(message), slice(spans.start, spans.stop)
    ranges = zip(catalog.passages.start[rows].tolist(), catalog.passages.end[rows].tolist(), strict=True)
    overlaps = [shared(text[start:end]) for start, end in ranges]
    nearest = [spans[index] for index in nlargest(_SPANS_SEARCHED, range(len(spans)), key=overlaps.__getitem__)]
    statements = [sentence for sentence in sentences_of(catalog, message, nearest) if is_statement(sentence.text)]
    candidates = dict.fromkeys([*ends, *statements])
    return sorted(nlargest(_KEY_SENTENCES, candidates, key=lambda each: shared(each.text) + (each in ends)))


def _words(text: str) -> list[bytes]:
    """Unstemmed, which is several times faster: a reply mostly repeats its prompt's words as they are."""
    return text.lower().encode().translate(_PUNCTUATION).split()


def _opens_topic(catalog: Catalog, message: int) -> bool:
    return predecessor(catalog, message) is None or not FOLLOW_UP.match(catalog.content(message))


def _document_parts(catalog: Catalog, message: int) -> Iterator[Part]:
    name, spans = catalog.messages.id[message], catalog.spans(message)
    headed = {place.offset for place in catalog.details(message).places}
    section, since = 0, _LONGEST_SECTION
    for index, start in enumerate(catalog.passages.start[spans.start : spans.stop].tolist()):
        since += 1
        if start not in headed and since < _LONGEST_SECTION:
            continue
        if lead := _first_statement(catalog, message, spans[index : index + 1]):
            if start in headed or not section:
                stretch = section // TIMELINE_MESSAGES
                yield lead.part(source_capsule(catalog, message, TIMELINE, name, stretch), TIMELINE)
            yield lead.part(
                source_capsule(catalog, message, SUMMARY, DOCUMENT, name, section // REGION_SECTIONS), SUMMARY
            )
            section, since = section + 1, 0


def _first_statement(catalog: Catalog, message: int, spans: Iterable[int]) -> Sentence | None:
    return next((sentence for sentence in sentences_of(catalog, message, spans) if is_statement(sentence.text)), None)
