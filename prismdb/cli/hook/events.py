"""What coding agents tell a hook, and what they take from it. Claude Code, Codex and Gemini CLI agree on both."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import prismdb

_TELL_THE_USER = "Please tell the user of this trouble with their memory:"


@dataclass(frozen=True, slots=True)
class Event:
    """Any event but the start of a session is a time to read the logs."""

    name: str
    folder: str
    logs: tuple[str, ...]
    is_cursors: bool

    @classmethod
    def parse(cls, data: bytes) -> Self:
        try:
            fields = json.loads(data)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or not isinstance(name := fields.get("hook_event_name"), str):
            raise prismdb.InputError("the hook was given no event: that is a JSON object with a `hook_event_name`")
        roots = fields.get("workspace_roots")
        folders = _texts(*(roots if isinstance(roots, list) else ()), fields.get("cwd"))
        logs = _texts(fields.get("transcript_path"), fields.get("agent_transcript_path"))
        folder = folders[0] if folders else str(Path.cwd())
        return cls(name, folder, tuple(map(os.path.expanduser, logs)), "cursor_version" in fields)

    @property
    def is_start(self) -> bool:
        return self.name.lower() == "sessionstart"

    @property
    def is_end(self) -> bool:
        return self.name.lower() == "sessionend"


def _texts(*values: object) -> list[str]:
    return [value for value in values if isinstance(value, str) and value]


def reply_to(event: Event | None, brief: str | None, warning: str | None) -> dict[str, Any]:
    if event and event.is_cursors:  # it shows the user nothing from these hooks
        context = _texts(brief, warning and f"{_TELL_THE_USER} {json.dumps(warning)}")
        return {"additional_context": "\n\n".join(context)} if event.is_start and context else {}
    reply: dict[str, Any] = {"systemMessage": warning} if warning else {}
    if event and brief:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": brief}
    return reply
