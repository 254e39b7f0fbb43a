from datetime import UTC, datetime

import pytest

from prismdb.formats.files import read_path
from prismdb.model.errors import InputError
from prismdb.model.times import to_datetime

CLEAN = """time,speaker,text
2024-03-15 09:30,José,"See you at the café, Zoë.
It’s ""near""."
2024-03-15 09:31,assistant,NA
"""
TURNS = [("user", 'See you at the café, Zoë.\nIt’s "near".'), ("assistant", "NA")]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"café{delimiter}", "café,")


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *map(delimited, ";\t|"),
        "sep=;\n" + delimited(";"),
        CLEAN.replace("\n", "\r\n"),
        "Transcript\n\n" + CLEAN + ",,\n\n",
        CLEAN.replace("time,speaker,text", " Sent At , FROM ,Message_Text").replace("assistant", "Assistant"),
        CLEAN.partition("\n")[2],
        "Transcript\n" + CLEAN.partition("\n")[2],
    ],
    ids=range(13),
)
def test_a_table_reads_the_same_however_it_was_saved(read, saved):
    got = read("chat.csv", saved)
    assert got.turns == TURNS
    assert (got.messages[0].name, got.messages[0].timestamp) == ("José", datetime(2024, 3, 15, 9, 30))


def test_a_table_without_an_extension_is_known_by_its_header(read):
    assert read("chat", CLEAN).turns == TURNS


def test_conversations_are_sources_ids_stay_strings_and_other_columns_are_metadata(read):
    got = read("c.csv", "id,thread,role,body,mood\n007,a,user,Hi,glad\n007,b,Agent,Yes,\n", source="s")
    assert got.sources == ["s/a", "s/b"]
    assert [(each.id, each.role, each.metadata) for each in got.messages] == [
        ("007", "user", {"mood": "glad"}),
        ("007", "agent", {}),
    ]


def test_unknown_columns_are_asked_for_and_can_be_named_or_numbered(read):
    table = "Wer,Was\nAda,Guten Tag\nBo,Hallo du\n"
    with pytest.raises(InputError, match=r"'Wer', 'Was'.*columns="):
        read("c.csv", table)
    with pytest.raises(InputError, match="'Body' is not one of"):
        read("c.csv", table, columns={"text": "Body"})
    assert read("c.csv", table, columns={"text": "was", "speaker": "Wer"}).texts == ["Guten Tag", "Hallo du"]
    assert read("c.csv", "Ada,Hi\nBo,Yes\n", columns={"text": 2, "speaker": "1"}).texts == ["Hi", "Yes"]


def test_the_only_column_of_words_is_the_text(read):
    assert read("c.csv", "a,b\n1,Good day\n2,Hello\n").texts == ["Good day", "Hello"]


def test_a_single_column_and_a_very_long_cell(read):
    assert read("c.csv", f"text\n{'word ' * 40_000}\n").texts == ["word " * 40_000]


def test_bad_rows_are_reported_by_line(read):
    got = read("c.csv", 'time,role,text\n,user,"Two\nlines"\nsoon,user,Hi\n,user,a,b\n,user,\ntime,role,text\n')
    assert got.texts == ["Two\nlines"]
    assert [(skip.reason, skip.where.partition("csv ")[2][:6]) for skip in got.skips] == [
        ("bad record", "line 4"),
        ("bad record", "line 5"),
        ("empty message", "line 6"),
        ("repeated header", "line 7"),
    ]


def test_a_stray_quote_swallows_no_rows(read):
    got = read(
        "c.csv", 'role,text\nuser,"Unclosed\nuser,Plain\nuser,"Two\nlines"\nuser,"Hi" she said\nuser,"End\nuser,Last\n'
    )
    assert got.texts == ['"Unclosed', "Plain", "Two\nlines", '"Hi" she said', '"End', "Last"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15T18:30:00+09:00",
        "2024/03/15 09:30",
        "15/03/2024 09:30",
        "3/15/24 9:30 AM",
        "15.03.2024 09:30",
        "15-Mar-2024 09:30",
        "March 15th, 2024 at 5:30 am EDT",
        "Fri Mar 15 2024 10:30:00 GMT+0100 (Central European Time)",
        "2024年3月15日 09:30",
        "20240315093000",
        "1710495000",
        "1710495000000",
        "45366.3958333333",
    ],
)
def test_usual_date_spellings(read, spelling):
    [message] = read("c.csv", f'time,text\n"{spelling}",Hi\n').messages
    assert to_datetime(message.timestamp) == datetime(2024, 3, 15, 9, 30, tzinfo=UTC)


def test_a_date_and_a_time_in_two_columns_are_joined_and_a_time_alone_is_unknown(read):
    got = read("c.csv", "date,time,text\n2024-03-15,9:30,Hi\n,9:31,Yes\n")
    assert [each.timestamp for each in got.messages] == [datetime(2024, 3, 15, 9, 30), None]


def test_one_telling_date_settles_the_order_for_the_whole_file(read):
    assert read("c.csv", "date,text\n03/04/2024,Hi\n04/25/2024,Yes\n").messages[0].timestamp.month == 3
    assert read("c.csv", "date,text\n03/04/2024,Hi\n25/04/2024,Yes\n").messages[0].timestamp.month == 4


@pytest.mark.parametrize("dates", [("2024-01-01", "03/04/2024"), ("25/04/2024", "04/25/2024")])
def test_ambiguous_dates_are_refused_before_any_message(write, dates):
    with pytest.raises(InputError, match=rf"{dates[1]}' in line 3.*date_order"):
        next(read_path(write("c.csv", "date,text\n{},Hi\n{},Yes\n".format(*dates))))


@pytest.mark.parametrize("time", ["", "-", "N/A", "0930", "0.5"])
def test_a_date_is_kept_when_the_time_beside_it_says_nothing(read, time):
    [message] = read("c.csv", f"date,time,text\n2024-03-15,{time},Hi\n").messages
    assert message.timestamp == datetime(2024, 3, 15)


@pytest.mark.parametrize(("number", "day"), [(20240315, 15), (45367, 16), (12.5, None), (float("nan"), None)])
def test_a_number_is_the_same_time_in_json_as_in_a_table(read, number, day):
    [record] = read("c.json", [{"role": "user", "text": "Hi", "time": number}]).messages
    [row] = read("c.csv", f"text,time\nHi,{number}\n").messages
    assert record.timestamp == row.timestamp == (day and datetime(2024, 3, day))


@pytest.mark.parametrize(
    "table",
    ["id,user,assistant\n1,How are you,Fine thanks\n2,What is new,Not much\n", "id,name,city\n1,Ada,Rome\n2,Bo,Oslo\n"],
    ids=["prompts and replies", "no chat"],
)
def test_a_column_with_an_unknown_heading_is_not_taken_for_the_text(read, table):
    with pytest.raises(InputError, match="cannot tell which holds the messages"):
        read("c.csv", table)
