"""All that a method may know of a conversation: its messages, and the prismdb file made from them."""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import prismdb
from bench.data import Message
from bench.errors import BenchError
from bench.quality.excerpts import Excerpt, joined, whole_messages
from bench.tokens import count_tokens

SOURCE = "chat"


def store(db: prismdb.Scope, messages: Sequence[Message], files: Sequence[Path], scratch: Path) -> None:
    """Import the files, or else the messages: `add` would stamp an undated one with today's date."""
    for file in files:
        db.add_file(file)
    for source, turns in groupby(() if files else messages, lambda message: message.get("source", SOURCE)):
        with NamedTemporaryFile("w", suffix=".jsonl", dir=scratch) as chat:
            chat.writelines(f"{json.dumps({key: turn[key] for key in turn if key != 'source'})}\n" for turn in turns)
            chat.flush()
            db.add_file(chat.name, source=source)


class Memory(ExitStack):
    """Never given a question. The file is built on first use, once for all methods, and a killed build carries on."""

    def __init__(
        self,
        messages: list[Message],
        folder: Path,
        embedder: prismdb.Embedder,
        now: datetime,
        files: Sequence[Path] = (),
        ranker: prismdb.Ranker | None = None,
    ) -> None:
        super().__init__()
        self._files, self.ranker = files, ranker
        self.messages, self.folder, self.embedder, self.now = messages, folder, embedder, now
        self.built: dict[str, Any] | None = None

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return whole_messages(self.messages)

    @cached_property
    def replay(self) -> str:
        return joined(self.excerpts)

    @cached_property
    def replay_tokens(self) -> int:
        return sum(excerpt.tokens for excerpt in self.excerpts)

    @cached_property
    def db(self) -> prismdb.Database:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "memory.prism"
        resumed = path.exists()
        db = self.enter_context(
            prismdb.open(path, embedder=self.embedder, count_tokens=count_tokens, maintenance="manual")
        )
        began = time.perf_counter()
        store(db, self.messages, self._files, self.folder)
        stored = time.perf_counter()
        db.maintain(retry=True)
        drained = time.perf_counter()
        stats, verified = db.stats(), db.verify()
        if stats["pending"] or not verified.ok:
            raise BenchError(f"{path} is unfinished: {stats['pending']} spans pending; {verified.problems}")
        self.built = {
            "fingerprint": verified.fingerprint,
            "spans": stats["spans"],
            "ingest_s": stored - began,
            "maintenance_s": drained - stored,
            "resumed": resumed,
        }
        return db
