"""What `recall` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from prismdb.audit.sketch import Sketch
from prismdb.model.pointer import Pointer


class Repeats(NamedTuple):
    """How often a speaker said the same words, and when first and last."""

    times: int
    first: datetime | None
    last: datetime | None


@dataclass(frozen=True, slots=True)
class PackItem:
    """One contiguous quote, equal to `resolve(pointer)`. Only a caller's note has words of its own."""

    id: str
    kind: str
    text: str
    pointer: Pointer
    role: str
    name: str | None
    timestamp: datetime | None
    score: float
    mark: int = 0  # cited as [mark] in the pack's text
    position: int = 0  # of the message in its source
    cut_before: bool = False
    cut_after: bool = False
    repeats: Repeats | None = None


@dataclass(frozen=True, slots=True)
class EvidencePack:
    """Quotes that bear on a question, oldest first. `text` is ready for a prompt and `tokens` is its length."""

    text: str
    tokens: int
    items: tuple[PackItem, ...]
    intent: str
    trace: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    _sketches: tuple[Sketch, ...] = field(default=(), compare=False, repr=False)

    @property
    def found(self) -> bool:
        return bool(self.items)

    def __str__(self) -> str:
        return self.text

    def to_html(self) -> str:
        """A self-contained page that shows each quote in its source, and why it was chosen, as of the recall."""
        from prismdb.audit.page import page

        return page(self, self._sketches)

    def _repr_html_(self) -> str:
        from prismdb.audit.page import notebook_table

        return notebook_table(self)
