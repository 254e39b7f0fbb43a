"""The date of a note. The file's own times are never used: copying and syncing change them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from prismdb.formats.common.entry import Entry
from prismdb.formats.common.timestamps import read_time, settle_date_order
from prismdb.model.errors import InputError

_KEYS = ("date", "created", "createdat", "createdon", "datecreated", "creationdate", "published", "pubdate")
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR_FIRST = re.compile(rf"(?<!\d)({_YEAR})[-_. 年](\d\d?)[-_. 月](\d\d?)(?!\d)")
_COMPACT = re.compile(rf"(?<![^\W_])({_YEAR})(\d\d)(\d\d)(?:T?\d{{4}}|T?\d{{6}})?(?![^\W_])")
_YEAR_LAST = re.compile(rf"(?<![^\W_])(?:\d\d?[-.]\d\d?[-.]|{_MONTH} {_DAY},? |{_DAY} {_MONTH},? ){_YEAR}(?!\d)", re.I)
_FOLDERS = re.compile(rf"(?:^|/)({_YEAR})[/-](\d\d?)(?:[-_ ][^\W\d]+)?/(\d\d?)(?:[-_ ][^\d/][^/]*)?$")
_FOLDER_AND_NAME = re.compile(rf"(?:^|/)({_YEAR})/(\d\d)-(\d\d)$")
_HAS_DAY = re.compile(r"\d{8}|\d\D+\d")  # "March 2024" has none


def note_date(entry: Entry, front_matter: Mapping[str, object]) -> datetime | None:
    """From its front matter, or else its name. What cannot be read, or can be read in two ways, gives no date."""
    for written in _candidates(entry, front_matter):
        with suppress(InputError):
            if date := read_time(written, settle_date_order([(written, entry.label)], entry.job.date_order)):
                return date
    return None


def _candidates(entry: Entry, front_matter: Mapping[str, object]) -> Iterator[str]:
    fields = {re.sub(r"[\W_]", "", key).lower(): value for key, value in front_matter.items()}
    for value in map(fields.get, _KEYS):
        if isinstance(value, str) and _HAS_DAY.search(value[:80]):
            yield value.strip("[]")  # a link to that day's note
    name = entry.path.stem
    path = f"{entry.path.parent.as_posix()}/{name}"
    for pattern, text in ((_YEAR_FIRST, name), (_COMPACT, name), (_FOLDERS, path), (_FOLDER_AND_NAME, path)):
        if date := pattern.search(text):
            yield f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
    if date := _YEAR_LAST.search(name):
        yield date[0]
