"""What the columns of a table, or the keys of a flat record, mean."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, DOCUMENT, SYSTEM, TOOL_CALL, TOOL_RESULT, USER

ROLES = {
    **dict.fromkeys((USER, "human"), USER),
    **dict.fromkeys((ASSISTANT, "ai", "bot", "model", "gpt", "chatgpt"), ASSISTANT),
    **dict.fromkeys((SYSTEM, "developer"), SYSTEM),
    **dict.fromkeys((TOOL_RESULT, "function"), TOOL_RESULT),
    TOOL_CALL: TOOL_CALL,
    DOCUMENT: DOCUMENT,
}
# Unlike `ROLES`, these are roles only in files: in the APIs, some are the types of items.
_TOOL_ALIASES = {
    **dict.fromkeys(("functioncall", "toolcall", "toolcalls", "tooluse"), TOOL_CALL),
    **dict.fromkeys(("observation", "ipython", "functionresponse", "functionresult", "functionoutput"), TOOL_RESULT),
    **dict.fromkeys(("functioncalloutput", "toolresponse", "toolresult", "tooloutput"), TOOL_RESULT),
}
# For each field, the names that it goes by, likeliest first.
SPELLINGS = {
    "text": "content text message messagetext messagecontent messagebody body utterance msg comment transcript",
    "role": "role authorrole senderrole messagerole",
    "speaker": "speaker speakername sender sendername author authorname from username user name participant who",
    "instant": "dateunixtime unixtime unixtimestamp timestampunix dateunix unix epoch epochtime epochseconds epochms "
    "timestampms createdutc timestamputc utctimestamp datetimeutc createdatutc",
    "time": "timestamp datetime createdat createtime sentat created time ts sent",
    "date": "date day",
    "conversation": "conversationid conversation threadid thread chatid chat dialogueid channel",
    "session": "session sessionid",
    "id": "id messageid msgid uuid",
}
_SYNONYMS = {"content": "text", "timestamp": "time", "name": "speaker", "source": "conversation"}
_NOT_LETTERS = re.compile(r"\([^()]*\)|[\W_]")


def checked_columns(columns: object) -> dict[str, str | int]:
    """The caller's choice of columns, by field."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise InputError("columns must be a mapping such as {'text': 'Body', 'speaker': 2}")
    checked: dict[str, str | int] = {}
    for field, column in columns.items():
        known = _SYNONYMS.get(str(field).lower(), str(field).lower())
        if known not in SPELLINGS:
            raise InputError(f"columns names the unknown field {field!r:.60}; the fields are {', '.join(SPELLINGS)}")
        if isinstance(column, bool) or not isinstance(column, str | int):
            raise InputError(f"the column for {field!r} must be a name or a number from 1, not {column!r:.60}")
        checked[known] = column
    return checked


def match_fields(names: Iterable[str], chosen: Mapping[str, str | int]) -> Mapping[str, int]:
    """The position of each field among the names. A chosen column that is not there leaves its field out."""
    return _match_fields(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=64)  # the records of a file repeat a few sets of keys
def _match_fields(names: tuple[str, ...], chosen: tuple[tuple[str, str | int], ...]) -> Mapping[str, int]:
    folded = [_folded(name) for name in names]
    positions: dict[str, int] = {}
    for field, column in chosen:
        if column in names:
            positions[field] = names.index(column)
        elif isinstance(column, str) and _folded(column) in filter(None, folded):
            positions[field] = folded.index(_folded(column))
        elif (number := column_number(column)) and number <= len(names):
            positions[field] = number - 1
    settled = {field for field, _ in chosen}
    settled |= {"instant"} if settled & {"time", "date"} else set()  # it would override the caller's choice
    for field in (field for field in SPELLINGS if field not in settled):
        found = (folded.index(spelling) for spelling in SPELLINGS[field].split() if spelling in folded)
        position = next((position for position in found if position not in positions.values()), None)
        if position is not None:
            positions[field] = position
    return positions


def column_number(column: str | int) -> int | None:
    return int(column) if re.fullmatch(r"[1-9][0-9]{0,5}", str(column)) else None


def role_and_name(role: str | None, speaker: str | None) -> tuple[str, str | None]:
    """A speaker who is not a role is a person, and so a user with a name."""
    role, speaker = (role or "").strip().lower(), (speaker or "").strip()
    if role:
        return _known_role(role) or role, speaker or None
    return (known, None) if (known := _known_role(speaker)) else (USER, speaker or None)


def is_tool_alias(word: str) -> bool:
    return word.strip().lower() not in ROLES and _folded(word) in _TOOL_ALIASES


def _known_role(word: str) -> str | None:
    if word == "Ai":  # a person's name; "AI" and "ai" are not
        return None
    return ROLES.get(unicodedata.normalize("NFKC", word[:100]).lower().rstrip(".:")) or _TOOL_ALIASES.get(_folded(word))


def _folded(name: str) -> str:
    return _NOT_LETTERS.sub("", name[:100]).lower()
