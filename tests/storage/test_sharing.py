import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import prismdb
from prismdb.storage.connections import Connections
from prismdb.storage.file import PrismFile


def test_threads_and_handles_see_each_others_commits(db, path, embedder):
    with prismdb.open(path, embedder=embedder) as other:

        def write_and_read_back(n):
            writer, reader = (db, other) if n % 2 else (other, db)
            [pointer] = writer.add(f"Message {n}.").pointers
            return reader.resolve(pointer)

        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(write_and_read_back, range(30))) == [f"Message {n}." for n in range(30)]
    assert (db.stats()["vectors"], db.verify().problems) == (30, [])


def test_a_rewrite_waits_for_a_reader_that_has_listed_the_tables_beside_it(db, path):
    file, has_listed = PrismFile(path, 30, Connections.to_file(path)), threading.Event()

    def read():
        with file.lease(file.start_timeout()) as lease:
            lease.checked_format()
            has_listed.set()
            time.sleep(0.3)

    timeout = file.start_timeout()
    with ThreadPoolExecutor(1) as pool, file.turn(timeout), file.lease(timeout, write=True) as lease:
        with file.draft(lease) as draft:
            reading = pool.submit(read)
            assert has_listed.wait(30)
            draft.save_snapshot(1, "text", b"Written after the reader began.")
        reading.result()
    assert b"Written after the reader began." in path.with_name(f"{path.name}.prismdb-draft").read_bytes()


def test_a_busy_file_waits_and_then_says_so(path):
    script = "import duckdb, sys; connection = duckdb.connect(sys.argv[1]); input('!')"
    with prismdb.open(path, embedder=None, timeout=0.1) as hasty, prismdb.open(path) as patient:
        hasty.add("Before.")
        with subprocess.Popen(
            [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as holder:
            holder.stdout.read(1)
            with ThreadPoolExecutor(1) as pool:
                with pytest.raises(prismdb.BusyError, match="timeout"):
                    hasty.add("Refused.")
                waiting = pool.submit(patient.add, "After.")
                holder.communicate(b"\n")
                assert waiting.result().added == 1
        assert [message.content for message in hasty.messages("default")] == ["Before.", "After."]


def test_forked_children_may_use_the_handle_or_just_exit(path):
    script = """
import os, sys, threading, prismdb
db = prismdb.open(sys.argv[1], embedder=None)
db.add([f"Filler {n}." for n in range(300)], source="filler")
db.search("filler")
thread = threading.Thread(target=lambda: [db.add(f"Parent {n}.") for n in range(20)])
thread.start()
children = []
for n in range(4):
    children.append(os.fork())
    if not children[-1]:
        if n % 2:
            db.add(f"Child {n}.")
            assert db.search("child")
        sys.exit(0)
assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
thread.join()
"""
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=120)
    with prismdb.open(path) as db:
        assert (len(db.messages("default")), db.verify().problems) == (22, [])


def test_a_child_can_recall_while_a_thread_of_its_parent_is_in_the_middle_of_one(path):
    script = """
import os, signal, sys, threading, prismdb
from prismdb.planner import view
db = prismdb.open(sys.argv[1], embedder=None)
db.add("I like tea.")
inside, order_of = threading.Event(), view.order_of
view.order_of = lambda *_: (inside.set(), threading.Event().wait())
threading.Thread(target=db.recall, args=("tea",), daemon=True).start()
assert inside.wait(30)
view.order_of = order_of
if not os.fork():
    signal.alarm(30)
    os._exit(not db.recall("tea").found)
os._exit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=120)


def test_a_child_forked_inside_a_batch_commits_its_own_writes(path):
    script = """
import os, sys, prismdb
db = prismdb.open(sys.argv[1], embedder=None)
with db.batch():
    db.add("Parent.")
    if not os.fork():
        db.add("Child.")
        os._exit(0)
    os.wait()
"""
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=120)
    with prismdb.open(path) as db:
        assert [message.content for message in db.messages("default")] == ["Child.", "Parent."]


def test_ctrl_c_comes_out_as_itself_and_frees_the_file(path):
    script = """
import random, signal, sys, prismdb
signal.signal(signal.SIGALRM, signal.default_int_handler)
db, other = (prismdb.open(sys.argv[1], embedder=None, timeout=5) for _ in range(2))
db.add("Warm.")
for n in range(40):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.Random(n).uniform(0.001, 0.02))
        for _ in range(20):
            db.add(["One.", "Two."], source="pairs")
    except KeyboardInterrupt:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
other.add("After.")
assert len(db.messages("pairs")) == len(other.messages("pairs")) and len(db.messages("pairs")) % 2 == 0
assert db.verify().ok
"""
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=120)


def test_a_waiting_writer_stalls_no_reader(path):
    script = "import duckdb, sys; connection = duckdb.connect(sys.argv[1], read_only=True); input('!')"
    with prismdb.open(path, embedder=None) as db, ThreadPoolExecutor(1) as pool:
        db.add("Before.")
        with subprocess.Popen(
            [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as holder:
            holder.stdout.read(1)
            waiting = pool.submit(db.add, "After.")
            while not list(path.parent.glob("*lock")):
                time.sleep(0.01)
            assert all(len(db.messages("default")) == 1 for _ in range(200))
            holder.communicate(b"\n")
        assert waiting.result().added == 1
