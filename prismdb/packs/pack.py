"""What `recall` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol, Self

from prismdb.model.pointer import Pointer
from prismdb.model.times import UNKNOWN_TIME
from prismdb.model.zones import Zone

Confidence = Literal["strong", "weak", "none"]
Link = Callable[[Pointer], str]  # gives the address that a pointer leads to


class Repeats(NamedTuple):
    """How often a speaker said the same words, and when first and last.

    Unless it is `exact`, they are nearly the same words, and were said at least so often.
    """

    times: int
    first: datetime | None
    last: datetime | None
    exact: bool = True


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
    call: str | None = None  # for a tool's call and its result: the id of the call's message
    title: str | None = None  # of its source
    project: str | None = None  # the name of its source's working folder
    _moment: int = field(default=UNKNOWN_TIME, compare=False, repr=False)  # by which quotes are put in order


class Audit(Protocol):
    """Draws a pack. It may hold text that the pack does not quote, and lets none of that into a pickle or a copy."""

    def page(self, pack: "EvidencePack", link: Link | None, fragment: bool) -> str: ...

    def table(self, pack: "EvidencePack") -> str: ...

    def joined(self, other: Self) -> Self:
        """For a pack of the quotes of two."""


@dataclass(frozen=True, slots=True)
class EvidencePack:
    """Quotes that bear on a question, oldest first. `text` is ready for a prompt and `tokens` is its length.

    `confidence` is "weak" if the quotes are only the nearest that there are, and "none" if there are no quotes.
    """

    text: str
    tokens: int
    items: tuple[PackItem, ...]
    confidence: Confidence
    intent: str
    trace: Mapping[str, Any] = field(compare=False, repr=False)
    _audit: Audit = field(compare=False, repr=False)
    _timezone: Zone = field(default=None, compare=False, repr=False)  # the handle's, if it was given one

    @property
    def found(self) -> bool:
        return bool(self.items)

    def __str__(self) -> str:
        return self.text

    def to_html(self, *, link: Link | None = None, fragment: bool = False) -> str:
        """A self-contained page that shows each quote in its source, and why it was chosen, as of the recall.

        With `link`, each pointer leads to the address that it gives. A `fragment` is for a page of your own: it has no
        head, heading or styles.
        """
        return self._audit.page(self, link, fragment)

    def _repr_html_(self) -> str:
        return self._audit.table(self)
