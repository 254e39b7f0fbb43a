import enum
import json
import threading
import time
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prismdb
from prismdb.model import limits


def said(content, id=None, **more):
    return {"role": "user", "content": content, "id": id, **more}


def capsules(db):
    return sorted(tuple(map(str, row.values())) for row in db.query("SELECT id, kind, text FROM capsules"))


def test_a_message_comes_back_as_a_cited_quote_with_the_default_model(path):
    with prismdb.open(path) as db:
        db.add([said("I moved to Berlin in May."), said("The invoice total was 412 euros.")], source="chat-1")
        pack = db.recall("Where do I live?", budget=2000)
        assert db.resolve(pack.items[0].pointer) == pack.items[0].text == "I moved to Berlin in May."
        assert db.search("relocation to Germany", mode="vector")[0].text == "I moved to Berlin in May."


def test_an_empty_database_gives_empty_results(db):
    assert not db.recall("Anything?").found
    assert db.search("anything") == db.scopes() == db.sources() == []
    assert db.add([]).added == 0


def test_a_known_id_is_a_no_op_or_a_revision(db):
    [old] = db.add(said("The code is 1111.", "a"), source="chat").pointers
    same = db.add(said("The code is 1111.", "a"), source="chat")
    new = db.add(said("The code is 2222.", "a"), source="chat")
    assert (same.unchanged, same.pointers, new.revised, new.pointers[0].revision) == (1, [old], 1, 2)
    assert [hit.text for hit in db.search("code")] == ["The code is 2222."]
    assert db.resolve(str(old)) == "The code is 1111."


def test_a_message_without_an_id_is_always_appended(db):
    db.add(["ok", "ok"])
    db.add("ok")
    assert len({message.pointer.message for message in db.messages("default")}) == 3


def test_ids_need_a_source(db):
    with pytest.raises(prismdb.InputError, match="source"):
        db.add(said("Hello", "1"))


def test_metadata_is_merged_and_kept(db):
    class Team(str, enum.Enum):  # noqa: UP042
        CORE = "core"

    db.add(said("Hi", metadata={"a": 1, "day": date(2024, 5, 1)}), metadata={"a": 0, "b": (Team.CORE, None, 1.5)})
    assert db.messages("default")[0].metadata == {"a": 1, "day": "2024-05-01", "b": ["core", None, 1.5]}


def cyclic():
    metadata = {}
    metadata["self"] = metadata
    return metadata


@pytest.mark.parametrize(
    "bad",
    [
        {"content": "no role"},
        said(7),
        said("x", timestamp="soon"),
        said("x", metadata={"a": object()}),
        said("x", metadata={"a": 2**70}),
        said("x", metadata=cyclic()),
        said("x", name="n" * (limits.NAME_CHARS + 1)),
    ],
    ids=range(7),
)
def test_one_bad_message_stores_nothing(db, bad):
    with pytest.raises(prismdb.InputError):
        db.add([said("fine"), bad])
    assert db.stats()["messages"] == 0


def test_input_past_a_limit_is_refused(db):
    for call in (
        lambda: db.add("x" * (limits.MESSAGE_CHARS + 1)),
        lambda: db.search("x", k=limits.RESULTS + 1),
        lambda: db.search("x", k=0),
        lambda: db.recall("x", budget=limits.BUDGET_TOKENS + 1),
        lambda: db.recall("x", budget=0),
    ):
        with pytest.raises(prismdb.InputError):
            call()


def test_odd_characters_are_stored_and_found(db):
    [pointer] = db.add("\ufeffalpha <|endoftext|> \0 beta \ud800 gamma").pointers
    assert db.resolve(pointer) == "\ufeffalpha <|endoftext|> \0 beta \ufffd gamma"
    assert db.search("gamma \udfff", mode="text")[0].pointer == pointer


