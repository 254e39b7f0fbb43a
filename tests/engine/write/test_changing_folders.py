import json
import os
import shutil
from pathlib import Path

import pytest

import prismdb
from prismdb import SourceChange
from prismdb.formats.common import containers
from tests.agent_logs import Log

LEASE = "".join(
    f"Clause {number} of the lease says that the tenant waters plant {number}.\n\n" * 4 for number in range(12)
)


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes" / "home").mkdir(parents=True)
    (folder / "lease.md").write_text(LEASE)
    (folder.parent / "todo.txt").write_text("Buy milk.")
    return folder.parent


@pytest.fixture(params=[None, "mine"])
def load(request, db, notes):
    """Imports the folder, with or without a name of its own. Sources are given by what follows that."""
    prefix = f"{request.param or notes}/"

    def run(**options):
        report = db.add_file(notes, source=request.param, **options)
        run.changes = [
            (each.kind, *(name.removeprefix(prefix) for name in (each.source, each.successor) if name))
            for each in report.changes
        ]
        run.shown = sorted(name.removeprefix(prefix) for name in db.sources())
        return report

    run.prefix = prefix
    run()
    return run


@pytest.mark.parametrize("moved", ["home", "home/lease.md"])
def test_a_document_that_is_gone_is_hidden_and_returns_with_its_file(load, notes, tmp_path, moved):
    (notes / moved).rename(tmp_path / "away")
    assert load().hidden == 1
    assert (load.changes, load.shown) == ([("gone", "home/lease.md")], ["todo.txt"])
    assert not load().changes
    (tmp_path / "away").rename(notes / moved)
    assert load().added == 0
    assert (load.changes, load.shown) == ([("returned", "home/lease.md")], ["home/lease.md", "todo.txt"])


def test_a_rename_is_followed_with_its_title_notes_and_vectors(load, db, notes, embedder):
    old = load.prefix + "home/lease.md"
    db.describe(old, title="The flat")
    db.add_capsule("Plants matter.", cites=db.messages(old)[0].pointer.with_range(0, 6))
    embedder.seen.clear()
    (notes / "home" / "lease.md").rename(notes / "flat.md")
    load(group_messages=1)
    assert (load.changes, load.shown) == ([("renamed", "home/lease.md", "flat.md")], ["flat.md", "todo.txt"])
    [note] = db.search("matter", mode="text")
    assert (note.pointer.source, db.resolve(note.pointer)) == (load.prefix + "flat.md", "Clause")
    assert db.recall("tenant").items[0].title == "The flat" and not any("Clause" in text for text in embedder.seen)


def test_what_the_user_hid_stays_hidden_when_it_returns_or_is_renamed_and_edited(load, db, notes, embedder):
    db.hide(source=load.prefix + "home/lease.md")
    (notes / "home" / "lease.md").unlink()
    load()
    for name, text in [("home/lease.md", LEASE), ("flat.md", LEASE + "A secret addendum."), ("home/lease.md", LEASE)]:
        for file in notes.rglob("*.md"):
            file.unlink()
        (notes / name).write_text(text)
        load()
        assert load.shown == ["todo.txt"]
    assert "addendum" not in repr(embedder.seen)


def test_what_the_user_forgot_stays_so_under_another_name(load, db, notes):
    db.forget_source(load.prefix + "home/lease.md")
    (notes / "home" / "lease.md").rename(notes / "flat.md")
    assert [skip.reason for skip in load().skips] == ["forgotten earlier"]
    assert load(revive=True).added == 1


def test_a_gone_document_that_the_user_brings_back_stays(load, db, notes):
    (notes / "todo.txt").write_text("\n")
    load()
    assert load.shown == ["home/lease.md"]
    db.unhide(source=load.prefix + "todo.txt")
    db.reindex()
    assert not load().changes and "todo.txt" in load.shown


def test_a_missing_empty_or_unreadable_folder_or_a_narrower_import_is_no_deletion(load, db, notes, monkeypatch):
    before, scandir = db.sources(), os.scandir
    assert not db.add_file(notes / "home", source=load.prefix + "home").changes
    with monkeypatch.context() as patch:  # permissions do not bind root

        def refusing(path):
            if Path(path).name == "home":
                raise PermissionError(13, "Permission denied")
            return scandir(path)

        patch.setattr(os, "scandir", refusing)
        assert [skip.reason for skip in load().skips] == ["unreadable"]
    shutil.rmtree(notes)
    for prepare in (lambda: None, notes.mkdir, (notes / ".DS_Store").touch):
        prepare()
        with pytest.raises(prismdb.InputError):
            load()
    assert db.sources() == before


