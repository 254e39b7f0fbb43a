"""What one write of messages did, and the report that sums up several."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from prismdb.engine.write.operations import Written
from prismdb.model.message import Skipped
from prismdb.model.pointer import Pointer
from prismdb.model.reports import AddReport, SourceChange


class Added(NamedTuple):
    """There is a pointer for each message that was added, revised or found unchanged."""

    added: int
    revised: int
    pointers: list[Pointer]
    skips: list[Skipped]
    redacted: int
    unredacted: int
    hidden: int = 0
    changes: Sequence[SourceChange] = ()
    unread: Sequence[Pointer] = ()  # to the messages of sources whose files were left unread

    @property
    def unchanged(self) -> int:
        return len(self.pointers) - self.added - self.revised


def report_of(written: Future[Written[Added]]) -> AddReport:
    """A report that is filled in when the messages are committed, which in a batch is later."""
    report = AddReport()

    def fill(_: object) -> None:
        results, report.pending, report.error = written.result()
        for name in ("added", "revised", "redacted", "unredacted", "hidden"):
            setattr(report, name, sum(getattr(each, name) for each in results))
        report.pointers = _pointers(results)
        report.unchanged = len(report.pointers) - report.added - report.revised
        report.skips = [skip for each in results for skip in each.skips]
        report.skipped = len(report.skips)
        report.changes = _changes(results)

    written.add_done_callback(fill)
    return report


def _pointers(results: Sequence[Added]) -> list[Pointer]:
    """Those of unread files come last, unless the same message was also met in a file that was read."""
    pointers = [pointer for each in results for pointer in each.pointers]
    unread = {(pointer.source, pointer.message): pointer for each in results for pointer in each.unread}
    for pointer in pointers if unread else ():
        unread.pop((pointer.source, pointer.message), None)
    return [*pointers, *unread.values()]


def _changes(results: Sequence[Added]) -> list[SourceChange]:
    """A renamed document is first found to be gone, in an earlier commit. Only the rename is reported."""
    changes = dict.fromkeys(change for each in results for change in each.changes)
    renamed = {change.source for change in changes if change.successor}
    return [change for change in changes if not (change.kind == "gone" and change.source in renamed)]
