"""The table of edges: one row for each edge between two visible capsules."""

import numpy as np

from prismdb.model.columns import Labels
from prismdb.model.query import Column
from prismdb.planner.tables.capsules import Capsules
from prismdb.planner.tables.table import Table
from prismdb.planner.tables.values import Coded, Ids, Values


class Edges(Table):
    def __init__(self, capsules: Capsules, relations: list[str]) -> None:
        self.view = capsules.view
        rows, ids = np.flatnonzero(capsules.visible), capsules.column("id")
        pairs = [capsules.edges(rows, relation, forward=True) for relation in relations]
        self._relations = Labels()
        codes = np.array(self._relations.encode(relations), np.int64)
        self._relations.codes = np.repeat(codes, [len(each.starts) for each in pairs])
        self._ends = {
            "from_id": ids[np.concatenate([rows[:0], *(each.starts for each in pairs)])],
            "to_id": ids[np.concatenate([rows[:0], *(each.ends for each in pairs)])],
        }
        self.visible = np.ones(len(self._relations.codes), bool)

    def values_of(self, column: Column) -> Values:
        return Coded.of(self._relations) if column.name == "relation" else Ids(self._ends[column.name])
