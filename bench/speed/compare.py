"""The `speed` command."""

import json
from pathlib import Path
from typing import Any

import click

from bench import options
from bench.embedders import default_embedder
from bench.finding import find_beam
from bench.measure import describe_machine, in_own_process, machine
from bench.speed import stages
from bench.speed.corpus import prepare
from bench.speed.targets import SYSTEMS, speed_table


@click.command()
@click.argument("beam", type=options.FOLDER)
@click.option("--out", type=options.NEW_FOLDER, default="runs/speed", show_default=True)
@click.option("--spans", type=click.IntRange(min=300), default=100_000, show_default=True)
@click.option("--system", "systems", type=click.Choice(list(SYSTEMS)), multiple=True, help="Default: all.")
@click.option("--stage", "chosen", type=click.Choice(list(stages.STAGES)), multiple=True, help="Default: all.")
@click.option("--reuse", is_flag=True, help="Keep the last run's corpus and stores, and the figures not measured now.")
@options.vector_cache
def speed(
    beam: Path,
    out: Path,
    spans: int,
    systems: tuple[str, ...],
    chosen: tuple[str, ...],
    reuse: bool,
    vector_cache: Path | None,
) -> None:
    """Time prismdb beside LanceDB, Chroma and bare tantivy with hnswlib, on the same text and vectors."""
    systems = systems or tuple(SYSTEMS)
    options.require(*(library for system, library in stages.LIBRARIES.items() if system in systems))
    folder = out.resolve() / str(spans)
    file = folder / "results.json"
    run = json.loads(file.read_bytes()) if reuse and file.exists() else _begin(beam, folder, spans, vector_cache)
    file.write_text(json.dumps(run, indent=2))
    for system in systems:
        figures = run["systems"].setdefault(system, {})
        if system == "floor":
            figures |= in_own_process(stages.floor, folder)
        for name, stage in stages.STAGES.items() if system != "floor" else ():
            if not chosen or name in chosen or (name == "load" and "load_s" not in figures):
                click.echo(f"{system}: {name}", err=True)
                figures |= in_own_process(stage, system, folder)
        file.write_text(json.dumps(run, indent=2))
    click.echo(f"{run['spans']:,} spans, {run['questions']} questions. {describe_machine(run['machine'])}.\n")
    click.echo(speed_table(run["systems"]))
    click.echo(f"wrote {file}", err=True)


def _begin(beam: Path, folder: Path, spans: int, vector_cache: Path | None) -> dict[str, Any]:
    conversations = find_beam(beam)
    corpus = prepare(conversations, spans, default_embedder(vector_cache))
    corpus.save(folder / "corpus")
    return {"spans": len(corpus.spans), "questions": len(corpus.questions), "machine": machine(), "systems": {}}
