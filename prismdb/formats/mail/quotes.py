"""Quotes of earlier mails. Their look finds them, but where the earlier mails are at hand, their words decide."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

_REMEMBERED_PHRASES = 2_000_000
_LINE_CHARS = 400
# Mail programs add these as they quote: the targets of links, the names of images, and marks of a cut.
_ADDED = re.compile(r"(?:https?://|mailto:|tel:)[^\s<>]++|\[(?:image|cid):[^\[\]]*+\]|\[snip\]|<snip>")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]++")
_WORDLESS = re.compile(r"(?<![<(\[])https?://[^\s<>]++|[\u2600-\u27bf\U0001f300-\U0001faff]")  # a link or an emoji
_ANSWERS_INSIDE = re.compile(
    r"\bin-?line\b|\b(?:answers|comments|replies|responses) (?:are )?(?:below|in (?:red|blue|green|bold))\b", re.I
)
_MARKS = re.compile(r" ?(?:> ?)++")
_WROTE = re.compile(
    r"wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|kirjoitti|napisał|pisze|писал|пишет|写道|寫道"
)
_OPENING = re.compile(r"[- ]*(?:On|Am|Le|El|Em|Il|Op|Den|W dniu) ")
_DATED = re.compile(r"\d:\d\d|\b(?:19|20)\d\d\b|\d[/.]\d\d?[/.]\d")
_FIELDS = {
    "from": "from|von|de|da|van|från|fra|od|от|发件人|差出人",
    "sent": "sent|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden|skickat|sendt|wysłano|отправлено|"
    "发送时间|送信日時",
    "date": "date|datum|fecha|data|дата",
    "subject": "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|temat|тема|主题|件名",
    "other": "to|b?cc|reply-to|importance|an|à|para|a|aan|till?|do|кому|копия|收件人|抄送|宛先",
}
_FIELD = re.compile(rf"\*{{0,2}}(?:{'|'.join(f'(?P<{k}>{v})' for k, v in _FIELDS.items())})\s?[:：]", re.IGNORECASE)
_RULE = re.compile(r"[-_]{8,}|-{2,} ?[^\W\d][\w' ]{3,40}-{2,}")
_ORIGINAL = re.compile(
    r"-{2,} ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original) ?-{2,}", re.I
)
_FORWARDED = re.compile(
    r"-{2,} ?(?:forwarded|weitergeleitete|message transféré|mensaje reenviado|mensagem encaminhada|messaggio inoltrato|"
    r"doorgestuurd|пересылаемое).*--|(?:begin forwarded message|anfang der weitergeleiteten nachricht):",
    re.IGNORECASE,
)


class _Kind(Enum):
    OWN = auto()
    QUOTE = auto()
    FRAME = auto()  # "On … wrote:", or a block of headers


class _Paragraph(NamedTuple):
    kind: _Kind
    text: str
    depth: int  # the number of its marks


class Earlier:
    """The wording of a thread so far, as runs of up to three words, so that wrapping and markup do not matter."""

    def __init__(self) -> None:
        self._phrases: set[int] = set()

    def learn(self, text: str) -> None:
        if len(self._phrases) > _REMEMBERED_PHRASES:
            self._phrases.clear()
        said = words(text)[:_REMEMBERED_PHRASES]
        for length in (1, 2, 3):
            self._phrases.update(_phrases(said, length))
        self._phrases.update(_phrases(_WORDLESS.findall(text), 1))

    def said(self, text: str) -> bool:
        quoted = words(text)
        phrases = _phrases(quoted, min(3, len(quoted))) if quoted else _phrases(_WORDLESS.findall(text), 1)
        return self._phrases.issuperset(phrases)


class Quote(NamedTuple):
    paragraphs: list[_Paragraph]

    def news(self, *earlier: Earlier) -> str:
        """The paragraphs that none of these has, under their "On … wrote:" lines."""
        said = {each for each in self.paragraphs if any(known.said(each.text) for known in earlier)}
        kept = [each for each in self.paragraphs if each.kind is _Kind.FRAME or each not in said]
        while kept and kept[-1].kind is _Kind.FRAME:
            kept.pop()
        return "\n\n".join(each.text for each in kept)


def words(text: str) -> list[str]:
    return _WORD.findall(_ADDED.sub(" ", unicodedata.normalize("NFKC", text)).lower())


def without_quotes(text: str, earlier: Earlier | None, *, is_forward: bool) -> str:
    """Only whole paragraphs go, and a forward only as a whole. Without `earlier`, their look alone decides."""
    reply, forward = _reply_and_forward(text, has_parent=earlier is not None, is_forward=is_forward)
    is_repeat = earlier and all(earlier.said(each.text) for each in forward if each.kind is _Kind.QUOTE)
    kept = [*_unsaid(reply, earlier), *(_unsaid(forward, earlier) if is_repeat else (each.text for each in forward))]
    return text if len(kept) == len(reply) + len(forward) else "\n\n".join(kept)


def quotes_in(text: str, mails: int, *, is_forward: bool) -> list[Quote]:
    """What looks like a quote of the parent, of that one's parent, and so on. The last also gets all that is older."""
    reply, _ = _reply_and_forward(text, has_parent=False, is_forward=is_forward)
    levels, framed = defaultdict[tuple[int, int], list[_Paragraph]](list), Counter[int]()
    frames: list[_Paragraph] = []
    for each in reply:
        if each.kind is _Kind.QUOTE:
            framed[each.depth] += bool(frames)  # Outlook starts an older mail with a frame, and adds no mark
            levels[each.depth, framed[each.depth]] += [*frames, each]
        if each.kind is _Kind.FRAME:
            frames.append(each)
        else:
            frames = []
    quotes: list[list[_Paragraph]] = [[] for _ in range(mails)]
    for rank, (depth, number) in enumerate(sorted(levels)):
        quotes[min(max(rank, depth - 1), mails - 1)] += levels[depth, number]
    return [Quote(each) for each in quotes]


