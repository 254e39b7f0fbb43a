"""A release whose analyzer or rules differ from those that wrote the file."""

import zlib
from pathlib import Path

import pytest
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

import prismdb
from prismdb.engine.store import head
from prismdb.ingest import derive
from prismdb.text import terms


def test_a_snapshot_of_another_stemmer_is_made_again(path, monkeypatch):
    with prismdb.open(path, embedder=None) as db:
        db.add([{"role": "tool", "content": f"running {n}"} for n in range(8_300)])
        assert db.stats()["snapshots"] == ["text"]
    unstemmed = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.lowercase()).build()
    monkeypatch.setattr(terms.ENGLISH, "_latin", unstemmed)
    for read_only in (True, False, True):
        with prismdb.open(path, embedder=None, read_only=read_only) as db:
            assert len(db.search("running", mode="text", k=9_000)) == 8_300
            snapshots = db.stats()["snapshots"]
    assert snapshots == ["text"]


@pytest.mark.parametrize("read_only", [True, False])
def test_capsules_of_other_rules_are_derived_again(path, embedder, monkeypatch, read_only):
    with prismdb.open(path, embedder=embedder) as db:
        [pointer] = db.add("We switched to MySQL last week.").pointers
        note = db.add_capsule("A change.", cites=pointer)
        assert db.search("MySQL", kind="update")
    monkeypatch.setattr(head, "RULES_VERSION", head.RULES_VERSION + 1)
    monkeypatch.setattr(derive, "is_update", lambda sentence: False)
    with prismdb.open(path, embedder=embedder, read_only=read_only) as db:
        assert not db.search("MySQL", kind="update")
        assert db.search("MySQL", kind="exchange")
        assert [(hit.id, hit.pointer) for hit in db.search("change", kind="note")] == [(note, pointer)]
        assert (db.stats()["vectors"], db.verify().problems) == (2, [])


def test_a_handle_does_not_write_its_rows_among_those_of_other_rules(path, monkeypatch):
    with prismdb.open(path, embedder=None) as db:
        db.add("We switched to MySQL last week.")
        with monkeypatch.context() as other_release:
            other_release.setattr(head, "RULES_VERSION", head.RULES_VERSION + 1)
            other_release.setattr(derive, "is_update", lambda sentence: False)
            prismdb.open(path, embedder=None).close()
        db.add("We switched to tea instead of coffee.")
        assert len(db.search("switched", kind="update")) == 2


def test_the_version_of_the_rules_changes_with_what_they_derive(path):
    """If this fails because the rules were changed on purpose, raise RULES_VERSION, and record both anew."""
    with prismdb.open(path, embedder=None) as db:
        db.add_file(Path(__file__).parents[2] / "examples" / "conversation.jsonl", source="chat")
        db.add_file(Path(__file__).parents[2] / "bench/cases/documents/home/manuals/Boiler.md", source="manual")
        rows = db.query("SELECT id, kind, text FROM capsules ORDER BY id") + db.query("SELECT * FROM edges")
    assert (derive.RULES_VERSION, zlib.crc32(str(rows).encode())) == (2, 1834982769)
