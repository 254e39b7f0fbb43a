"""Which stored chat an export continues. WhatsApp gives a chat no id, and its times no zone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from datetime import timedelta
from itertools import count

from prismdb.formats.common.entry import Entry
from prismdb.formats.messengers.posts import Post, made_id
from prismdb.model.message import Skipped

PREFIX = "whatsapp/"

_Key = tuple[str, str]  # a message's id and its speaker
_Posts = Sequence[Post | Skipped]

_SHIFTS = [timedelta(minutes=15 * quarters) for quarters in range(-95, 96) if quarters]  # between any two zones
_SUMMER_TIME = [timedelta(hours=hours) for hours in (0, -1, 1, -2, 2)]  # two, across the equator
_PROBES = 30
_PROOF = 3  # different texts at one shift; any one may be said again on the same minute of another hour


def continued(entry: Entry, source: str, title: str, posts: _Posts) -> tuple[str, _Posts]:
    """The source of these posts, and the posts on the clock of what is stored there.

    A chat's name changes when the file is renamed or someone new speaks, but its messages stay. So the source is the
    known chat that has most of these posts, or most of whose posts are here. One person may send the same words to
    several chats at once, so under another title both sides must have spoken.
    """
    prefix = entry.exported(PREFIX)
    is_given = not source.startswith(prefix)
    chats = _chats(entry, source if is_given else prefix)
    candidates = {name: known for name, known in chats.items() if name == source or not is_given}
    keys = _keys(posts)
    readings = _on_other_clocks(posts, keys, candidates)
    matches = []
    for name, known in candidates.items():
        shared = known & (_keys(readings[name]) if name in readings else keys)
        is_titled_so = title in ("", *name.removeprefix(prefix).split(", "))
        if 2 * len(shared) > min(len(keys), len(known)) and (is_titled_so or len({who for _, who in shared}) > 1):
            matches.append((len(shared), name == source, name))
    if matches:
        source = max(matches)[-1]
    elif keys and not title and not is_given:  # the same people may have several groups
        names = (source if number == 1 else f"{source} ({number})" for number in count(1))
        source = next(name for name in names if name not in chats or name in readings or keys & chats[name])
    chats.setdefault(source, set()).update(_keys(readings[source]) if source in readings else keys)
    return source, readings.get(source, posts)


def _chats(entry: Entry, prefix: str) -> dict[str, set[_Key]]:
    """Those that are stored, and those of this import so far."""
    by_prefix: dict[str, dict[str, set[_Key]]] = entry.job.cache.setdefault(PREFIX, {})
    if prefix not in by_prefix:
        by_prefix[prefix] = entry.job.chats(prefix)
    return by_prefix[prefix]


def _keys(posts: _Posts) -> set[_Key]:
    uses: Counter[str] = Counter()
    return {(made_id(post, uses), post.speaker) for post in posts if isinstance(post, Post) and post.text}


def _on_other_clocks(posts: _Posts, keys: set[_Key], chats: Mapping[str, Set[_Key]]) -> dict[str, _Posts]:
    """For each chat that has some of the posts at other times, all the posts on its clock."""
    if all(known <= keys for known in chats.values()):
        return {}
    # Trying every shift on every post would be slow. An overlap starts with the export, or else is long.
    unknown = keys.difference(*chats.values())
    said = [post for post in posts if isinstance(post, Post) and _key(post, timedelta()) in unknown]
    sample = [*said[:_PROBES], *said[_PROBES :: len(said) // _PROBES + 1]]
    probes = {_key(post, shift): (shift, post.text) for post in sample for shift in _SHIFTS}
    readings: dict[str, _Posts] = {}
    for name, known in chats.items():
        texts = defaultdict[timedelta, set[str]](set)
        for shift, text in sorted(probes[key] for key in (probes.keys() & known) - keys):
            texts[shift].add(text)
        usual = max(texts, key=lambda shift: len(texts[shift]), default=timedelta())
        if len(texts[usual]) >= _PROOF:
            shifted = list(_shifted(posts, known, usual))
            if len(_keys(shifted) & known) > len(keys & known):
                readings[name] = shifted
    return readings


def _shifted(posts: _Posts, known: Set[_Key], usual: timedelta) -> Iterator[Post | Skipped]:
    """Zones change to summer time on different days. A post that is not known is moved as the one before it was."""
    unclaimed, shift = set(known), usual
    for post in posts:
        if isinstance(post, Post):
            tried = (shift, *(usual + summer for summer in _SUMMER_TIME))
            shift = next((each for each in tried if _key(post, each) in unclaimed), shift)
            unclaimed.discard(_key(post, shift))
        yield _moved(post, shift) if isinstance(post, Post) else post


def _key(post: Post, shift: timedelta) -> _Key:
    return made_id(_moved(post, shift), Counter()), post.speaker


def _moved(post: Post, shift: timedelta) -> Post:
    with suppress(OverflowError):
        return post._replace(time=post.time and post.time + shift)
    return post