def _reply_and_forward(text: str, *, has_parent: bool, is_forward: bool) -> tuple[list[_Paragraph], list[_Paragraph]]:
    paragraphs = _paragraphs(text.split("\n"))
    paragraphs = paragraphs if has_parent else list(_with_doubts_kept(paragraphs))
    cut = 0 if is_forward else _start_of_forward(paragraphs)
    return paragraphs[:cut], paragraphs[cut:]


def _with_doubts_kept(paragraphs: list[_Paragraph]) -> Iterator[_Paragraph]:
    """What follows "The lease says:" is no earlier mail, and after "see inline" an unmarked one holds the answers."""
    is_framed = is_introduced = has_answers = False
    for kind, text, depth in paragraphs:
        is_framed = is_framed or kind is _Kind.FRAME
        if kind is _Kind.OWN:
            is_introduced = text.rstrip().endswith((":", "：", "```"))
            has_answers = has_answers or (not is_framed and bool(_ANSWERS_INSIDE.search(text)))
        is_own = (is_introduced and not is_framed and not has_answers) if _MARKS.match(text) else has_answers
        yield _Paragraph(_Kind.OWN if is_own and kind is _Kind.QUOTE else kind, text, depth)


def _start_of_forward(paragraphs: list[_Paragraph]) -> int:
    """Only the first frame counts: a later one is part of what is quoted."""
    for number, (kind, text, _) in enumerate(paragraphs):
        if kind is _Kind.FRAME:
            return number if _FORWARDED.fullmatch(_bare(text.partition("\n")[0])) else len(paragraphs)
    return len(paragraphs)


def _phrases(said: list[str], length: int) -> Iterator[int]:
    return map(hash, zip(*(said[start:] for start in range(length)), strict=False))


def _unsaid(paragraphs: list[_Paragraph], earlier: Earlier | None) -> Iterator[str]:
    frames: list[str] = []  # a quote that stays needs them, or it would pass for the sender's words
    last = _Kind.OWN
    for kind, text, _ in paragraphs:
        if kind is _Kind.FRAME:
            frames = frames if last is _Kind.FRAME else []
            frames.append(text)
        elif kind is _Kind.OWN:
            yield from frames if last is _Kind.FRAME else ()  # they framed nothing
            yield text
        elif earlier and not earlier.said(text):
            yield from frames
            yield text
            frames = []
        last = kind
    yield from frames if last is _Kind.FRAME else ()


