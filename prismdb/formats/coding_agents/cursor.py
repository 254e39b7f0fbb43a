"""Cursor's agent transcripts. They have no ids and no results of tools, and only a prompt may tell the time."""

import re
from contextlib import suppress
from dataclasses import dataclass

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, fields_of
from prismdb.formats.coding_agents import folders
from prismdb.formats.coding_agents.log import BOOKKEEPING, INJECTED, Log, Memo, element, type_of, without
from prismdb.formats.common.timestamps import read_time
from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, SYSTEM, USER, Message

_QUERY = re.compile(element("user_query"))
_CONTEXT = re.compile(
    element(
        "timestamp|rules|user_info|git_status|attached_files|image_files|open_and_recently_viewed_files|"
        "system_reminder|system_notification|hooks_context|agent_skills|agent_transcripts|cursor_commands"
    )
)
_TIME = re.compile(r"<timestamp>([^<(]{1,80})(?:\(UTC([+-][0-9:]{1,5})?\))?</timestamp>")
_REASONING = re.compile(r"^\[REDACTED\]$", re.MULTILINE)


@dataclass
class _Memo(Memo):
    prompts: int = 0
    replies: int = 0  # since the last prompt
    time: str | None = None


class CursorLog(Log):
    memo_type = _Memo
    memo: _Memo

    @staticmethod
    def recognises(record: Record) -> bool:
        return CursorLog.resembles(record) and "<user_query>" in str(record.get("message"))

    @staticmethod
    def resembles(record: Record) -> bool:
        is_turn = type_of(record, "role") in (USER, ASSISTANT) and "content" in fields_of(record.get("message"))
        return (is_turn and "type" not in record) or record.get("type") == "turn_ended"

    def read(self, record: Record) -> None:
        role, path, memo = type_of(record, "role"), self.entry.path, self.memo
        if role not in (USER, ASSISTANT):
            self.skip(BOOKKEEPING)
            return
        session = f"cursor/{path.stem}"
        project = next((each.parent for each in path.parents[:3] if each.name == "agent-transcripts"), None)
        if project and session not in memo.folders:
            self.locate(session, folders.of_cursor_project(self.entry, project))
        memo.prompts, memo.replies = (memo.prompts + 1, 0) if role == USER else (memo.prompts, memo.replies + 1)
        pieces = [
            self._own_words(piece.text, role) if isinstance(piece, Piece) and piece.role is None else piece
            for piece in blocks.read_content(fields_of(record.get("message")).get("content"))
        ]
        if role == USER:
            self.stop_awaiting()
            # A subagent's prompts come from its parent, not from a person.
            role = SYSTEM if path.parent.name == "subagents" else USER
        self.say(session, Message(role, "", f"{memo.prompts}.{memo.replies}", timestamp=read_time(memo.time)), pieces)

    def _own_words(self, text: str, role: str) -> Piece | Omitted:
        if role == ASSISTANT:
            words, reason = _REASONING.sub("", text), blocks.REASONING
        else:
            self._note_time(text)
            queries = [query["body"].strip() for query in _QUERY.finditer(text)]
            words, reason = "\n\n".join(queries) if queries else without(_CONTEXT, text), INJECTED
        return Piece(None, words.strip()) if words.strip() else Omitted(reason, "text")

    def _note_time(self, prompt: str) -> None:
        with suppress(InputError):  # it is written in the user's language
            if (stamp := _TIME.search(prompt)) and (time := read_time(f"{stamp[1]} {stamp[2] or ''}")):
                self.memo.time = time.isoformat()
