"""Retrieval mode: score each method's packs by key-evidence recall."""

import time
from collections.abc import Sequence
from functools import lru_cache

from bench.data import ABSENT, Conversation, Question
from bench.quality.bundle import Bundle
from bench.quality.memory import Memory
from bench.quality.methods import Method, account
from bench.quality.run import Plan, Record, ask_all
from bench.quality.yardstick import KeyPassage, check, key_passages
from bench.tokens import truncated

ANSWERABLE = "answerable"


def retrieve(bundle: Bundle, plan: Plan, budgets: Sequence[int]) -> None:
    """Every budget is scored. At the first, a method that can doubt also gets the questions that have no answer."""

    def ask(conversation: Conversation, memory: Memory, name: str, method: Method) -> list[Record]:
        labelled = _labelled(conversation, memory)
        records = [
            _record(method, question, keys, budget, ANSWERABLE)
            for budget in budgets
            for question, keys in labelled
            if keys
        ]
        if any(record["pack"]["confidence"] for record in records):
            absent = [question for question, _ in labelled if question.category in (ABSENT, "abstention")]
            records += [_record(method, question, [], budgets[0], ABSENT) for question in absent]
        return records

    ask_all(bundle, plan, ask)


@lru_cache(maxsize=1)
def _labelled(conversation: Conversation, memory: Memory) -> list[tuple[Question, list[KeyPassage]]]:
    questions = conversation.questions()
    return list(zip(questions, key_passages(memory.messages, questions), strict=True))


def _record(method: Method, question: Question, keys: list[KeyPassage], budget: int, group: str) -> Record:
    start = time.perf_counter()
    pack = method.pack(question.text, budget)
    seconds = time.perf_counter() - start
    kept = account(pack)
    over = pack.tokens is None and kept["tokens"] > budget
    return {
        "question": question.text,
        "category": question.category,
        "group": group,
        "budget": budget,
        "seconds": seconds,
        "over_budget": over,
        **check(truncated(pack.text, budget) if over else pack.text, keys),
        "pack": kept,
    }
