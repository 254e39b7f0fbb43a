"""Fitting quotes, best first, into a budget of tokens."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from prismdb.model.capsule import NOTE
from prismdb.model.pointer import Pointer
from prismdb.packs import seals
from prismdb.packs.pack import Confidence, PackItem, Repeats
from prismdb.packs.rendering import CUT, NO_EVIDENCE, WEAK, WORDS_ONLY, Headers, render, render_briefly, speaker
from prismdb.text.sentences import trimmed

CountTokens = Callable[[str], int]
Bundle = tuple[PackItem, ...]  # quotes that are packed together or not at all, such as a call and its outcome

_MISFITS = 8  # so many quotes may be passed over as too long before the pack counts as full


class Packed(NamedTuple):
    text: str
    tokens: int
    items: tuple[PackItem, ...]
    confidence: Confidence


class Frame(NamedTuple):
    """What a pack says besides its quotes. A `brief` one has one header for them all, and no roles."""

    name_sources: bool
    strong: bool
    words_only: bool
    brief: bool = False
    first_mark: int = 1

    def around(self, items: Sequence[PackItem]) -> str:
        notes = [WORDS_ONLY] * self.words_only
        if not items:
            return "\n".join([NO_EVIDENCE, *notes])
        quotes = render_briefly(items) if self.brief else render(items, self.name_sources)
        return seals.sealed("\n".join([*self.opening, quotes]))

    @property
    def opening(self) -> list[str]:
        return [WEAK] * (not self.strong) + [WORDS_ONLY] * self.words_only


def pack_quotes(bundles: Iterable[Bundle], budget: int, count_tokens: CountTokens, frame: Frame) -> Packed:
    """The best quotes that fit, joined where they touch, oldest first. Quotes are read only as far as needed."""
    blank = Packed("", count_tokens(""), (), "none")

    def packed(chosen: Iterable[PackItem]) -> Packed:
        items = _arranged(list(chosen), frame.first_mark)
        text = frame.around(items)
        return Packed(text, count_tokens(text), items, "none" if not items else "strong" if frame.strong else "weak")

    bundles = filter(None, bundles)
    best = next(bundles, None)
    if best is None:
        return nothing if (nothing := packed(())).tokens <= budget else blank
    room = budget - count_tokens(seals.SAMPLE) - sum(count_tokens(f"{line}\n") for line in frame.opening)
    chosen, costs = _fill(chain([best], bundles), room, count_tokens, frame)
    # The costs are estimates, since no counter need be additive. Only the count of the whole text decides.
    while chosen:
        result = packed(chain.from_iterable(chosen))
        if result.tokens <= budget:
            return result
        kept = sum(costs) * budget / result.tokens
        while True:
            del chosen[-1], costs[-1]
            if len(chosen) <= 1 or sum(costs) <= kept:
                break
    return _shortened(best, budget, packed) or blank


def _fill(
    bundles: Iterable[Bundle], budget: int, count_tokens: CountTokens, frame: Frame
) -> tuple[list[Bundle], list[int]]:
    chosen: list[Bundle] = []
    costs: list[int] = []
    headers: set[str] = set()
    taken: dict[object, list[Pointer]] = defaultdict(list)
    header, label_cost, misfits = Headers(frame.name_sources), cache(count_tokens), 0

    def is_taken(quote: PackItem) -> bool:
        pointer = quote.pointer
        return any(other.start <= pointer.start and pointer.end <= other.end for other in taken[_message(quote)])

    def cost_of(quote: PackItem) -> int:
        beside, pointer = taken[_message(quote)], quote.pointer
        touches = any(other.start <= pointer.end and pointer.start <= other.end for other in beside)
        label = 0 if touches else label_cost("\n[10]" if beside or frame.brief else f"\n[10] {speaker(quote)}:")
        return label + count_tokens(CUT * quote.cut_before + quote.text.strip() + CUT * quote.cut_after)

    for bundle in bundles:
        if not (new := tuple(quote for quote in bundle if not is_taken(quote))):
            continue
        titles = set() if frame.brief else set(map(header, new)) - headers
        cost = sum(map(cost_of, new)) + sum(label_cost(f"{title}\n") for title in titles)
        if cost <= budget:
            budget -= cost
            chosen.append(new)
            costs.append(cost)
            headers |= titles
            for quote in new:
                taken[_message(quote)].append(quote.pointer)
        elif not chosen or (misfits := misfits + 1) > _MISFITS:
            break
    return chosen, costs


def _shortened(bundle: Bundle, budget: int, packed: Callable[[Iterable[PackItem]], Packed]) -> Packed | None:
    """As much of each quote's beginning as fits, in whole words if it has any."""
    best, low, high = None, 1, max(len(quote.text) for quote in bundle)
    while low <= high:
        length = (low + high) // 2
        attempt = packed(_beginning(quote, length) for quote in bundle)
        if attempt.tokens <= budget:
            best, low = attempt if attempt.items else None, length + 1
        else:
            high = length - 1
    return best


