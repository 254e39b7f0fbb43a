"""The scopes that are held in memory."""

from collections import OrderedDict
from collections.abc import Container
from typing import NamedTuple

from prismdb.indexes import Indexes
from prismdb.planner.background import SAMPLE_SIZE
from prismdb.storage.log import ScopeState

_MOST_BYTES = 512 << 20
# About what a scope takes, with vectors of 384 dimensions.
_SCOPE_BYTES = 250_000
_PASSAGE_BYTES = 3_500
_SAMPLED_BYTES = 3_000  # more, for each passage of the sample that searches compare cosines with


class Cached(NamedTuple):
    indexes: Indexes
    state: ScopeState
    weight: int


class ScopeCache:
    """Past a total size, the scopes used longest ago are dropped. The last two always stay."""

    def __init__(self) -> None:
        self._scopes: OrderedDict[str, Cached] = OrderedDict()
        self._weight = 0

    def get(self, scope: str, state: ScopeState) -> Indexes | None:
        """The scope, if it is here in that state."""
        cached = self._scopes.get(scope)
        if cached is None or cached.state != state:
            return None
        self._scopes.move_to_end(scope)
        return cached.indexes

    def put(self, indexes: Indexes, state: ScopeState) -> None:
        catalog = indexes.catalog
        self.pop(catalog.scope)
        while self._weight > _MOST_BYTES and len(self._scopes) > 1:
            self.pop(next(iter(self._scopes)))
        passages = len(catalog.passages)
        weight = _SCOPE_BYTES + _PASSAGE_BYTES * passages + _SAMPLED_BYTES * min(passages, SAMPLE_SIZE)
        self._scopes[catalog.scope] = Cached(indexes, state, weight)
        self._weight += weight

    def keep_only(self, scopes: Container[str]) -> None:
        for scope in [scope for scope in self._scopes if scope not in scopes]:
            self.pop(scope)

    def pop(self, scope: str) -> Cached | None:
        cached = self._scopes.pop(scope, None)
        self._weight -= cached.weight if cached else 0
        return cached
