import json
from datetime import UTC, datetime
from importlib.util import find_spec

import pytest

from bench.embedders import Hashed
from bench.finding import find_conversations
from bench.quality.memory import SOURCE, Memory
from bench.quality.methods import METHODS, NEEDS_A_READER


@pytest.fixture
def retrieving(beam, embedder):
    def arguments(out, *methods, budgets=(400,)):
        chosen = [*(f"--method={name}" for name in methods), *(f"--budget={budget}" for budget in budgets)]
        return ["retrieval", beam, "--out", out, "--tier", "100K", *chosen]

    return arguments


def rows_of(out):
    return {(row["method"], row["budget"]): row for row in json.loads((out / "summary.json").read_bytes())["rows"]}


def test_every_method_keeps_to_its_budget_and_sees_no_label(bench, retrieving, embedder, tmp_path):
    methods = [name for name in METHODS if name != NEEDS_A_READER and (name != "lancedb" or find_spec("lancedb"))]
    out = tmp_path / "run"
    assert "It is not a BEAM score" in bench(*retrieving(out, *methods, budgets=(400, 25)))
    rows = rows_of(out)
    assert all(rows[name, 400]["score"] == 100 for name in methods if name not in ("prismdb-derived", "prismdb-text"))
    assert rows["recent", 25]["score"] == 0
    assert all(row["pack_tokens"] <= budget for (name, budget), row in rows.items() if name != "replay")
    assert rows["replay", 25]["reduction"] == 0
    asked = {group: sum(counts.values()) for group, counts in rows["prismdb", 400]["confidence"].items()}
    assert asked == {"answerable": 6, "absent": 2}
    assert embedder.texts
    assert "LABEL" not in json.dumps(embedder.texts) + "".join(file.read_text() for file in out.rglob("*.json"))
    assert (out / "recall.png").exists() == bool(find_spec("matplotlib"))


def test_cases_on_files_are_scored_and_those_fitted_on_can_be_left_out(bench, beam, embedder, tmp_path):
    methods = ["--method=prismdb", "--method=prismdb-vector", "--method=replay"]
    report = bench(
        "retrieval", beam, "--out", tmp_path / "run", "--tier=documents", "--held-out", "--budget=300", *methods
    )
    rows = rows_of(tmp_path / "run")
    assert "| documents | club |" in report
    assert (
        0 < rows["prismdb-vector", 300]["score"] < rows["prismdb", 300]["score"] < rows["replay", 300]["score"] == 100
    )


def test_a_memory_holds_the_messages_and_nothing_else(beam, tmp_path):
    messages = find_conversations([beam], ["10M"])[0].messages()
    with Memory(messages, tmp_path / "memory", Hashed(), datetime.now(UTC)) as memory:
        assert memory.db.sources() == [SOURCE]
        stored = memory.db.messages(SOURCE)
    assert [(each.pointer.message, each.content, each.metadata) for each in stored] == [
        (each["id"], each["content"], {}) for each in messages
    ]
    assert [each.timestamp is None for each in stored] == [False] * 4 + [True] * 2
    assert "LABEL" not in repr(stored)


def test_a_run_stopped_while_embedding_resumes_to_the_same_memory(bench, retrieving, embedder, monkeypatch, tmp_path):
    def memory(out):
        return json.loads((tmp_path / out / "memories" / "10M" / "1.json").read_bytes())["prismdb"]

    def run(out, **expected):
        return bench(
            *retrieving(tmp_path / out, "prismdb")[:4], "--tier=10M", "--method=prismdb", "--budget=99", **expected
        )

    run("whole")
    with monkeypatch.context() as patch:
        patch.setattr(embedder.inner, "embed", lambda texts: 1 / 0)
        assert "spans pending" in run("resumed", status=1)
    run("resumed")
    assert memory("resumed")["resumed"]
    assert memory("resumed")["fingerprint"] == memory("whole")["fingerprint"]


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (lambda out: (out / "report.md").write_text("better"), "changed: 'report.md'"),
        (lambda out: (out / "memories/100K/2.json").unlink(), "missing: 'memories/100K/2.json'"),
        (lambda out: (out / "records/.more").touch(), "extra: 'records/.more'"),
        (lambda out: (out / "link").symlink_to(out / "records"), "extra: 'link'"),
    ],
)
def test_a_tampered_bundle_is_neither_verified_reported_nor_resealed(bench, retrieving, tmp_path, tamper, complaint):
    out = tmp_path / "run"
    bench(*retrieving(out, "recent"))
    bench("verify", out)
    tamper(out)
    for command in (["verify", out], ["report", out], retrieving(out, "recent")):
        assert complaint in bench(*command, status=1)


def test_changed_settings_or_data_refuse_to_resume(bench, retrieving, beam, tmp_path):
    out = tmp_path / "run"
    bench(*retrieving(out, "recent"))
    assert "another budgets" in bench(*retrieving(out, "recent", budgets=[50]), status=1)
    chat = beam / "chats" / "100K" / "2" / "chat.json"
    chat.write_text(chat.read_text().replace("eleven", "twelve"))
    assert "another data" in bench(*retrieving(out, "recent"), status=1)
    bench("verify", out)


def test_a_folder_with_other_files_is_left_alone(bench, retrieving, tmp_path):
    notes = tmp_path / "mine" / "work" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("keep")
    assert "is not a run" in bench(*retrieving(tmp_path / "mine", "recent"), status=1)
    assert notes.read_text() == "keep"


def test_runs_are_combined_only_over_the_same_conversations(bench, retrieving, tmp_path):
    bench(*retrieving(tmp_path / "a", "recent"))
    bench(*retrieving(tmp_path / "b", "replay"))
    bench(*retrieving(tmp_path / "c", "replay"), "--size", "smoke")
    assert "| Category | recent | replay |" in bench("report", tmp_path / "b", tmp_path / "a")
    assert "differ in their 100K conversations" in bench("report", tmp_path / "a", tmp_path / "c", status=1)
    assert "leave one out" in bench("report", tmp_path / "a", tmp_path / "a", status=1)
