"""Codex's rollouts: at first one object, then lines of bare items, and now items and events in a `payload`."""

import glob
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePath

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, fields_of, optional_text
from prismdb.formats.coding_agents import codex_items, folders
from prismdb.formats.coding_agents.log import (
    BOOKKEEPING,
    DUPLICATE,
    INJECTED,
    Log,
    Mark,
    Memo,
    checksum,
    text_in,
    type_of,
)
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.neighbours import lines_of
from prismdb.formats.common.records import Located
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import ASSISTANT, SYSTEM, USER, Message
from prismdb.model.times import to_datetime

_ITEM, _EVENT, _HEADER = "response_item", "event_msg", "session_meta"
# Within a turn: nothing yet, a prompt in the model's input, a prompt's event, and tools at work.
_IDLE, _ASKED, _CONFIRMED, _WORKING = "idle", "asked", "confirmed", "working"
_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>|Current working directory: ([^<\n]+)")
_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")  # a UUID of version 7 starts with its millisecond
_CHORES = ("guardian", "memory_consolidation", "compact")  # threads whose prompts are copies of other threads
_RECENT = 16
# A fork's copy of its parent is dated when it is written, which is at once.
_COPYING_MS = 1000
_COPYING_A_TURN_MS = 5000


@dataclass
class _Memo(Memo):
    thread: str = ""
    began: str | None = None
    prompter: str | None = USER  # None in a thread that is left out
    clock: int = 0  # the last id
    is_fork: bool = False
    copied_until: int = 0  # in milliseconds
    first_ordinal: int = 0
    stage: str = _IDLE
    unechoed: int = 0  # the checksum of a prompt whose event came before the model's input
    guess: str | None = None  # an input in a tag, which was context if another follows
    has_call_items: bool = False
    unconfirmed: list[str] = field(default_factory=list)  # prompts that are known only from the model's input
    heard: list[str] = field(default_factory=list)  # the checksums of recent words, each after the type of its record
    failures: list[str] = field(default_factory=list)  # calls


