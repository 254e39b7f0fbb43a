"""One pack from the packs of several searches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from prismdb.packs.pack import EvidencePack
from prismdb.packs.packing import Bundle, CountTokens, Frame, pack_quotes


def merge_packs(
    packs: Sequence[EvidencePack],
    budget: int,
    count_tokens: CountTokens,
    leading: Sequence[Bundle] = (),
    first_mark: int = 1,
) -> EvidencePack:
    """After the `leading` quotes, the packs take turns to give their best. No text is shown twice.

    The last pack is the question's own.
    """
    bundles = [*leading, *(bundle for turn in zip_longest(*map(best_first, packs)) for bundle in turn if bundle)]
    items = [item for bundle in bundles for item in bundle]
    frame = Frame(
        name_sources=len({item.pointer.source for item in items}) > 1 or any(item.project for item in items),
        strong=packs[-1].confidence == "strong",  # another search may match well, and still not answer
        words_only=all("error" in pack.trace["embedding"] for pack in packs),
        first_mark=first_mark,
    )
    packed = pack_quotes(bundles, budget, count_tokens, frame)
    signals = {(item.id, item.score): pack.trace["signals"][item.mark] for pack in packs for item in pack.items}
    merged = {
        "signals": {item.mark: signals.get((item.id, item.score), {}) for item in packed.items},
        "merged": [pack.trace for pack in packs],
    }
    audit = reduce(lambda one, other: one.joined(other), (pack._audit for pack in packs))
    return EvidencePack(*packed, packs[-1].intent, {**packs[-1].trace, **merged}, audit, packs[-1]._timezone)


def joined(first: EvidencePack, second: EvidencePack) -> EvidencePack:
    """One after the other, where the second's marks go on from the first's. It says what the second does of itself."""
    trace = {**second.trace, "signals": {**first.trace["signals"], **second.trace["signals"]}}
    text, tokens, items = f"{first.text}\n{second.text}", first.tokens + second.tokens, first.items + second.items
    return replace(
        second, text=text, tokens=tokens, items=items, trace=trace, _audit=first._audit.joined(second._audit)
    )


def best_first(pack: EvidencePack) -> list[Bundle]:
    """Its quotes, with each call and its result together."""
    bundles: dict[object, Bundle] = {}
    for item in sorted(pack.items, key=lambda item: -item.score):
        key = (item.pointer.source, item.call) if item.call else item.mark
        bundles[key] = (*bundles.get(key, ()), item)
    return list(bundles.values())
