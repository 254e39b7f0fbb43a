"""What WhatsApp itself writes among people's words. A phrase in a language that is not here stays in the text."""

import re

from prismdb.formats.messengers.whatsapp_times import MARKS
from prismdb.formats.messengers.words import labelled

APP_MARK = "\u200e"  # iOS puts it before its own words

_EDITED = "edited|bearbeitet|editó|editad[ao]|modifié|modificato|bewerkt|изменено|düzenlendi|diedit"
_MESSAGE = "mess?a[gj]|mensa[gj]|Nachricht|bericht|сообщение|pesan"
_OMITTED = "omitted|weggelassen|omitid[ao]|ocultad[ao]|omess[ao]|omise?|absente?|weggelaten|отсутствует"
_ATTACHED = "attached|angehängt|adjunto|anexado|joint|allegato|bijgevoegd|добавлен|ekli|terlampir"
_MEDIA = (
    r"omitted|\b(?:multi)?m[eéí]di(?:a|as|al|en|efil|er)\b|medya|медиа|файл|وسائط|媒[体體]|メディア|미디어|मीडिया|מדיה"
)
_MARKERS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{APP_MARK}?<(?=[^<>\n]{{0,40}}(?:{_EDITED}))(?=[^<>\n]{{0,40}}(?:{_MESSAGE}))[^<>\n]{{12,50}}>\Z",
        rf"\A{APP_MARK}?<(?-i:(?![a-z]))(?=[^<>\n]{{0,40}}(?:{_MEDIA}))[^<>\n=]{{4,50}}>(?=\s|\Z)",
        rf"{APP_MARK}(?:[\w-]{{1,20}} ){{1,4}}(?:{_OMITTED})(?=\n|\Z)",
        r"\A(?:image|video|video note|audio|sticker|GIF|document|contact card|view once [a-z ]{5,13}) omitted\Z",
        rf"(?:{APP_MARK}<[^<>:\n]{{1,20}}|< ?attached): (?P<file>[^<>\n]{{1,255}})>",
        rf"\A{APP_MARK}?(?P<file>[^\n]{{1,255}}\.\w{{2,5}}) \(\w+ (?:{_ATTACHED})\)(?=\n|\Z)",
        rf"\A{APP_MARK}?[A-Z]{{3}}-\d{{8}}-WA\d+\.\w* \([^()\n]{{1,30}}\)(?=\n|\Z)",
    )
)
_SERIAL = re.compile(r"^\d{8}-")
_MADE_NAME = re.compile(r"[A-Z]{3}-\d{8}-WA\d+\.|[A-Z]{3,7}-\d{4}(?:-\d\d){5}\.")
_POLL_OPTIONS = re.compile(r"\A(\w+ ?:\n.*?)\n(?=\w+ ?: [^\n]*\(\d+ \w+\)$)", re.DOTALL | re.MULTILINE)
_NOTICE = re.compile(
    r"(?:(?:This message was|You) deleted(?: this message| by admin .{1,60}| as admin)?|null"
    r"|Missed (?:group )?(?:voice|video) call|Waiting for this message(?:\. This may take a while)?"
    r"|live location shared|Messages (?:and calls|to this \w+) are (?:now secured with )?end-to-end encrypt\w+(?:\..*)?"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Verpasster (?:Sprach|Video)anruf"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Este mensaje fue eliminado"
    r"|Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada|Es[st]a mensagem foi apagada"
    r"|Você apagou es[st]a mensagem|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|Dit bericht is verwijderd|Данное сообщение удалено|Вы удалили данное сообщение|Bu mesaj silindi"
    r"|Pesan ini (?:telah )?dihapus|تم حذف هذه الرسالة)\.?"
)
_WITHOUT_MARKS = str.maketrans("", "", MARKS)


def unmarked(text: str) -> str:
    return text.translate(_WITHOUT_MARKS).strip()


def words_of(body: str, *, is_ios: bool) -> tuple[str, list[str]] | None:
    """The sender's text, which is the same with and without media, and what goes with it. None for a notice."""
    rest, files = body.strip(), []
    for marker in _MARKERS:
        if found := marker.search(rest):
            files.append(_SERIAL.sub("", unmarked(found.groupdict().get("file", ""))))
            rest = f"{rest[: found.start()].rstrip(' ')}{rest[found.end() :]}".strip()
    text = unmarked(rest)
    is_apps = is_ios and rest.startswith(APP_MARK) and not files and "\n" not in text and "://" not in text
    if is_apps or _NOTICE.fullmatch(text):  # its polls and locations are the sender's
        return None
    if poll := _POLL_OPTIONS.match(text):  # the votes change from one export to the next
        return poll[1], [text[poll.end() :]]
    return text, [labelled("File", name) for name in files if name not in text and not _MADE_NAME.match(name)]
