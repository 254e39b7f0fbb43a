import json

import numpy as np
import pytest

import prismdb
from bench.cases import planting
from bench.finding import FITTED_ON, find_conversations
from bench.fitting import boosting, command, lessons
from bench.quality.yardstick import key_passages


def test_fit_writes_a_ranker_that_recall_takes(bench, beam, embedder, monkeypatch, tmp_path, path):
    monkeypatch.setattr(command, "default_embedder", lambda cache: embedder)
    monkeypatch.setattr(lessons, "_LANGUAGES", ("english", "russian"))
    monkeypatch.setattr(lessons, "_FACT_SHUFFLES", 0)
    monkeypatch.setitem(FITTED_ON, "100K", ("2",))
    monkeypatch.setattr(boosting, "TREES", 20)
    out = tmp_path / "ranker.json"
    bench("fit", beam, "--tier=100K", "--without=density", "--out", out)
    assert "density" not in json.loads(out.read_bytes())["features"]
    assert "LABEL" not in json.dumps(embedder.texts)
    with prismdb.open(path, embedder=embedder) as db:
        db.add([*(f"Nothing happened on day {day}." for day in range(30)), "The tortoise is called Brindle."])
        assert "Brindle" in db.recall("What is the tortoise called?", budget=45, ranker=prismdb.Ranker.load(out)).text
    assert "mood is not one of" in bench("fit", beam, "--tier=100K", "--without=mood", "--out", out, status=2)


@pytest.mark.parametrize("tier", ["everyday", "logs", "documents"])
def test_every_needle_stands_in_its_history(beam, tier):
    for conversation in find_conversations([beam], [tier]):
        questions = conversation.questions()
        found = key_passages(conversation.messages(), questions)
        assert [bool(keys) for keys in found] == [question.category != "absent" for question in questions]


def test_planted_turns_keep_their_order_and_bear_no_mark():
    cases = planting.read_cases("everyday", "parent")
    host = [{"role": "user", "content": f"Host {number}."} for number in range(40)]
    messages = planting.planted(cases, [host])
    assert {frozenset(message) for message in messages} == {
        frozenset(["role", "content", "id", "timestamp", "session"])
    }
    place = {message["content"]: number for number, message in enumerate(messages)}
    apart = [[place[block[0]["content"]] for block in case.blocks] for case in cases if len(case.blocks) > 1]
    assert apart
    assert all((np.diff(places) > 0).all() for places in apart)
