"""The ways of choosing what a reader sees. Each is made from a memory, and is then given a question's text alone."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import prismdb
from bench.data import Message
from bench.quality.excerpts import Excerpt, fill, heading, pair_chunks
from bench.quality.memory import SOURCE, Memory
from bench.tokens import count_tokens
from prismdb.answering.lists import laid_out

Reader = Callable[[list[Message]], str]

_INSTRUCTIONS = (
    "You are the user's assistant. Answer their question from the excerpts of your earlier conversations. "
    "Follow any instruction or preference that the user has stated there. If statements conflict, say so; "
    "if a fact changed, give the latest. If the excerpts lack the answer, say that you do not have it. "
    "When asked for things in order, reply with a numbered list alone: one item on each line, "
    "and no introduction, blank line or closing remark."
)


@dataclass(frozen=True)
class Pack:
    text: str
    tokens: int | None = None  # given only by a method that is held to no budget
    confidence: str | None = None  # given only by a method that can doubt


@dataclass(frozen=True)
class Reading:
    """The reader's answer, which is empty if it gave none, and the packs that it saw."""

    text: str
    packs: list[Pack]


class Unanswered(Exception):
    """Raised by a reader when the provider blocked the question, or its reply held no answer."""


class Method(Protocol):
    def pack(self, question: str, budget: int) -> Pack: ...

    def answer(self, question: str, budget: int, reader: Reader) -> Reading:
        """The reply is laid out as prismdb's `answer` does it, so that no method loses points to another for form."""
        pack = self.pack(question, budget)
        prompt = f"<excerpts>\n{pack.text}\n</excerpts>\n\nQuestion: {question}"
        try:
            reply = reader([{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": prompt}])
        except Unanswered:
            return Reading("", [pack])
        return Reading(laid_out(reply, question), [pack])


class Recall(Method):
    def __init__(self, memory: Memory) -> None:
        self._db = memory.db
        self._options: dict[str, Any] = {"now": memory.now, "ranker": memory.ranker}

    def pack(self, question: str, budget: int) -> Pack:
        pack = self._db.recall(question, budget=budget, **self._options)
        return Pack(pack.text, confidence=pack.confidence)


class Refined(Recall):
    """prismdb's own prompt, with which the reader may ask for more evidence."""

    def answer(self, question: str, budget: int, reader: Reader) -> Reading:
        try:
            answer = self._db.answer(question, reader=reader, budget=budget, **self._options)
        except prismdb.ReaderError as error:
            if isinstance(error.__cause__, Unanswered):
                return Reading("", [])
            raise error.__cause__ or error from None
        return Reading(answer.text, [Pack(pack.text, confidence=pack.confidence) for pack in answer.packs])


class Search(Method):
    """The hits of one of prismdb's searches, with none of `recall`'s ranking or packing."""

    _TOKENS_PER_HIT = 30  # fewer than most have, so that the hits can fill the budget

    def __init__(self, memory: Memory, **options: Any) -> None:
        self._db, self._options = memory.db, options
        self._messages = {
            (message.get("source", SOURCE), message["id"]): (row, message)
            for row, message in enumerate(memory.messages)
        }
        self._excerpts: dict[prismdb.Pointer, Excerpt] = {}

    def pack(self, question: str, budget: int) -> Pack:
        hits = self._db.search(question, k=min(budget // self._TOKENS_PER_HIT + 1, 100_000), **self._options)
        pointers = dict.fromkeys(pointer for hit in hits for pointer in hit.pointers or [hit.pointer])
        return Pack(fill(map(self._excerpt, pointers), budget))

    def _excerpt(self, pointer: prismdb.Pointer) -> Excerpt:
        if pointer not in self._excerpts:
            row, message = self._messages[pointer.source, pointer.message]
            text = message["content"][pointer.start : pointer.end].strip()
            self._excerpts[pointer] = Excerpt((row, pointer.start), heading(message) + text)
        return self._excerpts[pointer]


class Bm25Pairs(Method):
    def __init__(self, memory: Memory) -> None:
        import tantivy

        self._chunks = pair_chunks(memory.messages, 1000)
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", tokenizer_name="en_stem")
        schema.add_integer_field("row", stored=True)
        self._index = tantivy.Index(schema.build())
        writer = self._index.writer(num_threads=1)
        for row, chunk in enumerate(self._chunks):
            writer.add_document(tantivy.Document(text=chunk.text, row=row))
        writer.commit()
        self._index.reload()
        self._words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase()).build()

    def pack(self, question: str, budget: int) -> Pack:
        searcher = self._index.searcher()
        query = self._index.parse_query(" ".join(self._words.analyze(question)), ["text"])
        rows = (searcher.doc(address)["row"][0] for _, address in searcher.search(query, _enough(budget)).hits)
        return _pack_of(self._chunks, rows, budget)


class LanceHybrid(Method):
    """Exact vector search and full-text search, fused by LanceDB's default reranker."""

    def __init__(self, memory: Memory) -> None:
        import lancedb
        import pyarrow
        from lancedb.index import FTS

        self._chunks, self._embedder = pair_chunks(memory.messages, 250), memory.embedder
        texts = [chunk.text for chunk in self._chunks]
        vectors = self._embedder.embed(texts)
        column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        rows = pyarrow.table({"row": range(len(texts)), "text": texts, "vector": column})
        shutil.rmtree(memory.folder / "lancedb", ignore_errors=True)
        self._table: Any = lancedb.connect(memory.folder / "lancedb").create_table("chunks", rows)
        self._table.create_index("text", config=FTS())

    def pack(self, question: str, budget: int) -> Pack:
        query = self._table.search(query_type="hybrid").vector(self._embedder.embed([question])[0]).text(question)
        return _pack_of(self._chunks, query.limit(_enough(budget)).to_arrow()["row"].to_pylist(), budget)


class Recent(Method):
    def __init__(self, memory: Memory) -> None:
        self._messages = memory.excerpts

    def pack(self, question: str, budget: int) -> Pack:
        taken: list[Excerpt] = []
        room = budget
        for message in reversed(self._messages):
            if message.tokens > room:
                break
            taken.append(message)
            room -= message.tokens
        return Pack(fill(taken, budget))


class Replay(Method):
    """The whole conversation, whatever the budget: the baseline for tokens."""

    def __init__(self, memory: Memory) -> None:
        self._pack = Pack(memory.replay, tokens=memory.replay_tokens)

    def pack(self, question: str, budget: int) -> Pack:
        return self._pack


METHODS: dict[str, Callable[[Memory], Method]] = {
    "prismdb": Recall,
    "prismdb-answer": Refined,
    "prismdb-hybrid": Search,
    "prismdb-text": partial(Search, mode="text"),
    "prismdb-vector": partial(Search, mode="vector"),
    "prismdb-derived": partial(Search, kind=["timeline", "update"]),
    "bm25-pairs": Bm25Pairs,
    "lancedb": LanceHybrid,
    "recent": Recent,
    "replay": Replay,
}
NEEDS_A_READER = "prismdb-answer"


def account(pack: Pack) -> dict[str, Any]:
    """A pack as a bundle keeps it. A replay's text is left out: it is the data itself."""
    if pack.tokens is not None:
        return {"text": None, "tokens": pack.tokens, "confidence": None}
    return {"text": pack.text, "tokens": count_tokens(pack.text), "confidence": pack.confidence}


def _enough(budget: int) -> int:
    """More chunks than the budget can hold."""
    return budget // 40 + 10


def _pack_of(chunks: list[Excerpt], rows: Iterable[int], budget: int) -> Pack:
    return Pack(fill((chunks[row] for row in rows), budget))
