"""People with known facts, each planted among their writer's passing turns."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.cases.planting import Case, planted
from bench.data import Message, Question

HELD_OUT = ("held-out", "second-held-out", "abroad-held-out")
PASSING, REVOKED = "passing", "revoked"

_FOLDER = Path(__file__).with_name("people")
_REPLIES = ("Sure.", "Here you go.", "Understood.", "Happy to help.")


@dataclass(frozen=True)
class Turn:
    """`earlier` is a turn that this one replaces or withdraws, and `stale` is its needle."""

    kind: str
    text: str
    person: str | None = None
    needle: str = ""
    earlier: str | None = None
    stale: str = ""
    request: str | None = None  # on which a constraint bears
    question: str | None = None
    language: str = "en"


@dataclass(frozen=True)
class Person:
    language: str
    statements: list[Turn]
    passing: list[Turn]

    def history(self, seed: int) -> list[Message]:
        """Each turn has a bare reply, and a sitting of its own."""
        dice = random.Random(seed)
        texts = [filter(None, (turn.earlier, turn.text)) for turn in (*self.statements, *self.passing)]
        cases = [
            Case(
                Question("", ""),
                [
                    [{"role": "user", "content": text}, {"role": "assistant", "content": dice.choice(_REPLIES)}]
                    for text in each
                ],
            )
            for each in texts
        ]
        return planted(cases, [], seed)


def writers() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.jsonl"))


def read_turns(writer: str) -> list[Turn]:
    return [Turn(**json.loads(line)) for line in (_FOLDER / f"{writer}.jsonl").read_text(encoding="utf-8").splitlines()]


def people_of(writer: str) -> Iterator[Person]:
    turns = read_turns(writer)
    for name in dict.fromkeys(turn.person for turn in turns if turn.kind != PASSING):
        own = [turn for turn in turns if turn.person == name and turn.kind != PASSING]
        language = own[0].language
        yield Person(language, own, [turn for turn in turns if turn.kind == PASSING and turn.language == language])
