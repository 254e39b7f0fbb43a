"""The date and time that open each message of a WhatsApp chat, in the style of the exporting phone."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from itertools import groupby

from prismdb.formats.common.entry import Entry
from prismdb.formats.common.timestamps import DATE_ORDERS, settle_date_order

MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"  # of direction; they show as nothing

Stamp = re.Match[str]

_MARKED = f"[{MARKS}]{{0,3}}+"
_STAMP = re.compile(
    rf"^{_MARKED}(?P<bracket>\[)?{_MARKED}"
    rf"(?P<first>\d{{1,4}}){_MARKED}(?P<separator>[./-]) ?(?P<second>\d\d?){_MARKED}(?P=separator) ?"
    r"(?P<third>\d{1,4})(?P<before>[^\d\n\[\]:]{1,16})"
    r"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<seconds>\d\d))?"
    r"(?P<after>[^\d\n\[\]:]{0,20}?)(?P<end>(?(bracket)\]|(?:[^\S\n][-–]|:)))(?:[^\S\n]|$)",
    re.MULTILINE,
)
_MEDIA_DAY = re.compile(r"[A-Z]{3}-(\d{4})(\d\d)(\d\d)-WA|\d-[A-Z]{3,7}-(\d{4})-(\d\d)-(\d\d)-")
_NOISE = re.compile(rf"[\s.,،{MARKS}]")
# The words of a 12-hour clock, by the first of the twelve hours that they may mean.
_PERIODS = {
    0: "am vorm morgens vormittags fm ap de öö sa pg pagi πμ ص قظ утра дп 上午 凌晨 清晨 早上 午前 오전 सुबह पूर्वाह्न "
    "inthemorning damanhã damadrugada delamañana delamadrugada",
    10: "mittags noon siang 中午 दोपहर",
    12: "pm nachm nachmittags abends em ip du ös ch ptg sore μμ م بظ дня вечера пп 下午 傍晚 晚上 午後 오후 शाम अपराह्न "
    "intheafternoon intheevening datarde delatarde",
    18: "nachts malam ночи रात atnight danoite delanoche",
}
_FIRST_HOURS = {word: hour for hour, words in _PERIODS.items() for word in words.split()}
_BUDDHIST_ERA = 543


def stamps_in(text: str) -> list[Stamp]:
    """A few in another style than the first were typed or pasted into messages. Many come from a second export."""
    stamps = list(_STAMP.finditer(text))
    styles = [(each["end"], each["separator"], any(map(str.isalpha, each["before"]))) for each in stamps]
    own = [stamp for stamp, style in zip(stamps, styles, strict=True) if style == styles[0]]
    return own if len(stamps) - len(own) < max(5, len(stamps) / 5) else stamps


def day_of(stamp: Stamp) -> tuple[str, ...]:
    """Its three numbers, as they are written."""
    return stamp.group("first", "second", "third")


def date_order(stamps: Sequence[Stamp], entry: Entry) -> str:
    """The only order in which the dates exist, or run forward, or are those in the photos' names."""
    days = [next(run) for _, run in groupby(stamps, day_of)]
    readings = {order: [_day(stamp, order) for stamp in days] for order in DATE_ORDERS}
    valid = {order: list(filter(None, dates)) for order, dates in readings.items() if all(dates)}
    if (given := entry.job.date_order) and (given in valid or valid.keys() <= {"ymd"}):
        return given
    forward = [order for order, dates in valid.items() if dates == sorted(dates)]
    if forward == ["ymd"] and len(days) > 3:  # any few dates can be read year first
        return "ymd"
    if len(fitting := [order for order in forward if order != "ymd"]) == 1:
        return fitting[0]
    named = {tuple(map(int, filter(None, parts))) for parts in _MEDIA_DAY.findall(entry.text)}
    if len(fitting := [each for each in fitting if named & {day.timetuple()[:3] for day in valid[each]}]) == 1:
        return fitting[0]
    spelled = (stamp["separator"].join(day_of(stamp)) for stamp in days)
    return settle_date_order(((day, entry.label) for day in spelled), None)


def time_at(stamp: Stamp, order: str) -> datetime | None:
    hour, minute, second = (int(stamp[part] or 0) for part in ("hour", "minute", "seconds"))
    words = (_NOISE.sub("", stamp[side]).lower() for side in ("after", "before"))
    start = next((_FIRST_HOURS[word] for word in words if word in _FIRST_HOURS), None)
    if start is not None and hour <= 12:
        hour = (start + (hour - start) % 12) % 24
    day = _day(stamp, order)
    return datetime.combine(day, time(hour, minute, second)) if day and hour < 24 and max(minute, second) < 60 else None


def _day(stamp: Stamp, order: str) -> date | None:
    numbers = map(int, day_of(stamp))
    parts = dict(zip("ymd" if len(stamp["first"]) == 4 else order, numbers, strict=True))
    year = parts["y"] + (2000 if parts["y"] < 100 else -_BUDDHIST_ERA if parts["y"] > 2500 else 0)
    try:
        return date(year, parts["m"], parts["d"]) if year >= 1970 else None  # or it is of another calendar
    except ValueError:
        return None
