"""Looking at a memory."""

import pytest

import prismdb

HOME = "/token/scope/default"


def said(text, day="2025-03-01", role="user", **more):
    return {"role": role, "content": text, "timestamp": day, **more}


def test_an_empty_memory_says_how_to_fill_it(visitor, path):
    assert f"prismdb add {path} PATH" in visitor.go("/token/").text
    assert "PATH --scope=ana" in visitor.go("/token/scope/ana/").text
    for section, words in {"Sources": "no visible", "Notes": "no notes", "Hidden": "Nothing is hidden"}.items():
        assert words in visitor.click(section, "nav").text


def test_the_overview_shows_activity_the_profile_and_other_scopes(db, visitor):
    db.add([said("I am allergic to peanuts."), said("Noted.", role="assistant")], source="spring")
    db.add(said("See you soon.", "2025-09-01"), source="autumn")
    assert visitor.go("/token/").all("h1") == ["default"]
    bars = [bar.attributes["title"] for bar in visitor.page.css(".activity a")]
    assert bars == ["2 messages, 2025-03-01 to 2025-03-04", "1 message, 2025-09-01"]
    assert visitor.all(".list span") == ["I am allergic to peanuts."]
    assert visitor.go(visitor.page.css_first(".activity a").attributes["href"]).all(".list small") == ["spring"]

    db.scope("ana").add("Hello from Ana.")
    assert visitor.go("/token/").all(".list a") == ["ana", "default"]
    assert "Hello from Ana." in visitor.click("ana", "main").click("Sources").text
    assert "peanuts" not in visitor.text


def test_pending_work_is_shown_until_it_is_done(path, visit, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db, visit(path) as visitor:
        db.add(["One thing.", "Another."])
        assert "2 passages to embed" in visitor.go("/token/").text
        db.maintain()
        assert "Everything is indexed" in visitor.go("/token/").text


def test_sources_are_filtered_ordered_and_paged(db, visitor):
    with db.batch():
        for number in range(105):
            db.add(said("Hi", 86400 * (20_000 + number)), source=f"s{number}", title=f"Talk {200 - number}")
    db.add(said("Fix the 100% bug", "2020-01-01"), source="log", project="/srv/shop")

    def labels(**arguments):
        return visitor.go(f"{HOME}/sources", **arguments).all(".list a bdi")

    assert labels()[:2] == ["Talk 96", "Talk 97"]
    assert visitor.click("Next").all(".list a bdi")[-2:] == ["Talk 200", "Fix the 100% bug"]
    assert labels(order="oldest")[0] == labels(text="SHOP")[0] == "Fix the 100% bug"
    assert labels(order="title")[0] == "Talk 100"
    assert labels(text="talk 15", until="2024-11-15") == ["Talk 158", "Talk 159"]
    assert labels(text="%") == labels(text="' OR 1 = 1 --") == []


def test_a_long_conversation_is_paged_and_any_message_can_be_reached(db, visitor):
    turns = [said(f"Turn {number}.", 86400 * (20_000 + number)) for number in range(250)]
    pointers = db.add(turns, source="long").pointers
    seen = visitor.go(f"{HOME}/source/long").all(".words")
    seen += visitor.click("Next").all(".words") + visitor.click("Next").all(".words")
    assert seen == [turn["content"] for turn in turns]

    for address in (pointers[170].with_range(5, 8), db.shorten(pointers[170])):
        visitor.go(f"{HOME}/find", text=str(address))
        assert visitor.all(".opened .words") == ["Turn 170."] and "Turn 169." in visitor.all(".words")
    assert visitor.go(f"{HOME}/at", pointer=str(pointers[170].with_range(5, 8))).all("mark#here") == ["170"]
    assert visitor.go(f"{HOME}/source/long", day="2025-01-12").all(".opened .words") == ["Turn 100."]
    assert visitor.go(f"{HOME}/source/long", day="2030-01-01").all(".opened .words") == ["Turn 249."]
    assert visitor.go(f"{HOME}/source/long", text="turn 24").all("mark") == ["Turn 24"] * 11


def test_every_character_of_a_long_document_can_be_read(db, visitor):
    text = "".join(f"Line {number} of the manual.\n" for number in range(9_000))
    db.add(said(text, role="document"), source="manual")
    assert len(visitor.go(f"{HOME}/source/manual").response.text) < 10_000
    read = ""
    while "more characters" in visitor.text:
        words = visitor.click("more characters").page.css_first(".words")
        read += words.text(deep=False)
    assert read == text


def test_tool_calls_are_folded_unless_a_link_leads_into_them(db, visitor):
    call = {"id": "c", "type": "function", "function": {"name": "shell", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c", "content": "No such file", "failed": True}
    pointers = db.add(["Run it.", {"role": "assistant", "tool_calls": [call]}, result], source="work").pointers
    assert "1 tool call shell 1 failed" in visitor.go(f"{HOME}/source/work").text
    assert visitor.all("main > .message .words") == ["Run it."] and not visitor.all(".fold[open]")
    assert visitor.go(f"{HOME}/at", pointer=str(pointers[-1])).all(".fold[open] .opened .words") == ["No such file"]


def test_revisions_are_listed_and_an_earlier_one_is_marked(db, visitor):
    for text in ("The launch is on 3 May.", "The launch is on 4 May."):
        db.add(said(text, id="1"), source="plan")
    assert visitor.go(f"{HOME}/source/plan").click("2 revisions").all(".words") == ["The launch is on 4 May."]
    assert visitor.click("1", ".revisions").all(".words") == ["The launch is on 3 May."]
    assert "an earlier revision" in visitor.text


def test_each_quote_of_a_pack_leads_to_its_place(db, visitor):
    db.add([said("We met at noon."), said("The locker code is 4711.", "2025-04-01")], source="gym")
    db.add(said("My other locker is at work."), source="office")
    visitor.go(f"{HOME}/ask", question="locker code", source="gym", since="2025-03-15", budget=300)
    assert visitor.all(".card mark") == ["The locker code is 4711."] and "of 300" in visitor.text
    assert visitor.click("in its source").all(".opened .words") == ["The locker code is 4711."]
    assert "sourcegym" in visitor.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"budget": "many"}, "give a budget"), ({"project": "nope"}, "unknown project"), ({"since": "x"}, "not a time")],
)
def test_a_bad_filter_is_explained_beside_the_question(db, visitor, arguments, words):
    db.add("Hello")
    assert words in visitor.go(f"{HOME}/ask", status=400, question="Hello?", **arguments).text
    assert visitor.page.css_first("[name=question]").attributes["value"] == "Hello?"


