"""What writes, maintenance and verification report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from prismdb.model.errors import PrismError
from prismdb.model.message import Skipped
from prismdb.model.pointer import Pointer

T = TypeVar("T")
Progress = Callable[[str, int, int | None], None]  # a stage, how much of it is done, and of how much


@dataclass(frozen=True, slots=True)
class SourceChange:
    """What an import did to a source that was already stored. All but one that has "returned" are now hidden."""

    kind: Literal["gone", "renamed", "returned", "superseded"]
    source: str
    successor: str | None = None  # the new name of one that was renamed


@dataclass(init=False)
class AddReport:
    """`pending` counts the scope's passages that still wait for a vector, and `error` says what stopped the work.

    `redacted` counts the credentials that were replaced in what was stored, and `unredacted` the messages that the
    file already held with theirs. `hidden` counts the stored messages that an import hid; see also `changes`.
    Inside a batch, the report is filled in when the batch commits.
    """

    added: int
    revised: int
    unchanged: int
    skipped: int
    redacted: int
    unredacted: int
    hidden: int
    pending: int
    error: str | None
    pointers: list[Pointer] = field(repr=False)
    skips: list[Skipped] = field(repr=False)
    changes: list[SourceChange] = field(repr=False)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in self.__dataclass_fields__:
                raise UncommittedError(
                    "this report is filled in when its batch commits; read it after the `with` block"
                )
            raise AttributeError(name)


class UncommittedError(PrismError, AttributeError):
    """A report was read before its batch committed."""


@dataclass(frozen=True)
class RetentionReport:
    """How many messages were old enough to erase, and how many were kept since they have no date, by source."""

    erased: int
    undated: dict[str, int]


@dataclass(frozen=True)
class Erasure:
    """What a `forget` would erase: messages, of which some may be `hidden`, and their earlier `revisions`.

    With them go the `notes` that cite them, and the hidden `copies` of them that an import has replaced.
    """

    messages: int
    hidden: int
    revisions: int
    notes: int
    copies: int


@dataclass(frozen=True)
class RedactionReport:
    """How many credentials were replaced, and in how many messages."""

    redacted: int
    messages: int


@dataclass(frozen=True)
class Backlog:
    """Work that is left. `parked` passages failed twice, and wait for `maintain(retry=True)`."""

    vectors: int = 0
    derived: int = 0
    snapshots: int = 0
    parked: int = 0

    def __bool__(self) -> bool:
        return bool(self.vectors or self.derived or self.snapshots)

    def __add__(self, other: "Backlog") -> "Backlog":
        return Backlog(*(count + getattr(other, name) for name, count in vars(self).items()))


@dataclass(frozen=True)
class Job:
    """One step of maintenance: how many items it took, and the seconds that it waited and worked."""

    kind: str
    scope: str
    batch: int
    waited: float
    worked: float


@dataclass(frozen=True)
class MaintenanceReport:
    left: Backlog
    jobs: tuple[Job, ...] = field(repr=False)
    error: str | None

    @property
    def pending(self) -> int:
        """Passages that still wait for a vector."""
        return self.left.vectors

    @property
    def done(self) -> bool:
        return not self.left


@dataclass(frozen=True)
class Verification:
    """`fingerprint` is equal for files that hold equal histories, however they were written or indexed."""

    problems: list[str]
    fingerprint: str

    @property
    def ok(self) -> bool:
        return not self.problems


@dataclass(frozen=True)
class FolderReport(Generic[T]):
    """By scope: the report of each task that ran to its end, and the cause for each that did not.

    A file whose scope's name cannot be read goes by its own name.
    """

    results: dict[str, T] = field(repr=False)
    failures: dict[str, str]
    unreached: int = 0  # files that a deadline left no time for

    @property
    def ok(self) -> bool:
        """Whether every task ended with no error, and found no problem."""
        troubled = (getattr(each, "error", None) or getattr(each, "problems", None) for each in self.results.values())
        return not (self.failures or any(troubled))
