"""Made-up exports with a fresh word in every field whose text should be stored."""

import json
from collections.abc import Callable
from pathlib import Path

Word = Callable[[], str]


def _sentences(word: Word) -> Word:
    return lambda: f"We saw {word()} there"


def _saved(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def whatsapp_ios(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    bodies = [
        f"{said()}: {said()}\n\n{said()}",
        f"{said()} \u200e<This message was edited>",
        f"{said()} \u200eimage omitted",
        f"{said()} \u200e<attached: 00000007-PHOTO-2024-03-15-09-30-00.jpg>",
        f"\u200e<attached: 00000008-{said()}.pdf>",
        f"\u200e{said()}.pdf • \u200e3 pages \u200edocument omitted",
        f"\u200ePOLL:\n{said()}\n\u200eOPTION: {said()} (1 vote)\n\u200eOPTION: {said()} (0 votes)",
        f"\u200eLocation: https://maps.example/{word()}/here",
        f"Ask @\u2068{said()}\u2069 first",
    ]
    return _saved(folder / "_chat.txt", "".join(f"[15/03/2024, 09:30:00] Ada: {body}\n" for body in bodies))


def whatsapp_android(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    bodies = [
        f"{said()}\n{said()} <This message was edited>",
        f"<Media omitted>\n{said()}",
        f"IMG-20240315-WA0001.jpg (file attached)\n{said()}",
        f"{said()}.vcf (file attached)",
        f"POLL:\n{said()}\nOPTION: {said()} (2 votes)",
        f"location: https://maps.example/{word()}/here",
    ]
    lines = "".join(f"3/15/24, 9:30\u202fAM - Ada: {body}\n" for body in bodies)
    return _saved(folder / "WhatsApp Chat with Ada.txt", f"{said()}\n{lines}")


def telegram(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    entities = [{"type": kind, "text": f" {said()} "} for kind in ("bold", "phone", "spoiler", "hologram")]
    messages = [
        {"text": [said(), *entities, {"type": "text_link", "text": said(), "href": f"https://a.example/{word()}/b"}]},
        {"text": "", "text_entities": [{"type": "plain", "text": said()}]},
        {"photo": "photos/1.jpg", "text": said()},
        {"forwarded_from": None, "text": said(), "poll": {"question": said(), "answers": [{"text": said()}]}},
        {"todo_list": {"title": said(), "answers": [{"text": [said(), {"type": "bold", "text": f" {said()}"}]}]}},
        {"contact_information": {"first_name": said(), "last_name": said(), "phone_number": said()}},
        {"place_name": said(), "address": said(), "location_information": {"latitude": 1.5, "longitude": 2}},
        {"file": f"files/{said()}.pdf"},
        {"file_name": f"{said()}.mp3", "media_type": "audio_file", "title": said(), "performer": said()},
        {"game_title": said(), "game_description": said()},
        {"invoice_information": {"title": said(), "description": said()}},
        {"via_bot": "@finder", "text": said(), "inline_bot_buttons": [[{"type": "url", "text": said()}]]},
        {"type": "novelty", "riddle": {"parts": [{"text": said()}]}},
    ]
    head = {"type": "message", "date_unixtime": "1710495000", "from": "Ada", "from_id": "user7"}
    records = [{"id": number, **head, **each} for number, each in enumerate(messages, 1)]
    return _saved(folder / "result.json", {"name": "Ada", "type": "personal_chat", "id": 7, "messages": records})


def slack(folder: Path, word: Word) -> Path:
    said = _sentences(word)

    def text() -> dict[str, str]:
        return {"type": "mrkdwn", "text": said()}

    def run(kind: str = "section") -> dict[str, object]:
        link = {"type": "link", "text": said(), "url": f"https://a.example/{word()}/b"}
        return {"type": f"rich_text_{kind}", "elements": [link, {"type": "hologram", "text": f" {said()}"}]}

    def attachment() -> dict[str, object]:
        fields = {key: said() for key in ("pretext", "title", "text", "footer", "fallback")}
        return fields | {"fields": [{"title": said(), "value": said()}], "blocks": [{"text": text()}]}

    rich = [run(), run("quote"), run("preformatted"), {"type": "rich_text_list", "elements": [run()]}]
    blocks = [
        {"type": "section", "text": text(), "fields": [text()], "accessory": {"type": "button", "text": text()}},
        {"type": "context", "elements": [text(), {"type": "image", "alt_text": said()}]},
        {"type": "table", "rows": [[{"type": "raw_text", "text": said()}]]},
    ]
    messages = [
        {"text": f"{said()} <https://a.example/{word()}/b|{said()}> &amp; <#C9|{said()}>"},
        {"text": "", "blocks": [{"type": "rich_text", "elements": rich}]},
        {"subtype": "bot_message", "username": "Builds", "text": said(), "blocks": blocks},
        {"subtype": "bot_message", "username": "Builds", "attachments": [attachment()]},
        {"text": said(), "attachments": [attachment()]},
        {"attachments": [{"is_share": True, "message_blocks": [{"message": {"blocks": [run()]}}]}]},
        {"files": [{"name": f"{said()}.txt", "title": said(), "preview": said()}]},
        {"files": [{"subject": said(), "plain_text": said()}, {"transcription": {"preview": {"content": said()}}}]},
        {"subtype": "file_comment", "comment": {"comment": said()}},
        {"subtype": "message_changed", "message": {"user": "U1", "ts": "1710495999.000100", "text": said()}},
        {"subtype": "novelty", "text": said(), "riddle": {"title": said()}},
    ]
    head = {"type": "message", "user": "U1"}
    records = [{**head, "ts": f"{1710495000 + number}.000100", **each} for number, each in enumerate(messages)]
    _saved(folder / "slack/users.json", [{"id": "U1", "team_id": "T1", "real_name": "Ada"}])
    _saved(folder / "slack/channels.json", [{"id": "C1", "name": "general"}])
    return _saved(folder / "slack/general/2024-03-15.json", records).parent.parent


def messenger(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    messages = [
        {"content": said(), "photos": [{"uri": "photos/1.jpg"}]},
        {"content": "Ada sent an attachment.", "share": {"link": f"https://a.example/{word()}/b"}},
        {"content": said(), "share": {"share_text": said(), "original_content_owner": "bob"}},
        {"files": [{"uri": f"files/{said()}.pdf"}]},
        {"type": "Plan", "plan": {"title": said()}},
    ]
    records = [{"sender_name": "Ada", "timestamp_ms": 1710495000000 - n, **each} for n, each in enumerate(messages)]
    return _saved(folder / "message_1.json", {"messages": records, "title": "Ada", "thread_path": "inbox/ada_1"})


def messenger_encrypted(folder: Path, word: Word) -> Path:
    head = {"senderName": "Ada", "timestamp": 1710495000000, "isUnsent": False}
    messages = [{**head, "type": kind, "text": _sentences(word)()} for kind in ("text", "link", "media", "novelty")]
    return _saved(folder / "Ada_1.json", {"participants": ["Ada", "Bob"], "threadName": "Ada_1", "messages": messages})


PLANTERS: dict[str, Callable[[Path, Word], Path]] = {
    each.__name__: each for each in (whatsapp_ios, whatsapp_android, telegram, slack, messenger, messenger_encrypted)
}
