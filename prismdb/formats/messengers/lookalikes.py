"""Text that is plainly a chat, mail or subtitles, and would be stored as one document."""

import re

from prismdb.formats.messengers import whatsapp

CHAT = "a chat that is not read as messages"
MAIL = "mail that is not read as messages"
SUBTITLES = "subtitles that are not read as cues"

_OPENING_CHARS = 20_000
_LINE_CHARS = 200
_DAY = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?"
_STAMP = rf"(?:{_DAY},?[ T]{_CLOCK}|{_CLOCK}(?:, {_DAY})?)"
_HEADERS = r"(?:[\w-]+:.*\n(?:[ \t].*\n)*+){0,60}?"
_ASKS, _REPLIES = (
    rf"[#*_ ]{{0,6}}(?:{who})(?: said)?[*_]{{0,2}}:" for who in ("User|Human|You", "Assistant|ChatGPT|Claude|AI")
)

_BY_OPENING = (
    (SUBTITLES, r"\[Script Info\]|(?i:<SAMI>)|(?:<\?xml[^>]*>\s*)?<tt\s[^>]*ttml"),
    (CHAT, r"\[LINE\] |={20,}\nGuild: .*\nChannel: |Conversation: .*\n+(?:From: .*\n)?Type: (?:incoming|outgoing)"),
    (CHAT, rf"(?:.*\n){{0,8}}?{_ASKS}(?s:.*?)\n{_REPLIES}"),  # saved from an assistant
    (MAIL, rf"(?:From .*\n|\d+\n)?(?={_HEADERS}From:.*@)(?={_HEADERS}Subject:){_HEADERS}(?:Date|Sent|To):"),
)
_BY_LINE = (
    (CHAT, rf"\[?{_STAMP}\]? <[ @+%~&]?(?P<who>[^\s<>]+)> "),  # IRC
    (CHAT, rf"[\[(]{_STAMP}[\])] (?P<who>[^:]{{1,40}}): "),  # Signal, Pidgin, Skype; copied from WhatsApp Web
    (CHAT, rf"{_CLOCK}\t(?P<who>[^\t]{{1,40}})\t"),  # LINE
    (CHAT, rf'"?{_DAY}"?, ?"?{_CLOCK}"?, ?(?P<who>[^,]+), ?"?\+?\d{{7,}}"?,'),  # Viber
    (CHAT, rf"\[(?P<who>[^\]]+)\] \[(?:\w+ )?{_CLOCK}\] "),  # KakaoTalk
    (CHAT, rf"(?P<who>[^,]{{1,40}})(?:, \[{_DAY},? {_CLOCK}\]| — {_DAY},? {_CLOCK})$"),  # copied from Telegram, Discord
    (CHAT, rf"\[{_DAY} {_CLOCK}\] (?P<who>\S+)$"),  # Discord
    (SUBTITLES, r"(?P<who>[\d:]{4,}[.,]\d+(?:,| --> )[\d:]{4,}[.,]\d+(?:\s|$)|\{\d+\}\{\d+\})"),
)


def lookalike(text: str) -> str | None:
    """The reason to report, if there is one."""
    if whatsapp.recognises(text):
        return CHAT
    lines = [line[:_LINE_CHARS] for line in text[:_OPENING_CHARS].lstrip("\ufeff \r\n").splitlines()]
    opening, filled = "\n".join(lines), list(filter(str.strip, lines))
    for reason, pattern in _BY_OPENING:
        if re.match(pattern, opening):
            return reason
    for reason, pattern in _BY_LINE:
        # A note may quote a few such lines, and a log has levels where a chat has people.
        labels = [found["who"] for found in map(re.compile(pattern).match, filled) if found]
        people = [label for label in labels if not whatsapp.LOG_LEVEL.search(label)]
        if len(set(people)) > 1 and 2 * len(people) > len(labels) and 4 * len(people) >= len(filled):
            return reason
    return None
