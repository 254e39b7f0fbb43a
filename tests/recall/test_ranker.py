import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prismdb
from prismdb.recall.trees import Trees

VALUES = st.integers(-8, 8).map(lambda number: number / 4)
NODES = st.recursive(
    st.tuples(VALUES), lambda nodes: st.tuples(VALUES, st.integers(0, 2), VALUES, nodes, nodes), max_leaves=20
)
SHORTEST = {
    "features": ["tokens"],
    "trees": [[0, 0, 6, [1], [-30]]],
    "confidence": {"by_meaning": {"bias": -1}, "by_words": {"bias": -1}},
}


def walked(node, row):
    return node[0] if len(node) == 1 else walked(node[3] if row[node[1]] <= node[2] else node[4], row)


@given(st.lists(NODES, min_size=1, max_size=4), st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=9))
def test_trees_give_what_walking_them_does_and_their_contributions_add_up(roots, rows):
    trees, table = Trees(roots, 3), np.array(rows, np.float32).T
    expected = [sum(walked(root, row) for root in roots) for row in rows]
    assert trees.sums(table).tolist() == expected
    assert (trees.contributions(table).sum(axis=1) + sum(root[0] for root in roots)).tolist() == expected


def test_a_ranker_from_a_file_decides_the_quotes_and_the_confidence(db, tmp_path):
    db.add(["The locker code at the gym on Mill Street is 4471.", "Rain."], source="chat")
    (tmp_path / "ranker.json").write_text(json.dumps(SHORTEST))
    pack = db.recall("locker code", ranker=prismdb.Ranker.load(tmp_path / "ranker.json"))
    assert ([item.text for item in pack.items], pack.confidence) == (["Rain."], "weak")
    assert pack.trace["signals"] == {1: {"tokens": 1, "others": 0}}


def test_a_subclass_may_adjust_the_odds_in_every_call_that_recalls(db):
    class NoDrafts(prismdb.Ranker):
        def log_odds(self, candidates):
            return super().log_odds(candidates) - [30 * ("Draft" in text) for text in candidates.texts]

    db.add(["Draft: the rent is 900.", "The rent is 950.", "Hello.", "Goodbye."], source="chat")
    options = {"ranker": NoDrafts.load()}
    assert "900" in db.recall("What is the rent?").text
    packs = [
        db.recall("What is the rent?", **options),
        db.context("What is the rent?", source="chat", **options).pack,
        db.answer("What is the rent?", reader=lambda prompt: "950 [1]", **options).pack,
    ]
    assert all("950" in pack.text and "900" not in pack.text for pack in packs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot read"),
        ("[]", "not a ranker"),
        (json.dumps(SHORTEST | {"trees": [[0, 7, 6, [1], [0]]]}), "not a ranker"),
        (json.dumps(SHORTEST | {"trees": []}), "not a ranker"),
        (json.dumps(SHORTEST | {"features": ["mood"]}), "'mood'.*fit it again"),
        (json.dumps(SHORTEST | {"trees": [[float("nan")]]}), "finite"),
    ],
)
def test_a_bad_ranker_is_named(db, tmp_path, text, cause):
    db.add("Rain.")
    (tmp_path / "ranker.json").write_text(text)
    with pytest.raises(prismdb.InputError, match=cause):
        db.recall("rain", ranker=prismdb.Ranker.load(tmp_path / "ranker.json"))


def test_a_path_is_no_ranker(db):
    with pytest.raises(prismdb.InputError, match=r"Ranker\.load"):
        db.recall("rain", ranker="ranker.json")


def test_the_manual_names_every_feature(db):
    names = set()

    class Listing(prismdb.Ranker):
        def log_odds(self, candidates):
            names.update(re.sub("^(intent|by)_.*", r"\1_…", name) for name in candidates.features)
            return super().log_odds(candidates)

    db.add("Rain.")
    db.recall("rain", ranker=Listing.load())
    table = (Path(__file__).parents[2] / "docs" / "ranker.md").read_text().partition("## Features")[2]
    assert names == set(re.findall(r"`([\w…]+)`", "".join(re.findall(r"(?m)^\|[^|]*", table))))
