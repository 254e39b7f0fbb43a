import shutil
import tempfile
import zlib

import duckdb
import msgpack
import numpy as np
import pytest

import prismdb
from prismdb.indexes.hnsw import Hnsw
from prismdb.indexes.segments import Segments

SIZE = 20_100
ALL = ["text", "vector"]


class Given:
    name = "given"
    vectors = np.random.default_rng(0).normal(size=(SIZE + 1, 12))

    def embed(self, texts):
        return self.vectors[[int(text.split()[1]) for text in texts]]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "memory.prism"
    with prismdb.open(path, embedder=Given()) as db:
        db.add([{"role": "tool", "content": f"item {n}", "timestamp": n} for n in range(SIZE)])
        db.scope("small").add("item 1")
    return path


@pytest.fixture
def large(original, path):
    return shutil.copy(original, path)


def check_answers(db):
    for mode in ("text", "vector", "hybrid"):
        assert db.search("item 4321", mode=mode)[0].text == "item 4321"
        assert [hit.text for hit in db.search("item 7", mode=mode, since=5000, until=5000)] == ["item 5000"]
    assert len(db.query("SELECT text FROM capsules MATCH '4321' FOLLOW next")) == 3


def vector_plan(db):
    return str(db.query("EXPLAIN SELECT id FROM capsules NEAR 'item 1'")).lower()


def test_a_large_scope_answers_from_snapshots_without_rebuilding(large, monkeypatch):
    monkeypatch.delattr(Hnsw, "extend")
    monkeypatch.delattr(Segments, "add")
    with prismdb.open(large, embedder=Given()) as db:
        db.forget_scope("small")
        assert db.stats()["snapshots"] == ALL
        assert "hnsw" in vector_plan(db)
        check_answers(db)
        db.add(f"item {SIZE}")
        assert db.search(f"item {SIZE}", mode="vector")[0].text == f"item {SIZE}"


@pytest.mark.parametrize("damage", ["UPDATE snapshot_1_text SET data = 'garbage'::BLOB", "DROP TABLE snapshot_1_text"])
def test_damaged_snapshots_are_reported_worked_round_and_rebuilt(large, damage):
    with duckdb.connect(large) as connection:
        graph = msgpack.unpackb(connection.sql("SELECT data FROM snapshot_1_vector").fetchall()[0][0])
        spoilt = msgpack.packb(graph | {"bottom": b"\x05\0\0\0\xff\xff\xff\x7f" + graph["bottom"][8:]})
        connection.execute("UPDATE snapshot_1_vector SET data = ?, checksum = ?", [spoilt, zlib.crc32(spoilt)])
        connection.execute(damage)
    with prismdb.open(large, embedder=Given(), maintenance="manual") as db:
        assert len(db.verify().problems) == 2
        check_answers(db)
        assert db.maintain().done
        assert (db.verify().problems, db.stats()["spans"]) == ([], SIZE)
        assert "hnsw" in vector_plan(db)


def test_a_snapshot_with_flipped_bytes_on_disk_is_rebuilt_in_the_background(large):
    with duckdb.connect(large, read_only=True) as connection:
        data = connection.sql("SELECT data FROM snapshot_1_vector").fetchall()[0][0]
    content = large.read_bytes()
    at = content.index(data[500_000:500_040])
    large.write_bytes(content[:at] + b"\xff" * 40 + content[at + 40 :])
    with prismdb.open(large, embedder=Given()) as db:
        check_answers(db)
    with prismdb.open(large, embedder=Given()) as db:
        assert db.verify().problems == []


def test_a_large_scope_answers_without_a_temporary_folder(large, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with prismdb.open(large, embedder=Given(), read_only=True) as db:
        check_answers(db)