def test_a_statement_gives_its_rows_or_marks_its_mistake(db, visitor):
    db.add([f"Row {number}" for number in range(230)])
    visitor.go(f"{HOME}/query", statement="SELECT text, name, pointer FROM messages")
    assert visitor.all("td")[:2] == ["Row 0", "NULL"] and len(visitor.all("tbody tr")) == 200
    assert "The first 200 rows" in visitor.text
    assert visitor.click("Show").all(".opened .words") == ["Row 0"]

    visitor.go(f"{HOME}/query", status=400, statement="SELECT text\r\nFROM messages WHERE rol = 'user'")
    assert visitor.all(".problem mark") == ["rol"] and "line 2, column 21" in visitor.text
    assert visitor.go(f"{HOME}/query", status=400, statement="SELECT text FROM").all(".problem mark") == [" "]
    for number in range(4):
        visitor.go(visitor.go(f"{HOME}/query").page.css(".list a")[number].attributes["href"])


@pytest.mark.parametrize("name", ["..", "a/b?c#d", "100%2F ~2F", "two\nlines\r\n", " edge ", "名前", "\x00"])
def test_any_name_of_a_scope_or_source_works(db, visitor, name):
    memory = db.scope(name)
    memory.add(said("Odd one.", id=name), source=name)
    assert visitor.go("/token/").click("Sources").click("Odd one.").all(".words") == ["Odd one."]
    visitor.click("Hide this source")
    assert memory.sources() == []
    visitor.click("Unhide", ".message").click("Forget…").click("Forget this message")
    assert visitor.all("h1") == ["Sources"]
    assert memory.stats()["messages"] == 0


def test_errors_name_their_cause(db, visitor):
    [pointer] = db.add("Soon gone.", source="chat").pointers
    db.forget_source("chat")
    assert "was forgotten" in visitor.go(f"{HOME}/find", status=404, text=str(pointer)).text
    assert "is not a pointer" in visitor.go(f"{HOME}/at", status=400, pointer="prism:broken").text
    assert "is not a day" in visitor.go(f"{HOME}/sources", status=400, since="yesterday").text
    assert "No message holds" in visitor.go(f"{HOME}/find", text="prism: light").text
    assert "no message in chat" in visitor.go(f"{HOME}/source/chat", status=404).text
    assert visitor.go("/token/nowhere", status=404).all("h1") == ["Not found"]


def test_a_damaged_file_bars_no_other_scope(tmp_path, visit, embedder):
    with prismdb.open_folder(tmp_path / "users", embedder=embedder) as folder:
        for name in ("ana", "ben"):
            folder.scope(name).add(f"I am {name}.")
    folder.path_of("ana").write_bytes(b"Not a database.")
    with visit(folder.path) as visitor:
        assert folder.path_of("ana").name in visitor.go("/token/").text
        assert "I am ben." in visitor.go("/token/scopes", text="ben").click("Open ben").click("Sources").text
