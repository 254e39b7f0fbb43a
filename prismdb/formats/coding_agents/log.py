"""What the readers of all agents share. Messages are held until the log ends, since a later line can take them back."""

import re
import unicodedata
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_record
from prismdb.formats.api.messages import Conversation
from prismdb.formats.coding_agents import own_output
from prismdb.formats.common.branches import ABANDONED
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import BAD_RECORD, Located
from prismdb.model.errors import InputError
from prismdb.model.message import OWN_OUTPUT, TOOL_CALL, TOOL_RESULT, Found, Message, Skipped
from prismdb.model.remarks import BRANCH, Abandoned, Described

BOOKKEEPING = "bookkeeping"
DUPLICATE = "duplicate"
INJECTED = blocks.INJECTED
UNANSWERED = "call that awaits its result"

BARE_COMMAND = re.compile(r"\s*/[\w:-]+\s*")

_OPEN_CALLS = 64
_BEFORE_MENTION = re.compile(r"""(?:[^\s>] |[`"'(])\Z""")
_AFTER_MENTION = re.compile(r"""[`"'),.;:!?]| [^\s<]""")


class WholeLogNeededError(Exception):
    """The tail of a log refers to something before it."""


@dataclass
class Memo:
    """What a reader must know of the lines before a bookmark: a little JSON, with no one's words in it."""

    first: str | None = None  # the session of the first message
    folders: dict[str, Mapping[str, str]] = field(default_factory=dict)  # by session
    calls: dict[str, str | None] = field(default_factory=dict)  # the tool of each open call


class Mark(NamedTuple):
    """The start of a line, with the memo as it stood there."""

    offset: int = 0
    line: int = 1
    memo: Mapping[str, Any] = {}


@dataclass
class Turn:
    """The messages of one record."""

    session: str
    where: str
    messages: list[Message]
    withdrawn: str | None = None  # the reason


