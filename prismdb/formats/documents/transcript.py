"""WebVTT, as a transcript with one paragraph for each speaker's turn."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.document import LABEL_CHARS, document
from prismdb.model.message import Found, Skipped

MALFORMED = "malformed cue"

# A long turn gets a new cue time at the first sentence end after this many characters, or else at twice as many.
_TURN_CHARS = 600
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[ \t]++([^<>]*+)>")
# Only these are markup: "<inaudible>" and "a <b and c> d" are words.
_TAG = re.compile(
    r"</?(?:[bcisuv]|em|strong|ruby|rt|font|span|lang)(?:\.[^\s<>]*+)?>|<(?:font|span|lang)[ .][^<>]*+>|"
    r"<\d++:[\d:.]++>",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_NAME_PREFIX = re.compile(r"([^\s:.!?][^:!?]{0,59}): (.+)")
_NAME_WORDS = 5
_SETTINGS = ("WEBVTT", "STYLE", "REGION")
_TITLED = re.compile(r"WEBVTT\W+\w")
_TIME = r"(?:([0-9]{1,10}):)?([0-5]?[0-9]):([0-5]?[0-9])(?:[.,:][0-9]{1,6})?"
_TIMINGS = re.compile(rf"{_TIME}\s*-{{1,3}}>\s*{_TIME}")
_CUE_SETTING = re.compile(r"(?<!\S)(?:align|line|position|region|size|vertical|[XY][12]|[ADLST]):\S++")
_WORD_TIME = re.compile(r"<\d++:[\d:.]++><c[.>]")


class _Utterance(NamedTuple):
    speaker: str
    start: str
    text: str


class Cue(NamedTuple):
    start: str
    lines: list[str]


def read(entry: Entry) -> Iterator[Found]:
    if not entry.opening.startswith("WEBVTT"):
        raise UnreadableError("invalid WebVTT", "it must start with the line WEBVTT")
    cues = _cues(entry)
    return transcript(entry, _unrolled(cues) if _WORD_TIME.search(entry.opening) else cues)


def transcript(entry: Entry, parts: Iterable[Cue | Skipped]) -> Iterator[Found]:
    found = list(parts)
    cues = (each for each in found if isinstance(each, Cue))
    utterances = [utterance for cue in cues for utterance in _utterances(cue.start, "\n".join(cue.lines))]
    yield document(entry, _turns(_with_prefixed_names(utterances)))
    yield from (each for each in found if isinstance(each, Skipped))


def cue_at(line: str) -> Cue | None:
    """The cue that a line of times starts, with any words that follow them there."""
    if not (times := _TIMINGS.match(line)):
        return None
    words = _CUE_SETTING.sub("", line[times.end() :]).strip()
    return Cue(":".join(f"{int(part or 0):02}" for part in times.groups()[:3]), [words] if words else [])


def _unrolled(parts: Iterable[Cue | Skipped]) -> Iterator[Cue | Skipped]:
    """Automatic captions scroll: a cue starts with the line before it, without the times of its words."""
    last = ""
    for part in parts:
        if isinstance(part, Cue) and part.lines:
            is_repeat = not _WORD_TIME.search(part.lines[0]) and _plain(part.lines[0]) == last
            last = _plain(part.lines[-1])
            yield Cue(part.start, part.lines[is_repeat:])
        else:
            yield part


def _cues(entry: Entry) -> Iterator[Cue | Skipped]:
    pairs = enumerate(pairwise(["", *entry.text.split("\n")]), 1)
    # YouTube leaves a cue's upper row empty with a space.
    lines = ((number, line.strip()) for number, (above, line) in pairs if line != " " or not _TIMINGS.match(above))
    for block in (list(group) for is_text, group in groupby(lines, key=lambda each: bool(each[1])) if is_text):
        cues: list[Cue] = []
        untimed: list[str] = []
        for _, line in block:
            if cue := cue_at(line):
                cues.append(cue)
            else:
                (cues[-1].lines if cues else untimed).append(line)
        yield from cues
        number, first = block[0]
        is_id = cues and len(untimed) == 1
        if first.startswith("NOTE") or _TITLED.match(first):
            yield Skipped("note in subtitles", f"{entry.label} line {number}")
        elif untimed and not is_id and not first.startswith(_SETTINGS):
            yield Skipped(MALFORMED, f"{entry.label} line {number}")


def _utterances(start: str, cue: str) -> Iterator[_Utterance]:
    parts = ["", *_VOICE.split(cue)]
    for speaker, marked_up in zip(parts[::2], parts[1::2], strict=True):
        if text := _plain(marked_up):
            yield _Utterance(_plain(speaker)[:LABEL_CHARS], start, text)


def _plain(marked_up: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BREAK.sub(" ", marked_up))).split())


def _with_prefixed_names(utterances: list[_Utterance]) -> list[_Utterance]:
    """Zoom writes `Name: words`. A colon marks a speaker only in a file where most cues start that way."""
    named = [_prefixed(utterance) for utterance in utterances]
    has_voices = any(each.speaker for each in utterances)
    return named if not has_voices and 2 * sum(bool(each.speaker) for each in named) > len(named) else utterances


def _prefixed(utterance: _Utterance) -> _Utterance:
    match = _NAME_PREFIX.fullmatch(utterance.text)
    words = match[1].split() if match else []
    is_sentence = len(words) > _NAME_WORDS or (
        len(words) > 1 and words[0].istitle() and words[-1].isalpha() and words[-1].islower()
    )
    return utterance._replace(speaker=match[1], text=match[2]) if match and not is_sentence else utterance


def _turns(utterances: list[_Utterance]) -> Iterator[tuple[str, str]]:
    turns: list[list[_Utterance]] = []
    length = 0
    for utterance in utterances:
        last = turns[-1][-1] if turns else None
        if (
            not last
            or last.speaker != utterance.speaker
            or length > _TURN_CHARS * (1 if last.text[-1] in ".!?。" else 2)
        ):
            turns.append([])
            length = 0
        turns[-1].append(utterance)
        length += len(utterance.text)
    for turn in turns:
        speaker, start, _ = turn[0]
        text = " ".join(utterance.text for utterance in turn)
        yield (f"{speaker}, {start}", f"{speaker}: {text}\n\n") if speaker else (start, f"{text}\n\n")
