"""The page that shows where a pack's quotes came from, and why they were chosen."""

from collections.abc import Iterable
from typing import Self

from prismdb.audit.backdrop import Sketch, take_sketch
from prismdb.audit.page import notebook_table, page
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.planner.view import View


class Audit:
    """What a pack keeps in order to be drawn. A pickle or a copy keeps none of it, and draws the quotes alone."""

    __slots__ = ("_sketches",)

    def __init__(self, *sketches: Sketch) -> None:
        self._sketches = sketches

    @classmethod
    def of(cls, view: View, items: Iterable[PackItem]) -> Self:
        return cls(take_sketch(view, (item.pointer for item in items)))

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def joined(self, other: Self) -> Self:
        return type(self)(*self._sketches, *other._sketches)

    def page(self, pack: EvidencePack) -> str:
        return page(pack, self._sketches)

    def table(self, pack: EvidencePack) -> str:
        return notebook_table(pack)
