"""One day of one channel in a Slack export."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import records
from prismdb.formats.common.timestamps import read_time
from prismdb.formats.messengers import slack_text
from prismdb.formats.messengers.posts import NOTICE, Post, Posts, conversation, file_name, former, parsed
from prismdb.formats.messengers.slack_workspace import Workspace, name_of, workspace_at
from prismdb.formats.messengers.words import first, keys_of, labelled, listed, texts_in, without_repeats
from prismdb.model.message import ASSISTANT, USER, Found, Skipped

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_STAMP = re.compile(r"[0-9]{10}\.[0-9]{6}")
_NOTICES = re.compile(
    r"(?:channel|group|sh_room|app_conversation|joiner|tabbed_canvas)_.*|bot_(?:add|remove|enable|disable)"
    r"|(?:un)?pinned_item|reminder_(?:add|delete)|huddle_thread|tombstone|message_deleted"
)
_EARLIER = ("original", "previous", "previous_message")
_KNOWN = {"text", "blocks", "attachments", "files", "file", "root", "user_profile", "bot_profile", *_EARLIER}


def recognises(record: Record) -> bool:
    """A message, or the API's page of them."""
    messages = listed(record.get("messages"))[:20] or [record]
    return "ts" in keys_of(messages) and any(map(_is_message, map(fields_of, messages)))


def _is_message(record: Record) -> bool:
    if "type" in record:
        return bool(record["type"] == "message")
    return {"user", "text"} <= record.keys() and "channel" not in record and bool(_STAMP.fullmatch(first(record, "ts")))


def read(entry: Entry) -> Iterator[Found]:
    items: list[Any] = []
    for record in records(entry, entry.advance):
        if isinstance(record, Skipped):
            yield record
        else:
            items += listed(fields_of(record.value).get("messages")) or [record.value]
    workspace = workspace_at(entry, entry.path.parent.parent)
    folder = file_name(entry.path.parent.name)
    if folder not in workspace.channels and not _DAY.match(entry.path.name):
        folder = entry.path.stem
    key, title = workspace.channels.get(folder, ("", f"#{folder}" if folder else ""))
    source = _source(entry, workspace.team, key, folder, items)
    yield from conversation(source, title, parsed(items, entry.label, partial(_posts, entry, workspace)))


def _source(entry: Entry, team: str, key: str, folder: str, items: list[Any]) -> str:
    if not key:  # every workspace has a #general
        team = team or next(filter(None, (first(fields_of(item), "team") for item in items)), "")
        if not (team and folder):  # a channel's days belong together
            is_a_day = _DAY.match(entry.path.name) and entry.source.endswith(f"/{folder}/{entry.path.name}")
            return entry.source.rpartition("/")[0] if is_a_day else entry.source
    return entry.exported("/".join(filter(None, ("slack", team[:100], key or folder))), is_whole_file=True)


def _posts(entry: Entry, workspace: Workspace, record: Record, where: str) -> Posts:
    if _NOTICES.fullmatch(first(record, "subtype")):
        yield Skipped(NOTICE, where)
        return
    formerly = former(entry, record)
    earlier = next((fields_of(record[key]) for key in _EARLIER if key in record), {})
    if earlier:
        yield Skipped("earlier wording of an edited message", where)
    if record.get("subtype") == "message_changed":  # it is the message that it changes, and has that one's time
        head = {key: earlier[key] for key in ("ts", "user", "thread_ts") if key in earlier}
        record = fields_of(record.get("message")) or {**record, **head}
    markup, stamp = first(record, "text"), first(record, "original_ts", "ts")
    names = ChainMap(workspace.names, slack_text.labels_in(markup))
    speaker, role = _speaker(record, workspace)
    extras = [*slack_text.texts_of(record.get("blocks"), names)]
    extras += (slack_text.plain(text, names) for text in texts_in(record, _KNOWN))
    files = [fields_of(each) for key in ("files", "file") for each in listed(record.get(key))]
    extras += (labelled("File", file.get("name"), file.get("title")) for file in files)
    shared = [(first(file, "name"), "\n".join(_contents(file))) for file in files]
    for attachment in map(fields_of, listed(record.get("attachments"))):
        author, texts = _author(attachment, names), without_repeats(slack_text.attached(attachment, names))
        if role == ASSISTANT:  # an app's attachments are its message
            extras += [author, *texts]
        else:
            shared.append((author, "\n".join(texts)))
    text, thread = slack_text.plain(markup, names), first(record, "thread_ts")
    yield Post(where, speaker, read_time(stamp), text, extras, shared, stamp, role, thread, formerly)


def _speaker(record: Record, workspace: Workspace) -> tuple[str, str]:
    """A person who posts through an app is still a person."""
    user = first(record, "user") or first(fields_of(record.get("comment")), "user")
    is_app = user == "USLACKBOT" or record.get("subtype") == "bot_message"
    is_bot = is_app or workspace.is_bot.get(user, bool(record.get("bot_id")))
    name = workspace.names.get(user) or name_of(fields_of(record.get("user_profile")))
    given = first(record, "username") or first(fields_of(record.get("bot_profile")), "name")
    if is_bot:
        return given or name or ("Slackbot" if user == "USLACKBOT" else user or first(record, "bot_id")), ASSISTANT
    return name or given or user, USER


def _author(attachment: Record, names: Mapping[str, str]) -> str:
    given = slack_text.plain(first(attachment, "author_name", "author_subname", "service_name"), names)
    return given or names.get(first(attachment, "author_id"), "")


def _contents(file: Record) -> list[str]:
    """Of a snippet, a mail or a recording. The preview is the start of the whole text."""
    known = {"title", "preview", "preview_plain_text"} if first(file, "plain_text") else {"title"}
    return without_repeats([first(file, "subject"), *texts_in(file, known)])
