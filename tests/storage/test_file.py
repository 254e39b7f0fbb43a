import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

import prismdb


def sql(path, statement):
    with duckdb.connect(path) as connection:
        connection.execute(statement)


def made(path):
    with prismdb.open(path, embedder=None) as db:
        db.add([f"Message {n}." for n in range(50)])
    return path


def run(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_at_rest_it_is_one_private_file_whose_copy_answers_alike(db, path, tmp_path, embedder):
    db.add(["I moved to Berlin in May.", "My sister lives in Oslo."])
    pack = db.recall("Who lives in Oslo?")
    db.close()
    assert list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600
    embedder.seen.clear()
    with prismdb.open(shutil.copy(path, tmp_path / "it's a 副本 #[1]*.csv"), embedder=embedder) as copy:
        assert copy.recall("Who lives in Oslo?") == pack
        assert not any("Berlin" in text for text in embedder.seen)
        assert copy.add("More.").added == 1


def as_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE t (a)")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("a,b\n1,2\n"), "not a prismdb file"),
        (as_sqlite, "not a prismdb file"),
        (lambda path: sql(path, "CREATE TABLE t (a INT)"), "DuckDB database, but not a prismdb file"),
        (lambda path: os.truncate(made(path), path.stat().st_size // 3), "truncated"),
        (lambda path: os.truncate(made(path), 100), "truncated"),
        (lambda path: sql(made(path), "UPDATE prismdb SET format = 99"), "format 99.*upgrade"),
        (lambda path: sql(made(path), "DELETE FROM scopes"), "damaged"),
        (lambda path: sql(made(path), "UPDATE recent SET state = 'x'"), "damaged"),
        (lambda path: sql(made(path), "CREATE VIEW spy AS SELECT 1"), "view spy"),
        (lambda path: sql(made(path), "CREATE MACRO max(a) AS 1"), "macro max"),
        (
            lambda path: sql(
                made(path), "CREATE TRIGGER spy AFTER INSERT ON sources FOR EACH STATEMENT DELETE FROM notes"
            ),
            "trigger spy",
        ),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_left_alone(path, make, cause):
    make(path)
    before = path.read_bytes()
    with pytest.raises(prismdb.StorageError, match=cause):
        prismdb.open(path, embedder=None)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_path_that_cannot_be_a_file_is_refused(tmp_path):
    for path, cause in (
        (tmp_path / "no" / "x.prism", "folder .* does not exist"),
        (tmp_path, "folder"),
        ("\0", "path"),
        (tmp_path / "what?.prism", "question mark"),
        (None, "path"),
    ):
        with pytest.raises(prismdb.StorageError, match=cause):
            prismdb.open(path, embedder=None)
    with pytest.raises(prismdb.StorageError, match="does not exist"):
        prismdb.open(tmp_path / "x.prism", read_only=True)
    assert not list(tmp_path.iterdir())


def test_an_empty_file_becomes_a_database(path):
    path.touch()
    with prismdb.open(made(path), read_only=True) as db:
        assert db.stats()["messages"] == 50


def test_a_closed_or_deleted_file_says_so(db, path):
    db.add("Words.")
    path.unlink()
    with pytest.raises(prismdb.StorageError, match="deleted"):
        db.add("More.")
    assert not path.exists()
    db.close()
    with pytest.raises(prismdb.StorageError, match="closed"):
        db.search("words")


def test_a_file_that_is_put_back_from_a_copy_is_noticed(db, path, tmp_path):
    db.add("First.")
    earlier = path.read_bytes()
    db.add("Second.")
    path.write_bytes(earlier)
    db.add("Third.")
    assert [message.content for message in db.messages("default")] == ["First.", "Third."]


def test_read_only_works_where_nothing_may_be_written(path):
    script = """
import os, sys, prismdb
os.chdir(sys.argv[1])
with prismdb.open("memory.prism", read_only=True) as db:
    print(db.search("7")[0].text, db.verify().ok, os.stat(".").st_mtime_ns)
    try:
        db.add("More.")
    except prismdb.StorageError as error:
        print(error)
"""
    made(path).chmod(0o400)
    path.parent.chmod(0o500)
    before = path.parent.stat().st_mtime_ns, path.stat().st_mtime_ns
    output = run(script, path.parent)
    path.parent.chmod(0o700)
    assert f"Message 7. True {before[0]}" in output
    assert "read_only=True" in output
    assert path.stat().st_mtime_ns == before[1]


def test_a_full_disk_gives_an_error_and_loses_nothing(path):
    script = """
import os, resource, signal, sys, prismdb
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with prismdb.open(sys.argv[1]) as db:
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) + 100_000, resource.RLIM_INFINITY))
    added = 0
    try:
        while True:
            added += db.add(prismdb.Message("tool", "x", metadata={"a": os.urandom(30_000).hex()})).added
    except prismdb.StorageError as error:
        assert "space" in str(error), error
    assert db.stats()["messages"] == 50 + added
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    print(50 + added + db.add("Room again.").added)
"""
    stored = int(run(script, made(path)))
    with prismdb.open(path) as db:
        assert (db.stats()["messages"], db.verify().problems) == (stored, [])


def test_many_small_commits_do_not_bloat_the_file(path, embedder):
    with prismdb.open(path, embedder=embedder) as db:
        for n in range(200):
            db.add(f"Message {n} is about as long as a short turn in a chat.")
    assert path.stat().st_size < 700_000  # most of it is each table's first blocks


def test_another_handle_follows_rows_from_recent_commits_into_their_tables(db, path, embedder):
    sizes, written = [10, 10, 30_000, 10, 30_000, 30_000, 10, 2_000_000, 10, 10], []
    with prismdb.open(path, embedder=embedder, read_only=True) as other:
        for n, size in enumerate(sizes):
            written.append(prismdb.Message("user", f"Message {n}.", metadata={"load": "x" * size}))
            db.scope("odd" if n % 2 else "even").add(written[-1])
            if n % 3 == 0:
                assert [m.metadata for m in other.scope("even").messages("default")] == [
                    m.metadata for m in written[::2]
                ]
    db.forget_scope("odd")
    assert (len(db.scope("even").search("message")), db.verify().problems) == (5, [])


def test_a_file_with_a_hard_link_is_read_but_not_written(path, tmp_path):
    (tmp_path / "twin").hardlink_to(made(path))
    with prismdb.open(path) as db:
        assert db.search("7")
        with pytest.raises(prismdb.StorageError, match="hard link"):
            db.add("More.")
