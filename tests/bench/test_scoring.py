import math

from bench.data import Question
from bench.quality.evaluator import official_score
from bench.quality.summary import macro_average
from bench.quality.yardstick import KeyPassage, check, key_passages


def test_the_key_passage_is_the_sentence_nearest_to_the_answer():
    messages = [
        {
            "id": "a",
            "role": "user",
            "content": "It was a long and busy day. The deadline moved to 12 June! So it goes.",
        },
        {"id": "b", "role": "assistant", "content": "It was a long day for the team."},
    ]
    (keys,) = key_passages(messages, [Question("When?", "temporal", "12 June", ("a", "absent"))])
    assert keys == [KeyPassage(0, "user", "the deadline moved to 12 june")]


def test_only_a_whole_quotation_counts_and_its_order_is_checked():
    keys = [KeyPassage(0, "user", "red fox"), KeyPassage(1, "assistant", "blue hen"), KeyPassage(2, "user", "old cat")]
    assert check("Blue, hen. RED fox; old cats", keys) == {
        "held": [True, True, False],
        "assistant_held": [True],
        "in_order": [False],
    }


def test_categories_weigh_the_same_whatever_their_size():
    average = macro_average([("large", 1.0)] * 8 + [("small", 0.0), ("small", 1.0)])
    assert average["score"] == 75
    assert average["interval"] == [50, 100]
    assert average["categories"]["large"] == {"score": 100, "interval": [100, 100], "questions": 8}


def test_ordering_is_scored_by_tau_and_the_rest_by_the_judge():
    verdict = {"llm_judge_score": 1.0, "tau_norm": 0.4, "final_score": 0.2}
    assert official_score("event_ordering", verdict) == 0.4
    assert official_score("summarization", verdict) == 1.0
    assert official_score("event_ordering", verdict | {"tau_norm": math.nan}) is None
