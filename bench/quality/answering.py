"""Answer mode: a reader answers every question from each method's packs."""

from bench.data import Conversation
from bench.quality.bundle import Bundle
from bench.quality.evaluator import Answers
from bench.quality.memory import Memory
from bench.quality.methods import Method, account
from bench.quality.reader import ANSWERED, MALFORMED, Endpoint, Journal
from bench.quality.run import Plan, Record, ask_all, records_file


def answer(bundle: Bundle, plan: Plan, budget: int, endpoint: Endpoint) -> None:
    def ask(conversation: Conversation, memory: Memory, name: str, method: Method) -> list[Record]:
        records = []
        for number, question in enumerate(conversation.questions()):
            journal = Journal(bundle, f"calls/{conversation}/{name}/{number}", endpoint)
            labels = {"question": question.text, "category": question.category}
            records.append(labels | _read(method, question.text, budget, journal))
        return records

    ask_all(bundle, plan, ask)
    for conversation in map(str, plan.conversations):
        for name in plan.methods:
            bundle.write(
                answers_file(conversation, name), _for_evaluator(bundle.read(records_file(conversation, name)))
            )


def answers_file(conversation: str, method: str) -> str:
    return f"answers/{conversation}/{method}.json"


def _read(method: Method, question: str, budget: int, journal: Journal) -> Record:
    reading = method.answer(question, budget, journal)
    calls = journal.calls
    status = next((call["status"] for call in calls if call["status"] != ANSWERED), ANSWERED)
    return {
        "status": status if reading.text or status != ANSWERED else MALFORMED,
        "answer": reading.text,
        "calls": len(calls),
        "cut_short": any(call.get("finish") == "length" for call in calls),
        "models": sorted({str(call["model"]) for call in calls if call.get("model")}),
        **{key: sum(call.get(key, 0) for call in calls) for key in ("prompt_tokens", "completion_tokens", "seconds")},
        "packs": list(map(account, reading.packs)),
    }


def _for_evaluator(records: list[Record]) -> Answers:
    """It finds rubrics by position, so an unanswered question keeps its place, with an empty response."""
    answers: Answers = {}
    for record in records:
        entry = {"question": record["question"], "llm_response": record["answer"]}
        answers.setdefault(record["category"], []).append(entry)
    return answers