@pytest.mark.parametrize("query", ["C++", "a:b", "550e8400-e29b-41d4-a716-446655440000", "汇率", "NOT", "-x"])
def test_identifiers_are_found_by_text(path, query):
    texts = [
        "I use C.",
        "I use C++.",
        "Try a:b",
        "550e8400-e29b-41d4-a716-446655440000",
        "外币汇率换算",
        "NOT so",
        "ls -x",
    ]
    with prismdb.open(path, embedder=None) as db:
        db.add(texts)
        assert query in db.search(query)[0].text
        assert db.search('"') == db.search("(") == []


def test_one_instant_in_three_zones_is_one_time(db, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    time.tzset()
    times = [
        "2024-03-01T12:00:00Z",
        "2024-03-01T21:00:00+09:00",
        "2024-03-01T05:00:00-07:00",
        "2024-03-01T12:00",
        1709294400,
    ]
    try:
        db.add([said(f"noon {n}", timestamp=when) for n, when in enumerate(times)])
        hits = db.search("noon", since=times[1], until=times[2])
    finally:
        monkeypatch.undo()
        time.tzset()
    assert [hit.timestamp for hit in hits] == [datetime(2024, 3, 1, 12, tzinfo=UTC)] * 5


def test_scopes_written_at_once_see_only_their_own(db):
    names = ["john_doe", "john-doe", "foo", "foobar", "%", "'; DROP TABLE messages; --"]
    threads = [threading.Thread(target=db.scope(name).add, args=(f"secret of {name}",)) for name in names]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert db.scopes() == sorted(names)
    for name in names:
        assert [hit.text for hit in db.scope(name).search("secret")] == [f"secret of {name}"]


def test_a_pointer_resolves_to_the_same_text_or_raises(db, tmp_path):
    [pointer] = db.add(said("The first file's words.", "1"), source="chat").pointers
    db.scope("other").add(said("The first file's words.", "1"), source="chat")
    with prismdb.open(tmp_path / "other.prism", embedder=None) as other:
        other.add(said("The other file's words.", "1"), source="chat")
        for handle, asked in ((other, pointer), (db.scope("other"), pointer), (db, pointer.with_range(0, 999))):
            with pytest.raises(prismdb.NotFoundError):
                handle.resolve(asked)
    assert db.resolve(pointer.with_range(4, 9)) == "first"


def test_a_batch_commits_once_and_locks_nothing(db, path):
    with prismdb.open(path, embedder=None, timeout=0.2) as other:
        with db.batch():
            report = db.add("one")
            db.scope("bob").add("two")
            other.add("meanwhile", source="other")
            assert other.sources() == ["other"]
            with pytest.raises(prismdb.PrismError, match="commits"):
                _ = report.added
        assert (report.added, other.sources(), other.scopes()) == (1, ["other", "default"], ["bob", "default"])


def test_a_batch_that_fails_stores_nothing(db):
    with pytest.raises(ZeroDivisionError), db.batch():
        db.add("one")
        _ = 1 / 0
    with pytest.raises(prismdb.NotFoundError), db.batch():
        db.add("two")
        db.hide(source="missing")
    assert db.stats()["messages"] == 0


def test_a_failed_inner_batch_leaves_the_outer_and_other_threads_alone(db):
    with db.batch():
        db.add("kept")
        with pytest.raises(ZeroDivisionError), db.batch():
            db.add("dropped")
            thread = threading.Thread(target=db.add, args=("threaded",))
            thread.start()
            thread.join()
            _ = 1 / 0
    assert [message.content for message in db.messages("default")] == ["threaded", "kept"]


def test_a_note_or_link_to_nothing_is_refused(db):
    [pointer] = db.add("I like tea.").pointers
    for cites in ([], [pointer.with_range(0, 99)], [pointer.with_range(2, 2)], ["nonsense"]):
        with pytest.raises(prismdb.PrismError):
            db.add_capsule("Likes tea", cites=cites)
    with pytest.raises(prismdb.InputError, match="quotes"):
        db.add_capsule("Likes tea", cites=[pointer], kind="span")
    with pytest.raises(prismdb.NotFoundError):
        db.link(db.search("tea")[0].id, "0" * 16, "about")
    assert db.stats()["kinds"]["note"] == 0


def test_an_import_commits_in_groups_and_continues_where_it_stopped(path, tmp_path, embedder):
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps({"role": "user", "content": f"Line {n % 40}."}) + "\n" for n in range(50)))

    def stop_once_stored(stage, done, total):
        if db.stats()["messages"]:
            raise KeyboardInterrupt

    with prismdb.open(path, embedder=embedder, on_progress=stop_once_stored) as db, pytest.raises(KeyboardInterrupt):
        db.add_file(log, source="log", group_messages=20)
    with prismdb.open(path, embedder=embedder) as db:
        stored = db.stats()["messages"]
        report = db.add_file(log, source="log", group_messages=20)
        assert (report.unchanged, report.added, report.pending) == (stored, 50 - stored, 0)
        assert stored >= 20
        assert [message.timestamp for message in db.messages("log")] == [None] * 50
    assert sorted(embedder.seen[1:]) == sorted(f"Line {n}." for n in range(40))


