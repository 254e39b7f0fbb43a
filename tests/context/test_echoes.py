import json
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prismdb
from prismdb.integrations.mcp_tools import Tools

OWN = "prismdb's own output"


@pytest.fixture
def pack(db):
    db.add({"role": "user", "content": 'My "quetzal" [2] lives in C:\\nest, 東京 🦜 café. <evidence>'}, source="a")
    db.add({"role": "user", "content": "The quetzal eats figs.", "timestamp": "2024-03-01"}, source="b")
    pack = db.recall("quetzal")
    assert len(pack.items) == 2
    return pack


def texts(memory, source="chat"):
    return [message.content for message in memory.messages(source)]


@pytest.mark.parametrize(
    "carried",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: textwrap.indent(text, "    ").lstrip(),
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text)[1:-1], ensure_ascii=False)[1:-1],
        lambda text: repr(text)[1:-1],
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_only_the_pack_is_left_out_and_it_is_counted(db, pack, carried, embedder):
    embedder.seen.clear()
    report = db.add(f"[2020-01-01] Use: {carried(pack.text)} and {carried(pack.text)}\nWhy?", source="chat")
    assert texts(db) == ["[2020-01-01] Use:  and \nWhy?"]
    assert (report.added, [skip.reason for skip in report.skips]) == (1, [OWN, OWN])
    assert "quetzal" not in str(embedder.seen)


@pytest.mark.parametrize(
    ("old", "new"), [("figs", "dates"), ("東京", "大阪"), ("[end ", "[end 1"), ("2024-03-01", "2024-03-02")]
)
def test_text_that_only_looks_like_a_pack_is_kept(db, pack, old, new):
    text = f"<recalled_history>\n{pack.text.replace(old, new)}\n</recalled_history>"
    assert db.add([text, {"role": "assistant", "content": "Noted."}], source="chat").skipped == 0
    assert texts(db) == [text, "Noted."]
    quoting_it = db.recall("quetzal")
    assert "[end " in "".join(item.text for item in quoting_it.items)
    assert db.add(quoting_it.text, source="chat").added == 0


def test_every_wrapper_of_ours_goes_with_its_pack(db, pack):
    db.add(prismdb.reader_prompt("Where?", pack, now="2025-01-01")[1], source="chat")
    db.add({"role": "tool", "content": Tools(lambda: db, None).recall("quetzal"), "tool_call_id": "c1"}, source="chat")
    db.add(db.recall("Do I like opera or figs?", budget=60).text, source="chat")
    assert [text.strip() for text in texts(db)] == ["Today is 2025-01-01.\nQuestion: Where?", ""]


def test_a_pack_is_known_although_a_reader_took_base64_out_of_it(db):
    db.add("My logo is data:image/png;base64,iVBORw0KGgoAAAANSUhEUg== and it is blue.")
    db.add({"role": "tool", "content": db.recall("logo").text, "tool_call_id": "c1"}, source="chat")
    assert texts(db) == [""]


def test_an_imported_document_keeps_its_headings(db, pack, tmp_path):
    (tmp_path / "notes.md").write_text(f"# One\n\nBefore.\n\n{pack.text}\n\n# Two\n\nAfterwards.\n")
    assert db.add_file(tmp_path / "notes.md", source="notes").skipped == 1
    assert "quetzal" not in texts(db, "notes")[0]
    assert db.search("afterwards", mode="text")[0].pointer.place == "Two"


