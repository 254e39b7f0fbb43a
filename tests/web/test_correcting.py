"""Hiding, unhiding and forgetting from the pages."""

import pytest

import prismdb

HOME = "/token/scope/default"


@pytest.fixture
def secret(db):
    """A revised message that a note cites, between two others."""
    turns = [
        {"id": str(number), "role": "user", "content": text} for number, text in enumerate(["Hi.", "PIN 1111", "Bye."])
    ]
    db.add(turns, source="chat")
    [pointer] = db.add(turns[1] | {"content": "PIN 2222"}, source="chat").pointers
    db.add_capsule("The user has a card.", cites=pointer)
    return pointer


def texts(memory):
    return [message.content for message in memory.messages("chat")]


def test_what_is_hidden_is_listed_and_can_be_brought_back(db, visitor, secret):
    visitor.go(f"{HOME}/find", text="pin").click("Hide", ".message")
    assert texts(db) == ["Hi.", "Bye."] and visitor.all(".message .badge")[0] == "hidden"
    assert "PIN" not in visitor.go(f"{HOME}/ask", question="pin").text
    assert "PIN" not in visitor.go(f"{HOME}/query", statement="SELECT text FROM messages").text
    assert "PIN" in visitor.go(f"{HOME}/query", statement="SELECT text FROM messages", hidden="on").text
    assert "hidden with what it cites" in visitor.click("Notes").text
    assert visitor.go(f"{HOME}/source/chat").all(".fold:not([open]) .words") == ["PIN 2222"]

    assert "1 hidden message" in visitor.click("Hidden").text
    assert visitor.click("Hi.", ".list").all(".words") == ["PIN 2222"]
    visitor.click("Unhide", ".message")
    assert texts(db) == ["Hi.", "PIN 2222", "Bye."]


def test_forgetting_says_what_will_go_and_then_erases_it(db, path, visitor, secret):
    visitor.go(f"{HOME}/at", pointer=str(secret)).click("Forget…", ".opened")
    assert visitor.all("section li")[:3] == [
        "The whole message, of 8 characters",
        "1 other revision",
        "1 note that cites it",
    ]
    assert visitor.click("Keep it").all(".opened .words") == ["PIN 2222"]

    visitor.click("Forget…", ".opened").click("Forget this message")
    assert visitor.all(".words") == texts(db) == ["Hi.", "Bye."] and "Forgotten" in visitor.text
    assert b"PIN" not in path.read_bytes() and b"has a card" not in path.read_bytes()


def test_a_source_that_has_grown_since_the_question_is_asked_about_again(db, visitor, secret):
    db.hide(source="chat", message="0")
    assert "3 messages, 1 of them hidden" in visitor.go(f"{HOME}/source/chat").click("Forget this source…").text
    db.add("One more.", source="chat")
    assert "4 messages" in visitor.click("Forget this source", status=409).text and len(texts(db)) == 3
    assert visitor.click("Forget this source").all("h1") == ["Sources"]
    assert db.stats()["messages"] == 0


def test_a_source_with_another_last_message_is_asked_about_again(db, visitor, secret):
    visitor.go(f"{HOME}/forget/source/chat")
    db.forget(source="chat", message="2")
    db.add("Unseen.", source="chat")
    visitor.click("Forget this source", status=409)


def test_the_question_shows_the_words_that_were_chosen(db, visitor):
    db.add({"role": "document", "content": "Filler. " * 500 + "The safe is behind the sofa."}, source="long")
    assert visitor.go(f"{HOME}/find", text="the safe").click("Forget…").all("mark") == ["The safe"]


def test_a_source_is_unhidden_only_after_a_question_and_never_hides_new_messages_unseen(db, visitor, secret):
    visitor.go(f"{HOME}/source/chat").click("Hide this source")
    assert "3 messages that are hidden now" in visitor.click("Unhide this source").text and texts(db) == []
    for message in "012":
        db.unhide(source="chat", message=message)
    assert "hide any new message" in visitor.go(f"{HOME}/hidden").text
    visitor.click("Hi.", ".list").click("Unhide this source").click("Unhide all of it")
    db.add("New.", source="chat")
    assert texts(db)[-1] == "New." and "Nothing is hidden" in visitor.click("Hidden").text


def test_a_note_is_forgotten_without_its_message(db, visitor, secret):
    db.add({"role": "note", "content": "A message, whatever its role."}, source="chat")
    assert visitor.go(f"{HOME}/notes").all(".words") == ["The user has a card."]
    assert "no notes" in visitor.click("Forget…").click("Forget this note").text
    assert "PIN 2222" in texts(db)


def test_a_folder_is_browsed_and_one_of_its_scopes_forgotten(tmp_path, visit, embedder):
    with prismdb.open_folder(tmp_path / "users", embedder=embedder) as folder:
        for name in ("ana", "ben"):
            folder.scope(name).add(f"I am {name}.")
        with visit(folder.path) as visitor:
            visitor.go("/token/").click("ben", "main").click("Forget this scope").click("Forget this scope")
            assert visitor.all(".list a") == folder.scopes() == ["ana"]


def test_a_correction_returns_only_to_a_page_of_ours(visitor, secret):
    visitor.go(f"{HOME}/hide/chat", "POST", back="//elsewhere.invalid/token/")
    assert visitor.response.url.path == f"{HOME}/" and visitor.response.url.host == "localhost"


@pytest.mark.parametrize("read_only", [False, True])
def test_following_every_link_changes_nothing(db, path, visit, secret, read_only):
    db.hide(source="chat", message="0")
    before = path.read_bytes(), path.stat().st_mtime_ns
    with visit(path, read_only) as visitor:
        waiting, seen, forms = {"/token/"}, set(), set()
        while waiting:
            seen.add(address := waiting.pop())
            page = visitor.go(address).page
            forms |= {form.attributes["action"] for form in page.css("form[method=post]")}
            links = {link.attributes["href"] for link in page.css("a[href^='/']")}
            waiting |= {link.partition("&back=")[0].partition("?back=")[0] for link in links} - seen
        for action in forms:
            assert visitor.client.get(action).status_code in (200, 405)
        assert bool(forms) == any("/forget/" in address for address in seen) == (not read_only)
        assert len(seen) > 15
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


@pytest.mark.parametrize("action", ["hide/chat", "unhide/chat", "hide", "forget/source/chat", "forget/scope"])
def test_read_only_refuses_every_correction(path, visit, secret, action):
    with visit(path, read_only=True) as visitor:
        assert "--read-only" in visitor.go(f"{HOME}/{action}", "POST", 403).text
