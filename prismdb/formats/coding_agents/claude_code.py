"""Claude Code's session logs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_record, fields_of, optional_text
from prismdb.formats.coding_agents import folders
from prismdb.formats.coding_agents.claude_order import Queue, Queued, Tree
from prismdb.formats.coding_agents.claude_speakers import as_shell_use, by_speaker, unframed
from prismdb.formats.coding_agents.log import (
    BARE_COMMAND,
    BOOKKEEPING,
    DUPLICATE,
    INJECTED,
    Log,
    Mark,
    Memo,
    Turn,
    checksum,
    text_in,
    type_of,
)
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.neighbours import lines_of
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import ASSISTANT, SYSTEM, TOOL_RESULT, USER, Found, Message
from prismdb.model.remarks import Abandoned

_QUEUE = "queue-operation"
_TITLES = {"summary": "summary", "ai-title": "aititle", "custom-title": "customtitle"}  # types and keys, best last
_AWAITED_LEAVES = 50


@dataclass
class _Memo(Memo):
    session: str = ""
    last: str | None = None  # the uuid of the latest record
    recent: list[str] = field(default_factory=list)
    queue: list[Queued] = field(default_factory=list)
    title_ranks: dict[str, int] = field(default_factory=dict)
    leaves: list[str] = field(default_factory=list)  # that summaries name, and that have not come


class _Reply(NamedTuple):
    """A turn that ends with the model's text, and the API's id for it."""

    turn: Turn
    id: object


class ClaudeCodeLog(Log):
    memo_type = _Memo
    memo: _Memo

    def __init__(self, entry: Entry, start: Mark) -> None:
        self._reply: _Reply | None = None
        super().__init__(entry, start)
        self._tree, self._queue = Tree(self.memo.recent), Queue(self.memo.queue)
        self._sessions: dict[str, str] = {}  # by uuid
        self._summaries: dict[str, str] = {}  # by leaf
        self._caveats: set[str] = set()
        self._strays: list[str] = []  # attachments that name no session
        self._has_parents = False

    @staticmethod
    def recognises(record: Record) -> bool:
        is_turn = type_of(record) in (USER, ASSISTANT) and isinstance(record.get("message"), dict)
        return is_turn and ("sessionid" in record or "uuid" in record)

    @staticmethod
    def resembles(record: Record) -> bool:
        return "type" in record and not record.keys().isdisjoint(("sessionid", "parentuuid", "leafuuid", "snapshot"))

    def read(self, record: Record) -> None:
        uuid, session = optional_text(record.get("uuid"), "uuid"), self._session_of(record)
        if uuid in self._sessions:
            self.skip(DUPLICATE if type_of(record) in (USER, ASSISTANT) else BOOKKEEPING)
            return
        self._describe(record, session)
        pieces = list(_pieces(record, self.memo.calls))
        self._follow(record, uuid, session, pieces)
        if pieces and type_of(record) not in (_QUEUE, ASSISTANT) and not record.get("issidechain"):
            self._deliver(record, uuid, session, pieces)
        if type_of(record) == _QUEUE:
            self._enqueue(record, session, pieces)
        elif not pieces and type_of(record) not in (USER, ASSISTANT):
            self.skip(BOOKKEEPING)
        elif uuid and self._is_copied(record):
            self.withdraw([uuid], session, DUPLICATE)
        elif uuid in self.entry.job.replayable_ids:
            self.skip(DUPLICATE)
        elif record.get("issidechain") and not record.get("agentid"):
            self.skip("side chain")
        else:
            self._speak(record, uuid, session, pieces)

    def close(self) -> None:
        self.entry.job.replayable_ids.update(key for key, turn in self.turns.items() if not turn.withdrawn)

    def found(self) -> Iterator[Found]:
        yield from super().found()
        # Earlier releases stored these under the file's name.
        moved = (key for key in self._strays if self.source_of(self._sessions[key]) != self.entry.source)
        yield from (Abandoned(self.entry.source, key) for key in moved)

    def settle(self) -> None:
        if self._reply is None:
            super().settle()

    def _session_of(self, record: Record) -> str:
        if (session := optional_text(record.get("sessionid"), "sessionId")) is None:
            return "" if type_of(record) in (USER, ASSISTANT) else self.memo.session
        if record.get("issidechain") and record.get("agentid"):
            return f"claude-code/{session}/agent-{record['agentid']}"
        self.memo.session = f"claude-code/{session}"
        return self.memo.session

    def _is_copied(self, record: Record) -> bool:
        """Whether a fork has it from a session whose log is still there."""
        origin = text_in(fields_of(record.get("forkedfrom")), "sessionid")
        log = self.entry.path.parent / f"{origin}.jsonl"
        return bool(origin) and log != self.entry.path and any(lines_of(self.entry, log))

    def _describe(self, record: Record, session: str) -> None:
        if session not in self.memo.folders:
            # A subagent may start wherever its parent has got to.
            parent = next((each.parent for each in self.entry.path.parents[:3] if each.name == "subagents"), None)
            inherited = folders.of_claude_session(self.entry, parent) if parent and "uuid" in record else {}
            self.locate(session, inherited or folders.named(text_in(record, "cwd")))
        if (branch := text_in(record, "gitbranch")) not in ("", "HEAD"):
            self.branches[session] = branch
        kind, leaf = type_of(record), text_in(record, "leafuuid")
        if kind not in _TITLES or not (title := text_in(record, _TITLES[kind]).strip()):
            return
        if kind != "summary":
            self._entitle(session, title, kind)
        elif leaf in self._sessions:
            self._entitle(self._sessions[leaf], title, kind)
        else:  # most summaries are of other sessions
            self.need_whole_log()
            self._reply = None  # or the mark would stay before this line
            self._summaries[leaf] = title
            self.memo.leaves = [*self.memo.leaves, leaf][-_AWAITED_LEAVES:]

    def _entitle(self, session: str, title: str, kind: str) -> None:
        if (rank := list(_TITLES).index(kind)) >= self.memo.title_ranks.get(session, 0):
            self.titles[session], self.memo.title_ranks[session] = title, rank

    def _follow(self, record: Record, uuid: str | None, session: str, pieces: list[Piece | Omitted]) -> None:
        """Put the record in the tree, and withdraw what it rewinds."""
        if type_of(record) == "last-prompt" and record.get("rewound") is True and "leafuuid" in record:
            self._rewind(None, text_in(record, "leafuuid"), session)
        if uuid is None:
            return
        if uuid in self.memo.leaves:
            self.need_whole_log()
            self.memo.leaves.remove(uuid)
        if uuid in self._summaries:
            self._entitle(session, self._summaries[uuid], "summary")
        parent = text_in(record, "parentuuid") or None
        if _is_prompt(record, pieces) and "parentuuid" in record and parent not in self._caveats:
            self._rewind(uuid, parent, session)
        self._sessions[uuid], self.memo.last = session, uuid
        self._has_parents |= parent is not None
        # Some versions write the caveat before local commands once, and make it the parent of them all.
        is_caveat = record.get("ismeta") and "Caveat: " in str(record.get("message"))
        self._caveats.update([uuid] if is_caveat else [])
        self._tree.add(uuid, parent, may_fork=not is_caveat)

    def _rewind(self, prompt: str | None, parent: str | None, session: str) -> None:
        if not self._tree.knows(parent):
            self.need_whole_log()
        rewound = list(self._tree.rewound_by(prompt, parent or f"start of {session}"))
        if parent is not None or self._has_parents:  # some converters give every record a null parent
            self.withdraw([each for each in rewound if each in self.turns], session)

    def _enqueue(self, record: Record, session: str, pieces: list[Piece | Omitted]) -> None:
        operation, words = record.get("operation"), _words(pieces)
        time = read_time(record.get("timestamp"))
        key = f"queued-{checksum(f'{time}{self.memo.last}{words}'):08x}"
        if operation == "enqueue" and words and key not in self.entry.job.replayable_ids:
            self.say(session, Message(USER, "", key, timestamp=time), [Piece(None, words)])
            self._queue.add(key, words, is_delivered=False)
            self._tree.add(key, self.memo.last, may_fork=False)
            return
        if operation in ("popAll", "popOne"):  # back into the editor
            self.withdraw(self._queue.replaced_by(words, starts_turn=False), session)
        self.skip(BOOKKEEPING)

    def _speak(self, record: Record, uuid: str | None, session: str, pieces: list[Piece | Omitted]) -> None:
        is_side, is_reply = bool(record.get("issidechain")), type_of(record) == ASSISTANT
        reply = fields_of(record.get("message")).get("id")
        if is_reply and self._reply and (self._reply.id, self._reply.turn.session) != (reply, session):
            self._reply = None
            self.settle()
        # A subagent's prompts come from its parent, not from a person.
        role = ASSISTANT if is_reply else SYSTEM if is_side else USER
        header = Message(role, "", uuid, timestamp=read_time(record.get("timestamp")))
        turn = self.say(session, header, map(as_shell_use, pieces) if role == USER else pieces)
        if turn.messages:
            self._join(turn, reply if is_reply else None)

    def _deliver(self, record: Record, uuid: str | None, session: str, pieces: list[Piece | Omitted]) -> None:
        """Withdraw the earlier records of a queued prompt. Only this one may show that no person typed it."""
        starts_turn = _is_prompt(record, pieces)
        if words := _words(pieces) or _words(list(_pieces(record, {}, as_if_typed=True))):
            self.withdraw(self._queue.replaced_by(words, starts_turn=starts_turn), session, DUPLICATE)
        if starts_turn:
            self.stop_awaiting()
        elif uuid and type_of(record) == "attachment" and _words(pieces):
            self._queue.add(uuid, words, is_delivered=True)
            self._strays += [] if record.get("sessionid") else [uuid]

    def _join(self, turn: Turn, reply: object) -> None:
        """A reply is logged one block a line, so text that continues the same reply is joined to it."""
        if reply and self._reply and turn.messages[0].role == ASSISTANT:
            earlier = self._reply.turn.messages
            earlier[-1] = replace(earlier[-1], content=f"{earlier[-1].content}\n\n{turn.messages.pop(0).content}")
        if turn.messages:
            self._reply = _Reply(turn, reply) if reply and turn.messages[-1].role == ASSISTANT else None


def _pieces(record: Record, tools: Mapping[str, str | None], *, as_if_typed: bool = False) -> Iterator[Piece | Omitted]:
    kind, about = type_of(record), record
    if kind in (USER, ASSISTANT):
        content = as_record(record.get("message"), "'message'").get("content")
    elif type_of(about := fields_of(record.get("attachment"))) == "queued_command":
        content = about.get("prompt")
    elif kind == _QUEUE or record.get("subtype") == "local_command":
        content = record.get("content")
    else:
        return
    is_typed = as_if_typed or not (_is_injected(record) or _is_injected(about))
    if record.get("iscompactsummary") or (kind == ASSISTANT and not is_typed):
        yield Omitted(INJECTED, "text")
        return
    for piece in blocks.read_content(content):
        if isinstance(piece, Omitted) or kind == ASSISTANT:
            yield piece
        elif piece.role is None and (kind == USER or not BARE_COMMAND.fullmatch(piece.text)):
            yield from by_speaker(piece.text, is_typed=is_typed and (kind != "system" or "<command-" in piece.text))
        elif piece.role is None or not is_typed:
            yield Omitted(INJECTED, "text")
        else:
            yield from unframed(piece, tools.get(piece.call_id or "")) if piece.role == TOOL_RESULT else [piece]


def _is_injected(record: Record) -> bool:
    is_machine = fields_of(record.get("origin")).get("kind", "human") != "human" and not record.get("issidechain")
    is_notice = record.get("commandmode") == "task-notification"
    is_canned = fields_of(record.get("message")).get("model") == "<synthetic>"
    return is_machine or is_notice or is_canned or bool(record.get("ismeta") or record.get("isapierrormessage"))


def _words(pieces: list[Piece | Omitted]) -> str:
    return "\n".join(piece.text for piece in pieces if isinstance(piece, Piece) and piece.role is None)


def _is_prompt(record: Record, pieces: list[Piece | Omitted]) -> bool:
    has_result = any(isinstance(piece, Piece) and piece.role == TOOL_RESULT for piece in pieces)
    return type_of(record) == USER and not record.get("issidechain") and not has_result and bool(_words(pieces))
