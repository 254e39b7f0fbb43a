import json
from datetime import UTC, datetime, timedelta

import pytest

import prismdb


def said(id, text, **more):
    return {"id": id, "role": "user", "content": text, **more}


def left(memory):
    return [row["id"] for row in memory.query("SELECT id FROM messages")]


@pytest.fixture(params=["file", "folder"])
def handle(request, tmp_path, embedder):
    opening = prismdb.open if request.param == "file" else prismdb.open_folder
    (tmp_path / "store").mkdir()
    with opening(tmp_path / "store" / "memory", embedder=embedder) as opened:
        yield opened


@pytest.fixture
def stored(tmp_path):
    return lambda: b"".join(file.read_bytes() for file in (tmp_path / "store").rglob("*") if file.is_file())


def test_a_predicate_reaches_old_revisions_old_metadata_and_hidden_messages(handle, stored):
    ana, bob = handle.scope("ana"), handle.scope("bob")
    ana.add([said("1", "A quetzal."), said("2", "Tagged.", metadata={"by": "x"}), said("3", "Stays.")], source="a")
    ana.add([said("1", "A sparrow."), said("2", "Tagged.", metadata={"by": "y"})], source="a")
    ana.add(said("4", "Another quetzal.", name="Zebedee"), source="therapy")
    ana.hide(source="therapy")
    bob.add(said("1", "Tagged too.", metadata={"by": "x"}), source="a")
    where = "text LIKE :bird OR meta.by = 'x'", {"bird": "%quetzal%"}

    before = stored()
    assert ana.forget_where(*where, dry_run=True) == 3
    assert stored() == before
    assert ana.forget_where(*where) == 3
    assert (left(ana), left(bob), ana.stats()["hidden"]) == (["3"], ["1"], 0)
    assert not any(word in stored() for word in (b"quetzal", b"sparrow", b"therapy", b"Zebedee"))
    assert handle.verify().ok


@pytest.mark.parametrize(
    "where",
    [
        "meta.pinned IS NULL",
        "meta.starred = FALSE",
        "meta.starred != TRUE",
        "meta.state != 'final'",
        "meta.state NOT IN ('final')",
        "text NOT LIKE '%Keep%'",
        "text LIKE '%Draft%' AND NOT (meta.state = 'final' OR meta.pinned IS NOT NULL)",
    ],
)
def test_a_message_is_not_erased_for_what_it_once_lacked(db, where):
    draft = {"state": "draft", "starred": False}
    db.add([said(name, "Draft.", metadata=draft) for name in ("kept", "gone")], source="a")
    db.add(said("kept", "Draft.", metadata={"pinned": True, "starred": True}), source="a")
    db.add([said("kept", "Keep.", metadata={"state": "final"}), said("gone", "Other.")], source="a")
    assert db.forget_where(where) == 1
    assert left(db) == ["kept"]


@pytest.mark.parametrize(
    "where",
    [
        "meta.card IS NOT NULL",
        "NOT meta.card != 'visa'",
        "text LIKE '%4111%' AND meta.pinned IS NULL",
        "NOT (text NOT LIKE '%4111%' OR role != 'user')",
    ],
)
def test_a_message_is_erased_for_what_it_once_held_however_that_is_put(db, where):
    db.add([said("gone", "It is 4111.", metadata={"card": "visa"}), said("kept", "Hello.")], source="a")
    db.add(said("gone", "Removed.", metadata={"card": None}), source="a")
    assert db.forget_where(where) == 1
    assert left(db) == ["kept"]


def test_a_predicate_finds_a_source_by_the_title_that_reads_show(db):
    for source in ("partly", "wholly"):
        db.add(said("1", "First.", metadata={"title": "Trip" if source == "wholly" else None}), source=source)
        db.add(said("2", "Second.", metadata={"title": "Trip"}), source=source)
    db.hide(source="partly", message="1")
    db.hide(source="wholly")
    assert db.query("SELECT title FROM sources") == [{"title": "Trip"}]
    assert db.forget_where("source_title IS NULL") == 0
    assert db.forget_where("source_title = 'Trip'") == 4


def test_a_hidden_source_that_was_erased_still_hides_what_it_gains(db, path, tmp_path):
    db.add(said("1", "First."), source="therapy")
    db.hide(source="therapy")
    db.forget_where("source = 'therapy'")
    db.export(tmp_path / "all.jsonl")
    with prismdb.open(tmp_path / "copy.prism", embedder=None) as copy:
        copy.restore(tmp_path / "all.jsonl")
        copy.unhide(source="therapy")
        copy.add(said("2", "Second."), source="therapy")
        assert left(copy) == ["2"]
    db.add(said("2", "Second."), source="therapy")
    assert left(db) == []
    db.unhide(source="therapy")
    assert left(db) == ["2"]
    db.forget_source("therapy")
    db.add(said("3", "Third."), source="therapy")
    assert left(db) == ["3"]


@pytest.mark.parametrize("where", ["", " \n", None, 5, "kind = 'span'", "role ="])
def test_an_empty_or_wrong_predicate_is_refused(db, where):
    db.add(said("1", "Stays."), source="a")
    with pytest.raises(prismdb.InputError):
        db.forget_where(where)
    assert left(db) == ["1"]


