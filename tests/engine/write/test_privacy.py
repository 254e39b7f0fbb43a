import json
import subprocess
import sys
import tempfile

import pytest

import prismdb

CHAT = [
    {"id": "1", "role": "user", "content": "Our offsite is in Lisbon, and we use Postgres."},
    {"id": "2", "role": "assistant", "content": "Noted: the offsite is in Lisbon."},
    {
        "id": "3",
        "role": "user",
        "content": "We switched the offsite from Lisbon to Porto for Zeldaqx. Always ask Zeldaqx.",
    },
    {"id": "4", "role": "assistant", "content": "Then the offsite needs a new hotel."},
]


def everything_readable(db):
    statements = [
        "SELECT * FROM capsules",
        "SELECT * FROM messages",
        "SELECT * FROM edges",
        "SELECT * FROM capsules MATCH 'offsite' FOLLOW next, updates, part_of, derived_from, same_entity DEPTH 3",
    ]
    kinds = ["span", "note", "exchange", "timeline", "update", "summary", "instruction"]
    pack = db.recall("Where is the offsite?")
    reads = [pack, pack.to_html(), db.search("offsite", k=50, kind=kinds), db.messages("chat"), db.stats()]
    reads += [db.context("Where is the offsite?", source="chat"), *map(db.query, statements)]
    return repr(reads).lower()


@pytest.fixture
def secret(db):
    """The pointer to the turn that names Zeldaqx, with a note and a link on it."""
    pointers = db.add(CHAT, source="chat").pointers
    note = db.add_capsule("The offsite moved for Zeldaqx.", cites=[pointers[0], pointers[2]])
    db.link(db.search("hotel")[0].id, note, "about")
    assert "zeldaqx" in everything_readable(db)
    return pointers[2]


def test_hiding_acts_on_every_read_of_every_handle_until_unhidden(db, path, secret):
    before = everything_readable(db).count("zeldaqx")
    with prismdb.open(path, embedder=None) as other:
        other.hide(source="chat", message="3")
        assert "zeldaqx" not in everything_readable(db)
        with pytest.raises(prismdb.NotFoundError, match="hidden"):
            db.resolve(secret)
        other.unhide(source="chat", message=3)
    assert everything_readable(db).count("zeldaqx") == before


def test_a_hidden_source_hides_what_it_gains(db):
    db.add("First secret.", source="chat")
    db.hide(source="chat")
    db.add("Second secret.", source="chat")
    assert db.search("secret") == db.sources() == []
    db.unhide(source="chat")
    assert len(db.search("secret")) == 2


def test_forgetting_reaches_derived_capsules_notes_and_other_handles(db, path, secret):
    with prismdb.open(path, embedder=None) as other:
        other.forget(source="chat", message="3")
    assert "zeldaqx" not in everything_readable(db)
    assert b"zeldaqx" not in path.read_bytes().lower()
    assert db.search("Lisbon", kind="exchange")
    assert (db.stats()["pending"], db.stats()["kinds"]["note"], db.verify().problems) == (0, 0, [])


def test_forgetting_takes_every_revision_and_the_vectors(db, path, embedder):
    db.add(
        [{"id": "1", "role": "user", "content": f"{word} " + "a b c d e f g h"} for word in ("Oldqx", "Newqx")],
        source="s",
    )
    db.add("Kept.", source="other")
    vector = embedder.embed(["Oldqx a b c d e f g h"])[0]
    codes = (vector / abs(vector).max() * 127).round().astype("int8").tobytes()
    assert codes in path.read_bytes()
    size, embedded = path.stat().st_size, len(embedder.seen)
    path.chmod(0o640)
    db.forget(source="s", message="1")
    assert not any(trace in path.read_bytes() for trace in (b"Oldqx", b"Newqx", codes))
    assert path.stat().st_size < size
    assert path.stat().st_mode & 0o777 == 0o640
    assert len(embedder.seen) == embedded


