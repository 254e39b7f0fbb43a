"""The reads for the person who looks after a memory."""

from datetime import date

import pytest

import prismdb


@pytest.fixture
def pointer(db):
    db.add(
        [{"id": "1", "role": "user", "content": "PIN 1111"}, {"id": "2", "role": "user", "content": "Bye."}], source="a"
    )
    [pointer] = db.add({"id": "1", "role": "user", "content": "PIN 2222"}, source="a").pointers
    db.add_capsule("A card.", cites=pointer)
    db.hide(source="a", message="1")
    return pointer


def test_only_a_handle_with_hidden_sees_what_is_hidden(db, pointer):
    everything = db.with_hidden()
    assert everything.query("SELECT id, hidden FROM messages") == [
        {"id": "1", "hidden": True},
        {"id": "2", "hidden": False},
    ]
    assert [each.content for each in everything.revisions(pointer)] == ["PIN 1111", "PIN 2222"]
    assert "PIN 2222" in everything.recall("PIN").text
    assert "PIN" not in db.recall("PIN").text and db.query("SELECT id FROM messages WHERE hidden = TRUE") == []
    with pytest.raises(prismdb.NotFoundError, match="is hidden"):
        db.revisions(pointer)


def test_a_handle_with_hidden_keeps_to_its_project(db, pointer):
    db.describe("a", metadata={"cwd": "/srv/one"})
    with pytest.raises(prismdb.NotFoundError, match="another project"):
        db.confined("/srv/two").with_hidden().message(pointer)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("hidden != TRUE", ["2"]),
        ("hidden IN (TRUE, FALSE)", ["1", "2"]),
        ("hidden IS NULL", []),
        ("hidden > FALSE", ["1"]),
    ],
)
def test_hidden_is_true_or_false(db, pointer, where, ids):
    assert [row["id"] for row in db.with_hidden().query(f"SELECT id FROM messages WHERE {where}")] == ids


@pytest.mark.parametrize("value", ["1", "'true'"])
def test_hidden_is_compared_with_nothing_else(db, value):
    with pytest.raises(prismdb.QueryError, match="TRUE or FALSE") as caught:
        db.query(f"SELECT id FROM messages WHERE hidden = {value}")
    assert caught.value.offset == 39


def test_a_preview_counts_what_forget_then_erases(db, pointer):
    assert db.preview_forget(source="a") == prismdb.Erasure(messages=2, hidden=1, revisions=1, notes=1, copies=0)
    assert db.preview_forget(source="a", message="2") == prismdb.Erasure(1, 0, 0, 0, 0)
    assert db.forget_where("hidden = TRUE") == 1
    assert db.preview_forget(source="a") == prismdb.Erasure(1, 0, 0, 0, 0)
    with pytest.raises(prismdb.NotFoundError):
        db.preview_forget(source="a", message="1")


def test_a_day_is_the_one_that_the_asker_sees(db, tmp_path):
    times = ["2025-03-01T23:30:00Z", "2025-03-01T23:30:00-05:00", "2025-03-01T23:30", "1969-12-31T12:00"]
    db.add([{"role": "user", "content": "Hi", "timestamp": time} for time in times])
    (tmp_path / "undated.txt").write_text("A note.")
    db.add_file(tmp_path / "undated.txt")
    rows = db.scope("default", "Asia/Tokyo").query("SELECT day FROM messages")
    assert [row["day"] for row in rows] == ["2025-03-02", "2025-03-01", "2025-03-01", "1969-12-31", None]
    assert db.query("SELECT COUNT(*) AS n FROM messages WHERE day LIKE '2025-03%'") == [{"n": 3}]


def test_max_rows_keeps_the_first_rows_of_the_result(db):
    db.add(["a", "c", "b"])
    assert db.query("SELECT text FROM messages ORDER BY text DESC", max_rows=2) == [{"text": "c"}, {"text": "b"}]


@pytest.mark.parametrize("day", ["3/1/2023", "last year", "2025-1-1", "2025-03-01T10:00", 2025])
def test_what_is_not_a_day_erases_nothing(db, day):
    db.add({"role": "user", "content": "Hi", "timestamp": "2025-03-01"})
    with pytest.raises(prismdb.QueryError, match="is not a day"):
        db.forget_where("day < ?", [day])
    assert db.forget_where("day = ?", [date(2025, 3, 1)]) == 1


def test_a_source_says_whether_it_hides_what_it_gains(db, pointer):
    for change, hides in ((db.unhide, False), (db.hide, True), (db.unhide, False)):
        change(source="a")
        assert db.with_hidden().query("SELECT hidden FROM sources") == [{"hidden": hides}]
