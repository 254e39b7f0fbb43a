import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.embedders import default_embedder
from bench.errors import BenchError
from bench.quality import commands
from bench.quality.bundle import Bundle, open_bundle
from bench.quality.reader import Endpoint, Journal

KEY = "sk-test-0123456789abcdef"

pytestmark = pytest.mark.usefixtures("embedder")


def written(out):
    return "".join(file.read_text() for file in out.rglob("*") if file.is_file())


def row_of(out):
    (row,) = json.loads((out / "summary.json").read_bytes())["rows"]
    return row


def commit(checkout):
    for arguments in (["init", "-q"], ["add", "src"], ["commit", "-qm", "Change", "--allow-empty"]):
        author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *author, *arguments], cwd=checkout, check=True)


def untimed(row):
    return {key: value for key, value in row.items() if not key.endswith("_ms")}


def test_answers_are_judged_and_added_up_as_the_evaluator_does(bench, answering, reader, tmp_path):
    out = tmp_path / "run"
    bench(*answering(out))
    row = row_of(out)
    assert {name: each["score"] for name, each in row["categories"].items()} == {
        "abstention": 0,
        "event_ordering": 25,
        "information_extraction": 100,
    }
    assert row["score"] == row["accuracy"] == pytest.approx(125 / 3)
    assert (row["coverage"], row["prompt_tokens"], row["models"]) == (100, 28, ["echo-1"])
    assert (out / "judging/100K/attempt-1/2/evaluation-prismdb.json").exists()
    bench("verify", out)


@pytest.mark.parametrize("method", ["prismdb", "prismdb-answer", "replay"])
def test_the_reader_sees_questions_and_evidence_but_no_label(bench, answering, reader, tmp_path, method):
    bench(*answering(tmp_path / "run", "--method", method, judged=False))
    seen = json.dumps(reader.requests)
    assert "What is my tortoise called?" in seen
    assert "Brindle" in seen
    assert not [label for label in ("LABEL", "->->", "event_ordering", "information_extraction") if label in seen]
    assert row_of(tmp_path / "run")["score"] is None


def test_a_question_blocked_inside_prismdbs_answer_does_not_stop_the_run(bench, answering, reader, tmp_path):
    reader.script = {0: reader.reply(None, finish="content_filter")}
    bench(*answering(tmp_path / "run", "--method", "prismdb-answer", judged=False))
    assert [row_of(tmp_path / "run")[key] for key in ("answered", "blocked", "malformed")] == [3, 1, 0]
    records = json.loads((tmp_path / "run/records/100K/2/prismdb-answer.json").read_bytes())[1:]
    tokens = sum(pack["tokens"] for record in records for pack in record["packs"])
    assert row_of(tmp_path / "run")["pack_tokens"] == pytest.approx(tokens / 3)


def test_blocked_and_malformed_replies_are_counted_apart(bench, answering, reader, tmp_path):
    reader.script = {
        0: (400, {"error": {"code": "content_filter", "message": "No."}}),
        1: (200, {"choices": []}),
        2: reader.reply("eleven", finish="content_filter"),
        3: reader.reply("Brindle, and", finish="length"),
    }
    bench(*answering(tmp_path / "run", "--method", "recent"))
    row = row_of(tmp_path / "run")
    assert [row[key] for key in ("answered", "blocked", "malformed", "cut_short", "scored")] == [1, 2, 1, 1, 1]
    assert (row["accuracy"], row["coverage"], row["score"]) == (100, 25, pytest.approx(50 / 3))


@pytest.mark.parametrize("method", ["recent", "prismdb-answer"])
@pytest.mark.parametrize("status", [200, 503])
def test_an_outage_stops_the_run_and_no_paid_call_is_repeated(bench, answering, reader, tmp_path, method, status):
    command = answering(tmp_path / "run", "--method", method, judged=False)
    reader.script = {1: (status, {"error": {"message": "down"}})}
    assert "the reader failed" in bench(*command, status=1)
    assert "SHA256SUMS" in bench("verify", tmp_path / "run", status=1)
    bench(*command)
    row = row_of(tmp_path / "run")
    assert row["blocked"] == row["malformed"] == 0
    assert len(reader.requests) == row["calls"] + 1


