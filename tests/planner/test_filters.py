import subprocess
import sys
from datetime import UTC, date, datetime

import pytest

import prismdb
from prismdb.planner.arguments import search_query
from prismdb.query import parse


def places(hits):
    return {f"{hit.pointer.source}/{hit.pointer.message}" for hit in hits}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"source": "home"}, "home/1 home/2"),
        ({"source": ["home", "nowhere"], "role": {"assistant"}}, "home/2"),
        ({"source": []}, ""),
        ({"source": None, "since": "2024-03-12"}, "work/3 work/4 home/1"),
        ({"since": "2024-03-12", "until": "2024-03-12"}, "work/3 work/4"),
        ({"since": date(2024, 3, 12), "until": date(2024, 3, 12)}, "work/3 work/4"),
        ({"since": "2024-03-12", "until": datetime(2024, 3, 12)}, ""),
        ({"since": "2024-03-12", "until": "2024-03-12T07:00-07:00"}, "work/3"),
        ({"since": "2025-01-01", "until": "2024-01-01"}, ""),
        ({"as_of": "2024-01-20"}, "home/1 home/2"),
        ({"where": "time BETWEEN '2024-03-01' AND '2024-03-12'"}, ""),
        ({"where": "meta.points >= 10 AND meta.points <= 20"}, "work/3"),
        ({"where": "role = 'user' OR role = 'assistant'", "source": "home"}, "home/1 home/2"),
        ({"where": "meta.ticket = :t", "params": {"t": "' OR 1 = 1 --"}}, ""),
    ],
)
def test_search_and_recall_keep_to_their_filters(shared_memory, filters, expected):
    assert places(shared_memory.search("deadline cat Berlin", **filters)) == set(expected.split())
    topics = ("deadline", "cat", "Berlin")
    recalled = places(item for topic in topics for item in shared_memory.recall(topic, **filters).items)
    assert recalled <= set(expected.split())
    assert bool(recalled) == bool(expected)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"sorce": "home"}, "did you mean source"),
        ({"before": "2024-01-01"}, "did you mean until"),
        ({"mode": "vectors"}, "did you mean vector"),
        ({"mode": ["text"]}, "unknown mode"),
        ({"kind": "exchnage"}, "did you mean exchange"),
        ({"source": 7}, "source must be a string"),
        ({"role": ["user", None]}, "role must be a string"),
        ({"since": "soon"}, "since 'soon' is not a time"),
        ({"as_of": True}, "as_of True is not a time"),
        ({"where": {"role": "user"}}, "where must be a string"),
        ({"where": "role = 'user' LIMIT 1"}, "column 15"),
        ({"k": 0}, "k must be"),
    ],
)
def test_a_bad_filter_names_the_way_out(shared_memory, options, advice):
    with pytest.raises(prismdb.PrismError, match=advice):
        shared_memory.search("cat", **options)


@pytest.mark.parametrize(("mode", "clause"), [("hybrid", "SEARCH"), ("text", "MATCH"), ("vector", "NEAR")])
def test_calls_and_statements_build_the_same_query(shared_memory, mode, clause):
    statement = f"SELECT id, score FROM capsules {clause} 'cat' WHERE role = 'user' AND time >= '2024-02-01' LIMIT 3"
    options = {"k": 3, "mode": mode, "role": "user", "since": "2024-02-01"}
    built, parsed = search_query("cat", 3, mode, {"role": "user", "since": "2024-02-01"}, False), parse(statement)
    assert (built.ranking, built.where, built.limit) == (parsed.ranking, parsed.where, parsed.limit)
    rows = [(row["id"], row["score"]) for row in shared_memory.query(statement)]
    assert rows == [(hit.id, hit.score) for hit in shared_memory.search("cat", **options)] != []


def test_without_an_embedder_hybrid_uses_text_and_vector_search_is_refused(tmp_path):
    with prismdb.open(tmp_path / "memory.prism", embedder=None) as db:
        db.add(["To be or not to be", "A cat"])
        assert [hit.text for hit in db.search("cats")] == ["A cat"]
        assert [hit.text for hit in db.search("to be")] == ["To be or not to be"]
        with pytest.raises(prismdb.PrismError, match="needs an embedder"):
            db.search("cat", mode="vector")
        with pytest.raises(prismdb.PrismError, match="needs an embedder"):
            db.query("SELECT * FROM capsules MATCH 'cat' NEAR 'cat'")