def _beginning(quote: PackItem, length: int) -> PackItem:
    whole_words = quote.text.rfind(" ", 0, length + 1) if length < len(quote.text) else length
    return _part(quote, 0, min(whole_words if whole_words > length // 2 else length, len(quote.text)))


def _part(quote: PackItem, start: int, end: int, mark: int = 0) -> PackItem:
    """Some characters of the quote's text."""
    text, pointer = quote.text, quote.pointer
    if quote.kind != NOTE and end - start < len(text):
        address = pointer.scope, pointer.source, pointer.message, pointer.revision
        pointer = Pointer(*address, pointer.start + start, pointer.start + end, pointer.digest, pointer.place)
    return PackItem(  # not by `replace`, which would take a tenth of a recall
        quote.id,
        quote.kind,
        text[start:end],
        pointer,
        quote.role,
        quote.name,
        quote.timestamp,
        quote.score,
        mark,
        quote.position,
        quote.cut_before,
        quote.cut_after or bool(text[end:].strip()),
        quote.repeats,
        quote.call,
        quote.title,
        quote.project,
        quote._moment,
    )


def _arranged(quotes: Sequence[PackItem], first_mark: int) -> tuple[PackItem, ...]:
    joined = list(_joined(sorted(quotes, key=_reading_order)))
    times: list[int] = []
    for index, quote in enumerate(joined):  # an undated quote stays after the one before it in its source
        follows = index > 0 and joined[index - 1].pointer.source == quote.pointer.source
        times.append(times[-1] if follows and not quote.timestamp else quote._moment)
    in_time = (joined[index] for index in sorted(range(len(joined)), key=times.__getitem__))
    bounds = ((quote, *trimmed(quote.text, 0, len(quote.text))) for quote in in_time)
    worded = (each for each in bounds if each[1] < each[2])
    return tuple(_part(quote, start, end, mark) for mark, (quote, start, end) in enumerate(worded, first_mark))


def _joined(quotes: Sequence[PackItem]) -> Iterator[PackItem]:
    """Quotes in the order of their sources, with those that touch or overlap made one."""
    if not quotes:
        return
    last = quotes[0]
    for quote in quotes[1:]:
        overlap = last.pointer.end - quote.pointer.start
        opens_section = not overlap and last.pointer.place != quote.pointer.place
        if _message(last) != _message(quote) or overlap < 0 or opens_section:
            yield last
            last = quote
        elif quote.pointer.end > last.pointer.end:
            last = replace(
                last if last.score >= quote.score else quote,
                text=last.text + quote.text[overlap:],
                pointer=replace(last.pointer, end=quote.pointer.end),
                cut_before=last.cut_before,
                cut_after=quote.cut_after,
                repeats=_shared_repeats(last.repeats, quote.repeats),
            )
    yield last


def _shared_repeats(one: Repeats | None, other: Repeats | None) -> Repeats | None:
    """For two quotes that are joined. An exact count must hold for both; "one of many alike" may come from either."""
    return one if one == other else next((each for each in (one, other) if each and not each.exact), None)


def _message(quote: PackItem) -> object:
    pointer = quote.pointer
    return quote.id if quote.kind == NOTE else (pointer.source, pointer.message, pointer.revision)


def _reading_order(quote: PackItem) -> tuple[str, int, bool, int, int]:
    pointer = quote.pointer
    return pointer.source, quote.position, quote.kind == NOTE, pointer.revision, pointer.start