class CodexLog(Log):
    memo_type = _Memo
    memo: _Memo

    def __init__(self, entry: Entry, start: Mark) -> None:
        super().__init__(entry, start)
        self._time: datetime | None = None
        self._now = 0
        self._prompts: list[str] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        is_wrapped = type_of(record) in (_HEADER, _ITEM, _EVENT) and isinstance(record.get("payload"), dict)
        return is_wrapped or _is_whole(record) or _is_bare_header(record) or record.get("record_type") == "state"

    @staticmethod
    def resembles(record: Record) -> bool:
        return record.keys() == {"id", "timestamp"}

    @property
    def _session(self) -> str:
        return self.memo.thread and f"codex/{self.memo.thread}"

    def read(self, record: Record) -> None:
        if _is_whole(record):
            where = self.where
            for number, each in enumerate([record["session"], *record["items"]]):
                self.take(Located(each, f"{where} item {number}"))
            return
        kind, payload = type_of(record), fields_of(record.get("payload"))
        if "payload" not in record:
            kind, payload = _HEADER if "id" in record and not kind else _ITEM, record
        self._time = read_time(record.get("timestamp") or self.memo.began)
        self._now = _milliseconds(self._time)
        if kind == _HEADER:
            self._begin(payload)
        elif self._is_copied(record, payload) or self.memo.prompter is None:
            self.skip(DUPLICATE)
        elif kind == _ITEM:
            self._read_item(payload)
        elif kind == _EVENT:
            self._read_event(payload)
        else:
            self.locate(self._session, folders.named(text_in(payload, "cwd")))
            self.skip(BOOKKEEPING)

    def close(self) -> None:
        """Newer versions keep the names of threads in an index, above the folders of years, months and days."""
        homes = (each.parent for each in self.entry.path.parents[:4] if each.name in ("sessions", "archived_sessions"))
        if self.memo.thread and (home := next(homes, None)):
            thread = self.memo.thread.encode(errors="replace")
            lines = (line for line in lines_of(self.entry, home / "session_index.jsonl") if thread in line)
            for record in folders.records_in(lines):
                if record.get("id") == self.memo.thread:
                    self._entitle(record)

    def _begin(self, header: Record) -> None:
        memo, thread = self.memo, optional_text(header.get("id") or header.get("session_id"), "id") or ""
        self.skip(BOOKKEEPING)
        has_copy = bool(memo.thread) and thread != memo.thread
        if not memo.thread:
            has_copy = bool(header.get("forked_from_id")) and not header.get("history_base")
            memo.thread, memo.began = thread, self._time.isoformat() if self._time else None
            if helper := fields_of(header.get("source")).get("subagent") or header.get("thread_source") == "subagent":
                # A subagent's prompts come from its parent, not from a person.
                memo.prompter = None if fields_of(helper).get("other", helper) in _CHORES else SYSTEM
            memo.first_ordinal = _number(header.get("subagent_history_start_ordinal"))
            self.locate(self._session, folders.named(text_in(header, "cwd")))
            self._revert(header)
        if has_copy and not memo.first_ordinal and not memo.is_fork:
            memo.is_fork, memo.copied_until = True, _milliseconds(read_time(memo.began)) + _COPYING_MS
        if thread == memo.thread and (branch := text_in(fields_of(header.get("git")), "branch")):
            self.branches[self._session] = branch

    def _revert(self, header: Record) -> None:
        """A rewind may go on in a new file of the same thread, which says how many records of the old ones stand."""
        kept = _number(fields_of(header.get("history_base")).get("end_ordinal_exclusive"))
        for earlier in _earlier_files(self.entry, self.memo.thread):
            log = CodexLog(replace(self.entry, path=PurePath()), Mark())
            for record in folders.records_in(lines_of(self.entry, earlier)):
                log.take(Located(record, str(earlier)))
                if _number(record.get("ordinal")) < kept:
                    log.turns.clear()
            self.withdraw(log.turns, self._session)

    def _is_copied(self, record: Record, payload: Record) -> bool:
        """Whether this is the parent's history, with which a fork starts. The ids of turns tell their real time."""
        memo = self.memo
        if memo.is_fork and (turn := _minted(text_in(payload, "turn_id"))) and (own := _minted(memo.thread)):
            memo.is_fork = turn < own
            memo.copied_until = max(memo.copied_until, self._now + _COPYING_A_TURN_MS) if turn < own else 0
        return 0 < self._now < memo.copied_until or 0 < _number(record.get("ordinal")) < memo.first_ordinal

    def _read_item(self, item: Record) -> None:
        kind, role = type_of(item), type_of(item, "role")
        if role == USER:
            self._read_input(codex_items.texts_of(item))
        elif role == ASSISTANT:
            self._reply(codex_items.texts_of(item), _ITEM)
        elif role:
            self.skip(INJECTED)
        elif kind == "agent_message":
            sender = text_in(item, "author") or "agent"
            self._say(ASSISTANT, [Piece(ASSISTANT, text, sender) for text in codex_items.texts_of(item)])
        elif blocks.is_block_type(kind) and not kind.startswith("tool_search"):
            self.memo.has_call_items |= kind.endswith("_call")
            self._use_tool(codex_items.tool_pieces(item, failed=item.get("call_id") in self.memo.failures))
        else:
            self.skip(BOOKKEEPING)

    def _read_event(self, event: Record) -> None:
        kind = type_of(event)
        item = fields_of(event.get("item")) if kind == "item_completed" else event
        match type_of(item).replace("_", ""):
            case "usermessage":
                self._read_prompt(codex_items.texts_of(item), kind)
            case "agentmessage" | "plan":
                self._reply(codex_items.texts_of(item), kind)
            case "taskcomplete" | "turncomplete" | "turnaborted":
                self._reach(_IDLE)
                self.skip(BOOKKEEPING)
            case "threadrolledback":
                self._roll_back(_number(event.get("num_turns")))
            case "commandexecution" | "mcptoolcall" if not self.memo.has_call_items:
                self._use_tool(codex_items.run_pieces(item))
            case _:
                if codex_items.has_failed(item) and (call := text_in(item, "call_id") or text_in(item, "id")):
                    self.memo.failures = [*self.memo.failures, call][-_RECENT:]
                self._entitle(event)
                self.skip(BOOKKEEPING)

    def _read_input(self, texts: list[str]) -> None:
        """The model's input mixes prompts with injected context, so it counts only where no event tells the prompt."""
        if self._session not in self.memo.folders:
            found = (_FOLDER.search(text) for text in texts if text.lstrip().startswith("<environment_context>"))
            self.locate(self._session, folders.named(next((each[1] or each[2] for each in found if each), "").strip()))
        memo, plain = self.memo, codex_items.typed(texts, is_input=True)
        words = plain or codex_items.tagged(texts)
        if words and checksum(words) == memo.unechoed:
            memo.unechoed = 0
            self.skip(DUPLICATE)
        elif not words or (not plain and memo.stage != _IDLE):
            self.skip(INJECTED)
        elif memo.stage == _CONFIRMED:
            self.skip(DUPLICATE)
        else:
            self.withdraw(filter(None, [memo.guess]), self._session, INJECTED)
            memo.unconfirmed = [*memo.unconfirmed, self._prompt(words)][-_RECENT:]
            memo.stage, memo.guess = (_ASKED, None) if plain else (_IDLE, memo.unconfirmed[-1])

    def _read_prompt(self, texts: list[str], kind: str) -> None:
        if not (words := codex_items.typed(texts, is_input=False)):
            self.skip(INJECTED if texts else blocks.NO_TEXT)
            return
        self.withdraw(self.memo.unconfirmed, self._session, DUPLICATE)
        unechoed = 0 if self.memo.unconfirmed else checksum(words)
        self._reach(_CONFIRMED)
        if self._is_news(f"{USER} {words}", kind):
            self.memo.unechoed = unechoed
            self._prompt(words)
            del self.memo.heard[:-1]

    def _reach(self, stage: str) -> None:
        """No later event is about the inputs so far."""
        self.memo.stage, self.memo.unconfirmed, self.memo.guess = stage, [], None

    def _prompt(self, words: str) -> str:
        self.stop_awaiting()
        self._prompts.append(self._say(self.memo.prompter or USER, [Piece(None, words)]))
        return self._prompts[-1]

    def _reply(self, texts: list[str], kind: str) -> None:
        self._reach(_IDLE)
        news = [text for text in codex_items.shown(texts) if self._is_news(text, kind)]
        if news:
            self._say(ASSISTANT, [Piece(None, "\n\n".join(news))])

    def _is_news(self, text: str, kind: str) -> bool:
        """The same words come in records of up to three types. In a second record of one type, they were said again."""
        heard, digest = self.memo.heard, f" {checksum(text)}"
        times = heard.count(kind + digest)
        is_news = all(heard.count(each) <= times for each in heard if each.endswith(digest))
        self.memo.heard = [*heard, kind + digest][-3 * _RECENT :]
        if not is_news:
            self.skip(DUPLICATE)
        return is_news

    def _use_tool(self, pieces: list[Piece | Omitted]) -> None:
        self._reach(_WORKING)
        self._say(ASSISTANT, pieces)

    def _say(self, role: str, pieces: list[Piece | Omitted]) -> str:
        """Few records have ids, and a thread may span files. So an id is the time in milliseconds, or the next free."""
        self.memo.clock = max(self._now, self.memo.clock + 1)
        self.say(self._session, Message(role, "", str(self.memo.clock), timestamp=self._time), pieces)
        return str(self.memo.clock)

    def _roll_back(self, count: int) -> None:
        self.need_whole_log()
        self.skip(BOOKKEEPING)
        standing = [key for key in self._prompts if key in self.turns and not self.turns[key].withdrawn]
        if count and standing:
            first = int(standing[-count:][0])
            self.withdraw([key for key in self.turns if int(key) >= first], self._session)
            self.memo.heard = []

    def _entitle(self, record: Record) -> None:
        if name := text_in(record, "thread_name").strip():
            self.titles[self._session] = name


def _earlier_files(entry: Entry, thread: str) -> list[Path]:
    """A later file has an id of its own in its name, after the thread's. It lies in the folder of its own day."""
    path = Path(entry.path)
    if entry.archive is not None or f"{thread}_" not in path.name:
        return []
    pattern = f"rollout-*{glob.escape(thread)}*.jsonl"
    found = path.parent.glob(f"../../../*/*/*/{pattern}" if path.parent.name.isdigit() else pattern)
    return sorted(each for each in found if each.name < path.name)


def _is_whole(record: Record) -> bool:
    return isinstance(record.get("items"), list) and "instructions" in fields_of(record.get("session"))


def _is_bare_header(record: Record) -> bool:
    extras = record.keys() - {"id", "timestamp", "cwd", "model"}
    return {"id", "timestamp"} <= record.keys() and set() < extras <= {"instructions", "git"}


def _number(value: object) -> int:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) and isinstance(value, int | str) else 0


def _milliseconds(time: datetime | None) -> int:
    return round(to_datetime(time).timestamp() * 1000) if time else 0


def _minted(uuid: str) -> int | None:
    return int(timed[1] + timed[2], 16) if (timed := _TIMED_ID.match(uuid)) else None
