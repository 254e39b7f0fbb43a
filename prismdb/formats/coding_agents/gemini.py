"""Gemini CLI's sessions: one JSON object, or lines that add messages, write them again and rewind them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from prismdb.formats.api import blocks, gemini
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_list, fields_of, optional_text
from prismdb.formats.coding_agents import folders
from prismdb.formats.coding_agents.log import (
    BARE_COMMAND,
    BOOKKEEPING,
    DUPLICATE,
    INJECTED,
    Log,
    Mark,
    Memo,
    checksum,
    element,
    text_in,
    type_of,
    without,
)
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import Located
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import ASSISTANT, SYSTEM, TOOL_RESULT, USER, Message
from prismdb.model.times import to_datetime

_MODEL = "gemini"
_FILES = r"--- Content from referenced (?:.*--- End of content ---|.*)"
_ADDED = re.compile(rf"{element('hook_context|session_context')}|{_FILES}", re.DOTALL)
_NUDGE = "Please continue."
_NUDGE_SECONDS = 10
_CANNED = re.compile(
    r"\s*(?:This is the Gemini CLI\. We are setting up|Here is (?:a summary of changes in )?the user's editor context"
    r"|System: (?:Please continue|Potential loop)|User has manually exited Plan Mode\."
    r"|Got it\. Thanks for the (?:additional )?context!\Z|\[The previous response was interrupted)"
    r"|(?:\s*<scratchpad>.*</scratchpad>)?\s*(?:```xml\s*)?<state_snapshot>",
    re.DOTALL,
)
_STEERING = re.compile(rf"User steering update:\s*{element('user_input')}")
_SHELL = "I ran the following shell command:"
_UNTRUSTED = re.compile(r"\A<untrusted_context>\n(.*)\n</untrusted_context>\Z", re.DOTALL)
_BEFORE_OUTPUT = re.compile(r"\A(?:Command: .*?\nDirectory: [^\n]*+\n)?(?:Output|Stdout): ", re.DOTALL)
_STATUS = re.compile(r"(?:Stderr|Error|Exit Code|Signal|Background PIDs|Process Group PGID): ")
_IDLE_STATUS = re.compile(r"[\w ]+: \((?:none|empty)\)|Exit Code: 0|Process Group PGID: \d+")
_EXIT_CODE = re.compile(r"Exit Code: -?[1-9]")


@dataclass
class _Memo(Memo):
    session: str = ""
    prompter: str = USER
    is_copying: bool = False  # the last reply did not come from the model
    replied: float | None = None  # when, unless a notice has come since


class GeminiLog(Log):
    memo_type = _Memo
    memo: _Memo

    def __init__(self, entry: Entry, start: Mark) -> None:
        super().__init__(entry, start)
        self._records: dict[str, list[str]] = {}  # the turns of each record that stands, in order
        self._words: dict[str, int] = {}  # the checksum of each record that has any
        self._originals: dict[str, str] = {}  # the records that were copied, by the id of the copy
        self._unanswered: list[str] = []  # the records since the model last wrote one

    @staticmethod
    def recognises(record: Record) -> bool:
        messages = record.get("messages")
        has_replies = isinstance(messages, list) and any(type_of(fields_of(each)) == _MODEL for each in messages)
        return "sessionid" in record and ("projecthash" in record or has_replies)

    def read(self, record: Record) -> None:
        if "$rewindto" in record:
            self._rewind(text_in(record, "$rewindto"))
        elif "$patch" in record:  # its other changes shorten what the model sees
            self._replace([str(key) for key in as_list(fields_of(record["$patch"]).get("removeids"), "removeIds")])
            self.skip(BOOKKEEPING)
        elif "id" in record and "sessionid" not in record:
            self._read_message(record)
        elif "$set" in record:
            changes = fields_of(record["$set"])
            self._describe(changes)
            if messages := as_list(changes.get("messages"), "messages"):
                self._read_history([fields_of(each) for each in messages])
            self.skip(BOOKKEEPING)
        elif "messageid" in record:  # `logs.json` has the prompts of sessions again
            self.skip(DUPLICATE)
        else:
            self._describe(record)
            where = self.where
            for number, message in enumerate(as_list(record.get("messages"), "messages"), 1):
                self.take(Located({"id": number, **fields_of(message)}, f"{where} message {number}"))

    def _describe(self, header: Record) -> None:
        memo = self.memo
        if not memo.session and (session := optional_text(header.get("sessionid"), "sessionId")):
            # A subagent's prompts come from its parent, not from a person.
            memo.session, memo.prompter = f"gemini/{session}", SYSTEM if header.get("kind") == "subagent" else USER
            project = next((each.parent for each in self.entry.path.parents[:2] if each.name == "chats"), None)
            beside = folders.of_gemini_project(self.entry, project) if project else {}
            self.locate(memo.session, {**beside, **folders.named(key=text_in(header, "projecthash"))})
        if memo.prompter == USER and (summary := text_in(header, "summary").strip()):  # a subagent's is its result
            self.titles[memo.session] = summary

    def _read_message(self, record: Record) -> None:
        key, kind = optional_text(record.get("id"), "id") or self.where, type_of(record)
        self._records.setdefault(key, [])
        self._unanswered.append(key)
        if kind not in (USER, _MODEL):
            self.memo.replied = None
            self.skip(BOOKKEEPING)
            return
        if kind == _MODEL:
            self.memo.replied = _seconds(record)
            self.memo.is_copying = isinstance(record.get("content"), list)
            self._unanswered = self._unanswered if self.memo.is_copying else []
        words, calls = _words_of(record), as_list(record.get("toolcalls"), "toolCalls")
        if kind == USER and words == Piece(None, _NUDGE) and self._is_prompt_of_the_cli(record):
            words = Omitted(INJECTED, "text")
        if isinstance(words, Piece):
            self._words[key] = checksum(kind + words.text)
            if kind == USER:
                self.stop_awaiting()
        if isinstance(words, Piece) or not calls:
            self._say(key, key, ASSISTANT if kind == _MODEL else self.memo.prompter, record, words)
        for number, call in enumerate(map(fields_of, calls), 1):
            # A record is written again as its calls end, so each has ids that do not depend on the others.
            for suffix, piece in zip(("", ".result"), _pieces_of(call, f"{key}.{number}"), strict=False):
                self._say(key, f"{key}.{number}{suffix}", ASSISTANT, {**record, **call}, piece)

    def _is_prompt_of_the_cli(self, record: Record) -> bool:
        """The CLI nudges the model in words that people type too, but at once after a reply."""
        replied = self.memo.replied
        return replied is not None and _seconds(record) - replied < _NUDGE_SECONDS and not record.get("displaycontent")

    def _say(self, record: str, key: str, role: str, dated: Record, piece: Piece | Omitted) -> None:
        header = Message(role, "", key, timestamp=read_time(dated.get("timestamp")))
        if self.say(self.memo.session, header, [piece]).messages:
            self._records[record].append(key)

    def _read_history(self, messages: list[Record]) -> None:
        """All that the model is to see from now on. What is known already may have been shortened here."""
        self.need_whole_log()
        keys = [str(message.get("id")) for message in messages]
        for key, message in zip(keys, messages, strict=True):
            if key not in self._records and key not in self._originals:
                self._read_message(message)
        present = {self._originals.get(key, key) for key in keys}
        self._replace([key for key in self._records if key not in present])

    def _replace(self, removed: list[str]) -> None:
        """Compression removes turns, which stay true, and writes the last of them again under new ids."""
        if not (removed and self.memo.is_copying):
            return
        self.need_whole_log()
        by_words: defaultdict[int, list[str]] = defaultdict(list)
        for key in (self._originals.get(each, each) for each in removed):
            if key in self._words and key in self._records:
                by_words[self._words[key]].append(key)
        gone = set(removed)
        for key in reversed(self._unanswered):
            if key not in gone and key in self._records and (alike := by_words.get(self._words.get(key, -1))):
                self._originals[key] = alike.pop()
                self.withdraw(self._records.pop(key), self.memo.session, DUPLICATE)

    def _rewind(self, target: str) -> None:
        """The target goes too."""
        self.need_whole_log()
        self.skip(BOOKKEEPING)
        first = self._originals.get(target, target)
        for key in list(dropwhile(lambda key: key != first, self._records)):
            self.withdraw(self._records.pop(key), self.memo.session)


def _seconds(record: Record) -> float:
    return to_datetime(read_time(record.get("timestamp")) or 0).timestamp()


def _words_of(message: Record) -> Piece | Omitted:
    """What was typed or replied. Calls and results are among the parts too, but `toolCalls` has them."""
    content = message.get("displaycontent") or message.get("content")
    parts = [{"text": each} if isinstance(each, str) else fields_of(each) for each in _listed(content)]
    if any("functionresponse" in part for part in parts) and not message.get("displaycontent"):
        parts = [part for part in parts if _STEERING.match(text_in(part, "text"))]
    text = "".join(text_in(part, "text") for part in parts if not part.get("thought"))
    if not text.strip():
        return Omitted(blocks.REASONING if message.get("thoughts") else blocks.NO_TEXT, "text")
    if type_of(message) == USER:
        text = (steering["body"] if (steering := _STEERING.match(text)) else without(_ADDED, text)).strip()
        if text.startswith(_SHELL):
            return Piece(TOOL_RESULT, text, "shell")
        if text.startswith("[Function Response: ") or BARE_COMMAND.fullmatch(text):
            text = ""
    return Piece(None, text) if text and not _CANNED.match(text) else Omitted(INJECTED, "text")


def _pieces_of(call: Record, key: str) -> list[Piece]:
    """The call, and its result if it has ended."""
    made = blocks.tool_call({"name": call.get("name"), "args": call.get("args"), "id": call.get("id") or key})
    failed = call.get("status") in ("error", "cancelled")
    if not (result := call.get("result") or text_in(call, "resultdisplay")) and not failed:
        return [made]
    parts = blocks.read_content(gemini.standard({"role": USER, "parts": result or None})["content"])
    pieces = [each for each in parts if isinstance(each, Piece)]
    # A call may be given the results of all that ran beside it.
    pieces = [each for each in pieces if each.call_id in (None, made.call_id)] or pieces
    output = "\n".join(_UNTRUSTED.sub(r"\1", each.text) for each in pieces)
    output, has_failed = _command_output(output) if made.name == "run_shell_command" else (output, False)
    failed |= has_failed or any(each.failed for each in pieces)
    return [made, blocks.tool_result(output, made.name, made.call_id, failed)]


def _command_output(report: str) -> tuple[str, bool]:
    """The output with the closing lines that tell something, and whether those give an exit code other than 0."""
    lines = _BEFORE_OUTPUT.sub("", report).split("\n")
    status = list(takewhile(_STATUS.match, reversed(lines)))[::-1]
    kept = lines[: len(lines) - len(status)] + [line for line in status if not _IDLE_STATUS.fullmatch(line)]
    return "\n".join(kept), any(map(_EXIT_CODE.match, status or lines))  # a hook may add text after them


def _listed(content: object) -> list[object]:
    return content if isinstance(content, list) else [content]
