"""`prismdb ask`."""

from typing import Any

import click

import prismdb
from prismdb.cli.options import budget_option, database_options, filter_options, now_option, timezone_option
from prismdb.cli.output import counted, echo, echo_json, note, one_line
from prismdb.cli.target import Target
from prismdb.integrations.openai import OpenAIReader

_QUOTE_CHARS = 300


@click.command()
@database_options
@click.argument("question")
@click.option("--model", required=True, metavar="NAME", envvar="PRISMDB_MODEL", help="The language model that reads.")
@click.option("--url", metavar="URL", envvar="PRISMDB_MODEL_URL", help="Its endpoint, if it is not OpenAI's.")
@click.option("--key-env", default="OPENAI_API_KEY", show_default=True, metavar="NAME", help="The key's variable.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long one attempt may take.",
)
@click.option("--intent", metavar="INTENT", help="The kind of question, in place of the inferred one.")
@budget_option()
@now_option
@filter_options
@timezone_option
def ask(
    target: Target, question: str, model: str, url: str | None, key_env: str, timeout: float, **reading: Any
) -> None:
    """Have a language model answer, with checked citations."""
    reader, filters = OpenAIReader(model, base_url=url, api_key_env=key_env, timeout=timeout), reading.pop("filters")
    with target.open(read_only=True) as memory:
        answer = memory.answer(question, reader=reader, **reading, **filters)
    if target.as_json:
        echo_json(answer)
    else:
        _show(answer)


def _show(answer: prismdb.Answer) -> None:
    echo(answer.text)
    for item in sorted(answer.citations, key=lambda item: item.mark):
        words = one_line(item.text[:_QUOTE_CHARS]) + "…" * (len(item.text) > _QUOTE_CHARS)
        when = item.timestamp.date() if item.timestamp else "undated"
        echo(f"\n[{item.mark}] {when} {one_line(item.name or item.role)}: {words}\n    {item.pointer}")
    if answer.invented:
        note(f"Took out {counted(len(answer.invented), 'citation')} that the model made up.")
    if not (answer.citations or answer.abstained):
        note("The answer cites no quote, so nothing in it was checked.")
