"""Fitting quotes, best first, into a budget of tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from prismdb.model.capsule import NOTE
from prismdb.model.pointer import Pointer
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.packs.rendering import CUT, NO_EVIDENCE, Headers, render, speaker
from prismdb.text.sentences import trimmed

CountTokens = Callable[[str], int]

_MISFITS = 8  # so many quotes may be passed over as too long before the pack counts as full
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Packed(NamedTuple):
    text: str
    tokens: int
    items: tuple[PackItem, ...]


def pack_quotes(quotes: Iterable[PackItem], budget: int, count_tokens: CountTokens, name_sources: bool) -> Packed:
    """The best quotes that fit, joined where they touch, oldest first. Quotes are read only as far as needed."""

    def packed(chosen: Sequence[PackItem]) -> Packed:
        items = _arranged(chosen)
        text = render(items, name_sources)
        return Packed(text, count_tokens(text), items)

    quotes = iter(quotes)
    best = next(quotes, None)
    if best is None:
        tokens = count_tokens(NO_EVIDENCE)
        return Packed(NO_EVIDENCE, tokens, ()) if tokens <= budget else packed(())
    chosen, costs = _fill(chain([best], quotes), budget, count_tokens, name_sources)
    # The costs are estimates, since no counter need be additive. Only the count of the whole text decides.
    while chosen:
        result = packed(chosen)
        if result.tokens <= budget:
            return result
        kept = sum(costs) * budget / result.tokens
        while True:
            del chosen[-1], costs[-1]
            if len(chosen) <= 1 or sum(costs) <= kept:
                break
    return _shortened(best, budget, packed)


def merge_packs(packs: Sequence[EvidencePack], budget: int, count_tokens: CountTokens) -> EvidencePack:
    """One pack from several, which take turns to give their best quote. No text is shown twice."""
    ranked = [sorted(pack.items, key=lambda item: -item.score) for pack in packs]
    quotes = [item for turn in zip_longest(*ranked) for item in turn if item is not None]
    name_sources = len({item.pointer.source for item in quotes}) > 1
    text, tokens, items = pack_quotes(quotes, budget, count_tokens, name_sources)
    sketches = tuple(sketch for pack in packs for sketch in pack._sketches)
    signals = {item.id: pack.trace["signals"][item.mark] for pack in packs for item in pack.items}
    merged = {"signals": {item.mark: signals[item.id] for item in items}, "merged": [pack.trace for pack in packs]}
    return EvidencePack(text, tokens, items, packs[0].intent, {**packs[0].trace, **merged}, sketches)


def _fill(
    quotes: Iterable[PackItem], budget: int, count_tokens: CountTokens, name_sources: bool
) -> tuple[list[PackItem], list[int]]:
    chosen: list[PackItem] = []
    costs: list[int] = []
    headers: set[str] = set()
    taken: dict[object, list[PackItem]] = {}
    label_costs: dict[str, int] = {}
    header, misfits = Headers(name_sources), 0
    for quote in quotes:
        start, end = quote.pointer.start, quote.pointer.end
        beside = taken.setdefault(_message(quote), [])
        if any(other.pointer.start <= start and end <= other.pointer.end for other in beside):
            continue
        title = header(quote)
        labels = [] if title in headers else [f"{title}\n"]
        if not any(other.pointer.start <= end and start <= other.pointer.end for other in beside):
            labels.append("\n[10]" if beside else f"\n[10] {speaker(quote)}:")
        for label in labels:
            if label not in label_costs:
                label_costs[label] = count_tokens(label)
        cost = count_tokens(CUT * quote.cut_before + quote.text.strip() + CUT * quote.cut_after) + sum(
            label_costs[label] for label in labels
        )
        if cost <= budget:
            budget -= cost
            chosen.append(quote)
            costs.append(cost)
            beside.append(quote)
            headers.add(title)
        elif not chosen or (misfits := misfits + 1) > _MISFITS:
            break
    return chosen, costs


def _shortened(quote: PackItem, budget: int, packed: Callable[[Sequence[PackItem]], Packed]) -> Packed:
    """As much of the quote's beginning as fits, in whole words if it has any."""
    best, low, high = packed(()), 1, len(quote.text)
    while low <= high:
        length = (low + high) // 2
        whole_words = quote.text.rfind(" ", 0, length + 1) if length < len(quote.text) else length
        attempt = packed([_part(quote, 0, whole_words if whole_words > length // 2 else length)])
        if attempt.tokens <= budget:
            best, low = attempt, length + 1
        else:
            high = length - 1
    return best


def _part(quote: PackItem, start: int, end: int, mark: int = 0) -> PackItem:
    """Some characters of the quote's text."""
    text, pointer = quote.text, quote.pointer
    if quote.kind != NOTE and end - start < len(text):
        address = pointer.scope, pointer.source, pointer.message, pointer.revision
        pointer = Pointer(*address, pointer.start + start, pointer.start + end, pointer.digest, pointer.place)
    cuts = quote.cut_before, quote.cut_after or bool(text[end:].strip())
    about = quote.role, quote.name, quote.timestamp, quote.score
    # Not by `replace`, which would take a tenth of a recall.
    return PackItem(quote.id, quote.kind, text[start:end], pointer, *about, mark, quote.position, *cuts, quote.repeats)


def _arranged(quotes: Sequence[PackItem]) -> tuple[PackItem, ...]:
    joined = list(_joined(sorted(quotes, key=_place)))
    times: list[datetime] = []
    for index, quote in enumerate(joined):  # an undated quote stays after the one before it in its source
        follows = index > 0 and joined[index - 1].pointer.source == quote.pointer.source
        times.append(quote.timestamp or (times[-1] if follows else _EARLIEST))
    in_time = (joined[index] for index in sorted(range(len(joined)), key=times.__getitem__))
    bounds = ((quote, *trimmed(quote.text, 0, len(quote.text))) for quote in in_time)
    worded = (each for each in bounds if each[1] < each[2])
    return tuple(_part(quote, start, end, mark) for mark, (quote, start, end) in enumerate(worded, 1))


def _joined(quotes: Sequence[PackItem]) -> Iterator[PackItem]:
    """Quotes in the order of their sources, with those that touch or overlap made one."""
    if not quotes:
        return
    last = quotes[0]
    for quote in quotes[1:]:
        overlap = last.pointer.end - quote.pointer.start
        if _message(last) != _message(quote) or overlap < 0 or (not overlap and _differ(last, quote)):
            yield last
            last = quote
        elif quote.pointer.end > last.pointer.end:
            last = replace(
                last if last.score >= quote.score else quote,
                text=last.text + quote.text[overlap:],
                pointer=replace(last.pointer, end=quote.pointer.end),
                cut_before=last.cut_before,
                cut_after=quote.cut_after,
                repeats=last.repeats if last.repeats == quote.repeats else None,
            )
    yield last


def _differ(first: PackItem, second: PackItem) -> bool:
    return first.pointer.place != second.pointer.place


def _message(quote: PackItem) -> object:
    pointer = quote.pointer
    return quote.id if quote.kind == NOTE else (pointer.source, pointer.message, pointer.revision)


def _place(quote: PackItem) -> tuple[str, int, bool, int, int]:
    pointer = quote.pointer
    return pointer.source, quote.position, quote.kind == NOTE, pointer.revision, pointer.start
