"""Everyday cases, planted in a history in which nothing but its words tells their turns from the others."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from bench.data import Message, Question

_START = datetime(2024, 2, 5, 8)
_MEAN_GAP_HOURS = 12
_SMALL_TALK_TURNS = 6


@dataclass(frozen=True)
class Case:
    """Each of the `blocks` is some consecutive turns. They are planted apart, in their order."""

    question: Question
    blocks: list[list[Message]]


def read_cases(kind: str, name: str) -> list[Case]:
    rows = map(json.loads, (Path(__file__).with_name(kind) / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Case(
            Question(row["question"], row["kind"], needles=tuple(row["needles"])),
            [row["turns"]] if row["together"] else [[turn] for turn in row["turns"]],
        )
        for row in rows
    ]


def planted(cases: Sequence[Case], hosts: Sequence[Sequence[Message]], seed: int = 0) -> list[Message]:
    """One conversation of the cases' turns and the hosts', each host spread evenly over all of it."""
    dice = random.Random(seed)
    placed = [(number / len(blocks), block) for blocks in map(_blocks, hosts) for number, block in enumerate(blocks)]
    for case in cases:
        placed += zip(sorted(dice.random() for _ in case.blocks), case.blocks, strict=True)
    messages: list[Message] = []
    moment = _START
    for session, (_, turns) in enumerate(sorted(placed, key=lambda each: each[0])):
        moment += timedelta(minutes=round(60 * dice.expovariate(1 / _MEAN_GAP_HOURS)))
        for turn in turns:
            moment += timedelta(minutes=1)
            messages.append(
                {**turn, "id": str(len(messages)), "timestamp": moment.isoformat(), "session": str(session)}
            )
    return messages


def _blocks(host: Sequence[Message]) -> list[list[Message]]:
    """A prompt with its reply. Talk between two people becomes a user's and an assistant's, a few turns at a time."""
    first = host[0].get("name")
    turns = [
        {"role": each["role"] if each.get("name") == first else "assistant", "content": each["content"]}
        for each in host
    ]
    size = _SMALL_TALK_TURNS if first else 2
    return [turns[start : start + size] for start in range(0, len(turns), size)]
