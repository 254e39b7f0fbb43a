"""What the adapters for agent frameworks share. Every call here may block, so async adapters make it on a thread."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple
from uuid import UUID

import prismdb
from prismdb import aio
from prismdb.packs.fences import FROM_A_TOOL

RECALL_TOOL = "recall_memory"
RECALL_DESCRIPTION = "Look up what was said in earlier conversations and documents. Returns exact, dated quotes."
QUESTION_DESCRIPTION = "What you want to know, as a full question in the user's own voice."
RECALL_BUDGET = 1500
CONTEXT_BUDGET = 2000
HEADING = f"{FROM_A_TOOL}\n"
# What the tool returns. A framework keeps that where no erasure reaches, so the quotes join only the model's request.
RECALL_STAND_IN = "(The quotes were shown to the model, and are not kept here.)"

_QUESTION_CHARS = 100_000  # of a turn's end, since a pasted document may be past the limit for a question
_MADE_UP_ID = re.compile(r"\d+-[0-9a-f]{6}")  # of a message that came by `add`, and not from a framework
_PIECE = re.compile(r"#\d+$")  # which ends the id of a message's second piece, such as its tool call

AnyScope = prismdb.Scope | aio.Scope
Handle = AnyScope | prismdb.Folder | aio.Folder


def blocking(scope: AnyScope) -> prismdb.Scope:
    return scope.sync if isinstance(scope, aio.Scope) else scope


def scope_of(handle: Handle, user: object, advice: str) -> prismdb.Scope:
    """The user's scope of a file or folder. No run falls back on one that users would share.

    A handle of one scope is taken as it is. `advice` says how a run names its user.
    """
    if not isinstance(handle, prismdb.Database | prismdb.Folder | aio.Database | aio.Folder):
        return blocking(handle)
    if isinstance(user, bool) or not isinstance(user, str | int | UUID) or user == "":
        raise prismdb.InputError(
            f"the run names no user, so there is no telling whose memory to use: {advice}; "
            "for a single user, give the adapter one scope, as in db.scope('default')"
        )
    return blocking(handle.scope(str(user)))


class _Row(NamedTuple):
    id: str
    frameworks_id: str  # which the pieces of one message share
    role: str


@dataclass(frozen=True)
class Conversation:
    """One source of one user."""

    memory: prismdb.Scope
    source: str
    budget: int
    recall_budget: int
    options: Mapping[str, Any]  # of `context`

    def save(self, turn: Sequence[object], earlier: Sequence[object] = ()) -> None:
        """The turn's messages have ids that last as long as it does. Leave out the recall tool's calls and results."""
        if not (turn or earlier):
            return
        report = self.memory.add(turn, source=self.source, earlier=earlier, history=False)
        if report.added and turn:
            self._hide_unfinished_copy(report.added)
        if report.added and report.unchanged and not earlier:
            self._hide_first_tries([pointer.message for pointer in report.pointers])

    def _hide_unfinished_copy(self, added: int) -> None:
        """A run that tries a failed one again, or goes on with it, may bring the turn so far under new ids."""
        match _turns(self.memory.messages(self.source, 2 * added))[-2:]:
            case [first, again] if first[-1].role != "assistant" and _said(first) == _said(again[: len(first)]):
                for message in first:
                    self.memory.hide(source=self.source, message=message.pointer.message)

    def _hide_first_tries(self, turn: Sequence[str]) -> None:
        """A turn that is run again from a checkpoint may say the same under new ids, and must not count twice."""
        since = dropwhile(lambda row: row["id"] != turn[0], self._stored())
        tried = [row["id"] for row in takewhile(lambda row: row["id"] in turn or row["role"] != "user", since)]
        if set(tried).difference(turn):
            statement = "SELECT id, text FROM messages WHERE source = ? AND id IN ?"
            rows = self.memory.query(statement, [self.source, [*tried, *turn]])
            said = {row["text"] for row in rows if row["id"] in turn}
            for row in rows:
                if row["id"] not in turn and row["text"] in said:
                    self.memory.hide(source=self.source, message=row["id"])

    def _stored(self) -> list[dict[str, Any]]:
        return self.memory.query("SELECT id, role FROM messages WHERE source = ?", [self.source])

    def holds(self, message_id: str | None) -> bool:
        return bool(self.memory.query("SELECT id FROM messages WHERE source = ? AND id = ?", [self.source, message_id]))

    def ids_of_turns_with(self, calls: Collection[str]) -> list[str]:
        """The stored turns that made these tool calls. Some models use an id again, so the latest counts."""
        turn_of = {message.call_id: turn for turn in _turns(self.memory.messages(self.source)) for message in turn}
        return list({message.pointer.message: None for call in calls for message in turn_of.get(call, ())})

    def context(self, question: str, turn: Sequence[str], earlier: Sequence[str]) -> list[dict[str, Any]]:
        """OpenAI's chat messages, to send before the current turn, given the ids that the framework holds."""
        options = {"all_sources": True, **self.options, "without": self._set_aside(turn, earlier)}
        return self.memory.context(
            question[-_QUESTION_CHARS:], source=self.source, budget=self.budget, api="openai", **options
        )

    def _set_aside(self, turn: Sequence[str], earlier: Sequence[str]) -> list[str]:
        """The current turn, and what the framework has left behind: other replies to its questions, and later turns.

        Whole turns that are missing from the middle of its history stay, since they may only have been trimmed.
        """
        stored = [_Row(row["id"], _PIECE.sub("", row["id"]), row["role"]) for row in self._stored()]
        aside = [row.id for row in stored if row.frameworks_id in turn or row.id in turn]
        if earlier and all(row.frameworks_id != earlier[-1] for row in stored):  # it makes new ids up for each run
            return aside
        held, old = {*turn, *earlier}, set(earlier)
        end = max((at for at, row in enumerate(stored) if row.frameworks_id in old), default=len(stored))
        is_in_held_turn = False
        for at, row in enumerate(stored):
            is_held = row.frameworks_id in held
            if row.role == "user":
                is_in_held_turn = is_held
            if not is_held and (is_in_held_turn or at > end) and not _MADE_UP_ID.fullmatch(row.id):
                aside.append(row.id)
        return aside

    def recall(self, question: str, turn: Sequence[str]) -> str:
        """The current turn would match best, and is no news."""
        where, params = "NOT (source = ? AND message IN ?)", [self.source, list(turn)]
        return HEADING + self.memory.recall(question, budget=self.recall_budget, where=where, params=params).text


def _turns(messages: Sequence[prismdb.StoredMessage]) -> list[list[prismdb.StoredMessage]]:
    """Each is a user's message and what follows it. The first may lack its start."""
    turns: list[list[prismdb.StoredMessage]] = []
    for message in messages:
        if message.role == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns


def _said(messages: Sequence[prismdb.StoredMessage]) -> list[tuple[str | None, ...]]:
    return [(message.role, message.name, message.content, message.call_id) for message in messages]
