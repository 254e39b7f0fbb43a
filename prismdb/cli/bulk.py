"""What the commands that work on all of a folder's scopes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import prismdb
from prismdb.cli.target import Target

jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help="In a folder, work on so many scopes at once."
)


@contextmanager
def workers(target: Target, jobs: int) -> Iterator[dict[str, Any]]:
    """The `executor` keyword for a folder's call; nothing for one job."""
    if jobs == 1:
        yield {}
        return
    if not target.is_folder:
        raise click.UsageError("--jobs is for a folder; `prismdb split` makes one from a file")
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        yield {"executor": pool}


def of_scope(failure: tuple[str, str]) -> str:
    return f"scope {failure[0]!r}: {failure[1]}"


def failures(report: prismdb.FolderReport[Any]) -> list[str]:
    """The tasks that failed, and those that ended with an error."""
    errors = {name: error for name, each in report.results.items() if (error := getattr(each, "error", None))}
    return list(map(of_scope, (report.failures | errors).items()))
