"""A bundle's records, added up: a row for each tier, method and budget. Scores are percentages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from bench.quality.bundle import RUN, Bundle
from bench.quality.evaluator import official_score
from bench.quality.judging import judge_hosts, verdicts
from bench.quality.reader import ANSWERED, BLOCKED, MALFORMED
from bench.quality.retrieval import ANSWERABLE
from bench.quality.run import Record, by_tier, memory_file, records_file

_RESAMPLES = 2_000


def summarise(bundle: Bundle) -> dict[str, Any]:
    fingerprint = bundle.read(RUN)["fingerprint"]
    rows = []
    memories: dict[str, Record] = {}
    for tier, conversations in by_tier(fingerprint).items():
        facts = {conversation: bundle.read(memory_file(conversation)) for conversation in conversations}
        memories |= facts
        for method in fingerprint["methods"]:
            records = [
                record | {"replay_tokens": facts[conversation]["replay_tokens"]}
                for conversation in conversations
                for record in _records(bundle, conversation, method, fingerprint["mode"])
            ]
            for budget in fingerprint["budgets"]:
                figures = answer_figures(records) if fingerprint["mode"] == "answer" else pack_figures(records, budget)
                rows.append({"tier": tier, "method": method, "budget": budget, **figures})
    return {"rows": rows, "memories": memories, "judge_hosts": judge_hosts(bundle)}


def pack_figures(records: Sequence[Record], budget: int) -> Record:
    asked = [record for record in records if record["budget"] == budget]
    scored = [record for record in asked if record["group"] == ANSWERABLE]
    confidences: dict[str, Counter[str]] = defaultdict(Counter)
    for record in asked:
        if record["pack"]["confidence"]:
            confidences[record["group"]][record["pack"]["confidence"]] += 1
    return {
        "questions": len(scored),
        **macro_average((record["category"], fmean(record["held"])) for record in scored),
        "assistant_recall": _percent([held for record in scored for held in record["assistant_held"]]),
        "in_order": _percent([ordered for record in scored for ordered in record["in_order"]]),
        "over_budget": sum(record["over_budget"] for record in scored),
        "confidence": confidences,
        **_costs(scored, [record["pack"]["tokens"] for record in scored]),
    }


def answer_figures(records: Sequence[Record]) -> Record:
    """`score` counts a question without a verdict as 0; `accuracy` leaves it out, and `coverage` says how many."""
    statuses = Counter(record["status"] for record in records)
    scored = [(record["category"], record["score"]) for record in records if record["score"] is not None]
    packed = [record for record in records if record["packs"]]  # `answer` gives up its packs only with a reply
    overall = macro_average((record["category"], record["score"] or 0) for record in records)
    return {
        "questions": len(records),
        **{status: statuses[status] for status in (ANSWERED, BLOCKED, MALFORMED)},
        "scored": len(scored),
        **(overall if scored else macro_average(())),
        "accuracy": macro_average(scored)["score"],
        "coverage": 100 * len(scored) / len(records),
        **{
            key: sum(record[key] for record in records)
            for key in ("cut_short", "calls", "prompt_tokens", "completion_tokens")
        },
        "models": sorted({model for record in records for model in record["models"]}),
        **_costs(packed, [sum(pack["tokens"] for pack in record["packs"]) for record in packed]),
    }


def macro_average(scores: Iterable[tuple[str, float]]) -> Record:
    """The mean of the categories' means, with 95% intervals from resampling each category's questions."""
    grouped = defaultdict(list)
    for category, score in scores:
        grouped[category].append(100 * score)
    if not grouped:
        return {"score": None, "interval": None, "categories": {}}
    random = np.random.default_rng(0)
    samples = {
        name: random.choice(each, (_RESAMPLES, len(each))).mean(axis=1) for name, each in sorted(grouped.items())
    }
    return {
        "score": fmean(map(fmean, grouped.values())),
        "interval": _interval(np.mean(list(samples.values()), axis=0)),
        "categories": {
            name: {"score": fmean(grouped[name]), "interval": _interval(sample), "questions": len(grouped[name])}
            for name, sample in samples.items()
        },
    }


def _records(bundle: Bundle, conversation: str, method: str, mode: str) -> Iterator[Record]:
    records = bundle.read(records_file(conversation, method))
    if mode != "answer":
        yield from records
        return
    judged = {category: iter(rows) for category, rows in verdicts(bundle, conversation, method).items()}
    for record in records:
        category = record["category"]
        score = official_score(category, next(judged[category])) if category in judged else None
        yield record | {"score": score if record["status"] == ANSWERED else None}


def _costs(records: Sequence[Record], pack_tokens: Sequence[int]) -> Record:
    if not records:
        return dict.fromkeys(("pack_tokens", "replay_tokens", "reduction", "p50_ms", "p95_ms", "p99_ms"))
    pack, replay = fmean(pack_tokens), fmean(record["replay_tokens"] for record in records)
    milliseconds = [1000 * record["seconds"] for record in records]
    return {
        "pack_tokens": pack,
        "replay_tokens": replay,
        "reduction": 100 * (1 - pack / replay),
        **{f"p{rank}_ms": float(np.percentile(milliseconds, rank)) for rank in (50, 95, 99)},
    }


def _percent(flags: Sequence[bool]) -> float | None:
    return 100 * fmean(flags) if flags else None


def _interval(samples: Any) -> list[float]:
    return [float(bound) for bound in np.percentile(samples, [2.5, 97.5])]
