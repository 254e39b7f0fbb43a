"""The memories that the ranker learns from: each conversation as it is, and in the other states that users' are in."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import cycle
from pathlib import Path
from typing import Literal

from bench.cases import planting
from bench.data import EVERYDAY, LOCOMO, REPLIES, Conversation, Message, Question

SMALL, FACTS, DATED, WORDS_ALONE, TWO_AT_ONCE = "small", "facts", "dated", "words alone", "two at once"

_SMALL_SIZES = (1, 2, 3, 10, 1, 3, 5, 8, 14, 30)  # cases in a small memory
_PAIRS = 15
_DATED, _MISREMEMBERED = 40, 0.1
_LANGUAGES = ("english", "chinese", "japanese", "korean", "russian", "german", "spanish")
_FACT_SHUFFLES = 2
_CHAT_SESSIONS = 3  # blocks of turns in one chat, where each chat is a source
_WITH_FEW_VECTORS = ("100K", LOCOMO, EVERYDAY, "logs", "documents")


@dataclass(frozen=True)
class Lesson:
    """Each `data_set` has a fixed share of the weight. Lessons of one `origin` are never split between folds."""

    name: str
    data_set: str
    origin: str
    messages: list[Message]
    questions: list[Question]
    files: tuple[Path, ...] = ()
    vectors: Literal["all", "none", "pending"] = "all"


def lessons_of(conversation: Conversation, number: int) -> Iterator[Lesson]:
    """`number` varies what is made of each conversation."""
    name, tier = f"{conversation.tier}-{conversation.name}", conversation.tier
    origin = f"100K-{conversation.name}" if tier == REPLIES else name
    whole = Lesson(name, tier, origin, conversation.messages(), conversation.questions(), conversation.files)
    yield whole
    if tier != REPLIES:
        yield replace(whole, data_set=TWO_AT_ONCE, questions=_two_at_once(whole))
    if tier in _WITH_FEW_VECTORS:
        some = whole.questions[:: len(whole.questions) // 60 + 1]
        vectors: Literal["none", "pending"] = "pending" if number % 3 == 0 and not whole.files else "none"
        yield replace(whole, name=f"{name}-{vectors}", data_set=WORDS_ALONE, questions=some, vectors=vectors)
    if tier == EVERYDAY:
        cases = planting.read_cases(EVERYDAY, conversation.name)
        chats = [
            {**message, "source": f"chat-{int(message['session']) // _CHAT_SESSIONS}"}
            for message in planting.planted(cases, [], seed=1)
        ]
        yield replace(whole, name=f"{name}-chats", messages=chats)
        yield replace(whole, name=f"{name}-chats", data_set=DATED, messages=chats, questions=_dated(cases, chats))
        yield from _small(whole, cases)


def lessons_of_facts() -> Iterator[Lesson]:
    """One-line facts, saved in a row as a `remember` tool saves them: by themselves, and among English ones."""
    english = planting.read_cases("facts", "english")
    for language in _LANGUAGES:
        cases, name = planting.read_cases("facts", language), f"facts-{language}"
        whole = Lesson(name, FACTS, name, planting.planted(cases, []), [case.question for case in cases])
        yield whole
        yield replace(whole, name=f"{name}-none", data_set=WORDS_ALONE, vectors="none")
        if cases != english:
            yield replace(whole, name=f"{name}-mixed", messages=planting.planted([*cases, *english], []))
        for shuffle in range(_FACT_SHUFFLES):
            yield from _small(replace(whole, name=f"{name}-{shuffle}"), cases)


def _dated(cases: Sequence[planting.Case], messages: Sequence[Message]) -> list[Question]:
    """Questions that name the month in which their answer was said, or, as people misremember, another."""
    dice, said = random.Random(len(messages)), {message["content"]: message["timestamp"] for message in messages}
    questions = []
    for case in dice.sample([case for case in cases if len(case.blocks) == 1 and case.question.needles], _DATED):
        when = (
            dice.choice(list(said.values())) if dice.random() < _MISREMEMBERED else said[case.blocks[0][0]["content"]]
        )
        month = datetime.fromisoformat(when).strftime(dice.choice(["%B", "%B %Y"]))
        questions.append(replace(case.question, text=f"{case.question.text.rstrip('?. ')}, back in {month}?"))
    return questions


def _two_at_once(whole: Lesson) -> list[Question]:
    """Pairs of short questions, joined into one."""
    short = [each for each in whole.questions if 0 < len(each.needles or each.evidence) <= 2 and len(each.text) < 120]
    random.Random(whole.name).shuffle(short)
    return [
        Question(
            f"{one.text.rstrip('?. ')}, and {other.text[0].lower()}{other.text[1:]}",
            TWO_AT_ONCE,
            f"{one.answer} {other.answer}",
            one.evidence + other.evidence,
            one.needles + other.needles,
        )
        for one, other in zip(short[: _PAIRS * 2 : 2], short[1::2], strict=False)
    ]


def _small(whole: Lesson, cases: Sequence[planting.Case]) -> Iterator[Lesson]:
    """A new user's memory. It is asked about each of its cases, and about some that it lacks."""
    dice = random.Random(whole.name)
    answerable = [case for case in cases if case.blocks and case.question.needles]
    absent = [case.question for case in cases if not case.question.needles]
    dice.shuffle(answerable)
    for number, size in enumerate(cycle(_SMALL_SIZES)):
        chosen, answerable = answerable[:size], answerable[size:]
        if not chosen:
            return
        questions = [case.question for case in chosen] + dice.sample(absent, 1 + size // 3)
        small = replace(whole, data_set=SMALL, messages=planting.planted(chosen, []), questions=questions)
        yield replace(small, name=f"{whole.name}-small-{number}")
        if number % 2:
            yield replace(small, name=f"{whole.name}-small-{number}-none", data_set=WORDS_ALONE, vectors="none")
