"""BEAM and LoCoMo conversations, with the generators' labels kept out of their messages."""

import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from bench.errors import BenchError

BEAM_TIERS = ("100K", "500K", "1M", "10M")
LOCOMO = "locomo"
EVERYDAY, LOGS, DOCUMENTS, REPLIES = "everyday", "logs", "documents", "replies"
TIERS = (EVERYDAY, LOGS, DOCUMENTS, REPLIES, *BEAM_TIERS, LOCOMO)
ABSENT = "absent"  # the kind of a case whose subject never came up

_ANSWER_FIELDS = (
    "answer",
    "ideal_answer",
    "ideal_summary",
    "rubric",
    "instruction_being_tested",
    "preference_being_tested",
)
_LOCOMO_CATEGORIES = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop"}
_GENERATOR_MARK = re.compile(r"\s*->->[^\n]*")

Message = dict[str, Any]


@dataclass(frozen=True)
class Question:
    """Only `text` may reach a memory or a reader; the rest is for scoring.

    A benchmark names the messages that hold the answer, as `evidence`. A case names its exact words, as `needles`.
    """

    text: str
    category: str
    answer: str = ""
    evidence: tuple[str, ...] = ()
    needles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conversation:
    """Its files are read on demand, as a tier does not fit in memory with ease.

    `files` are what prismdb imports, if the messages are those of logs or documents.
    """

    tier: str
    name: str
    digest: Callable[[], str]
    messages: Callable[[], list[Message]]
    questions: Callable[[], list[Question]]
    files: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return f"{self.tier}/{self.name}"


def benchmark_conversations(root: Path) -> Iterator[Conversation]:
    yield from _beam(root)
    yield from _locomo(root)


def words(text: str) -> list[str]:
    """Text is compared by its words alone, whatever their case and the marks between them."""
    return re.findall(r"\w+", text.lower())


def _beam(root: Path) -> Iterator[Conversation]:
    for tier in BEAM_TIERS:
        for chat in (*root.glob(f"chats/{tier}/[0-9]*/chat.json"), *root.glob(f"{tier}/[0-9]*/chat.json")):
            probes = chat.parent / "probing_questions" / "probing_questions.json"
            yield Conversation(
                tier,
                chat.parent.name,
                partial(digest_of, chat, probes),
                partial(_read, chat, _beam_messages),
                partial(_read, probes, _beam_questions),
            )


def _locomo(root: Path) -> Iterator[Conversation]:
    archive = root / "data" / "locomo10.zip"
    files = _members(archive) if archive.exists() else root.glob("*.json")
    for file in files:
        if file.stem.isdecimal():
            yield Conversation(
                LOCOMO,
                file.stem,
                partial(digest_of, file),
                partial(_read, file, _locomo_messages),
                partial(_read, file, _locomo_questions),
            )


def _members(archive: Path) -> list[zipfile.Path]:
    try:
        opened = zipfile.ZipFile(archive)
    except zipfile.BadZipFile as error:
        raise BenchError(f"{archive}: {error}; check out the data again") from error
    return [zipfile.Path(opened, name) for name in opened.namelist() if name.endswith(".json")]


def digest_of(*files: Path | zipfile.Path) -> str:
    try:
        return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    except OSError as error:
        raise BenchError(f"{error}; check out the data again") from error


def _read(file: Path | zipfile.Path, parse: Callable[[Any], list[Any]]) -> list[Any]:
    try:
        return parse(json.loads(file.read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BenchError(f"{file} is not in the benchmark's layout ({error!r}); check out the data again") from error


def _beam_messages(chat: list[dict[str, Any]]) -> list[Message]:
    messages = []
    seen: Counter[str] = Counter()
    for session, batch in _batches(chat):
        rows = [row for turn in batch["turns"] for row in turn]
        day = _anchor_date(next((row["time_anchor"] for row in rows if row.get("time_anchor")), ""))
        for row in rows:
            name = str(row["id"])
            seen[name] += 1
            messages.append(
                {
                    # A repeated id would be stored as a revision, and hide the earlier message.
                    "id": name if seen[name] == 1 else f"{name}#{seen[name]}",
                    "role": row["role"],
                    "content": _GENERATOR_MARK.sub("", row["content"]),
                    "timestamp": day,
                    "session": session,
                }
            )
    return messages


def _batches(chat: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each batch with a session name. The 10M tier groups its batches into plans, which number them afresh."""
    for place, entry in enumerate(chat, 1):
        if "turns" in entry:
            yield str(entry["batch_number"]), entry
        else:
            (plan,) = entry.values()
            yield from ((f"{place}.{batch['batch_number']}", batch) for batch in plan)


def _anchor_date(anchor: str) -> str | None:
    try:
        return datetime.strptime(anchor, "%B-%d-%Y").isoformat()
    except ValueError:
        return None


def _beam_questions(probes: dict[str, list[dict[str, Any]]]) -> list[Question]:
    return [
        Question(
            row["question"],
            category,
            " ".join(_leaves([row.get(field, "") for field in _ANSWER_FIELDS])),
            tuple(dict.fromkeys(_leaves(row.get("source_chat_ids", [])))),
        )
        for category, rows in probes.items()
        for row in rows
    ]


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [str(value)]


def _locomo_messages(data: dict[str, Any]) -> list[Message]:
    return [
        {
            "id": row["dia_id"],
            "role": "user",
            "name": row["speaker"],
            "content": row["text"],
            "timestamp": datetime.strptime(data[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat(),
            "session": session,
        }
        for session in data
        if re.fullmatch(r"session_\d+", session)
        for row in data[session]
    ]


def _locomo_questions(data: dict[str, Any]) -> list[Question]:
    return [
        Question(
            row["question"],
            _LOCOMO_CATEGORIES[row["category"]],
            f"{row.get('answer', '')} {row['question']}",
            tuple(dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(row["evidence"])))),
        )
        for row in data["qa"]
        if row["category"] in _LOCOMO_CATEGORIES
    ]
