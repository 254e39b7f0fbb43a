"""The files at the top of a Slack export, which name its people and channels."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.common.encodings import decoded
from prismdb.formats.common.entry import WHOLE_FILE_BYTES, Entry
from prismdb.formats.common.neighbours import lines_of
from prismdb.formats.messengers.words import first, listed, string

_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_OTHERS = ("integration_logs", "canvases", "lists", "file_conversations", "huddle_transcripts", "content_flags")
_SIDECARS = {*_USERS, *_CHANNELS, *(f"{name}.json" for name in _OTHERS)}
_CHANNEL_ID = re.compile(r"[CDG][A-Z0-9_]{1,30}")


class Workspace(NamedTuple):
    team: str
    names: dict[str, str]  # of people and channels, by id
    is_bot: Mapping[str, bool]
    channels: Mapping[str, tuple[str, str]]  # by folder: the id and the title


def workspace_at(entry: Entry, root: PurePath) -> Workspace:
    """Read once, though each channel has a file for every day."""
    archive = entry.label.removesuffix(str(entry.path)) if entry.archive is not None else None
    known: dict[object, Workspace] = entry.job.cache.setdefault(Workspace, {})
    if (archive, root) not in known:
        known[archive, root] = _read(entry, root)
    return known[archive, root]


def is_sidecar(entry: Entry) -> bool:
    return entry.path.name in _SIDECARS and bool(workspace_at(entry, entry.path.parent).channels)


def name_of(user: Record) -> str:
    fields = {**user, **fields_of(user.get("profile"))}
    return first(user, "real_name") or first(fields, "real_name", "display_name", "name")


def _read(entry: Entry, root: PurePath) -> Workspace:
    users = {first(user, "id"): user for name in _USERS for user in _records(entry, root / name)}
    names = {key: name for key, user in users.items() if (name := name_of(user))}
    channels = {}
    for file in _CHANNELS:
        for channel in _records(entry, root / file):
            if _CHANNEL_ID.fullmatch(key := first(channel, "id")):
                names[key] = name = first(channel, "name") or key  # a direct chat's folder is named by its id
                members = (names.get(member, member) for member in map(string, listed(channel.get("members"))))
                channels[name] = key, ", ".join(members) if file in ("mpims.json", "dms.json") else f"#{name}"
    teams = Counter(first(user, "team_id") for user in users.values())  # guests have teams of their own
    is_bot = {key: user.get("is_bot") is True for key, user in users.items()}
    return Workspace(max(teams, key=teams.__getitem__, default=""), names, is_bot, channels)


def _records(entry: Entry, path: PurePath) -> list[Record]:
    data = bytearray()
    for line in lines_of(entry, path):
        data += line
        if len(data) > WHOLE_FILE_BYTES:
            return []
    try:
        return [fields_of(each) for each in listed(json.loads(decoded(bytes(data)) or ""))] if data else []
    except (ValueError, RecursionError):
        return []
