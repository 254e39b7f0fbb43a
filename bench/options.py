"""Command-line parameters that several commands share."""

from importlib.util import find_spec
from pathlib import Path

import click

from bench.errors import BenchError

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

embedder = click.option("--embedder", metavar="MODEL", help="An ONNX model's name or folder, or none.")
vector_cache = click.option(
    "--vector-cache",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file that keeps the default model's vectors between runs.",
)


def require(*modules: str) -> None:
    """Refuse before the work starts, not an hour into it."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise BenchError(f"this needs {' and '.join(missing)}; run `pip install '.[bench]'` in prismdb's checkout")
