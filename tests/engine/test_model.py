"""Random histories against a plain in-memory model, from a new file and from one of format 1."""

import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import prismdb

SCOPES = ["default", "bob"]
WORDS = ["apple", "birch", "cedar"]
FOOTER = "\n\nEvery message ends in this same line.\n\nAnd then in this one."  # repeated text, and kept spans
TODAY = 99
keys = st.tuples(st.sampled_from(SCOPES), st.sampled_from(["chat", "mail"]), st.sampled_from("124"))
days = st.integers(1, 9)


def moment(day):
    return datetime(2024, 1, day, tzinfo=UTC)


class Revision(NamedTuple):
    since: int  # a day of January 2024
    date: int
    text: str
    pointer: prismdb.Pointer


class Memory(RuleBasedStateMachine):
    def __init__(self, embedder, version, steps):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path, self.embedder, self.steps = Path(self.folder.name, "memory.prism"), embedder, steps
        self.revisions = {}  # by (scope, source, id)
        self.hidden, self.erased, self.written = set(), [], 0
        if version == 1:
            shutil.copy(Path(__file__).with_name("format-1.prism"), self.path)
        else:
            prismdb.open(self.path, embedder=embedder).close()
        self.onlooker = prismdb.open(self.path, embedder=embedder, read_only=True)
        self.take_in(self.onlooker)
        self.db = prismdb.open(self.path, embedder=embedder)

    def take_in(self, db):
        """What the file held before it was upgraded."""
        for scope in db.scopes():
            for as_of in ("AS OF '2024-01-20'", ""):
                for row in db.scope(scope).query(f"SELECT * FROM messages {as_of}"):
                    day = row["time"].day if row["time"] < moment(20) else TODAY
                    known = self.revisions.setdefault((scope, row["source"], row["id"]), [])
                    known[row["revision"] - 1 :] = [Revision(day, day, row["text"], row["pointer"])]
            hidden = prismdb.Pointer.parse("prism:default/chat/4@1:0-13:6f1495144e")
            self.revisions["default", "chat", "4"] = [Revision(7, 7, "To be hidden.", hidden)]
            self.hidden.add(("default", "chat", "4"))

    def teardown(self):
        assert self.db.verify().problems == []
        self.db.close()
        self.onlooker.close()
        self.folder.cleanup()

    def pick(self, data):
        return data.draw(st.sampled_from(sorted(self.revisions)))

    def visible(self, scope, day=TODAY):
        said = (
            [each for each in revisions if each.since <= day]
            for key, revisions in self.revisions.items()
            if key[0] == scope and key not in self.hidden
        )
        return [revisions[-1] for revisions in said if revisions]

    def store(self, key, word, day):
        self.written += 1
        text = f"We switched to {word} mark{self.written}x.{FOOTER}"
        message = {"id": key[2], "role": "user", "content": text, "timestamp": day and moment(day)}
        report = self.db.scope(key[0]).add([message, message], source=key[1])
        assert (report.added, report.revised, report.unchanged) == (key not in self.revisions, key in self.revisions, 1)
        known = self.revisions.setdefault(key, [])
        known.append(Revision(day or TODAY, day or known[-1].date, text, report.pointers[0]))

    @rule(key=keys, word=st.sampled_from(WORDS), day=days)
    def add(self, key, word, day):
        self.steps["add"] += 1
        self.store(key, word, day)

    @precondition(lambda self: self.revisions)
    @rule(data=st.data(), word=st.sampled_from(WORDS), day=st.none() | days)
    def revise(self, data, word, day):
        self.steps["revise"] += 1
        self.store(self.pick(data), word, day)

    @precondition(lambda self: self.revisions)
    @rule(data=st.data())
    def hide_or_unhide(self, data):
        self.steps["hide"] += 1
        key = self.pick(data)
        scope = self.db.scope(key[0])
        (scope.unhide if key in self.hidden else scope.hide)(source=key[1], message=key[2])
        self.hidden ^= {key}

    @precondition(lambda self: len(self.revisions) > 1)
    @rule(data=st.data())
    def forget(self, data):
        self.steps["forget"] += 1
        key = self.pick(data)
        self.db.scope(key[0]).forget(source=key[1], message=key[2])
        self.erased += self.revisions.pop(key)
        self.hidden.discard(key)
        content = self.path.read_bytes()
        assert not any(each.text.removesuffix(FOOTER).encode() in content for each in self.erased)

    @rule(maintenance=st.sampled_from(["auto", "manual"]), reindex=st.booleans())
    def reopen(self, maintenance, reindex):
        self.steps["reopen"] += 1
        if reindex:
            self.db.reindex()
        self.db.close()
        self.db = prismdb.open(self.path, embedder=self.embedder, maintenance=maintenance)

    @rule(word=st.sampled_from(WORDS), day=days)
    def search_in_time(self, word, day):
        self.steps["search"] += 1
        for scope in SCOPES:
            handle, then = self.onlooker.scope(scope), self.visible(scope, day)
            dated = [each for each in self.visible(scope) if each.date <= day]
            for expected, limit in ((then, "as_of"), (dated, "until")):
                hits = handle.search(word, mode="text", k=99, **{limit: moment(day)})
                assert addresses(hits) == addresses(each for each in expected if word in each.text)
            quotes = handle.recall(f"Did we switch to {word}?", as_of=moment(day)).items
            assert set(addresses(quotes)) <= set(addresses(then))

    @invariant()
    def both_handles_agree_with_the_model(self):
        for db in (self.db, self.onlooker):
            for scope in SCOPES:
                for word in ("switched", "same"):
                    hits = db.scope(scope).search(word, mode="text", k=99)
                    assert addresses(hits) == addresses(each for each in self.visible(scope) if word in each.text)
        readable = [each for key in self.revisions.keys() - self.hidden for each in self.revisions[key]]
        for each in readable:
            assert self.db.scope(each.pointer.scope).resolve(each.pointer) == each.text
        for each in self.erased + [each for key in self.hidden for each in self.revisions[key]]:
            with pytest.raises(prismdb.NotFoundError):
                self.db.scope(each.pointer.scope).resolve(each.pointer)


def addresses(found):
    return sorted((each.pointer.source, each.pointer.message, each.pointer.revision) for each in found)


@pytest.mark.parametrize("version", [1, 2])
def test_the_database_agrees_with_a_plain_model(embedder, version):
    steps = Counter()
    length = settings(max_examples=20, stateful_step_count=40)
    run_state_machine_as_test(lambda: Memory(embedder, version, steps), settings=length)
    assert len(steps) == 6 and min(steps.values()) >= 30, steps