def _paragraphs(lines: list[str]) -> list[_Paragraph]:
    depths = [marks[0].count(">") if (marks := _MARKS.match(line)) else 0 for line in lines]
    bare = [_bare(line) for line in lines]
    kinds = _kinds(bare, depths)
    rows = groupby(range(len(lines)), key=lambda row: bare[row] and (kinds[row], depths[row]))
    return [_Paragraph(key[0], "\n".join(lines[row] for row in group), key[1]) for key, group in rows if key]


def _kinds(bare: list[str], depths: list[int]) -> list[_Kind]:
    kinds: list[_Kind] = []
    in_history = False  # Outlook does not mark its quotes: all that follows a block of headers is one
    last_marked = max((row for row, depth in enumerate(depths) if depth), default=-1)
    while (row := len(kinds)) < len(bare):
        is_quoted = in_history or depths[row] > 0
        if length := _header_block(bare, row):
            in_history = in_history or not depths[row]
        elif length := _attribution(bare, row):
            following = next((n for n in range(row + length, min(row + length + 4, len(bare))) if bare[n]), row)
            in_history = in_history or (row > last_marked and _names_a_mail(" ".join(bare[row : row + length])))
            length = length if in_history or is_quoted or depths[following] else 0
        if length:
            kinds += [_Kind.FRAME] * length
        elif depths[row] and row and kinds[-1] is _Kind.OWN and _is_mid_sentence(bare, depths, row):
            depths[row] = 0
            kinds.append(_Kind.OWN)
        else:
            kinds.append(_Kind.QUOTE if is_quoted else _Kind.OWN)
    return kinds


def _names_a_mail(attribution: str) -> bool:
    """Only a program writes all three, and Yahoo's marks nothing after them."""
    return bool("@" in attribution and _DATED.search(attribution) and _WROTE.search(attribution))


def _is_mid_sentence(bare: list[str], depths: list[int], row: int) -> bool:
    """As when "if the dose is > 5 mg" is wrapped before its sign."""
    return bare[row - 1][-1:].isalnum() and bare[row][:1].isdigit() and not any(depths[row + 1 : row + 2])


def _bare(line: str) -> str:
    marks = _MARKS.match(line)
    return line[marks.end() if marks else 0 :].strip()[:_LINE_CHARS]


def _attribution(bare: list[str], row: int) -> int:
    """The number of lines of an "On … wrote:" that starts here. "Here is what Bo wrote:" is the sender's own."""
    for length in (1, 2, 3) if _OPENING.match(bare[row]) else (1,):
        lines = bare[row : row + length]
        if not lines[-1] or (length > 1 and _OPENING.match(lines[-1])):
            break
        if (text := " ".join(lines)).endswith((":", "：")):
            is_dated, has_verb, has_address = _DATED.search(text), _WROTE.search(text), "@" in text
            is_name = has_verb and all(word[0].isupper() for word in text[: has_verb.start()].split())
            is_stamped = (has_verb and _OPENING.match(text)) or sum(map(bool, (is_dated, has_verb, has_address))) > 1
            return length if is_name or is_stamped else 0
    return 0


def _header_block(bare: list[str], row: int) -> int:
    """The number of lines of a quoted mail's headers that start here, with the rule above them."""
    is_named = _ORIGINAL.fullmatch(bare[row]) or _FORWARDED.fullmatch(bare[row])
    start = row + bool(is_named or _RULE.fullmatch(bare[row]))
    start += start > row and bare[start : start + 1] == [""]
    lines = bare[start : start + 30]
    fields, end = [], row
    for number, (line, following) in enumerate(pairwise([*lines, ""]), start):
        if field := _FIELD.match(line):
            fields.append(field.lastgroup)
            end = number + 1
        elif not fields or not ("@" in line or ("subject" not in fields and _FIELD.match(following))):
            break  # else a field is wrapped, or they are spaced out
    # A journey has a "From", a "To" and a "Date" too.
    is_mail = start > row or "subject" in fields or any("@" in line for line in bare[start:end])
    is_dated = "sent" in fields or ("date" in fields and is_mail)
    return end - row if len(fields) > 2 and "from" in fields and is_dated else bool(is_named)
