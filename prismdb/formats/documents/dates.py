"""The date of a note. The file's own times are never used: copying and syncing change them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from prismdb.formats.common.entry import Entry
from prismdb.formats.common.timestamps import read_time, settle_date_order
from prismdb.model.errors import InputError

_KEYS = ("date", "published", "pubdate")
_CREATION_KEYS = ("created", "createdat", "createdon", "datecreated", "creationdate")
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# A version, such as v2024.1.2, is no date.
_YEAR_FIRST = re.compile(rf"(?<![\dv])({_YEAR})(?:[-_ 年]|\.(?=\d\d\.\d\d))(\d\d?)[-_. 月](\d\d?)(?!\d)")
_COMPACT = re.compile(rf"(?<![^\W_])({_YEAR})(\d\d)(\d\d)(?:T?\d{{4}}|T?\d{{6}})?(?![^\W_])")
_YEAR_LAST = re.compile(rf"(?<![^\W_])(?:\d\d?[-.]\d\d?[-.]|{_MONTH} {_DAY},? |{_DAY} {_MONTH},? ){_YEAR}(?!\d)", re.I)
_FOLDERS = re.compile(rf"(?:^|/)({_YEAR})[/-](\d\d?)(?:[-_ ][^\W\d]+)?/(\d\d?)(?:[-_ ][^\d/][^/]*)?$")
_FOLDER_AND_NAME = re.compile(rf"(?:^|/)({_YEAR})/(\d\d)-(\d\d)$")
_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+)[ \t]*+\n(.*?\n)\1", re.DOTALL)
_FIELD = re.compile(r"""^(\w++) *+[:=] *+["']?([^"'\n]*+)""", re.MULTILINE)
_FRONT_MATTER_CHARS = 65_536
_HAS_DAY = re.compile(r"\d{8}|\d\D+\d")  # "March 2024" has none


class Dated(NamedTuple):
    time: datetime | None = None
    at_creation: bool = False


def note_date(entry: Entry, front_matter: Mapping[str, object]) -> Dated:
    """From its front matter, or else its name. What cannot be read, or can be read in two ways, gives no date."""
    given, named = list(_in_fields(front_matter, _KEYS)), list(_in_name(entry))
    for written in (*given, *_in_fields(front_matter, _CREATION_KEYS), *named):
        with suppress(InputError):
            if date := read_time(written, settle_date_order([(written, entry.label)], entry.job.date_order)):
                return Dated(date, at_creation=not named and written not in given)
    return Dated()


def loose_fields(text: str) -> dict[str, str]:
    """Front matter that stays in the text still gives a date: TOML, YAML with a slip, or any in a text file."""
    match = _FRONT_MATTER.match(text[:_FRONT_MATTER_CHARS])
    return dict(_FIELD.findall(match[2])) if match else {}


def _in_fields(front_matter: Mapping[str, object], keys: Iterable[str]) -> Iterator[str]:
    fields = {re.sub(r"[\W_]", "", key).lower(): value for key, value in front_matter.items()}
    for value in map(fields.get, keys):
        if isinstance(value, str) and _HAS_DAY.search(value[:80]):
            yield value.strip("[]")  # a link to that day's note


def _in_name(entry: Entry) -> Iterator[str]:
    name = entry.path.stem
    path = f"{entry.path.parent.as_posix()}/{name}"
    for pattern, text in ((_YEAR_FIRST, name), (_COMPACT, name), (_FOLDERS, path), (_FOLDER_AND_NAME, path)):
        if date := pattern.search(text):
            yield f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
    if date := _YEAR_LAST.search(name):
        yield date[0]
