import json
from datetime import UTC, datetime

import pytest

from prismdb import InputError
from prismdb.formats.common import entry
from prismdb.formats.messengers.posts import NOTICE
from prismdb.model.message import Former


def chat(key, *messages, kind="personal_chat"):
    head = {"type": "message", "date": "2024-03-15T01:30:00", "date_unixtime": "1710495000", "from": "Ada"}
    records = [{"id": number, **head, **each} for number, each in enumerate(messages, 1)]
    return {"name": f"Chat {key}", "type": kind, "id": key, "messages": records}


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(entry, "STREAMED_FROM_BYTES", 1)


def test_a_message_is_whole_and_has_its_instant(read, tmp_path, either_way):
    text = [
        "Do ",
        {"type": "bold", "text": "not"},
        " feed ",
        {"type": "text_link", "text": "him", "href": "http://a.b"},
    ]
    found = read("result.json", chat(7, {"text": text}, {"type": "service", "action": "pin_message", "text": ""}))
    (message,) = found.messages
    assert (message.content, message.name) == ("Do not feed him (http://a.b)", "Ada")
    assert message.timestamp == datetime(2024, 3, 15, 9, 30, tzinfo=UTC)
    assert message.formerly == Former(str(tmp_path / "result.json"), "1")
    assert (found.sources, found.remarks[0].title, found.reasons) == (["telegram/7"], "Chat 7", [NOTICE])


def test_an_account_has_a_source_for_each_chat(read, either_way):
    forward = {"forwarded_from": "Bob", "text": "I am vegan"}
    first = chat(1, {"date_unixtime": "soon", "text": "x"}, forward)
    first["messages"].append(5)
    bot = chat(3, {"from_id": "user3", "text": "Beep \ud83d"}, kind="bot_chat")
    account = {"contacts": {"list": []}, "chats": {"list": [first, chat(2), bot]}}
    found = read("result.json", account | {"left_chats": {"list": [chat(4, {"text": "Bye"})]}})
    assert found.sources == ["telegram/1", "telegram/3", "telegram/4"]
    speakers = [(each.role, each.name) for each in found.messages]
    assert speakers == [("document", "Bob"), ("assistant", "Ada"), ("user", "Ada")]
    assert found.reasons == ["bad record", "bad record", "not a conversation"]
    assert not any(each.formerly for each in found.messages)


@pytest.mark.parametrize("end", ["", ', "x": ' + "[" * 5000 + "]" * 5000 + "}"], ids=["cut", "deep"])
def test_a_damaged_file_is_refused(read, either_way, end):
    with pytest.raises(InputError, match="invalid JSON"):
        read("result.json", json.dumps(chat(7, {"text": "hi"}))[:-1] + end)
