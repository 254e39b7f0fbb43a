import json
import zipfile

import pytest

from bench.errors import BenchError
from bench.finding import find_beam, find_conversations

LOCOMO = {
    "session_1_date_time": "1:56 pm on 8 May, 2023",
    "session_1": [{"speaker": "Ada", "dia_id": "D1:1", "text": "I ran a marathon."}],
    "session_1_summary": "LABEL",
    "qa": [
        {"question": "What did Ada run?", "answer": "a marathon", "evidence": ["D1:1; D1:2"], "category": 4},
        {"question": "What did Bo run?", "evidence": ["D1:1"], "category": 5},
    ],
}


def test_conversations_come_by_tier_in_numerical_order(beam):
    assert list(map(str, find_beam(beam))) == ["100K/2", "100K/10", "10M/1"]
    assert list(map(str, find_conversations([beam / "chats"], ["100K"], "smoke"))) == ["100K/2"]


def test_messages_have_their_batchs_date_and_no_label(beam):
    messages = find_beam(beam)[0].messages()
    assert messages[4] == {
        "id": "4",
        "role": "user",
        "content": "The ferry to Orkney leaves at a quarter past nine.",
        "timestamp": "2024-04-02T00:00:00",
        "session": "2",
    }
    assert "LABEL" not in json.dumps(messages)


def test_evidence_is_read_from_lists_and_from_objects_of_lists(beam):
    assert [question.evidence for question in find_beam(beam)[0].questions()] == [
        (),
        ("0", "4"),
        ("0",),
        ("2",),
    ]


def test_plans_keep_apart_their_sessions_and_ids_and_may_be_undated(beam):
    messages = find_conversations([beam], ["10M"])[0].messages()
    assert [message["id"] for message in messages] == ["0", "1", "2", "3", "3#2", "4"]
    assert [(message["session"], message["timestamp"]) for message in messages[3:5]] == [
        ("1.1", "2024-03-15T00:00:00"),
        ("2.1", None),
    ]


def test_locomo_reads_the_same_from_its_zip_and_from_a_folder(tmp_path):
    (tmp_path / "checkout" / "data").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "checkout" / "data" / "locomo10.zip", "w") as archive:
        archive.writestr("locomo10/26.json", json.dumps(LOCOMO))
        archive.writestr("__MACOSX/locomo10/._26.json", "not JSON")
    (tmp_path / "26.json").write_text(json.dumps(LOCOMO))
    (zipped,), (loose,) = (find_conversations([root], ["locomo"]) for root in (tmp_path / "checkout", tmp_path))
    assert (zipped.digest(), zipped.messages()) == (loose.digest(), loose.messages())
    assert [(each["name"], each["timestamp"]) for each in zipped.messages()] == [("Ada", "2023-05-08T13:56:00")]
    assert [(each.category, each.evidence) for each in zipped.questions()] == [("single_hop", ("D1:1", "D1:2"))]


def test_a_missing_tier_and_a_damaged_file_are_named(beam):
    with pytest.raises(BenchError, match="no 1M conversations"):
        find_conversations([beam], ["1M"])
    (beam / "chats" / "100K" / "2" / "chat.json").write_text('[{"turns": 3}]')
    with pytest.raises(BenchError, match=r"2/chat\.json is not in the benchmark's layout"):
        find_beam(beam)[0].messages()