def test_two_folders_under_one_name_leave_each_other_alone(db, notes, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "plan.md").write_text("Go north.")
    for folder in (notes, tmp_path / "other", notes):
        assert not db.add_file(folder, source="mine").changes
    assert len(db.sources()) == 3


def test_logs_chats_mail_and_archives_are_never_hidden(db, notes):
    log = Log(notes / "shop", "/w/shop").user("Fix it.")
    (saved := log.path.with_suffix("") / "tool-results").mkdir(parents=True)
    (saved / "out.txt").write_text("Done.")
    (notes / "shop" / "chat.csv").write_text("speaker,text\nAda,Hello.\n")
    (notes / "shop" / "server.log").write_text("Started.")
    (notes / "shop" / "hi.eml").write_text("From: ada@example.com\nSubject: Hi\nMessage-ID: <1@x>\n\nHello.\n")
    shutil.make_archive(notes / "shop" / "old", "zip", notes / "home")
    db.add_file(notes)
    shutil.rmtree(notes / "shop")
    assert not db.add_file(notes).changes and len(db.sources()) == 8


def test_unchanged_files_are_not_read_again(load, db, notes, monkeypatch, path):
    opened, open_file = set(), containers.open_file
    monkeypatch.setattr(containers, "open_file", lambda file: opened.add(file.name) or open_file(file))
    before, report = path.read_bytes(), load()
    assert (opened, report.unchanged, path.read_bytes() == before) == (set(), 2, True)
    assert sorted(map(db.resolve, report.pointers)) == ["Buy milk.", LEASE]

    status = (notes / "todo.txt").stat()
    (notes / "todo.txt").write_text("Buy eggs.")
    os.utime(notes / "todo.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    report = load()
    assert (opened, report.revised, report.unchanged) == ({"todo.txt"}, 1, 1)
    assert load(metadata={"team": "a"}).revised == 2


def test_a_fork_of_a_log_that_is_left_unread_repeats_none_of_it(db, tmp_path):
    log = Log(tmp_path / "logs", "/w/shop").user("Fix it.").assistant("Fixed.")
    db.add_file(log.path.parent)
    fork = Log(log.path.parent, "/w/shop", 2)
    fork.path.write_text(log.path.read_text().replace(log.session, fork.session))
    fork.last, fork._count = log.last, 2
    fork.user("And the other?")
    assert db.add_file(log.path.parent).added == 1


def test_a_stored_note_gains_its_date(db, tmp_path):
    (note := tmp_path / "2024-03-06.md").write_text("Rain.")
    db.add_file(shutil.copy(note, tmp_path / "undated.md"), source="note")
    assert [db.add_file(note, source="note").revised for _ in range(2)] == [1, 0]
    assert db.messages("note")[0].timestamp.date().isoformat() == "2024-03-06"


@pytest.mark.parametrize(("key", "keeps_date"), [("date", True), ("created", False)])
def test_an_edit_keeps_a_notes_date_but_not_the_day_of_its_creation(db, tmp_path, key, keeps_date):
    for rent in (1000, 1500, 1500):
        (note := tmp_path / "IntelliJ 2023.2.5.txt").write_text(f"---\n{key}: 2020-01-01\n---\nThe rent is {rent}.")
        db.add_file(note, source="note")
    [message] = db.messages("note")
    assert (message.timestamp.year == 2020, message.pointer.revision) == (keeps_date, 2)
    assert "1000" in db.search("rent", as_of="2021-01-01")[0].text


CHAT = "25/04/2024, 09:15 - Ada: The vet is at nine.\n25/04/2024, 09:16 - Ben: Do not feed him.\n"
MAIL = "From: Ada <ada@example.com>\nDate: Thu, 25 Apr 2024 09:15:00 +0200\nSubject: Vet\n\nDo not feed him.\n"


@pytest.mark.parametrize("source", [None, "mine"])
@pytest.mark.parametrize("then", ["kept", "hidden", "forgotten"])
@pytest.mark.parametrize(("name", "text"), [("chat.txt", CHAT), ("vet.eml", MAIL)])
def test_a_raw_document_is_superseded_by_its_messages(db, tmp_path, name, text, then, source):
    (file := tmp_path / name).write_text(text)
    old = db.add_file(file, format="text", source=source).pointers[0].source
    {"kept": lambda: None, "hidden": lambda: db.hide(source=old), "forgotten": lambda: db.forget_source(old)}[then]()
    report = db.add_file(file, source=source, group_messages=1)
    found = [(hit.role, hit.timestamp.day) for hit in db.search("feed", mode="text")]
    assert found == [("user", 25)] * (then == "kept")
    assert report.changes == [SourceChange("superseded", old)] * (then != "forgotten")
    assert bool(report.added) == (then != "forgotten")
    again = db.add_file(file, source=source)
    assert not (again.added or again.changes)


def test_peoples_words_are_embedded_first_and_newest_first_and_tool_output_last(path, embedder):
    roles = ["tool", "assistant", "user", "tool_call", "user", "assistant"]
    days = [6, 1, 4, 5, 2, 3]
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        for role, day in zip(roles, days, strict=True):
            db.add({"role": role, "content": f"day {day}", "timestamp": f"2024-03-0{day}"})
        while not db.maintain(budget=7).done:
            pass
    assert [text for text in embedder.seen if text.startswith("day ")] == [f"day {day}" for day in (4, 2, 3, 1, 5, 6)]


def test_what_a_better_reader_finds_in_an_erased_conversation_stays_out(db, tmp_path):
    def load(*ids):
        (file := tmp_path / "chat.json").write_text(
            json.dumps([{"id": each, "role": "user", "content": each} for each in ids])
        )
        db.add_file(file, source="chat")
        return [message.content for message in db.messages("chat")]

    load("a", "c")
    db.forget_source("chat")
    assert [load("a", "b", "c", "c#2", "later") for _ in range(2)] == [["later"]] * 2
    assert load(*"123456", "a", "later") == ["later", *"123456"]


def telegram(file, *ids):
    messages = [
        {
            "id": each,
            "type": "message",
            "date_unixtime": str(1_700_000_000 + each),
            "from": "Ada",
            "text": f"Word {each}.",
        }
        for each in ids
    ]
    file.write_text(json.dumps({"name": "Ada", "type": "personal_chat", "id": 7, "messages": messages}))
    return file


def shown(db):
    return sorted(row["text"] for row in db.query("SELECT text FROM messages"))


def test_each_old_message_keeps_its_own_state_and_one_without_a_successor_stays(db, tmp_path):
    old = db.add_file(file := telegram(tmp_path / "result.json", 1, 2, 3, 4, 5), format="messages").pointers[0].source
    db.hide(source=old, message="3")
    db.forget(source=old, message="4")
    db.add_file(telegram(file, 2, 3, 4, 5, 6))
    db.add_file(telegram(tmp_path / "later.json", 2, 3, 4, 5, 6))
    assert shown(db) == ["Word 1.", "Word 2.", "Word 5.", "Word 6."]
    assert [message.content for message in db.messages(old)] == ["Word 1."]


@pytest.mark.parametrize("then", ["hidden", "forgotten"])
def test_a_chat_that_was_put_away_stays_so_in_a_copy_at_another_path(db, tmp_path, then):
    (file := tmp_path / "chat.txt").write_text(CHAT)
    copy, old = shutil.copy(file, tmp_path / "later.txt"), db.add_file(file, format="text").pointers[0].source
    db.hide(source=old) if then == "hidden" else db.forget_source(old)
    for each in (copy, file) if then == "hidden" else (file, copy):
        db.add_file(each)
    assert shown(db) == []


@pytest.mark.parametrize("erased", ["the copy", "a message"])
def test_a_superseded_copy_can_be_erased_and_goes_with_any_of_its_messages(db, tmp_path, path, erased):
    (file := tmp_path / "chat.txt").write_text(CHAT)
    old = db.add_file(file, format="text").pointers[0].source
    first = db.add_file(file).pointers[0]
    db.forget_source(old) if erased == "the copy" else db.forget(source=first.source, message=first.message)
    assert db.stats()["hidden"] == 0
    file.write_text(CHAT + "26/04/2024, 08:00 - Ada: He is fine.\n")
    assert db.add_file(file).added == 1


def test_a_forgotten_mail_stays_out_when_a_later_export_puts_it_in_another_thread(db, tmp_path):
    (file := tmp_path / "vet.eml").write_text(f"Message-ID: <2@x>\n{MAIL}")
    db.forget_source(db.add_file(file).pointers[0].source)
    file.write_text(f"Message-ID: <2@x>\nReferences: <1@x>\n{MAIL}")
    assert [skip.reason for skip in db.add_file(file).skips] == ["forgotten earlier"]


def test_a_raw_copy_stays_if_its_file_has_lost_its_start(db, tmp_path):
    (file := tmp_path / "chat.txt").write_text(CHAT)
    db.add_file(file, format="text")
    file.write_text(CHAT.replace("25/04", "26/04").replace("vet", "bank"))
    assert not db.add_file(file).changes and db.search("vet", mode="text")


def test_forgetting_a_renamed_document_erases_it_under_its_earlier_names(load, db, notes):
    for old, new in [("home/lease.md", "flat.md"), ("flat.md", "house.md")]:
        (notes / old).rename(notes / new)
        (notes / new).write_text(f"# {new}\n\n{LEASE}")
        load()
    db.forget_source(load.prefix + "house.md")
    db.export(export := notes.with_name("all.jsonl"))
    assert "Clause" not in export.read_text() and "flat" not in export.read_text()


def test_a_short_hidden_note_stays_so_when_it_is_edited_and_renamed_or_its_name_is_reused(load, db, notes):
    secret = "The results came back today, and the doctor wants to see me again before the end of the month."
    for name in ("a.md", "today.md"):
        (notes / name).write_text(secret if name == "a.md" else "A secret.")
    load()
    for name in ("a.md", "today.md"):
        db.hide(source=load.prefix + name)
    (notes / "a.md").unlink()
    (notes / "b.md").write_text(f"Note. {secret} Ok.")
    (notes / "today.md").rename(notes / "old.md")
    (notes / "today.md").write_text("A new day.")
    assert load().hidden == 0 and load.shown == ["home/lease.md", "todo.txt"]


def test_a_file_that_came_alone_or_lies_in_the_cloud_is_not_gone(db, notes):
    (alone := notes / "contract.md").write_text("Sign here.")
    db.add_file(alone)
    alone.unlink()
    db.add_file(notes)
    (notes / "todo.txt").rename(notes / ".todo.txt.icloud")
    assert not db.add_file(notes).changes and len(db.sources()) == 3


def cited(db, word):
    """For each note with that word, what it cites."""
    notes = [hit for hit in db.search(word, mode="text") if hit.kind == "note"]
    return [[db.resolve(pointer) for pointer in note.pointers] for note in notes]


@pytest.mark.parametrize("source", [None, "mine"])
def test_notes_on_a_raw_copy_move_to_its_messages_and_are_erased_with_those(db, tmp_path, source):
    text = CHAT + "26/04/2024, 08:00 - Ada: Do not feed him.\nReally: not.\n"
    (file := tmp_path / "chat.txt").write_text(text)
    [whole] = db.add_file(file, format="text", source=source).pointers
    db.add_capsule("Alpha.", cites=whole.with_range(text.index("vet"), text.index(" at nine")))
    db.add_capsule("Beta.", cites=whole)
    db.add_capsule("Gamma.", cites=whole.with_range(text.index("26/04"), text.index(": not")))
    last = db.add_file(file, source=source, group_messages=1).pointers[-1]
    assert cited(db, "alpha") == [["vet is"]]
    assert cited(db, "beta") == [["The vet is at nine.", "Do not feed him.", "Do not feed him.\nReally: not."]]
    assert cited(db, "gamma") == [["Do not feed him.\nReally"]]
    db.forget(source=last.source, message=last.message)
    assert [len(cited(db, word)) for word in ("alpha", "beta", "gamma")] == [1, 0, 0] and db.verify().ok


def test_a_note_on_the_headers_of_a_raw_mail_moves_to_the_mail(db, tmp_path):
    (file := tmp_path / "vet.eml").write_text(MAIL)
    db.add_capsule("Alpha.", cites=db.add_file(file, format="text").pointers[0].with_range(0, 27))
    assert cited(db, "alpha") == [["From: Ada <ada@example.com>"]]
    [mail] = db.add_file(file).pointers
    assert cited(db, "alpha") == [[db.resolve(mail)]]


def test_a_note_follows_old_messages_over_many_commits_and_is_forgotten_with_its_originals(db, tmp_path):
    old = db.add_file(file := telegram(tmp_path / "result.json", 1, 2, 3, 4), format="messages").pointers
    db.add_capsule("Alpha.", cites=old)
    db.add_file(file, group_messages=1)
    assert cited(db, "alpha") == [["Word 1.", "Word 2.", "Word 3.", "Word 4."]]
    assert db.stats()["kinds"]["note"] == 5  # one more for each commit, and not twice as many
    db.forget_note(db.search("alpha", mode="text")[0].id)
    assert db.stats()["kinds"]["note"] == 0


def test_a_note_follows_a_document_that_is_renamed_and_edited_if_its_words_are_still_there(load, db, notes):
    whole = db.messages(load.prefix + "home/lease.md")[0].pointer
    for word, clause in [("Alpha.", "Clause 3 of"), ("Beta.", "Clause 5 of")]:
        db.add_capsule(word, cites=whole.with_range(LEASE.index(clause), LEASE.index(clause) + len(clause)))
    (notes / "home" / "lease.md").unlink()
    (notes / "flat.md").write_text("# Flat\n\n" + LEASE.replace("Clause 5 ", "Part 5 "))
    load()
    assert (cited(db, "alpha"), cited(db, "beta")) == ([["Clause 3 of"]], [])


def test_a_note_on_documents_that_are_renamed_in_turn_is_copied_once_each_and_forgotten_by_its_first_id(db, notes):
    files = [notes / f"{number}.md" for number in range(4)]
    for number, file in enumerate(files):
        file.write_text(f"Day {number}.")
    first_id = db.add_capsule("Alpha.", cites=db.add_file(notes).pointers)
    for file in files:
        file.rename(file.with_stem(f"day {file.stem}"))
        db.add_file(notes)
    assert (len(cited(db, "alpha")), db.stats()["kinds"]["note"]) == (1, 5)
    db.forget_note(first_id)
    assert db.stats()["kinds"]["note"] == 0


def write_chat(file, texts, timed=False):
    rows = (f"Ada,{text}" + f",2024-04-25 09:{minute:02}" * timed for minute, text in enumerate(texts))
    file.write_text("\n".join(["speaker,text" + ",time" * timed, *rows]))


@pytest.mark.parametrize(("timed", "turns", "gained"), [(False, 3, 0), (False, 10, 10), (True, 2, 5)])
def test_what_the_user_hid_of_a_chat_stays_hidden_under_another_name(load, db, notes, embedder, timed, turns, gained):
    write_chat(notes / "a.csv", [f"Secret {n}" for n in range(turns)], timed)
    write_chat(notes / "b.csv", ["Open", "Secret words"], timed)
    load()
    db.hide(source=load.prefix + "a.csv")
    db.hide(source=load.prefix + "b.csv", message=db.messages(load.prefix + "b.csv")[1].pointer.message)
    (notes / "a.csv").unlink()
    write_chat(notes / "home" / "c.csv", [f"Secret {n}" for n in range(turns + gained)], timed)
    shutil.copy(notes / "b.csv", notes / "d.csv")
    embedder.seen.clear()
    load(group_messages=4)
    assert load.changes == [("renamed", "a.csv", "home/c.csv")]
    assert not db.search("secret", mode="text") and "Secret" not in repr(embedder.seen)
    assert [message.content for message in db.messages(load.prefix + "d.csv")] == ["Open"]


@pytest.mark.parametrize("group", [1, 100])
def test_a_hidden_chat_hides_neither_one_that_opens_alike_nor_a_copy_that_was_already_there(load, db, notes, group):
    greeting = ["Hello", "How can I help?"]
    for name in ("a.csv", "b.csv"):
        write_chat(notes / name, greeting)
    load()
    db.hide(source=load.prefix + "a.csv")
    write_chat(notes / "b.csv", [*greeting, "Bye"])
    write_chat(notes / "c.csv", [*greeting, "Where is my parcel?"])
    load(group_messages=group)
    assert [len(db.messages(load.prefix + name)) for name in ("b.csv", "c.csv")] == [3, 3]


def test_a_copy_that_the_user_has_shown_again_stays_shown(load, db, notes):
    turns = [f"Turn {number}" for number in range(10)]
    write_chat(notes / "a.csv", turns)
    load()
    db.hide(source=load.prefix + "a.csv")
    write_chat(notes / "b.csv", [*turns, "Oops"])
    load()
    db.unhide(source=(copy := load.prefix + "b.csv"))
    db.forget(source=copy, message=db.messages(copy)[-1].pointer.message)  # so its file counts as unread
    write_chat(notes / "b.csv", [*turns, "More"])
    load()
    assert len(db.messages(copy)) == 11


def test_a_forgotten_chat_with_times_stays_out_under_another_name(load, db, notes):
    write_chat(notes / "a.csv", ["Secret", "Yes"], timed=True)
    load()
    db.forget_source(load.prefix + "a.csv")
    (notes / "a.csv").unlink()
    write_chat(notes / "home" / "b.csv", ["Secret", "Yes", "Yes"], timed=True)
    assert [skip.reason for skip in load().skips] == ["forgotten earlier"] * 2
    assert [message.timestamp.minute for message in db.messages(load.prefix + "home/b.csv")] == [2]