def test_an_old_export_does_not_undo_a_revision(db, tmp_path):
    log = tmp_path / "log.json"
    log.write_text(json.dumps([said("First wording.", "1")]))
    db.add_file(log, source="log")
    db.add(said("Second wording.", "1"), source="log")
    assert db.add_file(log, source="log").unchanged == 1
    assert db.messages("log")[0].content == "Second wording."


@given(st.lists(st.text(min_size=1, max_size=700), min_size=1, max_size=4), st.text(), st.integers(1, 300))
def test_any_text_is_covered_by_spans_that_resolve_and_packs_that_fit(shared_db, texts, question, budget):
    scope = shared_db.scope(f"scope {len(shared_db.scopes())}")
    scope.add(texts)
    rows = scope.query("SELECT text, pointer FROM capsules WHERE kind = 'span'")
    assert "".join(row["text"] for row in rows) == "".join(texts)
    assert all(scope.resolve(row["pointer"]) == row["text"] for row in rows)
    pack = scope.recall(question + texts[0], budget=budget)
    assert prismdb.count_tokens(pack.text) <= budget
    assert all(scope.resolve(item.pointer) == item.text for item in pack.items)


@pytest.fixture(scope="module")
def shared_db(tmp_path_factory, word_embedder):
    with prismdb.open(tmp_path_factory.mktemp("shared") / "memory.prism", embedder=word_embedder()) as db:
        yield db


SENTENCES = [
    "We use Postgres for the billing service.",
    "We switched the billing service from Postgres to MySQL.",
    "Always answer in French.",
    "I have never used MySQL.",
    "The launch is on May 3.\n\n" * 90,
]


@given(st.data())
@settings(max_examples=8)
def test_adding_one_by_one_equals_adding_at_once(tmp_path_factory, word_embedder, data):
    turns = st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from(SENTENCES), st.integers(0, 7))
    messages = [
        {"role": role, "content": text, "id": id_, "timestamp": 1_700_000_000 + 3600 * n}
        for n, (role, text, id_) in enumerate(data.draw(st.lists(turns, min_size=6, max_size=12)))
    ]
    results = []
    for calls in ([messages], messages):
        with prismdb.open(tmp_path_factory.mktemp("split") / "memory.prism", embedder=word_embedder()) as db:
            for call in calls:
                db.add(call, source="chat")
                db.search("billing")
            pack = db.recall("Which database does billing use since the launch?", now="2024-01-01")
            edges = sorted(map(str, db.query("SELECT * FROM edges")))
            results.append((capsules(db), edges, pack, db.search("billing launch"), db.verify().fingerprint))
    assert results[0] == results[1]
