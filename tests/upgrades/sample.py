"""The history that each format's sample file holds, and what a user can see of it.

It uses the released interface alone. To make the samples of the prismdb that Python imports:

    python tests/upgrades/sample.py [NUMBER OF LINES IN THE LARGE SCOPE]
"""

import json
import lzma
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

import prismdb

FILES = Path(__file__).with_name("files")
MANUAL = "".join(f"Step {n} of the manual is to check that valve {n} is shut tight.\n\n" for n in range(30))


class Checksums:
    name = "checksums"

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return np.sin(np.outer([zlib.crc32(text.encode()) for text in texts], np.arange(1, 7)))


def said(number, role, content, timestamp=None, **more):
    return {"id": str(number), "role": role, "content": content, "timestamp": timestamp, **more}


def write(db):
    chat = [
        said(1, "user", "We use Postgres at Acme.", "2024-01-05T18:30:00-08:00", name="Ana", session="s1"),
        said(2, "assistant", "Noted, Acme is on Postgres.\u2028Anything else?", "2024-01-06"),
        said(3, "user", "To be forgotten.", "2024-01-07"),
        said(4, "user", "To be hidden.", 1_704_700_000),
        said(5, "user", "Always answer in French. We switched to MySQL instead of Postgres.", "2024-01-09", name="Ana"),
        said(6, "user", "The launch is on 3 May. 数据库", "2024-01-10"),
        said(6, "user", "The launch is on 4 May. 数据库", "2024-02-01"),
        said(7, "user", "Stamped when it was stored."),
        *(said(n, "tool", "The same result.", "2024-02-02", name="ls", call_id=f"c{n}") for n in (8, 9, 10)),
    ]
    db.add(chat, source="chat", metadata={"title": "Databases", "tags": ["db", 2]})
    for text in (MANUAL, MANUAL.replace("valve 5", "the pump")):
        db.add(said("document", "document", text, "2024-03-01"), source="manual.md")
    [hit] = db.search("MySQL", mode="text")
    note = db.add_capsule("The database changed.", cites=[hit.pointer], kind="decision")
    db.link(note, hit.id, "about")
    db.link(db.search("noted", mode="text", kind="exchange")[0].id, note, "led_to")
    db.hide(source="chat", message="4")
    db.add("In a hidden source.", source="secret")
    db.hide(source="secret")
    db.scope("gone").add(said(1, "user", "Of a scope that was erased."), source="chat")
    db.forget_scope("gone")
    db.forget(source="chat", message="3")
    db.scope("bob").add(said(1, "user", "Bob likes tea.", "2024-03-01"), source="chat")
    db.maintain()


def seen_in(db):
    """As plain JSON."""
    columns = "id, source, revision, position, role, name, session, time, meta, text, pointer"
    statements = [
        f"SELECT {columns} FROM messages",
        f"SELECT {columns} FROM messages AS OF '2024-01-20'",
        f"SELECT {columns}, kind, pointers FROM capsules ORDER BY id",
        "SELECT * FROM edges ORDER BY from_id, to_id, relation",
        "SELECT id FROM capsules NEAR 'The same result.' LIMIT 5",
    ]
    seen = {scope: [db.scope(scope).query(each) for each in statements] for scope in ("default", "bob")}
    return json.loads(json.dumps(seen, default=str))


def make(lines):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.prism")
        with prismdb.open(path, embedder=Checksums()) as db:
            stem = FILES / f"format-{db.stats()['format']}"
            write(db)
            db.export(stem.with_suffix(".jsonl"), overwrite=True)
            exported = db.verify().fingerprint
            db.scope("large").add([said(n, "tool", f"line {n}", n) for n in range(lines)], source="log")
            db.scope("bob").add(said(2, "user", "A commit that is still among the recent ones.", 0), source="chat")
            db.maintain()
            facts = {"exported": exported, "fingerprint": db.verify().fingerprint, "lines": lines, "seen": seen_in(db)}
        stem.with_suffix(".json").write_text(json.dumps(facts) + "\n")
        stem.with_suffix(".prism.xz").write_bytes(lzma.compress(path.read_bytes()))


if __name__ == "__main__":
    make(int(sys.argv[1]) if sys.argv[1:] else 300)
