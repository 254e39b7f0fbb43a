"""Which conversations a command works on."""

from collections.abc import Sequence
from pathlib import Path

from bench.cases import case_conversations
from bench.data import BEAM_TIERS, TIERS, Conversation, benchmark_conversations
from bench.errors import BenchError

SIZES = {"smoke": 1, "qualification": 3, "full": None}  # conversations taken from each tier

# The ranker is fitted on these, and on nothing else. All others are held out.
FITTED_ON = {
    "everyday": ("caterer", "developer", "manager", "parent", "retiree", "student"),
    "logs": ("real", "written"),
    "documents": ("home",),
    "replies": ("1", "7", "9", "13", "15", "19"),
    "100K": ("1", "3", "7", "9", "13", "15", "19"),
    "500K": ("1", "7", "10", "16", "19", "25", "28", "34"),
    "1M": ("3", "8", "10"),
    "locomo": ("26", "41", "47"),
}


def is_fitted_on(conversation: Conversation) -> bool:
    return conversation.name in FITTED_ON.get(conversation.tier, ())


def find_conversations(
    roots: Sequence[Path], tiers: Sequence[str] = (), size: str = "full", held_out: bool = False
) -> list[Conversation]:
    """The conversations of the named tiers, or of every tier that is there, in numerical order."""
    found = list({str(each): each for root in roots for each in benchmark_conversations(root)}.values())
    if not found and not tiers:
        raise _missing(["BEAM", "LoCoMo"], roots)
    found += list(case_conversations(roots, found))
    by_tier = {
        tier: [each for each in found if each.tier == tier and not (held_out and is_fitted_on(each))] for tier in TIERS
    }
    if missing := [tier for tier in tiers if not by_tier[tier]]:
        raise _missing(missing, roots)
    return [
        conversation
        for tier in TIERS
        if not tiers or tier in tiers
        for conversation in sorted(by_tier[tier], key=lambda each: each.name.zfill(8))[: SIZES[size]]
    ]


def find_beam(root: Path) -> list[Conversation]:
    return [each for each in find_conversations([root]) if each.tier in BEAM_TIERS]


def _missing(names: Sequence[str], roots: Sequence[Path]) -> BenchError:
    return BenchError(
        f"no {' or '.join(names)} conversations in {', '.join(map(str, roots))}; "
        "give the path of a checkout (docs/benchmarks.md says how to get one)"
    )
