import pytest

from prismdb.formats.common import entry
from prismdb.formats.files import read_path


def records(turns):
    """`ua1` is the user saying `a` on day 1. In `ua1x`, it is in the conversation `x`."""
    roles = {"u": "user", "a": "assistant", "s": "system", "c": "function_call", "t": "tool"}
    return [
        {"role": roles[role], "text": text, "date": day.strip("-") and f"2024-03-0{day}", "chat": "".join(chat)}
        for role, text, day, *chat in turns.split()
    ]


def table(rows):
    return "\n".join(",".join(cells) for cells in (rows[0], *(row.values() for row in rows)))


@pytest.mark.parametrize("name", ["c.csv", "c.json"])
@pytest.mark.parametrize(
    ("turns", "texts"),
    [
        ("ud3 ac2 ub2 ua1", "abcd"),
        ("ad2 uc2 ab1 ua1", "abcd"),
        ("uc2 ad2 ua1 ab1", "abcd"),
        ("ud4 ue5 uf6 ua1 ub2 uc3", "abcdef"),
        ("sa- ad3 uc- ub1", "abcd"),
        ("ad3 tc2 cb2 ua1", "abcd"),
        ("ua1 ab3 uc2 ad4", "abcd"),
        ("ua3x ab4x uc1y ad2y", "abcd"),
        ("ab4x ua3x ad1y uc1y", "abcd"),
    ],
    ids=["plain", "ties", "exchanges", "blocks", "undated", "tools", "one slip", "each in order", "as the others"],
)
def test_newest_first_is_stored_in_the_order_of_time(read, name, turns, texts):
    rows = records(turns)
    assert "".join(read(name, table(rows) if name == "c.csv" else rows).texts) == texts


def test_serial_ids_settle_equal_times(read):
    rows = [{**row, "id": key} for row, key in zip(records("uc2 ud2 ua1 ub1"), (10, 11, 8, 9), strict=True)]
    assert read("c.json", rows).texts == list("abcd")


def test_a_result_waits_for_its_call(read):
    result = {"role": "tool", "tool_call_id": "c", "content": "North", "timestamp": 1.7e9 + 1}
    call = {"role": "assistant", "tool_calls": [{"id": "c", "name": "map"}], "timestamp": 1.7e9 + 2}
    got = read("c.json", [result, call, {"role": "user", "content": "Where?", "timestamp": 1.7e9}])
    assert (got.texts, got.messages[2].name) == (["Where?", "map()", "North"], "map")


@pytest.mark.parametrize("turns", ["ua1 ub2 uc3", "ub2x ua1x ud2y uc1y"])
def test_a_large_file_is_held_no_longer_than_a_backward_conversation(write, monkeypatch, turns):
    monkeypatch.setattr(entry, "STREAMED_FROM_BYTES", 1)
    steps = [0]
    path = write("c.jsonl", records(turns))
    found = read_path(path, on_progress=lambda done, total: steps.append(done / total))
    assert next(each for each in found if isinstance(each, tuple))[1].content == "a"
    assert steps[-1] < 0.5


def test_a_later_export_adds_only_what_is_new(db, write):
    db.add_file(write("c.csv", table(records("ua2 ab1 ua1"))))
    report = db.add_file(write("c.csv", table(records("ua3 ua2 ab1 ua1"))))
    assert (report.added, report.revised) == (1, 0)


def test_the_order_of_day_and_month_is_settled_first(read):
    assert read("c.csv", "date,text\n04/01/2024,c\n03/25/2024,b\n03/02/2024,a\n").texts == list("abc")
