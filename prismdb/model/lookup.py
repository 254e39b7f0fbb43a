"""Finding rows by key in a column that only grows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Ints, ranges

_MOST_RECENT = 2_048


class _Run(NamedTuple):
    """Rows, sorted by their keys and then by age."""

    rows: Ints
    keys: Ints

    def bounds(self, keys: Ints) -> tuple[Ints, Ints]:
        return self.keys.searchsorted(keys), self.keys.searchsorted(keys, "right")


class Lookup:
    """Sorted at its first use. The newest rows are sorted apart, so that a small write costs little."""

    def __init__(self, column: Callable[[], Ints]) -> None:
        self._column = column
        self._older = self._recent = _Run(np.empty(0, np.int64), np.empty(0, np.int64))

    def rows(self, keys: Ints) -> Ints:
        """All that hold one of the distinct keys."""
        found = (run.rows[ranges(*run.bounds(keys))] for run in self._runs())
        return np.concatenate([np.empty(0, np.int64), *found])

    def first(self, keys: Ints) -> Ints:
        """For each key, the oldest row that holds it, or -1."""
        found = np.full(len(keys), -1)
        for run in reversed(self._runs()):
            at = np.minimum(run.keys.searchsorted(keys), len(run.keys) - 1)
            found = np.where(run.keys[at] == keys, run.rows[at], found)
        return found

    def _runs(self) -> list[_Run]:
        column, start = self._column(), len(self._older.rows)
        if len(column) - start > _MOST_RECENT:
            self._older, self._recent = _sorted(column, 0), _sorted(column, len(column))
        elif len(column) - start != len(self._recent.rows):
            self._recent = _sorted(column, start)
        return [run for run in (self._older, self._recent) if len(run.rows)]


def _sorted(column: Ints, start: int) -> _Run:
    rows = start + np.argsort(column[start:], kind="stable")
    return _Run(rows, column[rows])