def test_no_trace_is_left_in_snapshots_or_temporary_files_while_another_process_idles(path, tmp_path, monkeypatch):
    temporary = tmp_path / "temporary"
    leftover = temporary / "prismdb-index-of-a-killed-process" / "files"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    script = "import prismdb, sys; db = prismdb.open(sys.argv[1])\nwhile input(len(db.search('zeldaqx'))): pass"
    with prismdb.open(path, embedder=None) as db:
        db.add(CHAT, source="chat")
        db.add([{"role": "tool", "content": f"filler {n}"} for n in range(8300)], source="filler")
        assert "text" in db.stats()["snapshots"]
        with subprocess.Popen(
            [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as idle:
            assert idle.stdout.read(1) == b"1"
            leftover.mkdir(parents=True)
            (leftover / "segment").write_text("zeldaqx")
            db.forget_source("chat")
            db.close()
            assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]
            assert b"zeldaqx" not in path.read_bytes().lower()
            assert idle.communicate(b"again\n\n")[0] == b"0"


def test_forgetting_a_scope_erases_its_name_and_spares_the_others(db, path):
    db.scope("aliceqx").add("Private words.")
    db.scope("bob").add("Words of Bob.")
    db.forget_scope("aliceqx")
    assert db.scopes() == ["bob"]
    assert [hit.text for hit in db.scope("bob").search("words")] == ["Words of Bob."]
    assert b"aliceqx" not in path.read_bytes()
    assert b"Private" not in path.read_bytes()


def test_a_name_that_matches_nothing_raises_and_erases_nothing(db):
    db.add(CHAT, source="chat")
    for call in (
        lambda: db.forget_scope(""),
        lambda: db.forget_scope("nobody"),
        lambda: db.forget_source("%"),
        lambda: db.forget(source="chat", message="9"),
        lambda: db.forget(source="chat", message=None),
        lambda: db.hide(source="chat", message=None),
        lambda: db.unhide(source=None),
    ):
        with pytest.raises(prismdb.PrismError):
            call()
    assert len(db.messages("chat")) == 4


def test_a_batch_of_writes_and_erasures_is_one_commit(db, path):
    db.add(CHAT, source="chat")
    with pytest.raises(prismdb.NotFoundError), db.batch():
        db.forget(source="chat", message="1")
        db.forget(source="chat", message="9")
    assert len(db.messages("chat")) == 4
    with db.batch():
        db.forget(source="chat", message="1")
        db.forget(source="chat", message="3")
        db.add("Added.", source="chat")
        db.scope("bob").add("Also added.")
    assert [message.content[:5] for message in db.messages("chat")] == ["Noted", "Then ", "Added"]
    assert (db.scope("bob").stats()["vectors"], db.verify().problems) == (1, [])


@pytest.mark.parametrize("with_ids", [True, False])
def test_importing_again_brings_nothing_back_unless_asked(db, tmp_path, with_ids):
    transcript = tmp_path / "chat.json"
    transcript.write_text(json.dumps([{k: v for k, v in each.items() if with_ids or k != "id"} for each in CHAT]))
    pointer = db.add_file(transcript).pointers[2]
    db.forget(source=pointer.source, message=pointer.message)
    report = db.add_file(transcript)
    assert (report.added, report.unchanged, [skip.reason for skip in report.skips]) == (0, 3, ["forgotten earlier"])
    assert db.add_file(transcript, revive=True).added == 1


def test_add_keeps_out_the_forgotten_words_but_may_reuse_their_id(db):
    db.add(CHAT, source="chat")
    db.forget_source("chat")
    assert db.add(CHAT, source="chat").skipped == 4
    assert db.add({"id": "1", "role": "user", "content": "A new start."}, source="chat").added == 1


def test_forgotten_words_do_not_return_over_a_redaction(db, tmp_path):
    transcript = tmp_path / "chat.json"
    transcript.write_text(json.dumps(CHAT))
    db.add_file(transcript, source="chat")
    db.forget(source="chat", message="3")
    db.add({"id": "3", "role": "user", "content": "[redacted]"}, source="chat")
    assert db.add_file(transcript, source="chat").skipped == db.add(CHAT, source="chat").skipped == 1
    assert db.search("Zeldaqx", mode="text") == []


def test_hidden_text_never_reaches_the_embedder(db, embedder):
    db.add(CHAT, source="chat")
    db.add("Open.", source="diary")
    db.hide(source="diary")
    db.hide(source="chat", message="1")
    embedder.seen.clear()
    db.add("Secret entry.", source="diary")
    db.add({"id": "1", "role": "user", "content": "Secret revision."}, source="chat")
    with db.batch():
        db.add(["Plain.", {"id": "9", "role": "user", "content": "Secret batch."}], source="chat")
        db.hide(source="chat", message="9")
    assert embedder.seen == ["Plain."]


def test_a_note_is_not_embedded_while_its_second_source_is_hidden(path, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        db.add_capsule("On both.", cites=[db.add(text, source=text).pointers[0] for text in ("Open.", "Secret.")])
        db.hide(source="Secret.")
        assert db.maintain().done and not {"On both.", "Secret."} & set(embedder.seen)
        db.unhide(source="Secret.")
        assert db.maintain().done and "On both." in embedder.seen


def test_a_source_stays_hidden_when_its_last_message_is_forgotten(db, tmp_path):
    db.add(CHAT[0], source="chat")
    db.hide(source="chat")
    db.forget(source="chat", message="1")
    db.export(tmp_path / "all.jsonl")
    with prismdb.open(tmp_path / "new.prism", embedder=None) as restored:
        restored.restore(tmp_path / "all.jsonl")
        for each in (db, restored):
            assert each.search("offsite") == []
            each.add(CHAT[1], source="chat")
            assert each.search("offsite") == []
            each.forget_source("chat")
            assert each.scopes() == []


def test_names_that_would_fall_into_one_scope_are_refused(db):
    with pytest.raises(prismdb.InputError, match="Unicode"):
        db.scope("\ud800")


def test_an_answer_does_not_rest_on_a_note_whose_second_source_was_hidden_meanwhile(db, secret):
    def ask(reader):
        return db.answer("Why did the offsite move for Zeldaqx?", reader=reader, kind="note")

    assert ask(lambda prompt: "For Zeldaqx [1].").citations
    assert ask(lambda prompt: db.hide(source="chat", message="3") or "For Zeldaqx [1].").abstained
