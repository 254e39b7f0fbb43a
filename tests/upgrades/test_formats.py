"""Each format's sample was made by the release that wrote that format."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest

import prismdb
from prismdb.storage.schema import FORMAT
from tests.upgrades.sample import FILES, said, seen_in

FORMATS = range(1, FORMAT + 1)


def check_whole(db, facts):
    assert db.scopes() == ["bob", "default", "large"]
    assert seen_in(db) == facts["seen"]
    verified = db.verify()
    assert (verified.problems, verified.fingerprint) == ([], facts["fingerprint"])
    assert [hit.text for hit in db.scope("large").search("line 77", k=1)] == ["line 77"]
    assert db.query("SELECT title FROM sources WHERE name = 'chat'") == [{"title": "Databases"}]


@pytest.mark.parametrize("version", FORMATS)
def test_a_file_opens_whole_and_takes_writes(sample, path, embedder, version):
    facts, stages = sample(version), []
    path.chmod(0o640)
    with prismdb.open(path, embedder=embedder, on_progress=lambda *step: stages.append(step)) as db:
        assert (embedder.seen, db.stats()["format"]) == ([], FORMAT)
        assert not any(any(db.scope(name).stats()["backlog"].values()) for name in db.scopes())
        check_whole(db, facts)

        assert db.add(said(3, "user", "To be forgotten."), source="chat").skipped == 1
        assert db.scope("gone").add(said(1, "user", "Of a scope that was erased."), source="chat").skipped == 1
        assert db.add(said(4, "user", "To be hidden."), source="chat").unchanged == 1
        db.add("Also in the hidden source.", source="secret")
        assert db.search("hidden", mode="text") == []
        db.unhide(source="chat", message="4")
        assert [hit.text for hit in db.search("hidden", mode="text")] == ["To be hidden."]
        snapshots = db.scope("large").stats()["snapshots"]
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o640)
    if version == 1:
        upgrading = [(done, total) for stage, done, total in stages if stage == "upgrading"]
        assert len(upgrading) > 5 and upgrading == sorted(upgrading) and upgrading[-1][0] == upgrading[-1][1]
        assert snapshots == ["text", "vector"]


@pytest.mark.parametrize("version", FORMATS)
def test_a_read_only_handle_reads_and_copies_a_file_without_changing_it(sample, path, tmp_path, embedder, version):
    facts = sample(version)
    before = path.read_bytes()
    with prismdb.open(path, embedder=embedder, read_only=True) as db:
        assert db.stats()["format"] == version
        check_whole(db, facts)
        db.backup(tmp_path / "copy.prism")
    assert path.read_bytes() == before
    with prismdb.open(tmp_path / "copy.prism", embedder=embedder, read_only=True) as copy:
        assert (copy.stats()["format"], seen_in(copy)) == (FORMAT, facts["seen"])


@pytest.mark.parametrize("version", FORMATS)
def test_an_export_restores(sample, tmp_path, embedder, version):
    with prismdb.open(tmp_path / "new.prism", embedder=embedder) as db:
        db.restore(FILES / f"format-{version}.jsonl")
        facts = sample(version)
        assert (db.verify().fingerprint, seen_in(db)["default"]) == (facts["exported"], facts["seen"]["default"])
        assert db.add(said(3, "user", "To be forgotten."), source="chat").skipped == 1


def test_a_new_file_has_the_tables_of_its_formats_sample(sample, path, tmp_path):
    def columns(file):
        with duckdb.connect(file, read_only=True) as connection:
            listing = "SELECT table_name, column_index, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
            return sorted(connection.sql(listing).fetchall())

    sample(FORMAT)
    prismdb.open(tmp_path / "new.prism", embedder=None).close()
    assert columns(tmp_path / "new.prism") == columns(path)


@pytest.fixture
def small(path):
    return shutil.copy(Path(__file__).parents[1] / "engine" / "format-1.prism", path)


def test_upgraded_times_stay_as_written_unless_they_were_stamped(sample, path, tmp_path, embedder):
    sample(1)
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        db.forget_scope("large")
        db.export(tmp_path / "all.jsonl")
        assert db.messages("chat")[0].timestamp == datetime(2024, 1, 6, 2, 30, tzinfo=UTC)
    zones = "SELECT DISTINCT stamped, zone FROM read_json(?) WHERE type = 'message' ORDER BY 1"
    assert duckdb.execute(zones, [str(tmp_path / "all.jsonl")]).fetchall() == [(False, "as written"), (True, "instant")]


def test_a_reader_follows_another_handles_upgrade(small):
    with prismdb.open(small, embedder=None, read_only=True) as reader:
        before = reader.messages("chat")
        with prismdb.open(small, embedder=None) as writer:
            writer.add("After the upgrade.", source="chat")
        assert reader.messages("chat")[:-1] == before
        assert (reader.stats()["format"], reader.messages("chat")[-1].content) == (FORMAT, "After the upgrade.")


def test_another_process_reads_while_the_file_is_upgraded(small):
    script = "import sys, prismdb; print(prismdb.open(sys.argv[1], embedder=None, timeout=0.2).stats()['format'])"
    seen = []

    def look(stage, done, total):
        if not seen:
            seen.append(subprocess.run([sys.executable, "-c", script, small], capture_output=True, check=True).stdout)

    with prismdb.open(small, embedder=None, on_progress=look) as db:
        assert (seen, db.stats()["format"]) == ([b"1\n"], FORMAT)


def test_a_file_is_not_upgraded_by_an_opening_that_fails(small, embedder):
    before = small.read_bytes()
    with pytest.raises(prismdb.EmbedderError):
        prismdb.open(small, embedder=embedder)
    assert small.read_bytes() == before


def test_a_file_that_cannot_be_replaced_is_still_read(small, tmp_path):
    os.link(small, tmp_path / "link")
    with prismdb.open(small, embedder=None) as db:
        assert (db.stats()["format"], len(db.messages("chat"))) == (1, 2)
        with pytest.raises(prismdb.StorageError, match="hard link"):
            db.add("More.")


@pytest.mark.parametrize("damage", ["UPDATE links SET target_anchor = 99", "DELETE FROM messages WHERE id = '2'"])
def test_a_damaged_file_is_left_as_it_is(small, damage):
    with duckdb.connect(small) as connection:
        connection.execute(damage)
    with pytest.raises(prismdb.StorageError, match="damaged"):
        prismdb.open(small, embedder=None)
    with prismdb.open(small, embedder=None, read_only=True) as db:
        assert (db.verify().ok, list(small.parent.iterdir())) == (False, [small])


def test_a_full_disk_at_any_point_leaves_the_old_file_whole(small):
    script = """
import resource, signal, sys, prismdb
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
before = open(sys.argv[1], "rb").read()
for failures, room in enumerate(range(0, 10**7, 25_000)):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        prismdb.open(sys.argv[1], embedder=None).close()
        break
    except prismdb.StorageError as error:
        assert "space" in str(error), error
        assert open(sys.argv[1], "rb").read() == before
print(failures)
"""
    with prismdb.open(small, embedder=None, read_only=True) as db:
        fingerprint = db.verify().fingerprint
    done = subprocess.run([sys.executable, "-c", script, small], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and int(done.stdout) > 3, done.stderr
    with prismdb.open(small, embedder=None, read_only=True) as db:
        assert (db.stats()["format"], db.verify().fingerprint) == (FORMAT, fingerprint)
    assert list(small.parent.iterdir()) == [small]
