"""A message is dated, and falls in "yesterday", by its own local day."""

import asyncio
import json
import pickle
import re
import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from click.testing import CliRunner
from dateutil import tz
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client

import prismdb
from prismdb.cli import main
from prismdb.integrations.mcp import build_server
from prismdb.model.times import INSTANT, to_micros
from prismdb.model.zones import local_times

LA = "America/Los_Angeles"
EVENINGS = {"lentils": "2024-03-04T02:30:00Z", "risotto": "2024-03-05T02:30:00Z"}  # the 3rd and 4th, in Los Angeles


def cook(memory, times=EVENINGS):
    memory.add([{"role": "user", "content": f"I cooked {dish}.", "timestamp": when} for dish, when in times.items()])
    return memory


def days(pack):
    return re.findall(r"^\[(\d{4}-\d\d-\d\d)", pack.text, re.MULTILINE)


def dishes(quotes):
    return sorted(re.findall(r"cooked (\w+)", str([getattr(each, "text", each) for each in quotes])))


@pytest.fixture
def machine_zone(monkeypatch):
    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_an_offset_is_kept(db, zone):
    memory = cook(db.scope("a", zone), {"lentils": "2024-03-03T18:30-08:00", "risotto": "2024-03-04T18:30-08:00"})
    pack = memory.recall("What did we discuss yesterday?", now="2024-03-05T10:00" + ("" if zone else "-08:00"))
    assert pack.text.splitlines()[:-1] == ["[2024-03-04 Mon]", "[1] user: I cooked risotto."]
    assert pack.items[0].timestamp.isoformat() == "2024-03-04T18:30:00-08:00"


@pytest.mark.parametrize("zone", [LA, "Pacific/Kiritimati"])
def test_a_time_without_a_zone_never_slips_a_day(db, zone):
    memory = cook(db.scope("a", zone), {"lentils": "2024-03-03T23:50", "risotto": date(2024, 3, 4)})
    assert days(memory.recall("What have I cooked?")) == ["2024-03-03", "2024-03-04"]
    assert dishes(memory.recall("What did we discuss yesterday?", now="2024-03-05").items) == ["risotto"]


def test_an_instant_is_read_in_the_named_zone_else_that_of_now_else_the_machines(db, machine_zone):
    cook(db)
    machine_zone("Asia/Tokyo")
    now = datetime(2024, 3, 5, 18, tzinfo=UTC)

    def yesterday(memory, now):
        pack = memory.recall("What did we discuss yesterday?", now=now)
        return days(pack), dishes(pack.items)

    assert yesterday(db.scope("default", LA), now) == (["2024-03-04"], ["risotto"])
    assert yesterday(db, now.astimezone(ZoneInfo(LA))) == (["2024-03-04"], ["risotto"])
    assert yesterday(db, now) == (["2024-03-04"], ["lentils"])
    assert yesterday(db, now.timestamp()) == (["2024-03-05"], ["risotto"])
    machine_zone(LA)
    assert days(db.recall("What have I cooked?")) == ["2024-03-03", "2024-03-04"]


def test_a_scope_has_the_databases_zone_unless_it_is_given_one(path):
    with prismdb.open(path, embedder=None, timezone=tz.gettz(LA)) as db:
        cook(db.scope("a"))
        for zone, hour in ((None, 18), ("Europe/Berlin", 3), (None, 18)):
            memory = db.scope("a", zone)
            found = [
                *memory.search("lentils"),
                *memory.search("lentils", kind="exchange"),
                memory.messages("default")[0],
            ]
            assert {each.timestamp.hour for each in found} == {hour}


def test_the_day_on_which_the_clocks_go_back_has_25_hours(db):
    times = {"a": "2024-11-03T06:59Z", "b": "2024-11-03T07:00Z", "c": "2024-11-04T07:59Z", "d": "2024-11-04T08:00Z"}
    memory = cook(db.scope("a", LA), times)
    assert dishes(memory.recall("What did we discuss yesterday?", now="2024-11-04T20:00Z").items) == ["b", "c"]


