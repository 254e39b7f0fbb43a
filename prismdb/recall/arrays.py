"""Small operations on the values that a question gives its candidates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prismdb.model.columns import Floats, Ints, Mask

Values = NDArray[Any]
Features = dict[str, ArrayLike]

MISSING = np.float32(-9)  # stands for a value that is not known; every real one is higher


def weighed(weights: Floats, rows: Floats | Mask) -> Floats:
    """The weighted sum of the rows. Not by `@`: BLAS wakes threads for it, and they stall on a busy machine."""
    total: Floats = np.einsum("i,ij->j", weights, rows)
    return total


def scaled(values: Floats) -> Floats:
    """With the highest at 1."""
    return values / max(float(values.max()), 1e-6)


def ranks(values: Values, groups: Values | None = None) -> Ints:
    """From 1 for the highest value, of all or of each group. Of equal values, the later comes first."""
    at = np.arange(len(values))
    groups = np.zeros(len(values), np.int64) if groups is None else groups
    order = np.lexsort((-at, -values, groups))
    opens_group = np.r_[True, groups[order][1:] != groups[order][:-1]]
    found = np.empty_like(at)
    found[order] = 1 + at - np.maximum.accumulate(at * opens_group)
    return found


def group_best(values: Floats, groups: Ints) -> Floats:
    """For each value, the highest of its group. Groups are numbered from 0."""
    best = np.full(groups.max() + 1, MISSING)
    np.maximum.at(best, groups, values.astype(np.float32))
    return best[groups]


def group_ranks(values: Floats, groups: Ints) -> Ints:
    """For each value, the rank of its group by the group's highest."""
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups, values.astype(float))
    return ranks(best)[groups]


def falling(count: int) -> Floats:
    """Weights for so many ranks, the first counting most."""
    return np.reciprocal(np.sqrt(np.arange(1, count + 1, dtype=np.float32)))


def numbered(keys: Ints) -> Ints:
    """Numbers from 0, equal where the keys are."""
    return np.unique(keys, return_inverse=True)[1]


def union(*parts: Ints) -> Ints:
    """The distinct rows in order, without the -1 that stands for no row."""
    rows = np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
    return rows[rows >= 0]
