"""The write that takes credentials out of a scope that already holds some."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from prismdb.engine.admin.records import records_of, replay
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write.bookmarks import carry_bookmarks
from prismdb.engine.write.erasure import replace_with_vectors
from prismdb.engine.write.kept_packs import drop_stale_packs
from prismdb.engine.write.operations import Operation
from prismdb.indexes import Indexes
from prismdb.ingest.redaction import TOOL_ROLES, Redaction, Redactor
from prismdb.model.capsule import format_id, key_of, note_id
from prismdb.model.catalog import Catalog, Details
from prismdb.model.pointer import Pointer, short_digest
from prismdb.model.reports import RedactionReport
from prismdb.planner.projects import is_agent_log
from prismdb.storage.upgrades import Record


@dataclass(frozen=True)
class Redact(Operation[RedactionReport]):
    strict: bool

    event, withdraws_text, rewrites = "redacted", True, True

    def facts(self, result: RedactionReport) -> dict[str, object]:
        return {"credentials": result.redacted, "messages": result.messages}

    def apply(self, transaction: Transaction, now: int) -> RedactionReport:
        indexes = transaction.scope(self.scope)
        old, cleaner = indexes.catalog, _Cleaner(indexes.catalog, self.strict)
        records = list(cleaner.records(records_of(indexes)))
        if cleaner.report.redacted:
            new = Catalog(self.scope, old.language)
            replay(records, Indexes(new), transaction.settings.span_bytes)
            drop_stale_packs(new)
            carry_bookmarks(old, new)
            replace_with_vectors(transaction, new, indexes.vectors, old.texts.by_key.first(new.passages.text_key))
        return cleaner.report


def count_credentials(indexes: Indexes, strict: bool) -> RedactionReport:
    cleaner = _Cleaner(indexes.catalog, strict)
    for _ in cleaner.records(records_of(indexes)):
        pass
    return cleaner.report


class _Cleaner:
    """A scope's records as an import would have redacted them, with notes and links moved to the text that is left."""

    def __init__(self, catalog: Catalog, strict: bool) -> None:
        self._catalog = catalog
        self._everything, self._keys = Redactor(keys_only=False), Redactor(keys_only=True)
        self._logs = {name for row, name in enumerate(catalog.sources.name) if strict or is_agent_log(catalog, row)}
        self._changed: dict[tuple[str, str, int], Redaction] = {}  # by source, id and revision
        self._messages: set[tuple[str, str]] = set()
        self._notes: dict[str, str] = {}  # new ids by old

    @property
    def report(self) -> RedactionReport:
        return RedactionReport(self._everything.count + self._keys.count, len(self._messages))

    def records(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            match record["type"]:
                case "message":
                    yield record | self._message(record)
                case "amendment":
                    yield record | self._amendment(record)
                case "note":
                    yield record | self._note(record)
                case "link":
                    yield record | {end: self._end(record[end]) for end in ("from", "to")}
                case "description":
                    redactor = self._everything if record["source"] in self._logs else self._keys
                    yield record | {name: redactor.value(record[name]) for name in ("title", "metadata")}
                case _:
                    yield record

    def _redactor(self, source: str, message: str) -> Redactor:
        """By the message's newest role, since an import may have learnt since that a document was a tool's output."""
        is_tools = self._catalog.messages.role[self._catalog.latest(source, message) or 0] in TOOL_ROLES
        return self._everything if is_tools or source in self._logs else self._keys

    def _message(self, record: Record) -> Record:
        address, details = (record["source"], record["id"]), Details(*map(record.__getitem__, Details._fields))
        content, details, count = self._redactor(*address).revision(record["content"], details)
        if count:
            self._messages.add(address)
        if content.found:
            self._changed[*address, record["revision"]] = content
        return {"content": content.text, **details._asdict()}

    def _amendment(self, record: Record) -> Record:
        address = record["source"], record["id"]
        if (metadata := self._redactor(*address).value(record["metadata"])) != record["metadata"]:
            self._messages.add(address)
        return {"metadata": metadata}

    def _note(self, record: Record) -> Record:
        cites = [Pointer.parse(each) for each in record["cites"]]
        is_of_a_log = any(self._redactor(each.source, each.message) is self._everything for each in cites)
        text = (self._everything if is_of_a_log else self._keys).value(record["text"])
        moved = [self._moved(each) for each in cites]
        old, new = (
            note_id(self._catalog.scope, record["kind"], *each) for each in ((record["text"], cites), (text, moved))
        )
        self._notes[format_id(old)] = format_id(new)
        return {"text": text, "cites": list(map(str, moved))}

    def _end(self, end: Record) -> Record:
        """A composite's id may depend on where it starts, so a link to one in changed text goes to its first span."""
        if "note" in end:
            return {"note": self._notes[end["note"]]}
        span = Pointer.parse(end["span"])
        return end if (moved := self._moved(span)) == span else {"span": str(moved)}

    def _moved(self, pointer: Pointer) -> Pointer:
        if not (content := self._changed.get((pointer.source, pointer.message, pointer.revision))):
            return pointer
        moved = pointer.with_range(*content.moved(pointer.start, pointer.end))
        return replace(moved, digest=short_digest(key_of(content.text)))