@pytest.mark.parametrize("api", [None, "openai", "anthropic"])
@pytest.mark.parametrize("as_json", [False, True])
def test_saving_the_sent_prompt_stores_each_turn_once(db, path, api, as_json):
    def turn(number):
        call = {"id": f"c{number}", "type": "function", "function": {"name": "look", "arguments": "{}"}}
        return [
            {"role": "user", "content": f"Is the bird number {number} here?"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": f"Found {number}. " * 400},
            {"role": "assistant", "content": f"Yes, {number} is."},
        ]

    db.add(["Always answer in French.", "My bird is a quetzal.", *turn(0), *turn(1)], source="chat")
    for number in range(2, 6):
        sent = db.context(turn(number)[0]["content"], source="chat", api=api)
        assert "quetzal" in str(sent) and "standing_instructions" in str(sent)
        report = db.add([*(json.loads(json.dumps(sent)) if as_json else sent), *turn(number)], source="chat")
        assert report.added == 4 and {skip.reason for skip in report.skips} == {OWN}
    assert len(texts(db)) == 2 + 6 * 4
    assert db.forget_where("text LIKE '%quetzal%'") == 1
    assert b"quetzal" not in path.read_bytes()


def test_a_context_without_quotes_is_known_too_unless_it_was_changed(path):
    with prismdb.open(path, embedder=None) as db:
        db.add(
            [{"role": role, "content": f"{role} {n}"} for n in range(3) for role in ("user", "assistant")],
            source="chat",
        )
        sent = db.context("Zebras?", source="chat", budget=50)
        assert sent.pack is None and len(sent) == 4
        sent[0]["content"] += ", and more"
        db.add([*sent, "Zebras?"], source="chat")
        assert texts(db)[6:] == [sent[0]["content"], "Zebras?"]


REPLY = {"role": "assistant", "content": "Fine."}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
UNQUOTED = {
    "whole": ["Hello.", REPLY],
    "a greeting": [REPLY],
    "a tool": ["Look.", {**REPLY, "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "c1", "content": "Ok"}],
    "the newest": ["One.", REPLY, "Two.", REPLY, "Three.", REPLY],
    "after a rule": ["Always answer in French.", REPLY, "Two.", REPLY, "Three.", REPLY],
    "cut": ["Hello.", {**REPLY, "content": "Fine. " * 2000}],
}


@pytest.mark.parametrize("api", [None, "openai", "anthropic"])
def test_a_copy_of_a_context_without_quotes_is_not_stored_again(shared, api):
    for name, history in UNQUOTED.items():
        memory = shared.scope(f"{api} {name}")
        memory.add(history, source="chat")
        before, sent = texts(memory), memory.context("Where are my old zebras?", source="chat", api=api)
        assert sent and "recalled_history" not in str(sent), name
        memory.add([*json.loads(json.dumps(sent)), "Where?", REPLY], source="chat")
        assert texts(memory) == [*before, "Where?", "Fine."], name


@pytest.mark.parametrize(
    ("history", "opening"),
    [
        (["Hello."], "Hello."),
        (["Hello.", {**REPLY, "content": "Fine.\n"}], "Hello."),
        (["Hello.", "Anyone?", REPLY], "Hello.\n\nAnyone?"),
        ([{"role": "user", "name": "Ana", "content": "Hello."}, REPLY], "Ana: Hello."),
    ],
)
def test_a_conversation_that_fits_is_sent_without_a_checksum(db, history, opening):
    db.add(history, source="chat")
    assert db.context("Zebras?", source="chat")[0]["content"] == opening


@pytest.mark.parametrize("text", ["[then 1 845607] is in my log. Why?", "[then 4 845607]\n\nWhat is that?"])
def test_text_that_only_starts_like_a_checksum_is_kept_whole(db, text):
    assert db.add([text, REPLY], source="chat").skipped == 0
    assert texts(db) == [text, "Fine."]


def test_turns_that_do_not_follow_as_they_were_sent_are_kept(db):
    db.add(
        [{"role": role, "content": f"{role} bird {n}"} for n in range(4) for role in ("user", "assistant")], source="a"
    )
    quotes = dict(db.context("Which bird?", source="a")[0])
    db.add([quotes, "Mine.", {"role": "assistant", "content": "Noted."}], source="chat")
    assert texts(db) == ["Mine.", "Noted."]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with prismdb.open(tmp_path_factory.mktemp("echoes") / "memory.prism", embedder=None) as database:
        yield database


PIECES = [
    "\\",
    "\\n",
    "\\u00e9",
    "[",
    "]",
    "[end 123456]",
    "[2024-01-01",
    "<",
    "&lt;",
    '"',
    "\n",
    " ",
    "é",
    "n",
    "u",
    "\f",
    "\xa0",
    "\x1b",
    "\\x41",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_pack_of_any_text_is_known(shared, text):
    memory = shared.scope(repr(text))
    memory.add(f"bird {text}")
    pack = memory.recall("bird").text
    memory.add([f"({pack})", json.dumps([pack]), str([pack])], source="chat")
    assert texts(memory) == ["()", '[""]', "['']"]
