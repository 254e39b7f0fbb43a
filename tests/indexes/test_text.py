import math
import random

import pytest

import prismdb
from prismdb.indexes import text as text_index


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(1)
    return [" ".join(f"w{int(rng.paretovariate(0.6)) % 90}" for _ in range(rng.randint(2, 12))) for _ in range(700)]


def test_sealed_and_buffered_passages_are_scored_alike(path, texts):
    with prismdb.open(path, embedder=None) as db:
        db.add(texts)
        scores = [hit.score for hit in db.search("w5 w17", mode="text", k=999)]
    documents = [text.split() for text in texts]
    distinct, sealed = ([text.split() for text in set(some)] for some in (texts, texts[:512]))
    mean_length = sum(map(len, sealed)) / len(sealed)

    def bm25(document, term):
        holding, count = sum(term in each for each in distinct), document.count(term)
        idf = math.log(1 + (len(distinct) - holding + 0.5) / (holding + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(document) / mean_length))

    expected = [bm25(each, "w5") + bm25(each, "w17") for each in documents if {"w5", "w17"} & {*each}]
    assert scores == pytest.approx(sorted(expected, reverse=True), abs=1e-3)


def test_results_and_ties_do_not_depend_on_how_the_index_was_built(tmp_path, texts):
    results = []
    for name, step in (("whole", 700), ("stepwise", 130)):
        with prismdb.open(tmp_path / name, embedder=None) as db:
            for start in range(0, 700, step):
                db.add([{"role": "tool", "content": text, "timestamp": 0} for text in texts[start : start + step]])
                found = [db.search(word, mode="text", k=7) for word in ("w1", "w2 w3", "w40")]
        results.append(found)
    assert results[0] == results[1]


def test_a_question_of_very_many_words_is_ranked_by_its_rarest(path, texts, monkeypatch):
    monkeypatch.setattr(text_index, "_MOST_TERMS", 3)
    with prismdb.open(path, embedder=None) as db:
        db.add([*texts, "needle"])
        assert "needle" in [hit.text for hit in db.search("w1 w2 w3 w4 w5 needle", mode="text", k=999)]
