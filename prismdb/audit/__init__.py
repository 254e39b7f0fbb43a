"""The page that shows where a pack's quotes came from, and why they were chosen."""

from collections.abc import Iterable
from typing import Self

from prismdb.audit.backdrop import Backdrop, take_backdrop
from prismdb.audit.page import evidence, notebook_table, page
from prismdb.packs.pack import EvidencePack, Link, PackItem
from prismdb.planner.view import View


class Audit:
    """What a pack keeps in order to be drawn. A pickle or a copy keeps none of it, and draws the quotes alone."""

    __slots__ = ("_backdrops",)

    def __init__(self, *backdrops: Backdrop) -> None:
        self._backdrops = backdrops

    @classmethod
    def of(cls, view: View, items: Iterable[PackItem]) -> Self:
        return cls(take_backdrop(view, (item.pointer for item in items)))

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def joined(self, other: Self) -> Self:
        return type(self)(*self._backdrops, *other._backdrops)

    def page(self, pack: EvidencePack, link: Link | None, fragment: bool) -> str:
        drawn = evidence(pack, self._backdrops, link)
        return str(drawn) if fragment else page(pack, drawn)

    def table(self, pack: EvidencePack) -> str:
        return notebook_table(pack)
