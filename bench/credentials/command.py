"""The `credentials` command."""

import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import click

from bench.credentials import cases, everyday_cases, later_cases
from bench.credentials.made_up import FORMS, Planted, plant
from bench.errors import BenchError
from bench.measure import describe_machine, figure, machine, table
from prismdb.text.credentials import find_credentials

TARGET = 0.95
SETS = {
    "First set": cases.KEYS + cases.OTHERS,
    "Second set": later_cases.SECOND,
    "Third set": later_cases.THIRD,
    "Everyday set": everyday_cases.CASES,
}
# Each is repeated, to give a pattern as many places to start, or as far to run, as there can be.
HOSTILE = (
    *("a", " ", "\\", "Ab1/", "eyJ-", "sk-", "://a:", "curl ", "login -", "mysql -u ", "cookie:=", "bearer "),
    *("key", "token=", "token>", 'token="', "token=\\\"a '", "password: a ", "password=a1b2c3d4 ", "\x1b[0m"),
    *("[base64 omitted]", "-----BEGIN PRIVATE KEY-----\n", "-----END PRIVATE KEY-----\n"),
)
CHAT_MESSAGE = "Thanks! Could you move tomorrow's meeting to three, and tell Ana?"


@click.command()
@click.argument("logs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--rounds", type=click.IntRange(min=1), default=5, show_default=True, help="Of each case in each form.")
@click.option("--hostile-chars", type=click.IntRange(min=1000), default=2_000_000, show_default=True)
def credentials(logs: Path, seed: int, rounds: int, hostile_chars: int) -> None:
    """Plant made-up credentials in the text of LOGS, a folder of JSONL files. Fails if under 95% are caught."""
    texts = texts_of(logs)
    shares = {name: _share_caught(list(planted_in(texts, each, seed, rounds))) for name, each in SETS.items()}
    sizes = [len(each) for each in SETS.values()]
    overall = statistics.fmean(shares.values(), sizes)
    rows = [(name, str(len(SETS[name])), f"{share:.1%}") for name, share in shares.items()]
    click.echo(table(("Set", "Cases", "Wholly caught"), [*rows, ("All", str(sum(sizes)), f"{overall:.1%}")]), nl=False)
    click.echo("\n\n" + table(("Mode", "Hits in the logs", "MB/s", "Chat message, µs"), _ordinary_rows(texts)))
    click.echo(f"\n{_hostile_report(hostile_chars)}\n\n{describe_machine(machine())}")
    if overall < TARGET:
        raise BenchError(f"under {TARGET:.0%} were caught")


def texts_of(logs: Path) -> list[str]:
    """Read as bare JSON, since an import would already have redacted them."""
    texts = []
    for file in sorted(logs.rglob("*.jsonl")):
        try:
            texts += [text for line in file.read_bytes().splitlines() if line for text in _strings(json.loads(line))]
        except ValueError as error:
            raise BenchError(f"{file} is not JSONL: {error}") from None
    if not texts:
        raise BenchError(f"{logs} holds no text in .jsonl files")
    return texts


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def planted_in(texts: Sequence[str], templates: Sequence[str], seed: int, rounds: int) -> Iterator[tuple[str, Planted]]:
    random, passages = Random(seed), [text[:300] for text in texts if "\n" in text] or [""]
    for template in templates:
        for form in [*FORMS] * rounds:
            yield template, plant(template, form, random, *random.choices(passages, k=2))


def is_caught(planted: Planted) -> bool:
    """No character of any of its secrets is left."""
    found = find_credentials(planted.text)
    return all(any(each.start <= start and end <= each.end for each in found) for start, end in planted.secrets)


def _share_caught(plantings: Sequence[tuple[str, Planted]]) -> float:
    misses = Counter(template for template, planted in plantings if not is_caught(planted))
    for template, count in misses.most_common():
        click.echo(f"missed {count} times: {template!r:.100}", err=True)
    return 1 - misses.total() / len(plantings)


def _seconds(texts: Sequence[str], keys_only: bool = False) -> float:
    start = time.process_time()
    for text in texts:
        find_credentials(text, keys_only=keys_only)
    return max(time.process_time() - start, 1e-9)


def _ordinary_rows(texts: Sequence[str]) -> Iterator[list[str]]:
    for mode, keys_only in ("Full", False), ("Keys only", True):
        hits = sum(len(find_credentials(text, keys_only=keys_only)) for text in texts)
        speed = sum(map(len, texts)) / 1e6 / _seconds(texts, keys_only)
        yield [mode, figure(hits), figure(speed), figure(_seconds([CHAT_MESSAGE] * 1000, keys_only) * 1000)]


def _hostile_report(chars: int) -> str:
    _seconds([" ".join(HOSTILE)])  # compiles the patterns
    times = {unit: [_seconds([unit * (size // len(unit))]) for size in (chars // 4, chars)] for unit in HOSTILE}
    slowest = max(times, key=lambda unit: times[unit][1])
    growth = max(long / short for short, long in times.values())
    return (
        f"{len(HOSTILE)} hostile texts of {chars:,} characters: the slowest, {slowest!r} repeated, takes "
        f"{figure(times[slowest][1])} s. Four times the text takes at most {growth:.1f} times as long."
    )
