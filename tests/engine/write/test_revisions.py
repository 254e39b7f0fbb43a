from datetime import datetime

import duckdb
from hypothesis import given, settings
from hypothesis import strategies as st

import prismdb
from tests.engine.helpers import said


def paragraphs(numbers):
    return "".join(f"Paragraph {n} says that valve {n} of the boiler must be shut before work.\n\n" for n in numbers)


def test_a_revision_stores_only_its_new_text_spans_and_vectors(db, path):
    for edit in range(10):
        text = paragraphs(n + 1000 * edit * (n == 700) for n in range(1000))
        db.add(said(text, role="document"), source="manual")
    db.reindex()  # which also moves the recent commits into their tables
    assert db.stats()["vectors"] == 1009
    with duckdb.connect(path, read_only=True) as connection:
        assert connection.sql("SELECT count(*) FROM passages WHERE scope > 0").fetchall() == [(1000 + 9 * 3,)]
        assert connection.sql("SELECT sum(length(text)) FROM messages").fetchall()[0][0] < len(text) + 9 * 100


def section(number):
    """Long or short, and for the last two, alike but for white space."""
    if number < 5:
        return paragraphs(range(100 * number, 105 * number))
    return paragraphs(range(20)) + ("The same. \n\n" if number == 5 else "The same.\t\n\n")


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(0, 6), max_size=6), min_size=2, max_size=5), st.booleans())
def test_kept_text_and_spans_are_read_back_as_they_were_written(tmp_path_factory, revisions, in_one_call):
    path = tmp_path_factory.mktemp("kept") / "memory.prism"
    messages = [
        prismdb.Message("document", "".join(map(section, numbers)), "1", timestamp=datetime(2024, 1, day))
        for day, numbers in enumerate(revisions, 1)
    ]
    statements = [f"SELECT * FROM capsules AS OF '2024-01-0{day}'" for day in range(1, 6)]
    with prismdb.open(path, embedder=None) as db, prismdb.open(path, embedder=None, read_only=True) as other:
        db.add(said("First, and forgotten."), source="chat")
        for call in [messages] if in_one_call else messages:
            db.add(call, source="manual")
            assert list(map(other.query, statements)) == list(map(db.query, statements))
        db.forget_source("chat")
        assert db.verify().problems == []
