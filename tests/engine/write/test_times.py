import json
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import pytest

from tests.engine.helpers import exported, said


class OwnZone(tzinfo):
    def utcoffset(self, moment):
        return timedelta(hours=3 < moment.month < 11)


@pytest.mark.parametrize(
    ("timestamp", "in_utc", "zone"),
    [
        ("2024-03-03T18:30:00-08:00", "2024-03-04T02:30", -8 * 3600),
        (datetime(2024, 3, 3, 9, tzinfo=timezone(timedelta(hours=5, minutes=45))), "2024-03-03T03:15", 20_700),
        (datetime(2024, 1, 3, 9, tzinfo=ZoneInfo("Europe/London")), "2024-01-03T09:00", 0),
        (datetime(2024, 1, 3, 9, tzinfo=OwnZone()), "2024-01-03T09:00", 0),
        ("2024-03-03T18:30:00", "2024-03-03T18:30", "as written"),
        ("2024-03-03", "2024-03-03T00:00", "as written"),
        ("2024-03-03T18:30:00Z", "2024-03-03T18:30", "instant"),
        (datetime(2024, 3, 3, tzinfo=UTC), "2024-03-03T00:00", "instant"),
        (1_709_490_600, "2024-03-03T18:30", "instant"),
    ],
)
def test_a_message_keeps_what_was_known_of_its_time(db, tmp_path, timestamp, in_utc, zone):
    db.add(said("Words.", timestamp=timestamp), source="added")
    if not isinstance(timestamp, datetime):
        (tmp_path / "chat.csv").write_text(f"role,text,time\nuser,Words.,{timestamp}\n")
        (tmp_path / "chat.json").write_text(json.dumps([said("Words.", timestamp=timestamp)]))
        db.add_file(tmp_path / "chat.csv")
        db.add_file(tmp_path / "chat.json")
    db.reindex()  # which takes every message through an export's records
    assert {(record["timestamp"][:16], record["zone"]) for record in exported(db, "message")} == {(in_utc, zone)}
    assert db.messages("added")[0].timestamp == datetime.fromisoformat(f"{in_utc}Z")


def test_a_correction_keeps_its_date_and_takes_effect_now(db):
    db.add(said("I live in Olso.", timestamp="2024-03-03T18:30:00-08:00"), source="chat")
    db.add(said("I live in Oslo."), source="chat")
    db.reindex()
    assert [(each["timestamp"][:10], each["zone"]) for each in exported(db, "message")] == [("2024-03-04", -28_800)] * 2
    assert [hit.text for hit in db.search("live", until="2024-12-31")] == ["I live in Oslo."]
    assert [hit.text for hit in db.search("live", as_of="2024-12-31")] == ["I live in Olso."]
    assert [hit.text for hit in db.search("live", as_of=datetime.now(UTC))] == ["I live in Oslo."]


def test_a_correction_is_not_seen_before_its_message_was(db, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps([said("Undated.")]))
    db.add_file(tmp_path / "chat.json", source="imported")
    db.add(said("Of the future.", timestamp="2990-01-01"), source="added")
    for source in ("imported", "added"):
        db.add(said("Corrected."), source=source)
    assert db.search("corrected", as_of="2900-01-01") == []
    assert [hit.pointer.source for hit in db.search("corrected", as_of="2999-01-01")] == ["added"]


def test_a_timestamp_or_a_changed_document_gives_a_new_date(db):
    for source, role, timestamp in (("chat", "user", "2025-01-01"), ("file", "document", None)):
        db.add(said("One.", role=role, timestamp="2024-01-01"), source=source)
        db.add(said("Two.", role=role, timestamp=timestamp), source=source)
    assert [hit.text for hit in db.search("one two", since="2025-01-01")] == ["Two.", "Two."]
