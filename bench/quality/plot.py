"""Key-evidence recall against budget, a panel for each tier."""

from pathlib import Path

from bench.data import BEAM_TIERS, LOCOMO
from bench.quality.methods import METHODS
from bench.quality.report import Results

_COLUMNS = 4


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    tiers = results.tiers
    budgets = sorted({row["budget"] for row in results.rows})
    columns = min(len(tiers), _COLUMNS)
    lines = -(-len(tiers) // columns)
    figure = Figure(figsize=(max(3 * columns, 6), 0.9 + 3 * lines), layout="constrained")
    panels = [figure.add_subplot(lines, columns, number, ylim=(0, 100)) for number in range(1, len(tiers) + 1)]
    legend = {}
    for panel, tier in zip(panels, tiers, strict=True):
        for number, method in enumerate(METHODS):
            rows = [row for row in results.where(tier=tier, method=method) if row["score"] is not None]
            if not rows or method == "replay":  # a replay has no budget
                continue
            at, color, ours = [row["budget"] for row in rows], f"C{number}", method == "prismdb"
            (legend[method],) = panel.plot(
                at,
                [row["score"] for row in rows],
                color=color,
                marker="os^vDPX*<>"[number],
                ms=4,
                lw=2.5 if ours else 1.2,
            )
            if ours:
                lows, highs = zip(*(row["interval"] for row in rows), strict=True)
                panel.fill_between(at, lows, highs, color=color, alpha=0.15)
        panel.set(
            title=f"BEAM {tier}" if tier in BEAM_TIERS else "LoCoMo" if tier == LOCOMO else tier.capitalize(),
            xlabel="Budget (tokens)",
            xscale="log",
        )
        panel.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
        panel.minorticks_off()
        panel.grid(alpha=0.25)
    figure.supylabel("Key-evidence recall (%)")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2 * columns, frameon=False)
    figure.savefig(path, dpi=120)
