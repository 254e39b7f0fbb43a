"""Sides that are measured in alternation, and the table of their ratios."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bench.errors import BenchError
from bench.measure import figure, met, table

Side = Callable[[], float]  # runs one round, and gives its figure


@dataclass(frozen=True)
class Comparison:
    """The target, if there is one, bounds `measured` over `against`."""

    title: str
    measured: float
    against: float
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[str]:
        ratio = self.measured / self.against
        verdict = ["", ""]
        if self.at_least is not None:
            verdict = [f"≥ {self.at_least:g}×", met(ratio >= self.at_least)]
        if self.at_most is not None:
            verdict = [f"≤ {self.at_most:g}×", met(ratio <= self.at_most)]
        return [self.title, figure(self.measured), figure(self.against), f"{ratio:.2f}×", *verdict]


def comparison_table(comparisons: Iterable[Comparison]) -> str:
    return table(["", "Measured", "Against", "Ratio", "Target", "Result"], (each.cells() for each in comparisons))


def alternate(sides: Sequence[Side], rounds: int) -> list[float]:
    """Each side's median. Every other round runs backwards, so that the machine's drift favours no side."""
    figures: list[list[float]] = [[] for _ in sides]
    for number in range(rounds):
        for side, own in list(zip(sides, figures, strict=True))[:: -1 if number % 2 else 1]:
            own.append(side())
    return [statistics.median(own) for own in figures]


def check_count(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise BenchError(f"there are {found:,} {what} and should be {expected:,}, so the timing would mean nothing")
