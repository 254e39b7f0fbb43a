"""Model-written cases, as conversations: everyday turns in a longer history, agent logs, documents and long replies."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import prismdb
from bench.cases import planting
from bench.data import DOCUMENTS, EVERYDAY, LOGS, REPLIES, Conversation, Message, Question, digest_of, words
from bench.errors import BenchError

_FOLDER = Path(__file__).parent

# Each writer's cases are planted among these conversations, where they are at hand.
HOSTS = {
    "caterer": ("100K/15", "locomo/41"),
    "developer": ("100K/7", "locomo/47"),
    "manager": ("100K/19", "locomo/41"),
    "parent": ("100K/1", "locomo/47"),
    "photographer": ("100K/5", "locomo/43"),
    "retiree": ("100K/9", "locomo/41"),
    "student": ("100K/13", "locomo/47"),
}
# How the names of the twelve Claude Code logs begin.
_REAL_LOGS = (
    "07f2e15c 0d3a8e6f 12a546d1 326189cf 37f83ec9 71c9afe9 89488521 937c6e6b aa5c5ada b45ad5d8 cbc0f75b fe869ecb"
)


def case_conversations(roots: Sequence[Path], hosts: Sequence[Conversation]) -> Iterator[Conversation]:
    """Questions on public logs and chats are left out unless those are at hand."""
    for writer, names in HOSTS.items():
        yield _everyday(writer, [host for host in hosts if str(host) in names])
    for tier, name in ((LOGS, "written"), (DOCUMENTS, "home"), (DOCUMENTS, "club")):
        yield _of_files(
            tier, name, tuple(sorted(file for file in (_FOLDER / tier / name).rglob("*") if file.is_file()))
        )
    for host in hosts:
        if host.tier == "100K" and (file := _FOLDER / REPLIES / f"{host.name}.jsonl").exists():
            yield _on_replies(host, file)
    logs = {file.name[:8]: file for root in roots for file in sorted(root.rglob("*-*-*-*-*.jsonl"))}
    if logs.keys() >= set(_REAL_LOGS.split()):
        files = tuple(logs[name] for name in _REAL_LOGS.split())
        yield from (_of_files(LOGS, name, files) for name in ("real", "real-held-out"))


def _everyday(writer: str, hosts: Sequence[Conversation]) -> Conversation:
    file = _FOLDER / EVERYDAY / f"{writer}.jsonl"
    return Conversation(
        EVERYDAY,
        writer,
        lambda: " ".join([digest_of(file), *(host.digest() for host in hosts)]),
        lambda: planting.planted(planting.read_cases(EVERYDAY, writer), [host.messages() for host in hosts]),
        lambda: [case.question for case in planting.read_cases(EVERYDAY, writer)],
    )


def _of_files(tier: str, name: str, files: tuple[Path, ...]) -> Conversation:
    file, messages = _FOLDER / tier / f"{name}.jsonl", partial(_messages, files)
    return Conversation(
        tier, name, partial(digest_of, file, *files), messages, partial(_questions, file, messages), files
    )


def _on_replies(host: Conversation, file: Path) -> Conversation:
    questions = partial(_questions, file, host.messages)
    return Conversation(REPLIES, host.name, lambda: f"{digest_of(file)} {host.digest()}", host.messages, questions)


@cache
def _messages(files: tuple[Path, ...]) -> list[Message]:
    """As prismdb reads them, so that every method is given the same."""
    with TemporaryDirectory() as folder, prismdb.open(Path(folder, "read.prism"), embedder=None) as db:
        for file in files:
            db.add_file(file)
        return [
            {
                "id": message.pointer.message,
                "source": source,
                "session": source,
                "role": message.role,
                "name": Path(source).name if message.role == "document" else message.name,
                "content": message.content,
                "timestamp": message.timestamp and message.timestamp.isoformat(),
            }
            for source in db.sources()
            for message in db.messages(source)
        ]


def _questions(file: Path, messages: Callable[[], list[Message]]) -> list[Question]:
    """Public logs and chats are not ours to copy, so a needle in them is kept as a count of words and a checksum."""
    rows = list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))
    wanted = {(count, checksum) for row in rows for count, checksum in row.get("checksums", ())}
    counts = {count for count, _ in wanted}
    runs = (
        (count, " ".join(text[start : start + count]))
        for text in (words(message["content"]) for message in messages())
        for count in counts
        for start in range(len(text) - count + 1)
    )
    needles = {key: run for count, run in runs if (key := (count, crc32(run.encode()))) in wanted}
    if len(needles) < len(wanted):
        raise BenchError(f"the data lacks words that {file} asks for; check it out again")
    return [
        Question(
            row["question"],
            row["kind"],
            needles=tuple(row.get("needles") or (needles[tuple(key)] for key in row.get("checksums", ()))),
        )
        for row in rows
    ]
