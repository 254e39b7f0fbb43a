"""A WhatsApp chat, as iOS and Android export it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from pathlib import PurePath
from typing import NamedTuple

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.messengers.posts import NOTICE, Post, Posts, chat_name, conversation, file_name
from prismdb.formats.messengers.whatsapp_chats import PREFIX, continued
from prismdb.formats.messengers.whatsapp_text import APP_MARK, unmarked, words_of
from prismdb.formats.messengers.whatsapp_times import Stamp, date_order, day_of, stamps_in, time_at
from prismdb.model.message import ASSISTANT, DOCUMENT_ID, USER, Former, Found, Skipped

LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|[\[\]=]", re.IGNORECASE)

_OPENING_CHARS = 20_000
_PREAMBLE_CHARS = 300
_SPEAKER = re.compile(r"([^\n]{1,100}?):(?:[^\S\n]|(?=\n)|\Z)")
_OPEN_QUOTE = re.compile(r' ["“„«][^"“”»]*$')
_QUOTED = re.compile(r'["“„«]([^"“”«»\n]{1,100})["“”»]')
_TELLTALE = re.compile(
    rf"(?:^|\n|: ){APP_MARK}|Messages .{{9,50}} end-to-end encrypt|: <Media omitted>|\d-WA\d{{4}}"
    r"|\A.{10,30} - [^:\n]{50,200}WhatsApp"  # the opening notice in another language
)
_DEED = re.compile(r"\b(?:added|removed|joined|left|created|changed|pinned|encrypted)\b")
_FILE_TITLE = re.compile(
    r".{0,20}?WhatsApp.{0,12}?[ _](?:[-–]|with|mit|con|com|avec|met|med|dengan|с|z)[ _]"
    r"(.+?)(?: ?\(\d\d?\)|(?: -)? copy(?: \d+)?)*(?:\.txt|\.zip)?",
    re.IGNORECASE,
)
_NOT_IN_FILE_NAMES = re.compile(r'[\s\\/:*?"<>|_]+')


class _Line(NamedTuple):
    """A message, with the lines that continue it. Android's notices have no speaker."""

    stamp: Stamp
    speaker: str
    body: str


def recognises(text: str, name: str = "") -> bool:
    """Logs and diaries also open their lines with a time and a label."""
    opening = text[:_OPENING_CHARS].lstrip()
    lines = _lines(opening)
    if not lines:
        return False
    stamp = lines[0].stamp
    speakers = [line.speaker for line in lines if line.speaker and not LOG_LEVEL.search(line.speaker)]
    if _TELLTALE.search(opening) or name == "_chat.txt" or _FILE_TITLE.fullmatch(name):
        return stamp.start() <= (_PREAMBLE_CHARS if speakers else 0)
    if stamp.start() or 2 * len(speakers) <= len(lines) or name.lower().endswith(".log"):
        return False
    # A line without a speaker is left out as a notice. A diary's entry names no member, and no deed of the app's.
    people, unsigned = set(speakers), [line.body for line in lines if not line.speaker and not _DEED.search(line.body)]
    if len(people) == len(speakers) and not all(any(each in body for each in people) for body in unsigned):
        return False
    if "," in stamp["before"]:
        return True
    is_iso = len(stamp["first"]) == 4 and stamp["separator"] == "-"
    is_like_a_log = is_iso if stamp["bracket"] else stamp["end"] == ":" or stamp["seconds"]
    return not is_like_a_log and sum(not (each.islower() or each.isupper()) for each in people) > 1


def read(entry: Entry) -> Iterator[Found]:
    lines = _lines(entry.text)
    if not lines:
        raise UnreadableError("no messages", "no line opens with a date and a time, as WhatsApp's do")
    title = _title(entry, lines)
    posts = list(_posts(entry, list(_with_whole_names(lines, title))))
    people = {post.speaker for post in posts if isinstance(post, Post) and post.speaker and post.role == USER}
    if len(people) <= 2:  # a copy of the file may be numbered or dated
        title = next((name for name in people if re.fullmatch(rf"{re.escape(name)}[\W\d_]*", title)), title)
    name = _NOT_IN_FILE_NAMES.sub(" ", chat_name(title, people)).strip()
    source = entry.exported(PREFIX + name, is_whole_file=True) if name else entry.source
    source, aligned = continued(entry, source, _NOT_IN_FILE_NAMES.sub(" ", title).strip(), posts)
    # The file's order is the true one: the phone's clock goes back in autumn, and on journeys.
    yield from conversation(source, title or chat_name("", people), aligned, is_in_order=True)


