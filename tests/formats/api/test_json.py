import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prismdb.formats.common import entry
from prismdb.formats.files import read_path
from prismdb.model.errors import InputError

CHAT = [{"role": "user", "content": "Grüße aus Köln\u2028und tschüß"}, {"role": "assistant", "content": "Danke"}]
TURNS = [(each["role"], each["content"]) for each in CHAT]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in CHAT)


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(entry, "STREAMED_FROM_BYTES", 1)


@pytest.mark.parametrize("name", ["chat.json", "chat.jsonl", "chat.txt", "chat"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        "\ufeff" + json.dumps(CHAT, indent=2).replace("\n", "\r\n"),
        json.dumps({"model": "m", "messages": CHAT}),
        json.dumps([{"SENDER": each["role"].title(), "Text": each["content"]} for each in CHAT]),
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
        "\n".join(json.dumps(each, indent=2) for each in CHAT),
    ],
    ids=["array", "from Windows", "request", "other keys", "lines", "from jq"],
)
def test_messages_are_found_by_shape_whatever_the_name(read, either_way, name, text):
    assert read(name, text).turns == TURNS


def test_a_list_is_found_inside_a_wrapper(read, chatgpt):
    assert read("chat.json", {"data": CHAT}).turns == TURNS
    assert read("chat.json", {"conversations": [chatgpt("c", "Hi")]}).sources == ["chatgpt/c"]


def test_lines_typed_with_commas_ids_with_a_point_and_roles_with_a_colon(read):
    got = read("chat.jsonl", '{"id": 1.0, "speaker": "Assistant:", "text": "Hi"},\n{"speaker": "Ai", "text": "Yes"},\n')
    assert [(each.id, each.role, each.name) for each in got.messages] == [
        ("1", "assistant", None),
        (None, "user", "Ai"),
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_json_lines_in_wide_encodings(read, encoding):
    assert read("chat.jsonl", LINES.encode(encoding)).turns == TURNS


def test_bad_lines_are_reported_by_number_and_a_line_cut_in_mid_letter_spoils_nothing(read, either_way):
    cut = '{"role": "user", "content": "é'.encode()[:-1]
    got = read("chat.jsonl", b'oops\n{"role": "user"}\n' + LINES.encode() + cut)
    assert got.turns == TURNS
    assert [(skip.reason, skip.where.partition("jsonl ")[2][:6]) for skip in got.skips] == [
        ("invalid JSON", "line 1"),
        ("bad record", "line 2"),
        ("invalid JSON", "line 5"),
    ]


def test_a_truncated_array_is_refused_before_any_message(write, either_way):
    with pytest.raises(InputError, match="invalid JSON"):
        next(read_path(write("chat.json", json.dumps(CHAT * 9000)[:-9])))


@pytest.mark.parametrize("odd", [{"content": "half \udc00 a pair"}, {"content": "big", "tokens": 10**30}])
def test_valid_but_odd_json_is_read_once_and_whole(read, either_way, odd):
    chat = [*CHAT * 1000, {"role": "user", **odd}, *CHAT]
    assert read("chat.json", chat).texts == [each["content"] for each in chat]


@pytest.mark.parametrize("name", ["data.json", "data.txt", "data"])
@pytest.mark.parametrize("value", [{"name": "app", "text": "x"}, [{"price": 3}], ["a", "b"], [1, 2], {}, []])
def test_json_of_an_unknown_shape_is_never_prose(read, name, value):
    with pytest.raises(InputError, match=r"unknown JSON shape|no messages"):
        read(name, value)


def test_a_log_that_starts_with_a_bracket_is_text(read):
    assert read("app.log", "[2024-03-15] started\n").turns == [("document", "[2024-03-15] started\n")]


def test_each_list_of_messages_is_a_source_and_the_first_keeps_its_name_as_the_file_grows(read):
    assert read("chats.jsonl", [{"messages": CHAT}], source="s").sources == ["s", "s"]
    grown = [{"messages": CHAT}, {"messages": CHAT}, {"id": "x", "messages": CHAT}]
    assert read("chats.jsonl", grown, source="s").sources[::2] == ["s", "s/2", "s/x"]


def test_keys_can_be_named_like_columns(read):
    got = read("c.json", [{"wer": "Ada", "was": "Hallo"}], columns={"speaker": "wer", "text": "was"})
    assert (got.turns, got.messages[0].name) == ([("user", "Hallo")], "Ada")


def test_times_are_kept_or_unknown_and_never_guessed(read):
    chat = [{**CHAT[0], "created_at": 1_700_000_000_000}, CHAT[1], {**CHAT[1], "timestamp": "03/04/2024"}]
    with pytest.raises(InputError, match=r"03/04/2024.*record 3.*date_order"):
        read("c.json", chat)
    times = [message.timestamp for message in read("c.json", chat, date_order="mdy").messages]
    assert times == [datetime.fromtimestamp(1_700_000_000, UTC), None, datetime(2024, 3, 4)]


def test_an_id_that_comes_again_loses_no_words_and_revises_nothing(read):
    got = read("c.json", [{"role": "user", "id": 1, "content": text} for text in ("a", "b", "a")])
    assert ([(each.id, each.content) for each in got.messages], got.reasons) == (
        [("1", "a"), ("1~2", "b")],
        ["duplicate"],
    )


JUNK = st.sampled_from([None, True, -1, 1.5, 1e400, 10**400, "", "x", [], [None], [[]], {}, {"type": []}, {"a": {}}])


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(each for key, child in children for each in paths(child, (*path, key)))]


@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_record_never_costs_the_good_one_beside_it(read, chatgpt, data):
    call = {"type": "tool_use", "id": "t", "name": "f", "input": {}}
    blocks = [{"type": "text", "text": "Hi"}, call, {"type": "tool_result", "tool_use_id": "t", "content": [call]}]
    turn = {"uuid": "1", "sender": "human", "parent_message_uuid": "0", "created_at": "2024-01-01", "content": blocks}
    makers = [
        lambda key: chatgpt(key, "Hi", "Yes", current_node=None),
        lambda key: {"uuid": key, "name": "n", "chat_messages": [turn]},
        lambda key: {
            "type": "user",
            "uuid": key,
            "parentUuid": key * 2,
            "sessionId": key,
            "message": {"content": blocks},
        },
        lambda key: {
            "id": key,
            "messages": [{"role": "user", "timestamp": 1, "content": blocks, "tool_calls": [call]}],
        },
    ]
    make = data.draw(st.sampled_from(makers))
    records = json.loads(json.dumps([make("bad"), make("good")]))
    *parents, last = data.draw(st.sampled_from(paths(records[0], (0,))))
    holder = records
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(JUNK)
    got = read("c.json", records)
    assert ("good", "Hi") in zip((source[-4:] for source in got.sources), got.texts, strict=True)


def test_streamed_lines_in_another_encoding_name_the_cause(read, monkeypatch):
    monkeypatch.setattr(entry, "STREAMED_FROM_BYTES", 1)
    lines = '{"role": "user", "content": "Hi"}\n{"role": "user", "content": "Café"}\n'
    assert read("c.jsonl", lines.encode("cp1252")).skips[0].where.endswith("line 2: not UTF-8")
    with pytest.raises(InputError, match="must be in UTF-8"):
        read("c.jsonl", lines.encode("utf-16"))
