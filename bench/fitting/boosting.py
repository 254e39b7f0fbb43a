"""Gradient-boosted trees from examples, by LightGBM, in the plain form that `prismdb.Ranker` reads."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import prismdb
from bench.fitting.examples import Example
from bench.fitting.lessons import DATED, FACTS, SMALL, TWO_AT_ONCE, WORDS_ALONE

TREES = 288
SETTINGS: dict[str, Any] = {
    "objective": "binary",
    "num_leaves": 16,
    "max_depth": 6,
    "learning_rate": 0.1,
    "max_bin": 63,
    "min_data_in_leaf": 50,
    "min_sum_hessian_in_leaf": 4,
    "lambda_l2": 30,
    "max_delta_step": 2,
    "feature_fraction": 0.4,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbose": -1,
}
SHARES = {
    "everyday": 2,
    "logs": 1.2,
    "documents": 0.4,
    "replies": 0.5,
    "100K": 0.6,
    "500K": 0.6,
    "1M": 0.3,
    "locomo": 0.7,
    SMALL: 1.5,
    FACTS: 0.5,
    DATED: 0.25,
    TWO_AT_ONCE: 0.4,
    WORDS_ALONE: 1,
}
# A better match may never lower the odds. That keeps the trees sane on other embedders and other kinds of text.
RISING = (
    "relevance question_cosine subject_cosine plain_cosine like_best term_overlap rare_terms phrases title_overlap "
    "part_cosine part_overlap best_for_part turn_match turn_overlap prompt_match prompt_rank answers_question region "
    "close_region best_in_stretch newest_match rule applies_to_request"
)
FALLING = "rank rank_in_voice rare_terms_rank turn_rank"

_ALWAYS_KEPT = 30  # the best of each voice; of the other candidates that are no evidence, a sample stands for all
_SAMPLED = 0.15
_FOLDS = 3


def out_of_fold(examples: Sequence[Example], features: Sequence[str]) -> Iterator[tuple[Example, NDArray[np.float32]]]:
    """Each example with its log odds by trees that were fitted without its conversation."""
    origins = sorted({example.origin for example in examples})
    for fold in range(min(_FOLDS, len(origins))):
        left_out = origins[fold::_FOLDS]
        ranker = prismdb.Ranker(fit_trees([each for each in examples if each.origin not in left_out], features))
        for example in examples:
            if example.origin in left_out:
                yield example, ranker.log_odds(example.candidates)


def fit_trees(examples: Sequence[Example], features: Sequence[str]) -> dict[str, Any]:
    import lightgbm

    dice, sizes = np.random.default_rng(0), Counter(example.data_set for example in examples)
    tables, labels, weights = [], [], []
    for example in examples:
        is_evidence = example.holds.sum(axis=0) > 0
        certain = is_evidence | (example.candidates.features["rank_in_voice"] <= _ALWAYS_KEPT)
        kept = certain | (dice.random(len(certain)) < _SAMPLED)
        # A question counts for about as much whether it has one piece of evidence or twenty.
        weight = 1000 * SHARES[example.data_set] / sizes[example.data_set] / np.sqrt(max(is_evidence.sum(), 1))
        tables.append(np.array([example.candidates.features[name][kept] for name in features]).T)
        labels.append(is_evidence[kept])
        weights.append(weight * np.where(certain, 1, 1 / _SAMPLED)[kept])
    slopes = [(name in RISING.split()) - (name in FALLING.split()) for name in features]
    data = lightgbm.Dataset(np.concatenate(tables), np.concatenate(labels), weight=np.concatenate(weights))
    model = lightgbm.train(SETTINGS | {"monotone_constraints": slopes}, data, TREES).dump_model()
    trees = [_node(tree["tree_structure"]) for tree in model["tree_info"]]
    return {"features": list(features), "confidence": {"by_meaning": {}, "by_words": {}}, "trees": trees}


def _node(node: Mapping[str, Any]) -> list[Any]:
    if "leaf_value" in node:
        return [round(node["leaf_value"], 4)]
    test = node["split_feature"], _rounded(node["threshold"])
    return [round(node["internal_value"], 4), *test, _node(node["left_child"]), _node(node["right_child"])]


def _rounded(value: Any) -> float:
    return float(f"{value:.5g}")
