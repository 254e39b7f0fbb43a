"""The marks in a reader's reply, held to the pack that it read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from prismdb.packs.pack import EvidencePack, PackItem

_DATE = r"\d{4}-\d\d-\d\d"  # readers copy these from the pack's headers, brackets and all
_NUMBER = rf"#?(?!{_DATE})\d{{1,9}}+"
_NUMBERS = rf"{_NUMBER}(?: {{0,2}}(?:[,;–-]|,? ?and) {{0,2}}{_NUMBER}){{0,63}}"
_REMARK = rf"†\w{{0,20}}|[,:] ?(?:{_DATE}|user|assistant)\b[^\[\]\n]{{0,40}}"
_CITATION = re.compile(
    r"(?P<code>```.*?(?:```|\Z)|`[^`\n]{1,200}`)"
    rf"|(?P<gap> ?)(?:(?<!\\)[\[【［](?:[\^ ]|(?:source|quote|ref|evidence)s?:? )?"
    rf"(?P<numbers>{_NUMBERS}) ?(?:{_REMARK})?[\]】］]"
    r"|[\[(<]?(?P<pointer>\bprism:[^\s/]{1,4096}/[^\s@]{1,8192}@[\d:-]{1,40}\w{0,20})[\])>]?)",
    re.DOTALL | re.IGNORECASE,
)
_RANGE = re.compile(r"(\d+)(?: *[–-] *#?(\d+))?")
_SUBSCRIPTED = re.compile(r"\w{1,40}$")


class Cited(NamedTuple):
    """`text` has each true citation as [n] and none of the `invented` ones."""

    text: str
    items: tuple[PackItem, ...]
    invented: tuple[str, ...]


def read_citations(reply: str, pack: EvidencePack) -> Cited:
    by_mark = {item.mark: item for item in pack.items}
    by_pointer = {str(item.pointer): item.mark for item in pack.items}
    quoted = "\n".join(item.text for item in pack.items)
    cited: dict[int, PackItem] = {}
    invented: list[str] = []

    def checked(match: re.Match[str]) -> str:
        written = match[0].lstrip()
        if match["code"] or _is_quoted_subscript(match, quoted):
            return match[0]
        marks = (
            list(_marks(match["numbers"], len(by_mark))) if match["numbers"] else [by_pointer.get(match["pointer"], 0)]
        )
        true = [mark for mark in dict.fromkeys(marks) if mark in by_mark]
        if match["numbers"] and written in quoted and (len(marks) > 1 or not true):
            return f"{match['gap']}({match['numbers']})"  # a list that was stored, such as ports [80, 443]
        if not by_mark.keys() >= set(marks):
            invented.append(written)
        cited.update((mark, by_mark[mark]) for mark in true)
        followed = match.string.startswith("[", match.end())
        return match["gap"] * bool(true or followed) + "".join(f"[{mark}]" for mark in true)

    text = _CITATION.sub(checked, reply)
    if invented:  # taking one out of "[9[99]9]" leaves another
        text = _CITATION.sub(lambda match: _defused(match, cited, quoted), text)
    return Cited(text.strip(), tuple(cited.values()), tuple(dict.fromkeys(invented)))


def _marks(numbers: str, count: int) -> Iterator[int]:
    """A range that runs backward or past the pack's end stands only for its two ends."""
    for first, last in _RANGE.findall(numbers):
        low, high = int(first), int(last or first)
        yield from range(low, high + 1) if low <= high <= count else dict.fromkeys((low, high))


def _is_quoted_subscript(match: re.Match[str], quoted: str) -> bool:
    name = _SUBSCRIPTED.search(match.string, max(match.start() - 40, 0), match.start())
    return bool(name and not match["gap"] and name[0] + match[0] in quoted)


def _defused(match: re.Match[str], cited: dict[int, PackItem], quoted: str) -> str:
    numbers = match["numbers"] or ""
    if match["code"] or _is_quoted_subscript(match, quoted) or (numbers.isdecimal() and int(numbers) in cited):
        return match[0]
    return f"{match['gap']}(?)"
