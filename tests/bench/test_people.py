import json

from bench import follow_ups, people
from bench.cases.people import HELD_OUT, PASSING, Person, Turn, read_turns, writers
from bench.fitting import profile, statements
from prismdb.profile.model import FACT, Model
from prismdb.profile.wording import wordings


def test_every_needle_is_in_its_turn():
    turns = [turn for writer in writers() for turn in read_turns(writer) if turn.kind != PASSING]
    assert all(turn.needle and turn.needle in turn.text and turn.stale in (turn.earlier or "") for turn in turns)


def test_a_fact_that_is_missed_counts_as_missed(model):
    said = [Turn("fact", "I live in Lisbon.", needle="Lisbon"), Turn("fact", "What is a haiku?", needle="haiku")]
    person = Person("en", said, [Turn(PASSING, "Thanks!")])
    with people.memory_of(person.history(0), embedder=model) as db:
        assert [value for name, value in people.measured(person, db) if "facts found" in name] == [100, 0]


def test_a_follow_ups_answer_stands_before_its_gap():
    others = [[{"role": "user", "content": str(number)}] for number in range(200)]
    history = follow_ups.history_of({"earlier": ["answer"], "gap": 3, "latest": ["latest"]}, others, 0)
    assert history[-5] == "answer" and history[-1] == "latest"


def test_a_fitted_model_loads_and_has_learnt(embedder):
    sentences = list(statements.written_sentences("plain"))
    fitted = profile.fit_model(sentences, embedder.embed([each.span for each in sentences]))
    model = Model(json.loads(json.dumps(fitted | {"embedder": "words"})))
    assert [model.scores(each)[:-1].argmax() for each in wordings("I live in Hull. What is a haiku?", [(0, 32)])] == [
        FACT,
        0,
    ]


def test_no_held_out_turn_is_fitted_on():
    held_out, fitted = (
        {turn.text.lower() for writer in writers() if (writer in HELD_OUT) == side for turn in read_turns(writer)}
        for side in (True, False)
    )
    assert held_out and not held_out & fitted
