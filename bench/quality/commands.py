"""The `retrieval`, `answer`, `report` and `verify` commands."""

import json
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from bench import options
from bench.data import BEAM_TIERS, TIERS, Conversation
from bench.embedders import default_embedder
from bench.errors import BenchError
from bench.finding import SIZES, find_conversations
from bench.quality import answering, keys, preflight
from bench.quality.bundle import Bundle, open_bundle
from bench.quality.evaluator import Evaluator, identify
from bench.quality.judging import judge
from bench.quality.methods import METHODS, NEEDS_A_READER
from bench.quality.plot import plot
from bench.quality.reader import Endpoint
from bench.quality.report import SUMMARY, combine, render
from bench.quality.retrieval import retrieve
from bench.quality.run import Plan, by_tier, unasked
from bench.quality.summary import summarise

_PACKING_METHODS = [name for name in METHODS if name != NEEDS_A_READER]
_BUDGET = click.IntRange(1, 10_000_000)
_out = click.option("--out", type=options.NEW_FOLDER, required=True, help="The bundle. Give it again to resume.")
_size = click.option(
    "--size",
    type=click.Choice(list(SIZES)),
    default="full",
    show_default=True,
    help="The first conversation of each tier, the first three, or all.",
)


@click.command()
@click.argument("data", type=options.FOLDER, nargs=-1, required=True)
@_out
@click.option("--tier", "tiers", type=click.Choice(TIERS), multiple=True, help="Default: all that DATA holds.")
@_size
@click.option("--method", "methods", type=click.Choice(_PACKING_METHODS), multiple=True, help="Default: all.")
@click.option(
    "--budget",
    "budgets",
    type=_BUDGET,
    multiple=True,
    default=(4000, 500, 1000, 2000, 8000),
    show_default=True,
    help="In GPT-2 tokens. The main tables use the first.",
)
@click.option("--held-out", is_flag=True, help="Leave out all that the ranker was fitted on.")
@click.option("--ranker", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="One that `fit` wrote.")
@options.vector_cache
def retrieval(
    data: tuple[Path, ...],
    out: Path,
    tiers: tuple[str, ...],
    size: str,
    methods: tuple[str, ...],
    budgets: tuple[int, ...],
    held_out: bool,
    ranker: Path | None,
    vector_cache: Path | None,
) -> None:
    """Measure key-evidence recall on the model-written cases, BEAM and LoCoMo, with no language model."""
    plan = _plan(find_conversations(data, tiers, size, held_out), methods or _PACKING_METHODS, vector_cache, ranker)
    budgets = tuple(dict.fromkeys(budgets))
    with open_bundle(out, plan.fingerprint(mode="retrieval", budgets=budgets)) as bundle:
        retrieve(bundle, plan, budgets)
        _finish(bundle)
        if len(budgets) > 1 and find_spec("matplotlib"):
            plot(combine([bundle]), out / "recall.png")


@click.command(
    epilog=f"The reader's key is taken from {keys.READER_VARIABLE}, and the judge's from {keys.JUDGE_VARIABLE}."
)
@click.argument("beam", type=options.FOLDER)
@_out
@click.option("--tier", "tiers", type=click.Choice(BEAM_TIERS), multiple=True, required=True)
@_size
@click.option(
    "--method", "methods", type=click.Choice(list(METHODS)), multiple=True, default=["prismdb"], show_default=True
)
@click.option("--budget", type=_BUDGET, default=4000, show_default=True, help="In GPT-2 tokens.")
@click.option("--reader-url", required=True, help="An OpenAI-compatible base URL.")
@click.option("--reader-model", required=True)
@click.option("--reader-options", default='{"temperature": 0}', show_default=True, help="JSON, added to each request.")
@click.option(
    "--evaluator-python", help="The interpreter of the evaluator's environment. Without it, nothing is judged."
)
@click.option("--evaluator-workers", type=click.IntRange(1), default=4, show_default=True)
@options.vector_cache
def answer(
    beam: Path,
    out: Path,
    tiers: tuple[str, ...],
    size: str,
    methods: tuple[str, ...],
    budget: int,
    reader_url: str,
    reader_model: str,
    reader_options: str,
    evaluator_python: str | None,
    evaluator_workers: int,
    vector_cache: Path | None,
) -> None:
    """Have a reader answer BEAM's questions, and BEAM's own evaluator judge the answers."""
    options.require("openai")
    endpoint = Endpoint(reader_url, reader_model, _json_object(reader_options))
    evaluator = Evaluator(beam, _program(evaluator_python), evaluator_workers) if evaluator_python else None
    identity = identify(beam)
    if evaluator and not identity:
        raise BenchError(f"{beam} has no src/evaluation/run_evaluation.py; give the root of a BEAM checkout")
    plan = _plan(find_conversations([beam], tiers, size), methods, vector_cache)
    preflight.check_data(plan.conversations, evaluator)
    reader = {"url": endpoint.url, "model": endpoint.model, "options": endpoint.options}
    fingerprint = plan.fingerprint(mode="answer", budgets=[budget], reader=reader, evaluator=identity)
    with open_bundle(out, fingerprint) as bundle:
        if not evaluator:
            click.echo("Without --evaluator-python, the evaluator is not checked and nothing is judged.", err=True)
        elif any(unasked(bundle, plan, conversation) for conversation in plan.conversations):
            preflight.try_evaluator(evaluator, plan.conversations[0])
        answering.answer(bundle, plan, budget, endpoint)
        if evaluator:
            for tier, conversations in by_tier(fingerprint).items():
                judge(bundle, evaluator, tier, conversations, plan.methods)
        _finish(bundle)


@click.command()
@click.argument("bundles", type=options.FOLDER, nargs=-1, required=True)
@click.option("--plot", "picture", type=click.Path(dir_okay=False, path_type=Path), help="A .png or .svg to write.")
def report(bundles: tuple[Path, ...], picture: Path | None) -> None:
    """Verify finished runs, and print them as one report."""
    opened = list(map(Bundle, bundles))
    for bundle in opened:
        bundle.check()
    results = combine(opened)
    if picture:
        options.require("matplotlib")
        if results.mode != "retrieval" or picture.suffix not in (".png", ".svg"):
            raise click.UsageError("--plot draws retrieval runs, to a .png or .svg file")
        plot(results, picture)
    click.echo(render(results), nl=False)


@click.command()
@click.argument("bundle", type=options.FOLDER)
def verify(bundle: Path) -> None:
    """Check that no file of a run was changed, removed or added."""
    Bundle(bundle).check()
    click.echo(f"{bundle} is as it was sealed")


def _plan(
    conversations: Sequence[Conversation], methods: Sequence[str], cache: Path | None, ranker: Path | None = None
) -> Plan:
    if "lancedb" in methods:
        options.require("lancedb")
    chosen = [name for name in METHODS if name in methods]
    return Plan(conversations, chosen, default_embedder(cache), ranker)


def _finish(bundle: Bundle) -> None:
    bundle.write(SUMMARY, summarise(bundle))
    text = render(combine([bundle]))
    bundle.write_text("report.md", text)
    click.echo(text, nl=False)


def _json_object(text: str) -> dict[str, object]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise click.BadParameter("must be a JSON object", param_hint="--reader-options") from None


def _program(name: str) -> str:
    """Absolute, as the evaluator runs in its checkout; not resolved, as that would leave a virtual environment."""
    if not (found := shutil.which(name)):
        raise click.BadParameter(f"{name} is not a program", param_hint="--evaluator-python")
    return str(Path(found).absolute())