def _lines(text: str) -> list[_Line]:
    lines = _split(text, stamps_in(text))
    stamps = list(_untyped(lines))
    return lines if len(stamps) == len(lines) else _split(text, stamps)


def _split(text: str, stamps: Sequence[Stamp]) -> list[_Line]:
    lines = []
    for stamp, following in zip_longest(stamps, stamps[1:]):
        rest = text[stamp.end() : following.start() if following else None]
        speaker = _SPEAKER.match(rest)
        if speaker and not _OPEN_QUOTE.search(speaker[1]):  # as in: Ada created group "Rome: the plan"
            lines.append(_Line(stamp, _name(speaker[1]), rest[speaker.end() :]))
        else:
            lines.append(_Line(stamp, "", rest))
    return lines


def _untyped(lines: Sequence[_Line]) -> Iterator[Stamp]:
    """A notice is one line, and between two messages of one day it is of that day. Any other was typed."""
    runs = [list(run) for _, run in groupby(lines, lambda line: bool(line.speaker))]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        days = {day_of(line.stamp) for line in before[-1:] + after[:1]}
        for stamp, speaker, body in run:
            is_astray = after and len(days) == 1 and day_of(stamp) not in days
            if speaker or not before or not (is_astray or "\n" in body.strip()):
                yield stamp


def _name(text: str) -> str:
    return " ".join(unmarked(text).removeprefix("~").split())  # the tilde marks someone who is not a contact


def _with_whole_names(lines: Sequence[_Line], title: str) -> Iterator[_Line]:
    """A name has a colon in it only if the title says so."""
    titled = _NOT_IN_FILE_NAMES.sub("", title)
    for line in lines:
        label = _SPEAKER.match(line.body) if line.speaker and titled else None
        if label and _NOT_IN_FILE_NAMES.sub("", whole := _name(f"{line.speaker}: {label[1]}")) == titled:
            yield _Line(line.stamp, whole, line.body[label.end() :])
        else:
            yield line


def _posts(entry: Entry, lines: Sequence[_Line]) -> Posts:
    order, formerly = date_order([line.stamp for line in lines], entry), Former(entry.source, DOCUMENT_ID)
    if preamble := unmarked(entry.text[: lines[0].stamp.start()]):
        yield Post(f"{entry.label} line 1", "", None, "", shared=[("", preamble)], formerly=formerly)
    number, position = 1, 0
    for stamp, speaker, body in lines:
        number, position = number + entry.text.count("\n", position, stamp.start()), stamp.start()
        entry.advance(position / len(entry.text))
        where, time = f"{entry.label} line {number}", time_at(stamp, order)
        if words := speaker and words_of(body, is_ios=bool(stamp["bracket"])):
            role = ASSISTANT if speaker == "Meta AI" else USER
            yield Post(where, speaker, time, *words, role=role, formerly=formerly)
        else:
            yield Skipped(NOTICE, where)


def _title(entry: Entry, lines: Sequence[_Line]) -> str:
    """iOS opens a chat with a notice under its name. Android names the file, and quotes a group's name in notices."""
    stamp, speaker, body = lines[0]
    is_long_notice = len(body) > 80 and words_of(body, is_ios=True) is None  # unlike a call or a deletion
    if stamp["bracket"] and speaker and is_long_notice:
        return speaker
    path = entry.path if entry.archive is None else PurePath(entry.label)
    for name in (path.name, path.parent.name) if path.name.startswith("_chat") else (path.name,):
        if named := _FILE_TITLE.fullmatch(unmarked(file_name(name))):
            return _name(named[1])
    quoted = [name for line in lines if not line.speaker for name in _QUOTED.findall(line.body)]
    return _name(quoted[-1]) if quoted else ""
