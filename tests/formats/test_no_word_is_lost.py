"""The rule for every reader, held by planting a new word in each field of each format that can bear text."""

import pytest

import prismdb
from prismdb.formats.detection import ANY_AGENT, FORMATS
from tests.formats.api import planted as api
from tests.formats.documents import planted as documents
from tests.formats.messengers import planted as messengers

PLANTERS = api.PLANTERS | documents.PLANTERS | messengers.PLANTERS


def test_every_format_has_a_planter():
    assert {name.partition("_")[0] for name in PLANTERS} == FORMATS.keys() - {ANY_AGENT}


@pytest.mark.parametrize("name", PLANTERS)
def test_every_planted_word_is_stored_once_and_for_all(name, tmp_path, path):
    words = []

    def word():
        words.append(f"zq{len(words):03}x")
        return words[-1]

    (folder := tmp_path / "in").mkdir()
    planted = PLANTERS[name](folder, word)
    with prismdb.open(path, embedder=None) as db:
        db.add_file(planted)
        stored = repr([db.query(f"SELECT {columns}") for columns in ("text, meta FROM messages", "title FROM sources")])
        assert words and [each for each in words if each not in stored] == []
        again = db.add_file(planted, revive=True)  # which reads even unchanged files
        assert (again.added, again.revised, again.hidden) == (0, 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"[12:0{minute}] <{nick}> Is the build green?\n" for minute, nick in enumerate(["ada", "ben"] * 4)),
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,Ada,0,0,0,,Hello.\n",
        "# Boiler\n\n**User:** Why is it cold?\n\n**Assistant:** The pump is off.\n",
    ],
    ids=["irc", "ass", "assistant"],
)
def test_a_chat_or_subtitles_of_an_unknown_kind_are_not_stored_raw_without_a_word(db, write, text):
    report = db.add_file(write("saved.txt", text))
    assert db.resolve(report.pointers[0]) == text and "without speakers or times" in report.skips[0].where


def test_the_parts_of_a_messenger_thread_are_read_oldest_first(read, write):
    for part, time in [(1, 1_700_000_002_000), (2, 1_700_000_001_000)]:
        messages = [{"sender_name": "Ada", "timestamp_ms": time, "content": f"Part {part}."}]
        thread = {"participants": [{"name": "Ada"}], "messages": messages, "thread_path": "inbox/ada_1"}
        file = write(f"ada_1/message_{part}.json", thread)
    assert read(file.parent).texts == ["Part 2.", "Part 1."]


def test_nested_and_short_text_under_other_keys_is_counted_once_for_each_key(read):
    turn = {"role": "user", "content": "Hi", "mood": "sad", "data": {"notes": [{"on": "Has a cat"}]}, "user_id": "u1"}
    chats = [{"messages": [turn, turn], "outcome": {"agent": "Refunded"}, "model": "m1"}]
    found = read("a.json", {"about": "Support", "data": chats})
    assert [skip.where.partition("a.json")[2] for skip in found.skips] == [
        ": about",
        " record 1 message 1, and 1 more: mood",
        " record 1 message 1, and 1 more: data",
        " record 1: outcome",
    ]


def test_the_settings_and_accounts_in_a_response_are_no_text(read):
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]}
    settings = {"text": {"verbosity": "medium"}, "truncation": "disabled", "billing": {"payer": "developer"}}
    responses = [
        {"object": "response", "output": [reply], "output_text": "Hi", **settings},
        {
            "candidates": [{"content": {"role": "model", "parts": [{"text": "Hi"}]}}],
            "usageMetadata": {"promptTokensDetails": [{"modality": "TEXT"}]},
        },
    ]
    assert [read("a.json", each).reasons for each in responses] == [[], []]


def test_words_beside_the_messages_are_counted(read):
    turn = {"from": "human", "value": "Is it raining now?", "translation": "Regnet es gerade dort?", "model": "m 1"}
    found = read("pairs.json", [{"conversations": [turn], "chosen": {"from": "gpt", "value": "Yes."}}])
    assert [skip.where.rpartition(": ")[2] for skip in found.skips] == ["translation", "chosen"]
    export = [
        {"uuid": "c", "summary": "On rain.", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Rain?"}]}
    ]
    assert read("conversations.json", export).reasons == ["the model's summary of a conversation"]
