"""The handle through which one user's or tenant's memory is read and written."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from prismdb.answering.answer import Answer, Dialogue, Reader, blaming_the_reader, dialogue, opening, replied
from prismdb.asking import Asker
from prismdb.context import building as context
from prismdb.embedding.deadline import deadline
from prismdb.engine.admin.redacting import Redact, count_credentials
from prismdb.engine.admin.statistics import statistics
from prismdb.engine.core import Engine
from prismdb.engine.write import operations
from prismdb.engine.write.added import report_of
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.checking import checked_description, checked_id, checked_metadata
from prismdb.engine.write.forgetting import Forget, count_messages, preview
from prismdb.engine.write.importing import ImportOptions
from prismdb.indexes import Indexes
from prismdb.ingest.redaction import Redactor
from prismdb.intake import checked_messages, file_operations
from prismdb.model import limits
from prismdb.model.capsule import COMPOSITE_KINDS, NOTE, SPAN, Hit, format_id, note_id, parse_id
from prismdb.model.columns import Floats
from prismdb.model.errors import InputError, NotFoundError
from prismdb.model.limits import checked_count, checked_name, checked_text
from prismdb.model.logs import timed
from prismdb.model.message import DEFAULT_SOURCE, StoredMessage
from prismdb.model.pointer import Pointer
from prismdb.model.projects import checked_folder
from prismdb.model.query import CLEAR, MESSAGES, Lens, Query
from prismdb.model.remarks import FOLDER, Described
from prismdb.model.reports import AddReport, Erasure, RedactionReport, RetentionReport
from prismdb.model.times import Instant
from prismdb.model.zones import Zone
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.planner import run, selecting
from prismdb.planner.arguments import filter_query, search_query
from prismdb.planner.references import pointer_of, reference_to
from prismdb.planner.view import View
from prismdb.query import Parameters, parse, parse_predicate
from prismdb.query.values import instant
from prismdb.recall.ranker import Ranker

T = TypeVar("T")

DEFAULT = "default"
_ALL: Any = object()  # not None, so that a variable that happens to be None cannot hide or show a whole source


class Scope:
    """No read or write crosses scopes. A handle is safe to share between threads."""

    def __init__(self, engine: Engine, name: str, timezone: Zone, lens: Lens = CLEAR) -> None:
        self._engine, self._timezone, self._lens = engine, timezone, lens
        self.name = checked_scope_name(name)

    def __repr__(self) -> str:
        return f"<prismdb scope {self.name!r} of {self._engine.store.file.path}>"

    def confined(self, project: str | os.PathLike[str] | None = None, *, mask: bool = False) -> "Scope":
        """A handle whose reads keep to a project, given by its name or a folder, and to the sources that have none.

        With `mask`, credentials in tools' calls and results are shown as markers. Writes are not confined.
        """
        return Scope(self._engine, self.name, self._timezone, self._lens.narrowed(project, mask))

    def with_hidden(self) -> "Scope":
        """A handle whose reads also see what is hidden. It is for the person who looks after a memory, not an agent."""
        return Scope(self._engine, self.name, self._timezone, replace(self._lens, with_hidden=True))

    def add(
        self,
        messages: object,
        *,
        source: str | None = None,
        title: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        project: str | os.PathLike[str] | None = None,
        redact: bool = False,
        revive: bool = False,
        history: bool = True,
        earlier: object = None,
    ) -> AddReport:
        """Append a string, a message or a list of messages to a conversation (by default "default"), atomically.

        A known id with other content makes a new revision. A forgotten message stays so, unless `revive` is set.
        `title` is for the conversation, and `metadata` for each message. A list that starts with the source's whole
        history and goes on adds only the rest, unless `history` is false. Or give any part of the history as `earlier`:
        of that, only words that the source neither holds nor has forgotten are stored. `project` is the working folder,
        if the conversation has none yet. With `redact`, credentials are replaced by markers.
        """
        name, shared = DEFAULT_SOURCE if source is None else checked_name("source", source), checked_metadata(metadata)
        redactor = Redactor(keys_only=False) if redact else None
        old, old_skips = checked_messages(earlier or (), name, source is not None, shared, redactor)
        new, skips = checked_messages(messages, name, source is not None, shared, redactor)
        title = redactor.value(title) if redactor and isinstance(title, str) else title
        descriptions = {} if title is None else {name: checked_description(title, None)}
        operation = AddMessages(
            self.name,
            new,
            old_skips + skips,
            revive=revive,
            descriptions=descriptions,
            earlier=old,
            may_repeat=history is not False,
            remarks=[] if project is None else [Described(name, metadata={FOLDER: checked_folder(project)})],
        )
        return report_of(self._submit(operation))

    def add_file(
        self,
        path: str | os.PathLike[str],
        *,
        source: str | None = None,
        format: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        columns: Mapping[str, str | int] | None = None,
        date_order: str | None = None,
        project: str | os.PathLike[str] | None = None,
        redact: bool = True,
        resume: bool = False,
        revive: bool = False,
        group_messages: int = 10_000,
        group_bytes: int = 8 << 20,
    ) -> AddReport:
        """Import a file, folder or export zip, in commits of bounded size. Importing again adds only what is new.

        Credentials are replaced by markers, unless `redact` is false. `project` is the working folder of the sources
        that have none. With `resume`, a coding agent's log is read from about where its last import ended.
        """
        options = ImportOptions(
            source,
            checked_metadata(metadata),
            None if project is None else checked_folder(project),
            revive,
            redact is not False,
            checked_count("group_messages", group_messages, 2**62),
            checked_count("group_bytes", group_bytes, 2**62),
        )
        reading = {"format": format, "columns": columns, "date_order": date_order}
        groups = file_operations(self._engine, self.name, path, options, resume, **reading)
        return report_of(self._engine.writer.submit(groups, bulk=True))

    def describe(self, source: str, *, title: str | None = None, metadata: Mapping[str, Any] | None = None) -> None:
        """Give a source a title and metadata, which can be queried, and which lead `recall` to its text.

        What is left out stays as it is. An empty title removes the title, and None removes a key.
        """
        change = checked_description(title, metadata)
        self._submit(operations.Describe(self.name, checked_name("source", source), change))

    def add_capsule(self, text: str, *, cites: Pointer | str | Iterable[Pointer | str], kind: str = NOTE) -> str:
        """Store a note of your own, which must cite pointers that resolve. Returns its id."""
        text, kind = checked_text("a note", text, limits.NOTE_CHARS), checked_name("kind", kind)
        several = isinstance(cites, Iterable) and not isinstance(cites, str)
        given: Any = cites if several else [cites]
        pointers = list(dict.fromkeys(map(Pointer.parse, given)))
        if not text.strip() or not pointers:
            raise InputError("a note needs text, and at least one pointer in `cites`")
        if kind in (SPAN, *COMPOSITE_KINDS):
            raise InputError(f"the kind {kind!r} is for quotes, and a note has words of its own; choose another")
        self._submit(operations.AddNote(self.name, kind, text, pointers))
        return format_id(note_id(self.name, kind, text, pointers))

    def link(self, from_id: str, to_id: str, relation: str) -> None:
        """Add an edge between two capsules, which `FOLLOW` can walk."""
        ends = parse_id(from_id), parse_id(to_id)
        self._submit(operations.AddLink(self.name, *ends, checked_name("relation", relation)))

    def batch(self) -> AbstractContextManager[None]:
        """Gather this thread's or task's writes to the file, and commit them once on exit; nothing if it raises."""
        return self._engine.writer.batch()

    def hide(self, *, source: str, message: str | int = _ALL) -> None:
        """Take a message, or a whole source with what it gains later, out of every read until `unhide`."""
        self._submit(operations.SetVisibility(self.name, *_checked_target(source, message), hidden=True))

    def unhide(self, *, source: str, message: str | int = _ALL) -> None:
        self._submit(operations.SetVisibility(self.name, *_checked_target(source, message), hidden=False))

    def forget(self, *, source: str, message: str | int) -> None:
        """Erase a message, its revisions and all that derives from it, from the file's bytes."""
        self._submit(Forget(self.name, ((checked_name("source", source), checked_id(message)),)))

    def forget_source(self, name: str) -> None:
        self._submit(Forget(self.name, ((checked_name("source", name), None),)))

    def preview_forget(self, *, source: str, message: str | int = _ALL) -> Erasure:
        """What `forget` would erase, or without a message, `forget_source`."""
        target = _checked_target(source, message)
        with self._engine.store.reading(self.name) as indexes:
            return preview(indexes.catalog, *target)

    def forget_note(self, id: str) -> None:
        """Erase a note, and the links that touch it."""
        self._submit(Forget(self.name, notes=(parse_id(id),)))

    def forget_where(self, where: str, params: Parameters = None, *, dry_run: bool = False) -> int:
        """Erase every message of which any revision matches, hidden ones too. Returns how many.

        `where` is a predicate over the table `messages`. A condition that asks for a lack, such as `IS NULL` or `!=`,
        must also be true of the message as it is now. With `dry_run`, they are only counted.
        """
        if where is None or (isinstance(where, str) and not where.strip()):
            raise InputError("give a predicate that says what to erase; to erase everything, use `forget_scope`")
        predicate = parse_predicate(where, params, self._local_days, MESSAGES)
        return self._forget_all(partial(selecting.ever_matching, predicate, self._timezone), dry_run)

    def forget_before(self, time: Instant, *, dry_run: bool = False) -> RetentionReport:
        """Erase the messages that are dated before a time, hidden ones too, but no document that has changed since."""
        cutoff = instant(time, "time", self._local_days)
        erased = self._forget_all(partial(selecting.dated_before, cutoff, self._timezone), dry_run)
        with self._engine.store.reading(self.name) as indexes:
            return RetentionReport(erased, selecting.undated(indexes))

    def _forget_all(self, selector: selecting.Selector, dry_run: bool) -> int:
        """In a batch, the count is of what is committed so far."""
        with self._engine.store.reading(self.name) as indexes:
            count = count_messages(indexes.catalog, selector(indexes))
        if dry_run:
            return count
        self._engine.store.check_writable()
        if not (count or self._engine.writer.open_batch()):
            return 0
        written = self._submit(Forget(self.name, selector=selector))
        return written.result().results[0] if written.done() else count

    def redact(self, *, strict: bool = False, dry_run: bool = False) -> RedactionReport:
        """Replace the credentials that the scope holds, in every revision and in metadata, as an import would have.

        They are erased from the file's bytes, and old pointers into the changed revisions no longer resolve.
        With `strict`, every source is treated as an agent's log is, and so loses its passwords too.
        With `dry_run`, they are only counted. In a batch, the count is of what is committed so far.
        """
        with self._engine.store.reading(self.name) as indexes:
            found = count_credentials(indexes, strict)
        if dry_run:
            return found
        self._engine.store.check_writable()
        if not (found.redacted or self._engine.writer.open_batch()):
            return found
        written = self._engine.writer.submit([Redact(self.name, strict)], bulk=True)
        return written.result().results[0] if written.done() else found

    def recall(
        self,
        /,
        question: str,
        *,
        budget: int = 4000,
        intent: str | None = None,
        now: Instant | None = None,
        ranker: Ranker | None = None,
        **filters: Any,
    ) -> EvidencePack:
        """Exact, cited quotes that bear on the question, in at most `budget` tokens.

        Filters: `source`, `role`, `kind`, `since`, `until`, `as_of`, `project`, and `where` with its `params`.
        """
        budget, query = _checked_budget(budget), filter_query(filters, self._local_days, self._lens)
        with timed(logging.DEBUG, "recalled", self.name) as facts:
            pack = self._asker(now, ranker).recall(question, intent, query, budget)
            facts |= {"quotes": len(pack.items), "tokens": pack.tokens, "confidence": pack.confidence}
        return pack

    def profile(self, /, *, budget: int = 500, **filters: Any) -> EvidencePack:
        """Exact quotes of who the user is: lasting facts, constraints, preferences and standing instructions.

        Each is in its latest version. Takes the filters of `recall`.
        """
        with timed(logging.DEBUG, "profiled", self.name):
            return self._asker().profile(filter_query(filters, self._local_days, self._lens), _checked_budget(budget))

    def brief(self, /, *, budget: int = 700, **filters: Any) -> EvidencePack:
        """What to know when work resumes: the standing instructions, and how the latest conversations ended.

        Takes the filters of `recall`, such as `project`.
        """
        with timed(logging.DEBUG, "briefed", self.name):
            return self._asker().brief(filter_query(filters, self._local_days, self._lens), _checked_budget(budget))

    def search(self, /, query: str, *, k: int = 10, mode: str = "hybrid", **filters: Any) -> list[Hit]:
        """The best capsules by "text", by "vector" or by both. Takes the filters of `recall`."""
        asked = search_query(query, k, mode, filters, self._local_days, self._lens)
        with self._reading("searched", asked) as (indexes, vector):
            return run.hits(indexes, asked, self._timezone, vector)

    def query(self, statement: str, params: Parameters = None, *, max_rows: int | None = None) -> list[dict[str, Any]]:
        """The rows of a statement in the query language, or the first `max_rows` of them."""
        most = None if max_rows is None else checked_count("max_rows", max_rows, 2**62)
        asked = replace(parse(statement, params, self._local_days), lens=self._lens)
        with self._reading("queried", asked) as (indexes, vector):
            return run.rows(indexes, asked, self._timezone, vector, self._engine.counter_within(indexes), most)

    def context(
        self,
        question: str,
        *,
        source: str,
        budget: int = 1000,
        now: Instant | None = None,
        api: str | None = None,
        turns: int = context.TURNS,
        tool_output_chars: int = context.TOOL_OUTPUT_CHARS,
        all_sources: bool = False,
        without: Iterable[str | int] = (),
        ranker: Ranker | None = None,
    ) -> "context.Context":
        """Chat messages to send in place of a source's history: standing instructions, quotes, the newest turns.

        The messages of the source whose ids are in `without` are neither sent nor quoted.
        """
        source, budget = checked_name("source", source), _checked_budget(budget)
        ids = [without] if isinstance(without, str | int) else without or ()
        options = context.Options(api, turns, tool_output_chars, all_sources, tuple(map(checked_id, ids)))
        with timed(logging.DEBUG, "built context", self.name) as facts:
            messages = self._asker(now, ranker).context(question, source, budget, options, self._lens)
            facts |= {"messages": len(messages), "tokens": messages.tokens}
        return messages

    def answer(
        self,
        question: str,
        *,
        reader: Reader,
        budget: int = 4000,
        intent: str | None = None,
        now: Instant | None = None,
        ranker: Ranker | None = None,
        **filters: Any,
    ) -> Answer:
        """Have a language model answer from a pack, and check its citations against the file."""
        talk = self._dialogue(question, budget, intent, now, ranker, filters)
        step = opening(talk, reader)
        while not isinstance(step, Answer):
            with blaming_the_reader():
                reply = reader(step)
            step = replied(talk, reply)
        return step

    def _dialogue(
        self,
        question: str,
        budget: int,
        intent: str | None,
        now: Instant | None,
        ranker: Ranker | None,
        filters: Mapping[str, Any],
    ) -> Dialogue:
        question, asker = checked_text("the question", question, limits.QUESTION_CHARS), self._asker(now, ranker)
        budget, query = _checked_budget(budget), filter_query(filters, self._local_days, self._lens)
        packs: list[EvidencePack] = []

        def recall(text: str, intent: str | None) -> EvidencePack:
            # An embedder that has failed once is not waited for again.
            with deadline(0 if packs and "error" in packs[-1].trace["embedding"] else None):
                packs.append(asker.recall(text, intent, query, budget))
            return packs[-1]

        return dialogue(
            question,
            recall=recall,
            stands=self._stands,
            budget=budget,
            count_tokens=self._engine.count_tokens,
            intent=intent,
            now=asker.clock.now,
        )

    def resolve(self, pointer: Pointer | str) -> str:
        """The exact text that a pointer names."""
        pointer = Pointer.parse(pointer)
        with self._viewing() as view:
            return view.quote(view.locate(pointer), pointer.start, pointer.end)[0]

    def shorten(self, pointer: Pointer | str) -> str:
        """A reference of a few tokens, such as `3fa85f6457+2`, to the spans that a pointer covers."""
        with self._viewing() as view:
            return reference_to(view, Pointer.parse(pointer))

    def expand(self, reference: Pointer | str) -> Pointer:
        """The pointer for a reference. A pointer is returned as it is."""
        with self._viewing() as view:
            return pointer_of(view, reference)

    def message(self, pointer: Pointer | str) -> StoredMessage:
        """The whole revision that a pointer leads into."""
        with self._viewing() as view:
            return view.message(view.locate(Pointer.parse(pointer)))

    def revisions(self, pointer: Pointer | str) -> list[StoredMessage]:
        """Every revision of the message that a pointer leads into, oldest first."""
        with self._viewing() as view:
            return [view.message(row) for row in view.revisions(view.locate(Pointer.parse(pointer))).tolist()]

    def messages(self, source: str, last: int | None = None) -> list[StoredMessage]:
        """A source's visible messages in order, or the `last` few of them."""
        source, start = checked_name("source", source), 0 if last is None else -checked_count("last", last, 2**62)
        with self._viewing() as view:
            return [view.message(row) for row in view.history(source)[start:].tolist()]

    def sources(self) -> list[str]:
        """The sources that have a visible message, oldest first."""
        with self._viewing() as view:
            rows = set(view.catalog.messages.source[view.messages].tolist())
            return [view.catalog.sources.name[row] for row in sorted(rows)]

    def stats(self) -> dict[str, Any]:
        """What the scope holds, and what work is pending."""
        with self._engine.store.reading(self.name) as indexes:
            return statistics(self._engine.store, indexes, self._engine.maintenance.errors.get(self.name))

    def _submit(self, operation: operations.Operation[T]) -> Future[operations.Written[T]]:
        return self._engine.writer.submit([operation])

    @contextmanager
    def _viewing(self) -> Iterator[View]:
        with self._engine.store.reading(self.name) as indexes:
            yield View(indexes, self._timezone, lens=self._lens)

    @contextmanager
    def _reading(self, event: str, asked: Query) -> Iterator[tuple[Indexes, Floats | None]]:
        texts = [] if asked.to_embed is None else [asked.to_embed]
        with timed(logging.DEBUG, event, self.name), self._engine.reading(self.name, texts) as (indexes, vectors, _):
            yield indexes, None if vectors is None else vectors[0]

    def _asker(self, now: Instant | None = None, ranker: Ranker | None = None) -> Asker:
        return Asker(self._engine, self.name, self._timezone, now, ranker)

    def _stands(self, item: PackItem) -> bool:
        """Whether the file still bears out an item of an earlier pack."""
        try:
            if item.kind != NOTE:
                return self.resolve(item.pointer) == item.text
        except NotFoundError:
            return False
        return bool(self.query("SELECT id FROM capsules WHERE id = ?", [item.id]))

    @property
    def _local_days(self) -> bool:
        """Whether a filter's bare date is the day that headers show. Unless a zone was named, it is UTC's."""
        return self._timezone is not None


def checked_scope_name(name: str) -> str:
    checked = checked_name("a scope's name", name)
    if checked != name:  # two such names would become one scope
        raise InputError(f"a scope's name must be valid Unicode, and {name!r} holds a lone surrogate")
    return checked


def _checked_target(source: str, message: str | int) -> tuple[str, str | None]:
    return checked_name("source", source), None if message is _ALL else checked_id(message)


def _checked_budget(budget: int) -> int:
    return checked_count("budget", budget, limits.BUDGET_TOKENS)
