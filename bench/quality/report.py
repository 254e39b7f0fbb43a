"""A readable report of one run, or of several that cover the same conversations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench.data import ABSENT, TIERS
from bench.errors import BenchError
from bench.measure import describe_machine, figure, table
from bench.quality.bundle import RUN, Bundle
from bench.quality.evaluator import OFFICIAL_HOST
from bench.quality.methods import METHODS
from bench.quality.retrieval import ANSWERABLE
from bench.quality.run import Record, by_tier

SUMMARY = "summary.json"


@dataclass(frozen=True)
class Results:
    runs: list[Record]
    rows: list[Record]
    memories: dict[str, Record]
    judge_hosts: set[str]

    @property
    def mode(self) -> str:
        return str(self.runs[0]["fingerprint"]["mode"])

    @property
    def budget(self) -> int:
        return int(self.runs[0]["fingerprint"]["budgets"][0])

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(row["tier"] for row in self.rows))

    def where(self, **wanted: object) -> list[Record]:
        return [row for row in self.rows if all(row[key] == value for key, value in wanted.items())]


def combine(bundles: Sequence[Bundle]) -> Results:
    runs, summaries = ([bundle.read(name) for bundle in bundles] for name in (RUN, SUMMARY))
    agreed: dict[str, object] = {}
    for run in runs:
        fingerprint = run["fingerprint"]
        data = {tier: [fingerprint["data"][name] for name in names] for tier, names in by_tier(fingerprint).items()}
        settings = {key: fingerprint.get(key) for key in ("mode", "reader", "evaluator", "embedder", "tokenizer")}
        for key, value in (settings | {f"{tier} conversations": digests for tier, digests in data.items()}).items():
            if agreed.setdefault(key, value) != value:
                raise BenchError(f"these runs differ in their {key}, so one table cannot compare them")
    rows = [row for summary in summaries for row in summary["rows"]]
    if len({(row["tier"], row["method"], row["budget"]) for row in rows}) < len(rows):
        raise BenchError("two of these runs hold the same tier, method and budget; leave one out")
    rows.sort(key=lambda row: (TIERS.index(row["tier"]), list(METHODS).index(row["method"]), row["budget"]))
    facts = [item for summary in summaries for item in summary["memories"].items()]
    hosts = {host for summary in summaries for host in summary.get("judge_hosts", ())}
    return Results(runs, rows, dict(sorted(facts, key=lambda item: bool(item[1]["prismdb"]))), hosts)


def render(results: Results) -> str:
    sections = _answer_sections(results) if results.mode == "answer" else _retrieval_sections(results)
    return "\n\n".join([*sections, *_provenance(results)]) + "\n"


def _retrieval_sections(results: Results) -> Iterator[str]:
    rows = results.where(budget=results.budget)
    yield f"# Key-evidence recall at {results.budget:,} tokens"
    yield "The share of key passages that a pack quotes, with 95% intervals. It is not a BEAM score."
    yield _scores_by_tier(results, rows)
    yield "## Guards and costs"
    yield _columns(
        rows,
        {
            "Questions": _number("questions"),
            "Assistant's passages": _percent("assistant_recall"),
            "In order": _percent("in_order"),
            "Over budget": _number("over_budget"),
            **_COSTS,
        },
    )
    if doubting := [row for row in rows if row["confidence"]]:
        yield "## Doubt"
        columns = {
            "Answerable: nothing found": _confidence(ANSWERABLE, "none"),
            "Answerable: not strong": _confidence(ANSWERABLE, "none", "weak"),
            "Absent: not strong": _confidence(ABSENT, "none", "weak"),
        }
        yield _columns(doubting, columns)
    budgets = sorted({row["budget"] for row in results.rows})
    if len(budgets) > 1:
        yield "## By budget"
        scores = {(row["tier"], row["method"], row["budget"]): _score(row["score"]) for row in results.rows}
        lines = (
            [*pair, *(scores.get((*pair, at), "–") for at in budgets)] for pair in dict.fromkeys(k[:2] for k in scores)
        )
        yield table(["Tier", "Method", *(f"{budget:,}" for budget in budgets)], lines)
    yield from _categories(results, rows)


def _answer_sections(results: Results) -> Iterator[str]:
    fingerprint, rows = results.runs[0]["fingerprint"], results.where(budget=results.budget)
    yield f"# BEAM answers from packs of {results.budget:,} tokens"
    yield f"Reader: `{fingerprint['reader']['model']}`. Evaluator: {_evaluator(fingerprint['evaluator'])}."
    if others := sorted(results.judge_hosts - {OFFICIAL_HOST}):
        yield f"The judge was reached at {', '.join(others)}, not at OpenAI, so it may not be BEAM's model."
    yield "Scores, with 95% intervals. A question without a verdict counts as 0; a dash means that none was judged."
    yield _scores_by_tier(results, rows)
    yield "## Accuracy and coverage"
    yield "Accuracy is over the scored answers alone; coverage is their share of the questions."
    counts = ("questions", "answered", "blocked", "malformed", "cut_short", "scored")
    yield _columns(rows, _numbers(*counts) | {"Accuracy": _percent("accuracy"), "Coverage": _percent("coverage")})
    yield "## Costs"
    yield "Prompt and completion tokens are totals, by the provider's count. Latency is the reader's."
    yield _columns(rows, _numbers("calls", "prompt_tokens", "completion_tokens") | _COSTS)
    yield from _categories(results, rows)


def _scores_by_tier(results: Results, rows: list[Record]) -> str:
    cells = {(row["method"], row["tier"]): _with_interval(row) for row in rows}
    methods = [name for name in METHODS if any(row["method"] == name for row in rows)]
    lines = ([name, *(cells.get((name, tier), "–") for tier in results.tiers)] for name in methods)
    return table(["Method", *results.tiers], lines)


def _categories(results: Results, rows: list[Record]) -> Iterator[str]:
    for tier in results.tiers:
        if columns := [row for row in rows if row["tier"] == tier and row["categories"]]:
            yield f"## {tier} by category"
            names = columns[0]["categories"]
            lines = ([name, *(_with_interval(row["categories"][name]) for row in columns)] for name in names)
            yield table(["Category", *(row["method"] for row in columns)], lines)


def _provenance(results: Results) -> Iterator[str]:
    yield "## Memories"
    lines = []
    for tier in results.tiers:
        memories = {
            name.partition("/")[2]: each for name, each in results.memories.items() if name.startswith(f"{tier}/")
        }
        built = [each["prismdb"] for each in memories.values() if each["prismdb"]]
        totals = (figure(sum(each[key] for each in built) or None) for key in ("spans", "ingest_s", "maintenance_s"))
        lines.append([tier, ", ".join(sorted(memories, key=lambda name: name.zfill(8))), *totals])
    yield table(["Tier", "Conversations", "Spans", "Storing (s)", "Maintenance (s)"], lines)
    yield "## Commands"
    for run in results.runs:
        yield f"{run['started']}, on {describe_machine(run['machine'])}:"
        yield "\n".join(f"    {line}" for command in dict.fromkeys(run["commands"]) for line in command.splitlines())


Cell = Callable[[Record], str]


def _columns(rows: list[Record], cells: Mapping[str, Cell]) -> str:
    lines = ([row["tier"], row["method"], *(cell(row) for cell in cells.values())] for row in rows)
    return table(["Tier", "Method", *cells], lines)


def _number(key: str) -> Cell:
    return lambda row: figure(row[key])


def _numbers(*keys: str) -> dict[str, Cell]:
    return {key.replace("_", " ").capitalize(): _number(key) for key in keys}


def _tenths(key: str) -> Cell:
    return lambda row: _score(row[key])


def _percent(key: str) -> Cell:
    return lambda row: "–" if row[key] is None else f"{row[key]:.1f}%"


def _confidence(group: str, *levels: str) -> Cell:
    def cell(row: Record) -> str:
        counts = row["confidence"].get(group, {})
        return f"{sum(counts.get(level, 0) for level in levels)} of {sum(counts.values())}" if counts else "–"

    return cell


def _score(score: float | None) -> str:
    return "–" if score is None else f"{score:.1f}"


def _with_interval(figures: Record) -> str:
    return "–" if figures["score"] is None else "{:.1f} ({:.0f}–{:.0f})".format(figures["score"], *figures["interval"])


def _evaluator(identity: Mapping[str, Any] | None) -> str:
    return f"BEAM's, at commit {identity['commit'] or 'unknown'}" if identity else "none"


_COSTS = {
    **_numbers("pack_tokens", "replay_tokens"),
    "Reduction": _percent("reduction"),
    **{f"p{rank} (ms)": _tenths(f"p{rank}_ms") for rank in (50, 95, 99)},
}