def test_a_composite_holds_only_the_parts_that_pass(shared_memory):
    (whole,) = shared_memory.search("release", mode="text", kind="exchange")
    (cut,) = shared_memory.search("release", mode="text", kind="exchange", since="2024-02-01T09:01")
    assert [pointer.message for pointer in whole.pointers] == ["1", "2"]
    assert (cut.id, cut.text, cut.pointers) == (whole.id, shared_memory.resolve(cut.pointer), whole.pointers[1:])


def test_a_search_returns_only_the_composites_that_are_named(shared_memory):
    assert {hit.kind for hit in shared_memory.search("deadline", where="kind != 'note'")} == {"span"}
    either = shared_memory.search("deadline", where="kind = 'update' OR role = 'user'")
    assert {hit.kind for hit in either} == {"span", "update"}


def test_k_composites_are_found_when_one_holds_all_the_best_spans(memory):
    memory.add(" ".join(f"The zebra, zebra number {n} runs over the wide plain." for n in range(60)), source="zoo")
    memory.add("Among a great many other animals that I saw there on that day was one zebra.", source="trip")
    assert [hit.pointer.source for hit in memory.search("zebra", mode="text", kind="exchange", k=2)] == ["zoo", "trip"]


def test_recall_by_kind_draws_on_the_spans_of_those_composites(shared_memory):
    assert places(shared_memory.recall("When is the deadline?", kind="update").items) == {"work/3"}


def test_a_metadata_filter_sees_later_writes_and_revisions(memory):
    statement = "SELECT id FROM messages WHERE meta.points > 20"
    assert memory.query(statement) == [{"id": "4"}]
    memory.add({"id": "5", "role": "user", "content": "New", "metadata": {"points": 21.5}}, source="work")
    memory.add({"id": "4", "role": "assistant", "content": "Revised", "metadata": {"points": 1}}, source="work")
    assert memory.query(statement) == [{"id": "5"}]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with prismdb.open(tmp_path_factory.mktemp("mixed") / "memory.prism", embedder=None) as db:
        values = [1, 1.0, True, "1", [1], {"order": 1}, None]
        db.add([{"role": "user", "content": "x", "metadata": {"x": value}} for value in values])
        yield db


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        ("meta.x = 1", [1, 1.0]),
        ("meta.x = TRUE", [True]),
        ("meta.x != 1", [True, "1", [1], {"order": 1}]),
        ("meta.x >= 1", [1, 1.0]),
        ("NOT meta.x > 1", [1, 1.0]),
        ("meta.x LIKE '1'", ["1"]),
        ("1 IN meta.x", [[1]]),
        ("TRUE NOT IN meta.x", [[1]]),
        ("meta.x.order = 1", [{"order": 1}]),
        ("meta.x IS NULL", [None]),
    ],
)
def test_metadata_of_mixed_types(mixed, predicate, expected):
    rows = mixed.query(f"SELECT meta.x FROM messages WHERE {predicate}")
    assert repr([row["meta.x"] for row in rows]) == repr(expected)


def test_a_message_of_unknown_time_passes_no_time_filter(memory, tmp_path):
    (tmp_path / "undated.txt").write_text("An undated zebra.")
    memory.add_file(tmp_path / "undated.txt")
    assert memory.search("zebra", mode="text")[0].timestamp is None
    tests = ["time != '2024-01-01'", "NOT time < '2024-01-01'", "time NOT IN ('2024-01-01')"]
    for filters in [{"since": 0}, {"until": "2999-01-01"}, {"as_of": "2999-01-01"}, *({"where": t} for t in tests)]:
        assert memory.search("zebra", mode="text", **filters) == []
    assert memory.search("zebra", mode="text", where="time IS NULL")


def test_one_instant_in_three_zones_filters_the_same(memory):
    stamps = ["2023-06-01T12:00Z", "2023-06-01T21:00+09:00", "2023-06-01T05:00-07:00"]
    memory.add([{"role": "user", "content": "noon", "timestamp": stamp} for stamp in stamps], source="zones")
    for stamp in stamps:
        rows = memory.query("SELECT time FROM messages WHERE time = ?", [stamp])
        assert rows == [{"time": datetime(2023, 6, 1, 12, tzinfo=UTC)}] * 3


def test_a_search_without_where_does_not_load_the_parser(tmp_path):
    script = (
        "import prismdb, sys; db = prismdb.open(sys.argv[1], embedder=None); db.add('cat');"
        "assert db.search('cat', role='user') and 'lark' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "memory.prism"], check=True)