@given(
    st.lists(st.integers(-(10**5), 10**5), min_size=1), st.sampled_from([LA, "Australia/Lord_Howe", "Asia/Kathmandu"])
)
def test_local_times_agree_with_the_standard_library(minutes, name):
    moments = [datetime(2024, 3, 31, tzinfo=UTC) + timedelta(minutes=each) for each in minutes]
    found = local_times(np.array(list(map(to_micros, moments))), INSTANT, ZoneInfo(name))
    assert found.tolist() == [to_micros(each.astimezone(ZoneInfo(name)).replace(tzinfo=None)) for each in moments]


def test_quotes_are_in_the_order_of_the_askers_clock(db):
    memory = cook(db.scope("a", "Asia/Tokyo"), {"lentils": "2024-03-05T09:00", "risotto": "2024-03-05T01:00Z"})
    assert re.findall(r"(\S+) user: I cooked (\w+)", memory.recall("What have I cooked?").text) == [
        ("09:00", "lentils"),
        ("10:00", "risotto"),
    ]


def test_one_instant_under_two_offsets_has_two_headers(db):
    cook(db, {"lentils": "2024-03-04T18:30-08:00", "risotto": "2024-03-05T11:30+09:00"})
    assert days(db.recall("What have I cooked?")) == ["2024-03-04", "2024-03-05"]


@pytest.mark.parametrize(
    ("filters", "in_utc", "local"),
    [
        ({"since": "2024-03-04", "until": date(2024, 3, 4)}, ["lentils"], ["risotto"]),
        ({"as_of": "2024-03-03"}, [], ["lentils"]),
        ({"where": "time >= '2024-03-04'"}, ["lentils", "risotto"], ["risotto"]),
        ({"where": "NOT time < ?", "params": [date(2024, 3, 5)]}, ["risotto"], []),
        ({"where": "time IN ('2024-03-04', '2024-03-05T02:30')"}, ["risotto"], ["risotto"]),
        ({"since": "2024-03-05T00:00"}, ["risotto"], ["risotto"]),
    ],
)
def test_a_bare_date_is_the_headers_day_only_if_a_zone_was_named(db, machine_zone, filters, in_utc, local):
    machine_zone(LA)
    assert dishes(cook(db).search("cooked", **filters)) == in_utc
    assert dishes(db.scope("default", LA).search("cooked", **filters)) == local
    assert dishes(db.scope("default", LA).recall("What have I cooked?", **filters).items) == local


def test_statements_take_local_days_and_return_utc(db):
    memory = cook(db.scope("a", LA))
    assert memory.query("SELECT time FROM messages AS OF '2024-03-03'") == [
        {"time": datetime(2024, 3, 4, 2, 30, tzinfo=UTC)}
    ]
    assert memory.query("SELECT messages FROM sources WHERE last_time < '2024-03-05'") == [{"messages": 2}]
    assert db.scope("a", "Asia/Tokyo").query("SELECT time FROM messages AS OF '2024-03-03'") == []


def test_the_reader_context_and_the_page_have_the_askers_days(db):
    memory, prompts, now = cook(db.scope("a", LA)), [], "2024-03-06T03:00Z"
    memory.answer("What have I cooked?", reader=lambda prompt: prompts.append(prompt) or "Lentils [1].", now=now)
    pack = memory.recall("What have I cooked?")
    for prompt in (prompts[0], prismdb.reader_prompt("What?", pickle.loads(pickle.dumps(pack)), now=now)):
        assert "Today is 2024-03-05." in prompt[1]["content"]
    memory.add(["Hello.", "Hello again."])
    assert days(memory.context("What have I cooked?", source="default").pack) == ["2024-03-03", "2024-03-04"]
    assert set(re.findall(r"2024-03-\d\d", pack.to_html())) == {"2024-03-03", "2024-03-04"}