def test_nothing_is_rewritten_if_nothing_matches_and_all_at_once_if_much_does(handle, tmp_path):
    ana = handle.scope("ana")
    ana.add([said(str(n), f"Number {n}.") for n in range(50)], source="a")
    files = {file: file.stat().st_ino for file in (tmp_path / "store").rglob("*") if file.is_file()}
    assert ana.forget_where("source = ?", [None]) == handle.scope("nobody").forget_where("role = 'user'") == 0
    assert files == {file: file.stat().st_ino for file in (tmp_path / "store").rglob("*") if file.is_file()}
    with pytest.raises(KeyError), ana.batch():
        assert ana.forget_where("position < 40") == 40
        raise KeyError
    assert len(left(ana)) == 50
    assert ana.forget_where("role = 'user'") == 50
    assert handle.scopes() == []


def test_retention_goes_by_a_messages_date(db, tmp_path):
    old, cutoff = {"timestamp": "2020-05-01"}, datetime.now(UTC) - timedelta(days=1)
    db.add([said(name, f"{name}.", **old) for name in ("old", "hidden", "corrected", "redated")], source="chat")
    db.add(
        [said("corrected", "Corrected!"), said("redated", "Now.", timestamp=datetime.now(UTC)), said("new", "New.")],
        source="chat",
    )
    db.hide(source="chat", message="hidden")
    for name, change in (("same", None), ("changed", {}), ("changed under its date", old)):
        db.add({"id": name, "role": "document", "content": "First.", **old}, source=name)
        if change is not None:
            db.add({"id": name, "role": "document", "content": "Second.", **change}, source=name)
    (tmp_path / "log.json").write_text(json.dumps([said("undated", "No date.")]))
    db.add_file(tmp_path / "log.json", source="log")

    assert db.forget_before(cutoff, dry_run=True) == db.forget_before(cutoff) == prismdb.RetentionReport(4, {"log": 1})
    assert left(db) == ["redated", "new", "changed", "changed under its date", "undated"]
    assert db.stats()["hidden"] == 0


def test_a_bare_day_starts_at_the_askers_midnight(db):
    db.add(said("1", "Late.", timestamp="2024-03-01T02:00:00Z"), source="chat")
    assert db.forget_before("2024-03-01", dry_run=True).erased == 0
    assert db.scope("default", "America/Los_Angeles").forget_before("2024-03-01", dry_run=True).erased == 1


def test_a_note_is_erased_alone(handle, stored):
    ana = handle.scope("ana")
    [pointer] = ana.add(said("1", "Birds."), source="a").pointers
    note, other = (
        ana.add_capsule("A quetzal.", cites=pointer, kind="zoology"),
        ana.add_capsule("A wren.", cites=pointer),
    )
    [span] = ana.search("birds", mode="text")
    ana.link(note, span.id, "about")
    ana.hide(source="a")
    ana.forget_note(note)
    ana.unhide(source="a")
    assert [row["id"] for row in ana.query("SELECT id FROM capsules WHERE kind IN ('span', 'note')")] == [
        span.id,
        other,
    ]
    assert b"quetzal" not in stored() and b"zoology" not in stored() and handle.verify().ok
    for id in (note, span.id):
        with pytest.raises(prismdb.NotFoundError, match="no note"):
            ana.forget_note(id)


@pytest.mark.parametrize("into", [prismdb.open, prismdb.open_folder])
def test_one_scope_is_exported_whole_and_alone_and_joins_other_scopes(handle, tmp_path, embedder, into):
    ana, export = handle.scope("ana"), tmp_path / "ana.jsonl"
    for memory, word in ((ana, "quetzal"), (handle.scope("bob"), "walrus")):
        [pointer, *_] = memory.add([said(n, f"{word} {n}") for n in "123"], source=word, title=word).pointers
        memory.add(said("1", f"{word} revised"), source=word)
        memory.add_capsule(f"{word} note", cites=pointer)
        memory.hide(source=word, message="2")
        memory.forget(source=word, message="3")
    handle.export(export, scope="ana")
    text = export.read_text()
    assert all(f"quetzal {each}" in text for each in ("1", "2", "revised", "note"))
    assert "walrus" not in text and '"bob"' not in text
    assert len({json.loads(line).get("scope_hash") for line in text.splitlines()} - {None}) == 1

    with into(tmp_path / "other", embedder=embedder) as other:
        other.scope("cyd").add("Here first.")
        other.restore(export)
        assert other.scopes() == ["ana", "cyd"]
        assert other.scope("ana").recall("quetzal").text == ana.recall("quetzal").text
        assert other.scope("ana").add(said("3", "quetzal 3"), source="quetzal").skipped == 1
        with pytest.raises(prismdb.StorageError, match=r"'ana' .* holds messages already"):
            other.restore(export)
    with pytest.raises(prismdb.NotFoundError, match="no scope 'anna'"):
        handle.export(tmp_path / "none.jsonl", scope="anna")
    assert not (tmp_path / "none.jsonl").exists()


def test_an_erased_scope_stays_so_when_its_export_joins_a_folder(db, tmp_path, embedder):
    db.scope("ana").add(said("1", "A quetzal."), source="a")
    db.forget_scope("ana")
    db.export(tmp_path / "all.jsonl")
    with prismdb.open_folder(tmp_path / "memories", embedder=embedder) as folder:
        folder.scope("bob").add("Here first.")
        folder.restore(tmp_path / "all.jsonl")
        assert folder.scope("ana").add(said("1", "A quetzal."), source="a").skipped == 1
