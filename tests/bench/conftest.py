"""A small checkout in BEAM's layout, and a reader on loopback. Every label holds the word LABEL."""

import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from bench.__main__ import main
from bench.embedders import Hashed, Recorded
from bench.quality import commands

TURNS = [
    ("My greenhouse has eleven tomato plants this spring.", "Water the tomato plants early, before the glass warms."),
    ("I adopted a tortoise named Brindle last week.", "A tortoise needs a basking lamp and fresh greens."),
    ("The ferry to Orkney leaves at a quarter past nine.", "Reach the harbour half an hour before the ferry."),
]


def _probe(question, rubric, *evidence):
    return {"question": question, "answer": f"LABEL {rubric}", "rubric": [rubric, "LABEL"], "source_chat_ids": evidence}


PROBES = {
    "abstention": [{"question": "Which violin did Quentin buy?", "rubric": ["no record"], "why": "LABEL"}],
    "event_ordering": [_probe("In what order did the greenhouse and the ferry come up?", "greenhouse", 0, 4)],
    "information_extraction": [
        _probe("How many tomato plants are in my greenhouse?", "eleven", 0),
        _probe("What is my tortoise called?", "Brindle", {"first": [2]}),
    ],
}


def _write_conversation(folder, chat):
    (folder / "probing_questions").mkdir(parents=True)
    (folder / "chat.json").write_text(json.dumps(chat))
    (folder / "probing_questions" / "probing_questions.json").write_text(json.dumps(PROBES))


def _batch(number, anchor, first_id, turns):
    marks = {"index": "LABEL", "question_type": "LABEL", "time_anchor": anchor}
    return {
        "batch_number": number,
        "turns": [
            [
                {"role": "user", "id": first_id + 2 * place, "content": f"{said} ->-> LABEL,4", **marks},
                {"role": "assistant", "id": first_id + 2 * place + 1, "content": reply},
            ]
            for place, (said, reply) in enumerate(turns)
        ],
    }


@pytest.fixture
def beam(tmp_path):
    root = tmp_path / "BEAM"
    for name in ("2", "10"):
        chat = [_batch(1, "March-15-2024", 0, TURNS[:2]), _batch(2, "April-02-2024", 4, TURNS[2:])]
        _write_conversation(root / "chats" / "100K" / name, chat)
    plans = [{"plan-1": [_batch(1, "March-15-2024", 0, TURNS[:2])]}, {"plan-2": [_batch(1, None, 3, TURNS[2:])]}]
    _write_conversation(root / "chats" / "10M" / "1", plans)
    (root / "src" / "evaluation").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("evaluator_stand_in.py"), root / "src" / "evaluation" / "run_evaluation.py")
    (root / "src" / "llms_config.json").write_text(json.dumps({"gpt": {"api_key": ""}}))
    return root


@pytest.fixture
def embedder(monkeypatch):
    recorded = Recorded(Hashed(dimensions=64, buckets=512))
    monkeypatch.setattr(commands, "default_embedder", lambda cache: recorded)
    return recorded


@pytest.fixture
def bench():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


class Reader(HTTPServer):
    """Answers with the prompt's last message. `script` maps a request's number to (status, body), or to a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.script = [], set(), {}

    @staticmethod
    def reply(content, finish="stop"):
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
        return 200, {"model": "echo-1", "choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reader = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        planned = reader.script.get(len(reader.requests), reader.reply(request["messages"][-1]["content"]))
        reader.requests.append(request)
        reader.keys.add(self.headers["Authorization"])
        if callable(planned):
            planned()
            return
        self.send_response(planned[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(json.dumps(planned[1]).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def reader():
    with Reader() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def answering(beam, reader, monkeypatch):
    """The arguments of an answer run of four questions."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-judge-0123456789")
    for redirection in ("OPENAI_API_BASE", "OPENAI_BASE_URL"):
        monkeypatch.delenv(redirection, raising=False)

    def arguments(out, *more, judged=True):
        judge = ["--evaluator-python", sys.executable] if judged else []
        endpoint = ["--reader-url", reader.url, "--reader-model", "echo"]
        return ["answer", str(beam), "--out", str(out), "--tier", "100K", "--size", "smoke", *endpoint, *judge, *more]

    return arguments
