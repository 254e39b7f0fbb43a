import pytest

import prismdb


def finds(db, word="Haus"):
    return bool(db.search(word, mode="text"))


@pytest.mark.parametrize(
    ("language", "written", "asked", "stop_words"),
    [
        ("de", "Die Häuser sind alt.", "Haus", "Die Katzen sind"),
        ("es", "Las canciones son largas.", "canción", "Las vacas son"),
        ("FR", "Les chevaux sont là.", "cheval", "Les vaches sont"),
        ("pt-BR", "Os professores não vieram.", "professora", "Os gatos não"),
    ],
)
def test_a_language_picks_stems_and_stop_words(path, language, written, asked, stop_words):
    with prismdb.open(path, embedder=None, language=language) as db:
        db.add(written)
        assert finds(db, asked) and not finds(db, stop_words)
        assert db.recall(asked).items[0].text == written


def test_the_file_keeps_its_language(path, tmp_path, embedder):
    with prismdb.open(path, embedder=embedder, language="de") as db:
        db.add(["Die Häuser sind alt.", {"role": "user", "content": "Weg damit.", "id": "x"}], source="chat")
    with prismdb.open(path, embedder=embedder) as db:
        for change in (lambda: db.forget(source="chat", message="x"), db.reindex, lambda: db.backup(tmp_path / "b")):
            change()
            assert finds(db) and db.verify().ok
    with prismdb.open(tmp_path / "b", embedder=None, read_only=True) as db:
        assert finds(db) and db.stats()["language"] == "de"


def test_another_language_is_taken_up_without_embedding_and_by_open_handles_too(path, embedder):
    with prismdb.open(path, embedder=embedder) as first:
        first.add(["Die Häuser sind alt.", *({"role": "tool", "content": f"Zeile {n}"} for n in range(8_300))])
        before, embedded = first.verify().fingerprint, len(embedder.seen)
        assert not finds(first)
        with prismdb.open(path, embedder=embedder, language="de") as second:
            assert finds(first) and finds(second)
            assert (second.stats()["snapshots"], second.stats()["pending"]) == (["text"], 0)
        assert (first.verify().fingerprint, first.verify().ok, len(embedder.seen)) == (before, True, embedded)
        with pytest.raises(prismdb.InputError, match=r"'de'.*read-only"):
            prismdb.open(path, embedder=None, language="fr", read_only=True)
        prismdb.open(path, embedder=None, language="en").close()
        assert not finds(first)


@pytest.mark.parametrize("language", ["klingon", "", 7])
def test_an_unknown_language_is_refused(path, language):
    with pytest.raises(prismdb.InputError, match="de, el, en"):
        prismdb.open(path, language=language)
    assert not path.exists()


@pytest.mark.parametrize("opening", [prismdb.open, prismdb.open_folder])
@pytest.mark.parametrize(("given", "is_german"), [(None, True), ("en", False)])
def test_a_restore_takes_the_exports_language_unless_another_is_given(tmp_path, opening, given, is_german):
    with opening(tmp_path / "old", embedder=None, language="de") as old:
        old.scope("ana").add("Die Häuser sind alt.")
        old.export(tmp_path / "export.jsonl")
    with opening(tmp_path / "new", embedder=None, language=given) as new:
        new.restore(tmp_path / "export.jsonl")
        new.scope("ben").add("Die Häuser sind neu.")
        assert finds(new.scope("ana")) == finds(new.scope("ben")) == is_german