def test_a_kept_reply_answers_only_the_prompt_that_it_was_for(reader, tmp_path):
    def ask(text):
        return Journal(Bundle(tmp_path), "call", Endpoint(reader.url, "echo", {}))([{"role": "user", "content": text}])

    assert [ask("one"), ask("two"), ask("one")] == ["one", "two", "one"]
    assert len(reader.requests) == 2


def test_a_killed_run_resumes_to_the_same_result(bench, answering, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "default_embedder", default_embedder)  # as in the process that is killed
    command = answering(tmp_path / "killed")
    reader.script = {2: lambda: process.kill()}
    with subprocess.Popen([sys.executable, "-m", "bench", *command], cwd=Path(__file__).parents[2]) as process:
        assert process.wait() == -9
    bench(*command)
    assert len(reader.requests) == 4 + 1
    bench(*answering(tmp_path / "whole"))
    assert untimed(row_of(tmp_path / "killed")) == untimed(row_of(tmp_path / "whole"))


def test_an_evaluator_that_stops_early_is_noticed_and_judges_nothing_twice(bench, answering, beam, reader, tmp_path):
    out = tmp_path / "run"
    bench(*answering(out, "--method", "recent", judged=False))
    (beam / "fail-at").write_text("event_ordering")
    assert "status 0 and left 100K/2 unfinished" in bench(*answering(out, "--method", "recent"), status=1)
    (beam / "fail-at").unlink()
    for _ in range(2):
        bench(*answering(out, "--method", "recent"))
    assert len((beam / "judged.log").read_text().splitlines()) == 3
    assert len(reader.requests) == 4
    assert row_of(out)["score"] == pytest.approx(125 / 3)


def test_another_reader_or_evaluator_refuses_to_resume(bench, answering, beam, tmp_path):
    command = answering(tmp_path / "run", "--method", "recent", judged=False)
    commit(beam)
    bench(*command)
    assert "another reader" in bench(*command, "--reader-model", "other", status=1)
    commit(beam)
    assert "another evaluator" in bench(*command, status=1)
    (beam / "src" / "evaluation" / "run_evaluation.py").write_text("lenient = True")
    assert "has been edited" in bench(*command, status=1)


def test_only_the_readers_own_key_is_sent_and_none_is_written(bench, answering, reader, monkeypatch, tmp_path):
    out = tmp_path / "run"
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-provider")
    monkeypatch.setenv("BENCH_READER_KEY", KEY)
    reader.script = {0: (401, {"error": {"message": f"Bad key {KEY}"}}), 1: reader.reply(f"Your key is {KEY}")}
    output = bench(*answering(out, "--method", "recent"), status=1) + bench(*answering(out, "--method", "recent"))
    assert reader.keys == {f"Bearer {KEY}"}
    assert KEY not in output + written(out)
    for setting in (
        ("--reader-url", f"{reader.url}?key=another"),
        ("--reader-url", f"{reader.url}/{KEY}"),
        ("--reader-options", '{"api_key": "another"}'),
    ):
        assert "BENCH_READER_KEY" in bench(*answering(tmp_path / "other"), *setting, status=1)
    assert not (tmp_path / "other").exists()


def test_the_judges_key_may_stand_in_beams_config_alone(bench, answering, beam, monkeypatch, tmp_path):
    commit(beam)
    monkeypatch.delenv("OPENAI_API_KEY")
    (beam / "src" / "llms_config.json").write_text(json.dumps({"gpt": {"api_key": KEY}}))
    output = bench(*answering(tmp_path / "run", "--method", "recent"))
    assert row_of(tmp_path / "run")["coverage"] == 100
    assert KEY not in output + written(tmp_path / "run")
    assert "not at OpenAI" not in output