def test_commands_and_the_server_take_a_zone(path):
    with prismdb.open(path, embedder=None, timezone=LA) as db:
        [pointer] = [hit.pointer for hit in cook(db).search("risotto")]

        async def read():
            async with Client(build_server(db)) as client:
                return (await client.call_tool("read_source", {"pointer": str(pointer)})).content[0].text

        assert "2024-03-04T18:30-08:00" in asyncio.run(read())
    for command, argument in (("recall", "risotto"), ("search", "risotto"), ("show", str(pointer))):
        assert "2024-03-04" in CliRunner().invoke(main, [command, str(path), argument, "--timezone", LA]).output


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "../etc/passwd", "Europe", 2, "a\0b", "x" * 5000])
def test_an_unknown_zone_is_refused_before_a_file_is_made(path, zone):
    with pytest.raises(prismdb.InputError, match="Europe/Berlin"):
        prismdb.open(path, timezone=zone)
    assert not path.exists()


def test_the_ends_of_the_calendar_can_be_shown(db):
    memory = cook(db.scope("a", LA), {"lentils": "0001-01-01T00:00Z", "risotto": "9999-12-31T23:59Z"})
    assert dishes(memory.recall("What did I cook in May?", until="9999-12-31").items) == ["lentils", "risotto"]


@pytest.mark.parametrize(
    "question", ["What did we do yesterday in shopapi?", "Was haben wir gestern in shopapi gemacht?"]
)
def test_a_day_in_a_project_brings_that_projects_turns(db, tmp_path, question):
    turns = [("shopapi", 3, "Add paging."), ("shopapi", 4, "Fix the tax rounding."), ("blog", 4, "Change the font.")]
    for number, (project, day, text) in enumerate(turns):
        record = {"type": "user", "uuid": f"u{number}", "sessionId": f"s{number}", "cwd": f"/home/ana/{project}"}
        record |= {"timestamp": f"2024-03-0{day}T12:00:00Z", "message": {"role": "user", "content": text}}
        (log := tmp_path / f"{number}.jsonl").write_text(json.dumps(record))
        db.add_file(log)
    assert [item.text for item in db.recall(question, now="2024-03-05").items] == ["Fix the tax rounding."]


@pytest.mark.parametrize("question", ["What did I cook yesterday?", "What did I have for dinner on 20 March?"])
def test_of_what_is_said_every_day_the_named_days_comes_first(db, question):
    cook(db, {f"dish{day}": date(2024, 3, day) for day in range(1, 22)})
    assert "dish20" in db.recall(question, now="2024-03-21", budget=40).text


def test_a_projects_name_hides_nothing_that_was_said_of_it_elsewhere(db):
    db.add(
        {"role": "user", "content": "Fix the login.", "timestamp": "2024-03-04"},
        source="log",
        project="/w/shop-api",
    )
    said = ["I bought a lamp at the shop.", "The shop API is slow."]
    db.add([{"role": "user", "content": text, "timestamp": "2024-03-04"} for text in said], source="chat")
    assert said[0] in db.recall("What did I say about the shop yesterday?", now="2024-03-05").text
    pack = db.recall("What did I say about shop-api yesterday?", now="2024-03-05")
    assert {item.text for item in pack.items} == {"Fix the login.", said[1]}


def test_a_day_that_is_mentioned_in_passing_is_not_favoured(db):
    db.add({"role": "user", "content": "My locker code is 4471.", "timestamp": "2024-01-01"})
    db.add([{"role": "user", "content": f"The gym has {n} bikes.", "timestamp": "2024-03-05"} for n in range(6)])
    assert "4471" in db.recall("I'm going to the gym today, what's my locker code?", now="2024-03-05", budget=60).text


def test_what_was_said_only_after_the_day_is_no_strong_answer(db):
    assert cook(db).recall("What did we discuss yesterday?", now="2024-03-04").confidence != "strong"


def test_a_date_may_be_that_of_an_event_which_was_spoken_of_earlier(db):
    db.add({"role": "user", "content": "The dinner on May 15th is at Luigi's.", "timestamp": "2024-04-02"})
    db.add([{"role": "user", "content": f"Dinner idea {n}: soup.", "timestamp": "2024-05-15"} for n in range(6)])
    assert "Luigi" in db.recall("Where was the dinner on 15 May?", now="2024-06-01", budget=60).text
