from datetime import UTC, datetime
from itertools import count

import pytest

from prismdb.formats.api.messages import read_messages
from prismdb.model.message import Former
from tests.formats.api.planted import PLANTERS


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (["do ", {"type": "bold", "text": "not"}, " feed him."], "do not feed him."),
        (["un", {"type": "wavy", "text": "believ"}, "able"], "unbelievable"),
        (["(", {"text": "so", "bold": True}, ")"], "(so)"),
        ([{"type": "plain", "text": "l'"}, {"type": "text_link", "text": "eau", "href": "x"}], "l'eau"),
        ([{"type": "text", "text": "One"}, {"type": "memo", "id": "m_1", "said": "and two"}], "One\n\nand two"),
        ([{"type": "paragraph", "children": ["a", {"type": "em", "text": "b"}]}], "ab"),
        (["One", {"type": "image_url"}, "Two"], "One\n\nTwo"),
        (["One", {"type": "reasoning_summary", "text": "Hm"}, {"type": "new", "signature": "a b"}], "One"),
    ],
)
def test_a_part_with_text_is_kept_in_its_place(content, text):
    assert read_messages({"role": "user", "content": content})[0].content == text


def test_a_text_that_was_once_stored_cut_says_so(read):
    got = read("c.json", [{"from": "Ada", "text": ["do ", {"type": "bold", "text": "not"}, " go"]}], source="s")
    assert got.messages[0].formerly == Former("s", None, "do  go", "user")


def test_a_file_that_is_not_read_is_reported_beside_the_text():
    _, skip = read_messages({"role": "user", "content": ["See", {"type": "input_file", "file_id": "f"}]})
    assert (skip.reason, skip.where) == ("no text", "messages[0]: 'input_file'")


def test_words_under_a_second_key_are_not_lost(read):
    got = read("c.json", [{"from": "Ada", "text": "", "caption": "Us"}, {"from": "Bo", "text": "Hi", "subject": "Tea"}])
    assert [(each.content, each.metadata) for each in got.messages] == [("Us", {}), ("Hi", {"subject": "Tea"})]


def test_an_exact_time_beats_a_local_one_unless_a_column_is_chosen(read):
    chat = [{"from": "Ada", "text": "Hi", "date": "2023-11-15T01:13:20", "date_unixtime": "1700000000"}]
    assert read("c.json", chat).messages[0].timestamp == datetime.fromtimestamp(1_700_000_000, UTC)
    assert read("c.json", chat, columns={"time": "date"}).messages[0].timestamp == datetime(2023, 11, 15, 1, 13, 20)


@pytest.mark.parametrize("result", ["observation", "function_response", "tool", "tool_response"])
def test_sharegpt_tool_turns_have_their_true_roles(read, result):
    call = '{"name": "map", "arguments": {"q": "Oslo"}}'
    turns = [{"from": "function_call", "value": call}, {"from": result, "value": "North"}]
    got = read("c.json", {"system": "Be brief", "conversations": turns}, source="s")
    assert got.turns == [("system", "Be brief"), ("tool_call", 'map({"q": "Oslo"})'), ("tool", "North")]
    assert [(each.name, each.call_id) for each in got.messages[1:]] == [("map", "call-1")] * 2
    assert got.messages[1].formerly == Former("s", None, call, "user")
    assert got.messages[2].formerly == (None if result == "tool" else Former("s", None, "North", "user"))


@pytest.mark.parametrize("format", PLANTERS)
def test_every_planted_word_is_read(read, tmp_path, format):
    numbers = count()
    text = " ".join(read(PLANTERS[format](tmp_path, lambda: f"w{next(numbers)}x")).texts)
    assert [number for number in range(next(numbers)) if f"the w{number}x is" not in text] == []