def test_a_report_says_if_the_judge_was_redirected(bench, answering, reader, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{reader.url}/{KEY}")
    bench(*answering(tmp_path / "run", "--method", "recent"))
    assert "reached at 127.0.0.1, not at OpenAI" in bench("report", tmp_path / "run")
    assert KEY not in written(tmp_path / "run")


CONFIG, CODE = "src/llms_config.json", "src/evaluation/run_evaluation.py"
LAST_CHAT, LAST_PROBES = "chats/100K/10/chat.json", "chats/100K/10/probing_questions/probing_questions.json"


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (CODE, "import not_installed", "install its packages"),
        (CODE, "print('Error while processing a directory: Connection error.')", "judge can be reached"),
        (CODE, "", "left its output incomplete"),
        ("fail-at", "event_ordering", "left its output incomplete"),
        (CONFIG, f'{{"gpt": {{"api_key": "wrong-{KEY}"}}}}', "refuses its key"),
        (CONFIG, f'{{"gpt": {{"api_key": "{KEY}",}}}}', "cannot read gpt.api_key"),
        (LAST_CHAT, "[{", "not in the benchmark's layout"),
        (LAST_PROBES, '{"abstention": [{"question": "Why?", "rubric": []}]}', "has no rubric"),
        (LAST_PROBES, '{"riddles": [{"question": "Why?", "rubric": ["So"]}]}', "cannot score 'riddles'"),
    ],
)
def test_a_problem_is_found_before_the_reader_is_paid(bench, answering, beam, reader, tmp_path, file, text, cause):
    (beam / file).write_text(text)
    output = bench(*answering(tmp_path / "run", "--size", "full"), status=1)
    assert cause in output
    assert not reader.requests
    assert KEY not in output + written(tmp_path / "run")


def test_a_run_begins_once_the_judge_has_a_key(bench, answering, reader, monkeypatch, tmp_path):
    command = answering(tmp_path / "run", "--method", "recent")
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "put an OpenAI key in OPENAI_API_KEY" in bench(*command, status=1)
    assert not reader.requests
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    bench(*command)
    assert row_of(tmp_path / "run")["scored"] == len(reader.requests) == 4


def test_the_evaluator_must_have_the_questions_that_are_asked(bench, answering, beam, reader, tmp_path):
    shutil.copytree(beam / "chats" / "100K", beam / "100K")
    probes = beam / "chats/100K/2/probing_questions/probing_questions.json"
    probes.write_text(probes.read_text().replace("violin", "cello"))
    assert "holds other questions" in bench(*answering(tmp_path / "run"), status=1)
    shutil.rmtree(beam / "chats")
    assert "needs the rubrics" in bench(*answering(tmp_path / "run"), status=1)
    assert not reader.requests


def test_answers_that_were_read_without_beams_code_can_be_judged_later(bench, answering, beam, reader, tmp_path):
    (beam / "src").rename(tmp_path / "src")
    assert "nothing is judged" in bench(*answering(tmp_path / "run", "--method", "recent", judged=False))
    (tmp_path / "src").rename(beam / "src")
    assert "Evaluator: BEAM's" in bench(*answering(tmp_path / "run", "--method", "recent"))
    assert row_of(tmp_path / "run")["scored"] == len(reader.requests) == 4


@pytest.mark.parametrize("method", ["recent", "prismdb-answer"])
def test_an_order_reaches_the_evaluator_with_one_item_on_each_line(bench, answering, reader, tmp_path, method):
    listed = "Here is the order:\n\n1. The greenhouse\n\n2. The ferry"
    parts = [{"type": "text", "text": f"<think>Which\ncame first?</think>\n{listed}"}]
    reader.script = dict.fromkeys(range(8), reader.reply(parts))
    bench(*answering(tmp_path / "run", "--method", method, judged=False))
    answers = json.loads((tmp_path / f"run/answers/100K/2/{method}.json").read_bytes())
    assert answers["event_ordering"][0]["llm_response"] == "1. The greenhouse\n2. The ferry"
    assert answers["information_extraction"][0]["llm_response"] == listed
    assert all("one item on each line" in request["messages"][0]["content"] for request in reader.requests)


def test_two_runs_cannot_share_a_bundle(tmp_path):
    with open_bundle(tmp_path, {}), pytest.raises(BenchError, match="still writing"), open_bundle(tmp_path, {}):
        pass
