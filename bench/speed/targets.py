"""The speed table: each figure, and whether prismdb's target for it holds."""

from collections.abc import Mapping
from dataclasses import dataclass

from bench.measure import Figures, figure, met, table

SYSTEMS = {"prismdb": "prismdb", "lancedb": "LanceDB", "chroma": "Chroma", "floor": "Floor"}

Results = Mapping[str, Figures]


@dataclass(frozen=True)
class Target:
    """prismdb's figure over another one: at most `bound`, or `bound` times as fast."""

    words: str
    system: str
    bound: float
    faster: bool = False
    key: str | None = None  # the other figure's, if it is not the row's own

    def verdict(self, key: str, results: Results) -> str:
        ours, theirs = results.get("prismdb", {}).get(key), results.get(self.system, {}).get(self.key or key)
        if ours is None or theirs is None:
            return "–"
        ratio = theirs / ours if self.faster else ours / theirs
        return f"{ratio:.2f}×, {met(ratio >= self.bound if self.faster else ratio <= self.bound)}"


@dataclass(frozen=True)
class Minimum:
    words: str
    bound: float

    def verdict(self, key: str, results: Results) -> str:
        ours = results.get("prismdb", {}).get(key)
        return "–" if ours is None else met(ours >= self.bound)


_THRICE = Target("≥ 3× as fast as LanceDB", "lancedb", 3, faster=True)

ROWS: tuple[tuple[str, str, tuple[Target | Minimum, ...]], ...] = (
    ("Search, median (ms)", "search_ms", (_THRICE, Target("aim: ≤ 1.5× the floor", "floor", 1.5))),
    ("Search, p95 (ms)", "search_p95_ms", (_THRICE,)),
    ("With a 1% filter, median (ms)", "filtered_ms", (_THRICE,)),
    ("With a 1% filter, p95 (ms)", "filtered_p95_ms", (_THRICE,)),
    ("Straight after a write, median (ms)", "after_write_ms", (_THRICE,)),
    ("Straight after a write, p95 (ms)", "after_write_p95_ms", (_THRICE,)),
    ("Vector recall@10", "vector_recall", (Minimum("≥ 0.95", 0.95),)),
    ("`recall`, 4,000 tokens (ms)", "recall_ms", (Target("≤ 3× a LanceDB search", "lancedb", 3, key="search_ms"),)),
    ("Bulk load with indexes (s)", "load_s", (Target("≥ 1.5× as fast as LanceDB", "lancedb", 1.5, faster=True),)),
    (
        "Add one message (ms)",
        "add_ms",
        (Target("≤ 1.5× Chroma", "chroma", 1.5), Target("≤ 1.5× at 1,000 spans", "prismdb", 1.5, key="small_add_ms")),
    ),
    ("The same at 1,000 spans (ms)", "small_add_ms", ()),
    ("On disk (MB)", "size_mb", (Target("≤ 0.75× LanceDB", "lancedb", 0.75),)),
    ("New process to first result (s)", "start_s", (Target("≤ 1.5× LanceDB", "lancedb", 1.5),)),
)


def speed_table(results: Results) -> str:
    systems = [system for system in SYSTEMS if system in results]
    rows = [
        [
            title,
            *(figure(results[system].get(key)) for system in systems),
            "; ".join(target.words for target in targets),
            "; ".join(target.verdict(key, results) for target in targets),
        ]
        for title, key, targets in ROWS
        if any(key in results[system] for system in systems)
    ]
    return table(["", *(SYSTEMS[system] for system in systems), "Target", "Result"], rows)
