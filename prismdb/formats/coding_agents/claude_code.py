"""Claude Code's session logs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_record, optional_text
from prismdb.formats.api.messages import Conversation
from prismdb.formats.common.branches import ABANDONED
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import Located, peek, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, SYSTEM, TOOL_RESULT, USER, Found, Message, Skipped

INJECTED = "injected context"

_WRAPPERS = (
    "command-name|command-message|command-args|local-command-stdout|local-command-stderr|local-command-caveat|"
    "bash-stdout|bash-stderr|system-reminder|task-notification|ide_selection|ide_opened_file|user-prompt-submit-hook"
)
_WRAPPED = re.compile(rf"<({_WRAPPERS})>(?:[^<]++|<(?!/?\1>))*+</\1>\s*|\A\[Request interrupted by user[^\]]*\]")
_REMINDER = re.compile(r"<system-reminder>(?:[^<]++|<(?!/?system-reminder>))*+</system-reminder>\s*")


def recognises(record: Record) -> bool:
    is_turn = _type_of(record) in (USER, ASSISTANT) and isinstance(record.get("message"), dict)
    return is_turn and ("sessionid" in record or "uuid" in record)


def read(entry: Entry) -> Iterator[Found]:
    """A reply is logged one block a line, so text that continues the same reply is joined to it."""
    log = _Log(entry)
    held: tuple[str, Message] | None = None
    held_reply = None
    for found in read_each(entry, log.read):
        if not isinstance(found, tuple):
            yield found
            continue
        source, message = found
        reply = log.reply if message.role == ASSISTANT else None
        if held and reply and (source, reply) == (held[0], held_reply):
            held = source, replace(held[1], content=f"{held[1].content}\n\n{message.content}")
            continue
        if held:
            yield held
        held, held_reply = found, reply
    if held:
        yield held


class _Log:
    def __init__(self, entry: Entry) -> None:
        self.reply: object = None  # the API's id for the reply that the latest record is part of
        self._entry = entry
        self._conversation = Conversation()
        self._rewound = _rewound(entry)
        self._first_name: str | None = None

    def read(self, located: Located) -> Iterator[Found]:
        record = _as_turn(as_record(located.value, "a record"))
        uuid = optional_text(record.get("uuid"), "uuid")
        if reason := self._reason_to_skip(record, uuid):
            yield Skipped(reason, located.where)
            return
        if uuid:
            self._entry.job.replayable_ids.add(uuid)
        message = as_record(record.get("message"), "'message'")
        self.reply = message.get("id")
        # A subagent's prompts come from its parent, not from a person.
        role = SYSTEM if _type_of(record) == USER and record.get("issidechain") else _type_of(record)
        folder = {"cwd": record["cwd"]} if isinstance(record.get("cwd"), str) else {}
        header = Message(role, "", uuid, timestamp=read_time(record.get("timestamp")), metadata=folder)
        for found in self._conversation.assemble(header, _pieces(record), located.where):
            yield found if isinstance(found, Skipped) else (self._source_of(record), found)

    def _reason_to_skip(self, record: Record, uuid: str | None) -> str | None:
        if _type_of(record) not in (USER, ASSISTANT):
            return "bookkeeping"
        if uuid in self._entry.job.replayable_ids:
            return "duplicate"
        if uuid in self._rewound:
            return ABANDONED
        if record.get("issidechain") and not record.get("agentid"):
            return "side chain"
        return INJECTED if _is_injected(record) else None

    def _source_of(self, record: Record) -> str:
        session = optional_text(record.get("sessionid"), "sessionId")
        if session is None:
            return self._entry.source
        name = f"claude-code/{session}" + (f"/agent-{record['agentid']}" if record.get("issidechain") else "")
        self._first_name = self._first_name or name
        return self._entry.exported(name, is_whole_file=name == self._first_name)


def _type_of(record: Record) -> str:
    return str(record.get("type")).strip().lower()


def _as_turn(record: Record) -> Record:
    """A prompt typed while the model was working is logged as an attachment."""
    attachment = record.get("attachment")
    if not isinstance(attachment, dict) or attachment.get("type") != "queued_command":
        return record
    return {
        **record,
        "origin": attachment.get("origin"),
        "type": USER,
        "message": {"content": attachment.get("prompt")},
    }


def _is_injected(record: Record) -> bool:
    origin = record.get("origin")
    is_machine = isinstance(origin, dict) and origin.get("kind", "human") != "human" and not record.get("issidechain")
    return any(map(record.get, ("ismeta", "iscompactsummary", "isapierrormessage"))) or is_machine


def _pieces(record: Record) -> Iterator[Piece | Omitted]:
    for piece in blocks.read_content(as_record(record.get("message"), "'message'").get("content")):
        if isinstance(piece, Piece) and piece.role == TOOL_RESULT:
            yield piece._replace(text=_REMINDER.sub("", piece.text))
        elif isinstance(piece, Piece) and piece.role is None and _type_of(record) == USER:
            text = _WRAPPED.sub("", piece.text)
            yield piece._replace(text=text) if text.strip() else Omitted(INJECTED, "text")
        else:
            yield piece


def _rewound(entry: Entry) -> set[str]:
    """The records that a rewind left behind: a prompt that a later one replaced, and all that followed from it.

    Walking up from the last record would not do, since compaction and parallel tool calls also fork the chain.
    """
    parents: dict[str, str] = {}
    prompt_after: dict[str, str] = {}
    rewound: set[str] = set()
    for located in peek(entry):
        try:
            record = as_record(located.value, "a record")
            uuid, parent = record.get("uuid"), record.get("parentuuid")
            if not isinstance(uuid, str) or not isinstance(parent, str) or uuid in parents:
                continue
            parents[uuid] = parent
            if _is_prompt(record):
                rewound.update([prompt_after[parent]] if parent in prompt_after else [])
                prompt_after[parent] = uuid
        except (InputError, RecursionError):
            continue  # reported when it is read
    for uuid, parent in parents.items():
        if parent in rewound:
            rewound.add(uuid)
    return rewound


def _is_prompt(record: Record) -> bool:
    if _type_of(record) != USER or record.get("issidechain") or _is_injected(record):
        return False
    roles = {piece.role for piece in _pieces(record) if isinstance(piece, Piece)}
    return None in roles and TOOL_RESULT not in roles
