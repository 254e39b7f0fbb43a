"""A reader's answer from a pack, with one chance to search again, and no citation that the file does not bear out."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from prismdb.answering.citations import read_citations
from prismdb.answering.lists import laid_out
from prismdb.answering.prompt import is_refusal, reader_prompt, searches_in, without_searches
from prismdb.model.capsule import NOTE
from prismdb.model.errors import InputError, PrismError, ReaderError
from prismdb.model.limits import QUESTION_CHARS, checked_text
from prismdb.packs.merging import merge_packs
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.packs.rendering import NO_EVIDENCE
from prismdb.recall.question import understand
from prismdb.text.terms import STOP_TERMS, terms

Prompt = list[dict[str, str]]
Reader = Callable[[Prompt], str]

_SEARCHED_CHARS = 400


@dataclass(frozen=True, slots=True)
class Answer:
    """Each mark in `text` is that of a quote in `citations`. `invented` lists the marks that were taken out.

    `packs` are those that the reader saw: the first, and the refined one if `searches` found anything new.
    """

    text: str
    citations: tuple[PackItem, ...]
    abstained: bool
    packs: tuple[EvidencePack, ...]
    searches: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()

    @property
    def pack(self) -> EvidencePack:
        """The pack to which the marks refer."""
        return self.packs[-1]

    def __str__(self) -> str:
        return self.text


Dialogue = Generator[Prompt, str, Answer]  # gives each prompt, and is sent the reply, by a reader of any kind


def dialogue(
    question: str,
    *,
    recall: Callable[[str, str | None], EvidencePack],
    stands: Callable[[PackItem], bool],
    budget: int,
    count_tokens: Callable[[str], int],
    intent: str | None,
    now: datetime,
) -> Dialogue:
    """`recall` takes a text and an intent, and keeps to the caller's filters and budget."""
    first = recall(question, intent)
    abstention = Answer(NO_EVIDENCE, (), True, (first,))
    reply = yield reader_prompt(question, first, now=now, refine=True)

    # Whatever a reader says of the user's past without any evidence is a guess.
    if is_refusal(reply) or (not first.found and understand(question, intent, now=now).needs_memory):
        searches = tuple(searches_in(reply) or _own_searches(question))
        abstention = replace(abstention, searches=searches)
        found = [recall(search, None) for search in searches]
        # Recalled again, since the reader may have taken long enough for some of it to be hidden.
        refined = merge_packs([*found, recall(question, intent)], budget, count_tokens)
        if all(any(_covers(seen, item) for seen in first.items) for item in refined.items):
            return abstention
        abstention = replace(abstention, packs=(first, refined))
        reply = yield reader_prompt(question, refined, now=now)
        if is_refusal(reply):
            return abstention

    cited = read_citations(without_searches(reply), abstention.pack)
    # An uncited reply may rest on any of the quotes.
    if not cited.text or not all(map(stands, cited.items or abstention.pack.items)):
        return replace(abstention, invented=cited.invented)
    text = laid_out(cited.text, question, intent)
    return replace(abstention, text=text, citations=cited.items, abstained=False, invented=cited.invented)


def opening(talk: Dialogue, reader: object) -> Prompt | Answer:
    if not callable(reader):
        raise InputError(f"reader must be a function from chat messages to a string, not {type(reader).__name__}")
    return next(talk)


def replied(talk: Dialogue, reply: object) -> Prompt | Answer:
    """The next prompt, or the answer."""
    if not isinstance(reply, str):
        raise ReaderError(f"the reader must return its reply as a string, not {type(reply).__name__}")
    try:
        return talk.send(checked_text("the reader's reply", reply, QUESTION_CHARS))
    except StopIteration as end:
        answer: Answer = end.value
        return answer


@contextmanager
def blaming_the_reader() -> Iterator[None]:
    try:
        yield
    except PrismError:
        raise
    except Exception as error:
        raise ReaderError(f"the reader raised {type(error).__name__}: {error}") from error


def _own_searches(question: str) -> list[str]:
    """For a reader that suggests none: each half of the question's key words, which the other may have drowned."""
    words = [word for word in question[-_SEARCHED_CHARS:].split() if not STOP_TERMS.issuperset(terms(word))]
    half = (len(words) + 1) // 2
    return [" ".join(part) for part in (words[:half], words[half:]) if part]


def _covers(seen: PackItem, item: PackItem) -> bool:
    old, new = seen.pointer, item.pointer
    if NOTE in (seen.kind, item.kind):
        return seen.id == item.id
    return old.with_range(0, 0) == new.with_range(0, 0) and old.start <= new.start and new.end <= old.end
