"""A WhatsApp chat, as iOS and Android export it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.messengers.posts import NOTICE, Post, Posts, chat_name, conversation, file_name
from prismdb.formats.messengers.whatsapp_text import APP_MARK, unmarked, words_of
from prismdb.formats.messengers.whatsapp_times import Stamp, date_order, stamps_in, time_at
from prismdb.model.message import ASSISTANT, DOCUMENT_ID, USER, Former, Found, Skipped

LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|[\[\]=]", re.IGNORECASE)

_OPENING_CHARS = 20_000
_PREAMBLE_CHARS = 300
_SPEAKER = re.compile(r"([^\n]{1,100}?):(?:[^\S\n]|(?=\n)|\Z)")
_OPEN_QUOTE = re.compile(r' ["“„«][^"“”»]*$')
_QUOTED = re.compile(r'["“„«]([^"“”«»\n]{1,100})["“”»]')
_TELLTALE = re.compile(rf"(?:^|\n|: ){APP_MARK}|Messages .{{9,50}} end-to-end encrypt|: <Media omitted>|\d-WA\d{{4}}")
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
    if _TELLTALE.search(opening) or name == "_chat.txt" or _FILE_TITLE.fullmatch(name):
        return stamp.start() <= _PREAMBLE_CHARS
    speakers = [line.speaker for line in lines if line.speaker and not LOG_LEVEL.search(line.speaker)]
    if stamp.start() or 2 * len(speakers) <= len(lines) or (stamp["seconds"] and stamp["end"].strip() in "-–"):
        return False
    if "," in stamp["before"]:
        return True
    is_like_a_log = stamp["end"] == ":" or (len(stamp["first"]) == 4 and stamp["separator"] == "-")
    return not is_like_a_log and len({each for each in speakers if not (each.islower() or each.isupper())}) > 1


def read(entry: Entry) -> Iterator[Found]:
    lines = _lines(entry.text)
    if not lines:
        raise UnreadableError("no messages", "no line opens with a date and a time, as WhatsApp's do")
    title = _title(entry, lines)
    posts = list(_posts(entry, list(_with_whole_names(lines, title))))
    people = {post.speaker for post in posts if isinstance(post, Post) and post.speaker}
    if len(people) <= 2:  # a copy of the file may be numbered or dated
        title = next((name for name in people if re.fullmatch(rf"{re.escape(name)}[\W\d_]*", title)), title)
    name = _NOT_IN_FILE_NAMES.sub(" ", chat_name(title, people)).strip()
    source = entry.exported(f"whatsapp/{name}", is_whole_file=True) if name else entry.source
    # The file's order is the true one: the phone's clock goes back in autumn, and on journeys.
    yield from conversation(source, title or chat_name("", people), posts, is_in_order=True)


def _lines(text: str) -> list[_Line]:
    stamps, lines = stamps_in(text), []
    for stamp, following in zip_longest(stamps, stamps[1:]):
        rest = text[stamp.end() : following.start() if following else None]
        speaker = _SPEAKER.match(rest)
        if speaker and not _OPEN_QUOTE.search(speaker[1]):  # as in: Ada created group "Rome: the plan"
            lines.append(_Line(stamp, _name(speaker[1]), rest[speaker.end() :]))
        else:
            lines.append(_Line(stamp, "", rest))
    return lines


def _name(text: str) -> str:
    return " ".join(unmarked(text).removeprefix("~").split())  # the tilde marks someone who is not a contact


def _with_whole_names(lines: Sequence[_Line], title: str) -> Iterator[_Line]:
    """A name has a colon in it if the title says so, or if all of several messages go on alike."""
    labels = defaultdict(list)
    for line in lines:
        labels[line.speaker].append(found[0] if (found := _SPEAKER.match(line.body)) else "")
    ends = {}
    for speaker, (label, *others) in labels.items():
        whole = _name(f"{speaker}: {label.strip()[:-1]}")
        is_titled = _NOT_IN_FILE_NAMES.sub("", whole) == _NOT_IN_FILE_NAMES.sub("", title)
        if speaker and label.endswith(" ") and all(label == other for other in others) and (others[1:] or is_titled):
            ends[speaker] = whole, len(label)
    for stamp, speaker, body in lines:
        whole, length = ends.get(speaker, (speaker, 0))
        yield _Line(stamp, whole, body[length:])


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
