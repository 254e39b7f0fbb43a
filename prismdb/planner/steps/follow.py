"""The step that adds the capsules which edges lead to."""

from dataclasses import dataclass

import numpy as np

from prismdb.model.capsule import format_id
from prismdb.model.errors import QueryError
from prismdb.model.query import Column, Route
from prismdb.planner.graph import Graph
from prismdb.planner.steps.state import State
from prismdb.planner.tables.values import Computed, Numbers
from prismdb.query.mistakes import unknown


@dataclass(slots=True)
class Follow:
    """A breadth-first walk that meets each capsule once. Each starting row is followed by what it reached."""

    routes: tuple[Route, ...]
    depth: int

    def run(self, state: State) -> None:
        capsules = state.capsules()
        ways, size = self._ways(Graph(state.view)), len(capsules.visible)
        seeds = capsules.heads[state.rows]
        depth, parent, via = np.zeros(size, np.int64), np.full(size, -1), np.full(size, -1)
        root = np.full(size, -1)  # which of the starting rows led here; -1 until it is met
        root[seeds] = np.arange(len(seeds))
        found, frontier = [state.rows], seeds
        for level in range(1, self.depth + 1):
            steps = []
            for number, way in enumerate(ways):
                starts, ends = capsules.edges(np.unique(frontier), *way)
                new = root[ends] < 0
                steps.append((starts[new], ends[new], np.full(np.count_nonzero(new), number)))
            starts, ends, numbers = map(np.concatenate, zip(*steps, strict=True))
            if not len(ends):
                break
            by_root = np.argsort(root[starts], kind="stable")
            frontier, firsts = np.unique(ends[by_root], return_index=True)
            parent[frontier], via[frontier] = starts[by_root[firsts]], numbers[by_root[firsts]]
            depth[frontier], root[frontier] = level, root[parent[frontier]]
            found.append(frontier)
        rows, ids = np.concatenate(found), capsules.column("id")
        state.rows = rows[np.argsort(root[capsules.heads[rows]], kind="stable")]
        state.made[Column("depth")] = Numbers(depth)
        state.made[Column("via")] = Computed(lambda row: ways[via[row]][0] if depth[row] else None)
        state.made[Column("parent")] = Computed(lambda row: format_id(ids[parent[row]]) if depth[row] else None)

    def describe(self, state: State) -> tuple[str, str]:
        graph = Graph(state.view)
        routes = [
            f"{relation}{' forward' * (not route.backward)}{' backward' * (not route.forward)}"
            for route in self.routes
            for relation in _relations(route, graph)
        ]
        return "follow", f"{', '.join(routes)} to depth {self.depth}"

    def _ways(self, graph: Graph) -> list[tuple[str, bool]]:
        """Each relation to walk, and whether forward."""
        ways = (
            (relation, forward)
            for route in dict.fromkeys(self.routes)
            for relation in _relations(route, graph)
            for forward, wanted in ((True, route.forward), (False, route.backward))
            if wanted
        )
        return list(dict.fromkeys(ways))


def _relations(route: Route, graph: Graph) -> list[str]:
    if route.relation is None:
        return graph.relations
    if route.relation not in graph.relations:
        raise QueryError(unknown("relation", route.relation, graph.relations))
    return [route.relation]
