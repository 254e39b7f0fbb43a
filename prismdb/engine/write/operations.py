"""Writes as data, which a transaction applies. A batch is a list of these."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import appending
from prismdb.model.capsule import text_key
from prismdb.model.catalog import Description
from prismdb.model.pointer import Pointer
from prismdb.planner.view import View

T = TypeVar("T")


class Written(NamedTuple, Generic[T]):
    """Each operation's result, how many of the scope's passages wait for a vector, and what failed after the commit."""

    results: list[T]
    pending: int
    error: str | None


@dataclass(frozen=True)
class Operation(ABC, Generic[T]):
    scope: str

    event: ClassVar[str]  # in the log
    withdraws_text: ClassVar[bool] = False  # which must then not reach the embedder
    rewrites: ClassVar[bool] = False  # the file, so that it cannot share another thread's commit

    def texts(self, store: Store) -> Iterable[tuple[int, str]]:
        """The texts that it is likely to store, each after its key. No lock is held, so slow preparation goes here."""
        return ()

    @abstractmethod
    def apply(self, transaction: Transaction, now: int) -> T: ...

    def facts(self, result: T) -> dict[str, object]:
        """For the log."""
        return {}

    def joined(self, later: "Operation[Any]") -> Self | None:
        """One operation that does both, where that is cheaper."""
        return None


@dataclass(frozen=True)
class AddNote(Operation[None]):
    kind: str
    text: str
    cites: Sequence[Pointer]

    event = "noted"

    def texts(self, store: Store) -> Iterable[tuple[int, str]]:
        return [(text_key(self.text), self.text)]

    def apply(self, transaction: Transaction, now: int) -> None:
        indexes = transaction.scope(self.scope)
        for pointer in self.cites:
            View(indexes).locate(pointer)
        appending.append_note(indexes, self.kind, self.text, self.cites, now)


@dataclass(frozen=True)
class AddLink(Operation[None]):
    from_id: int
    to_id: int
    relation: str

    event = "linked"

    def apply(self, transaction: Transaction, now: int) -> None:
        view = View(transaction.scope(self.scope))
        anchors = appending.anchor_of(view, self.from_id), appending.anchor_of(view, self.to_id)
        appending.append_link(view.indexes, self.from_id, self.to_id, self.relation, anchors)


@dataclass(frozen=True)
class Describe(Operation[None]):
    source: str
    change: Description

    event = "described"

    def apply(self, transaction: Transaction, now: int) -> None:
        appending.append_description(transaction.scope(self.scope), self.source, self.change)


@dataclass(frozen=True)
class SetVisibility(Operation[None]):
    source: str
    message: str | None
    hidden: bool

    event, withdraws_text = "set visibility", True

    def facts(self, result: None) -> dict[str, object]:
        return {"hidden": self.hidden}

    def apply(self, transaction: Transaction, now: int) -> None:
        appending.append_visibility(transaction.scope(self.scope), self.source, self.message, self.hidden)
