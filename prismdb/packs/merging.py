"""One pack from the packs of several searches."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest

from prismdb.packs.pack import EvidencePack
from prismdb.packs.packing import Bundle, CountTokens, Frame, pack_quotes


def merge_packs(packs: Sequence[EvidencePack], budget: int, count_tokens: CountTokens) -> EvidencePack:
    """The packs take turns to give their best quote. No text is shown twice. The last is the question's own."""
    bundles = [bundle for turn in zip_longest(*map(_bundles, packs)) for bundle in turn if bundle]
    frame = Frame(
        name_sources=len({item.pointer.source for pack in packs for item in pack.items}) > 1,
        strong=packs[-1].confidence == "strong",  # another search may match well, and still not answer
        words_only=all("error" in pack.trace["embedding"] for pack in packs),
    )
    packed = pack_quotes(bundles, budget, count_tokens, frame)
    signals = {(item.id, item.score): pack.trace["signals"][item.mark] for pack in packs for item in pack.items}
    merged = {
        "signals": {item.mark: signals[item.id, item.score] for item in packed.items},
        "merged": [pack.trace for pack in packs],
    }
    audit = reduce(lambda one, other: one.joined(other), (pack._audit for pack in packs))
    return EvidencePack(*packed, packs[-1].intent, {**packs[-1].trace, **merged}, audit, packs[-1]._timezone)


def _bundles(pack: EvidencePack) -> list[Bundle]:
    """Best first, with each call and its result together."""
    bundles: dict[object, Bundle] = {}
    for item in sorted(pack.items, key=lambda item: -item.score):
        key = (item.pointer.source, item.call) if item.call else item.mark
        bundles[key] = (*bundles.get(key, ()), item)
    return list(bundles.values())