class Log(ABC):
    """One file's sessions. A session's name is its source, unless the caller gives one; "" stands for the file."""

    memo_type: ClassVar[type[Memo]] = Memo

    def __init__(self, entry: Entry, start: Mark) -> None:
        self.entry = entry
        self.is_tail = start.offset > 0
        self.mark = self._here = start  # `mark` is the last place from which the rest can be read alone
        self.memo = self.memo_type(**_copied(start.memo))
        self.turns: dict[str, Turn] = {}  # by id
        self.titles: dict[str, str] = {}
        self.branches: dict[str, str] = {}
        self.where = entry.label
        self._skips: list[Skipped] = []
        self._has_nameless = False
        self._suspects: dict[str, tuple[Message, int]] = {}  # open calls that may be to our server, with their turn
        self._left_out: dict[str | None, str] = {}  # reasons, by message id

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether the record is proof of this agent's log."""

    @staticmethod
    def resembles(record: Record) -> bool:
        """Whether the record will do as a sign of this agent, in a file that is said to be some agent's log."""
        return False

    @abstractmethod
    def read(self, record: Record) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Called after the last record."""

    def take(self, located: Located | Skipped) -> None:
        """A malformed record costs only itself."""
        if isinstance(located, Skipped):
            self._skips.append(located)
            return
        self.where = located.where
        try:
            self.read(as_record(located.value, "a record"))
        except (InputError, RecursionError) as error:
            self.skip(BAD_RECORD, str(error))

    def skip(self, reason: str, detail: str | None = None) -> None:
        self._skips.append(Skipped(reason, f"{self.where}: {detail}" if detail else self.where))

    def say(self, session: str, header: Message, pieces: Iterable[Piece | Omitted]) -> Turn:
        """A turn with the id of an earlier one replaces it."""
        found = Conversation().assemble(header, pieces, self.where)
        self._skips += [each for each in found if isinstance(each, Skipped)]
        turn = Turn(session, self.where, [self._paired(each) for each in found if isinstance(each, Message)])
        if turn.messages:
            self.turns[header.id or self.where] = turn
            self.memo.first = self.memo.first or session
            self._has_nameless |= header.id is None
        self.stop_awaiting(before=len(self.turns) - _OPEN_CALLS)
        return turn

    def withdraw(self, ids: Iterable[str], session: str, reason: str = ABANDONED) -> None:
        """The turns are left out, and hidden if an earlier import stored them."""
        for each in ids:
            turn = self.turns.setdefault(each, Turn(session, f"{self.entry.label} message {each}", []))
            turn.withdrawn = turn.withdrawn or reason

    def locate(self, session: str, folder: Mapping[str, str]) -> None:
        """The first folder counts."""
        if folder:
            self.memo.folders.setdefault(session, folder)

    def need_whole_log(self) -> None:
        if self.is_tail:
            raise WholeLogNeededError

    def stop_awaiting(self, before: int | None = None) -> None:
        """No result will come for the open calls, or for those made before the turn of that number."""
        for call_id, (call, number) in list(self._suspects.items()):
            if before is None or number < before:
                del self._suspects[call_id]
                self._judge(call, None)

    def arrive(self, offset: int, line: int) -> None:
        self._here = Mark(offset, line, _copied(vars(self.memo)))
        self.settle()

    def settle(self) -> None:
        """Move the mark to this line, unless earlier ones will be needed. Messages without ids go by their count."""
        if not self._suspects and not self._has_nameless:
            self.mark = self._here

    def source_of(self, session: str) -> str:
        return self.entry.exported(session, is_whole_file=session == self.memo.first) if session else self.entry.source

    def found(self) -> Iterator[Found]:
        self.close()
        with_words = [turn.session for turn in self.turns.values() if turn.messages and not turn.withdrawn]
        stored_before = [*self.memo.folders, *self.titles, *self.branches]
        for session in dict.fromkeys([*with_words, *(stored_before if self.is_tail else ())]):
            branch = {BRANCH: self.branches[session]} if session in self.branches else {}
            metadata = {**self.memo.folders.get(session, {}), **branch}
            yield Described(self.source_of(session), self.titles.get(session), metadata, from_agent_log=True)
        yield from self._skips
        for key, turn in self.turns.items():
            source = self.source_of(turn.session)
            if turn.withdrawn:
                yield Skipped(turn.withdrawn, turn.where)
                yield Abandoned(source, key)
                continue
            reasons = [self._left_out.get(message.id or message.call_id) for message in turn.messages]
            for message, reason in zip(turn.messages, reasons, strict=True):
                yield Skipped(reason, turn.where) if reason else (source, message)
            if set(reasons) == {OWN_OUTPUT}:  # the first release stored it
                yield Abandoned(source, key)

    def _paired(self, message: Message) -> Message:
        """A result gets the name of its call. A call that may be to our server is judged when its result comes."""
        call_id, calls = message.call_id or "", self.memo.calls
        if message.role == TOOL_CALL:
            if call_id:
                calls[call_id] = message.name
            if len(calls) > _OPEN_CALLS:
                del calls[next(iter(calls))]
            if not call_id:
                self._judge(message, None)
            elif own_output.may_be_ours(message):
                self._suspects[call_id] = message, len(self.turns)
                self._left_out[message.id or call_id] = UNANSWERED
        elif message.role == TOOL_RESULT:
            name = calls.pop(call_id, None)
            message = replace(message, name=message.name or name)
            if call_id in self._suspects:
                self._judge(self._suspects.pop(call_id)[0], message)
            elif own_output.is_ours(message, message) if message.name else own_output.opens_as_ours(message.content):
                self._left_out[message.id or call_id] = OWN_OUTPUT
        return message

    def _judge(self, call: Message, result: Message | None) -> None:
        self._left_out.pop(call.id or call.call_id, None)
        if own_output.is_ours(call, result):
            keys = (each.id or each.call_id for each in (call, result) if each)
            self._left_out.update(dict.fromkeys(filter(None, keys), OWN_OUTPUT))


def text_in(record: Record, key: str) -> str:
    return value if isinstance(value := record.get(key), str) else ""


def type_of(record: Record, key: str = "type") -> str:
    return unicodedata.normalize("NFKC", text_in(record, key)).strip().lower().rstrip(".")


def checksum(text: str) -> int:
    """By which words are known again without being kept. White space does not count."""
    return zlib.crc32("".join(text.split()).encode(errors="surrogatepass"))


def element(names: str) -> str:
    """A pattern, linear in time, for an element with one of the names. It has the groups `tag`, `about` and `body`."""
    return rf"<(?P<tag>{names})(?P<about>\s[^<>]*+)?>(?P<body>(?:[^<]++|<(?!/?(?P=tag)[\s>]))*+)</(?P=tag)>"


def without(added: re.Pattern[str], text: str) -> str:
    """The text without what an agent added to it. An element in the middle of a sentence is one that was typed."""

    def kept(match: re.Match[str]) -> str:
        start, end = match.start(), match.start() + len(match[0].rstrip())
        is_typed = _BEFORE_MENTION.search(text[max(start - 2, 0) : start]) and _AFTER_MENTION.match(text, end)
        return match[0] if is_typed else ""

    return added.sub(kept, text)


def _copied(memo: Mapping[str, Any]) -> dict[str, Any]:
    return {key: copy(value) for key, value in memo.items()}
