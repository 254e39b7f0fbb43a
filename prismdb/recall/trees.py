"""A sum of small decision trees, worked out for hundreds of candidates at once.

Walking each tree would take numpy a round for each level. Instead, every test that sends a candidate right rules out
the leaves to its left, and the candidate's leaf is the first that remains (the QuickScorer method). Leaves are bits,
so one look-up for each feature serves all the trees.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from prismdb.model.columns import Floats, Ints

# A leaf is [value]. Any other node is [value, feature, threshold, left, right], and values up to the threshold go left.
Node = Sequence[Any]
Step = tuple[int, float]  # a feature, and what its test added to the value

_MOST_LEAVES = 32


class _Test(NamedTuple):
    feature: int
    threshold: float
    tree: int
    left_leaves: int  # as bits


class Trees:
    """Tables of features have a row for each feature and a column for each candidate."""

    def __init__(self, roots: Sequence[Node], features: int) -> None:
        leaves = [_leaves(root) for root in roots]
        width = max(map(len, leaves))
        if width > _MOST_LEAVES:
            raise ValueError(f"a tree has more than {_MOST_LEAVES} leaves")
        depth = max(len(path) for each in leaves for _, path in each)
        self._firsts = np.arange(len(roots)) * width
        self._values = np.zeros(len(roots) * width, np.float32)
        paths = np.zeros((len(roots) * width, depth), [("feature", np.intp), ("added", np.float64)])
        for first, each in zip(self._firsts.tolist(), leaves, strict=True):
            for leaf, (value, path) in enumerate(each, first):
                self._values[leaf], paths[leaf, : len(path)] = value, list(path)
        self._path_features, self._path_additions = paths["feature"].copy(), paths["added"].copy()
        self._bits = np.min_scalar_type(2**width - 1)
        tests: dict[int, list[_Test]] = {feature: [] for feature in range(features)}
        for test in (test for tree, root in enumerate(roots) for test in _tests(root, tree)):
            tests[test.feature].append(test)
        self._tables = [self._table(each) for each in tests.values()]

    def _table(self, tests: list[_Test]) -> tuple[Floats, Any]:
        """A feature's thresholds, and by how many of them a value exceeds, the leaves that remain of each tree."""
        thresholds, steps = np.unique(np.array([test.threshold for test in tests], np.float32), return_inverse=True)
        ruled_out = np.zeros((len(thresholds) + 1, len(self._firsts)), self._bits)
        for step, test in zip(steps.tolist(), tests, strict=True):
            ruled_out[step + 1, test.tree] |= test.left_leaves
        return thresholds, ~np.bitwise_or.accumulate(ruled_out)

    def sums(self, table: Floats) -> Floats:
        sums: Floats = self._values.take(self._leaves_reached(table)).sum(axis=1)
        return sums

    def contributions(self, table: Floats) -> Any:
        """A row for each candidate: by feature, what the tests on its paths added to its sum."""
        features, candidates = table.shape
        reached = self._leaves_reached(table)
        bins = self._path_features.take(reached, axis=0) + features * np.arange(candidates)[:, None, None]
        added = np.bincount(bins.ravel(), self._path_additions.take(reached, axis=0).ravel(), features * candidates)
        return added.reshape(candidates, features)

    def _leaves_reached(self, table: Floats) -> Ints:
        for_all = ~np.zeros(len(self._firsts), self._bits)
        remaining = np.tile(for_all, (table.shape[1], 1))
        varies = (table != table[:, :1]).any(axis=1).tolist()
        for values, differs, (thresholds, remains) in zip(table, varies, self._tables, strict=True):
            if differs:
                remaining &= remains.take(thresholds.searchsorted(values), axis=0)
            elif len(values):
                for_all &= remains[thresholds.searchsorted(values[0])]
        remaining &= for_all
        reached: Ints = self._firsts + np.bitwise_count(~remaining & (remaining - 1))  # the lowest bit's place
        return reached


def _leaves(node: Node, path: tuple[Step, ...] = ()) -> list[tuple[float, tuple[Step, ...]]]:
    """The value and the path of each leaf, from left to right."""
    if len(node) == 1:
        return [(float(node[0]), path)]
    value, feature, _, *children = node
    return [leaf for child in children for leaf in _leaves(child, (*path, (feature, child[0] - value)))]


def _tests(node: Node, tree: int, first_leaf: int = 0) -> list[_Test]:
    if len(node) == 1:
        return []
    _, feature, threshold, left, right = node
    on_left = _tests(left, tree, first_leaf)
    left_leaves = len(on_left) + 1
    own = _Test(feature, threshold, tree, (2**left_leaves - 1) << first_leaf)
    return [own, *on_left, *_tests(right, tree, first_leaf + left_leaves)]
