"""The `fit` command."""

import json
from contextlib import ExitStack
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bench import options
from bench.data import TIERS
from bench.embedders import default_embedder
from bench.finding import FITTED_ON, find_conversations, is_fitted_on
from bench.fitting.boosting import fit_trees, out_of_fold
from bench.fitting.confidence import fit_confidence
from bench.fitting.examples import Example, examples_of
from bench.fitting.lessons import lessons_of, lessons_of_facts

_NOT_FOR_TREES = ("in_english",)  # what trees made of it would hold for the default embedder alone


@click.command()
@click.argument("data", type=options.FOLDER, nargs=-1, required=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The ranker to write.")
@click.option("--tier", "tiers", type=click.Choice(TIERS), multiple=True, help="Default: all that DATA holds.")
@click.option("--without", metavar="FEATURE", multiple=True, help="Leave a feature out, to see what it is worth.")
@click.option("--memories", type=options.NEW_FOLDER, help="A folder that keeps the memories between runs.")
@options.vector_cache
def fit(
    data: tuple[Path, ...],
    out: Path,
    tiers: tuple[str, ...],
    without: tuple[str, ...],
    memories: Path | None,
    vector_cache: Path | None,
) -> None:
    """Fit recall's ranker to the model-written cases and to some conversations of BEAM and LoCoMo."""
    options.require("lightgbm", "sklearn")
    conversations = [each for each in find_conversations(data, tiers) if is_fitted_on(each)]
    wanted = {f"{tier}/{name}" for tier, names in FITTED_ON.items() if not tiers or tier in tiers for name in names}
    if missing := sorted(wanted - set(map(str, conversations))):
        click.echo(f"Not found, so this ranker will differ from prismdb's own: {', '.join(missing)}", err=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    embedder = default_embedder(vector_cache)
    examples: list[Example] = []
    with ExitStack() as stack:
        folder = memories or Path(stack.enter_context(TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        lessons = (lesson for number, each in enumerate(conversations) for lesson in lessons_of(each, number))
        for origin, group in groupby(chain(lessons_of_facts(), lessons), attrgetter("origin")):
            click.echo(origin, err=True)
            examples += (example for lesson in group for example in examples_of(lesson, embedder, folder))
            features = _features(examples, without)  # here, so that a mistyped name costs no time
    ranker = fit_trees(examples, features) | {"confidence": fit_confidence(list(out_of_fold(examples, features)))}
    out.write_text(json.dumps(ranker, separators=(",", ":")) + "\n")
    click.echo(f"{out}: {len(ranker['trees'])} trees on {len(features)} features, from {len(examples):,} questions")


def _features(examples: list[Example], without: tuple[str, ...]) -> list[str]:
    known = [name for name in examples[0].candidates.features if name not in _NOT_FOR_TREES]
    if unknown := set(without) - set(known):
        raise click.BadParameter(f"{min(unknown)} is not one of {', '.join(known)}", param_hint="--without")
    return [name for name in known if name not in without]
