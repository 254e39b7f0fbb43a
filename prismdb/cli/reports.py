"""What the commands that write have to say afterwards."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import click

from prismdb import AddReport, Backlog, FolderReport, MaintenanceReport, SourceChange
from prismdb.cli.bulk import failures
from prismdb.cli.output import counted, echo, echo_json, first_of, note, one_line

_COUNTS = ("added", "revised", "unchanged", "skipped")
_FURTHER_COUNTS = ("redacted", "unredacted", "hidden")
_CHANGES = {
    "gone": "Hid {:,}, gone from the folder",
    "renamed": "Followed {:,}, renamed",
    "returned": "Brought back {:,}, in the folder again",
    "superseded": "Hid {:,}, now read anew",
}


def show_added(reports: Sequence[AddReport], as_json: bool) -> None:
    """The reports of several writes, as one."""
    total: dict[str, Any] = {
        name: sum(getattr(report, name) for report in reports) for name in _COUNTS + _FURTHER_COUNTS
    }
    latest = {each.pointers[0].scope: each for each in reports if each.pointers}  # each tells of its whole scope
    pending = sum(each.pending for each in latest.values()) if len(latest) > 1 else reports[-1].pending
    error = embedding_error(reports)
    pointers = [pointer for report in reports for pointer in report.pointers]
    changes = [change for report in reports for change in report.changes]
    if as_json:
        skips = [skip for report in reports for skip in report.skips]
        echo_json(
            total | {"pending": pending, "error": error, "pointers": pointers, "skips": skips, "changes": changes}
        )
    else:
        sources = list(dict.fromkeys(pointer.source for pointer in pointers))
        where = f" to {sources[0]!r}" if len(sources) == 1 else f" to {len(sources):,} sources" if sources else ""
        where = f" to {len(latest):,} scopes" if len(latest) > 1 else where
        others = "".join(f", {total[name]:,} {name}" for name in _COUNTS[1:] if total[name])
        if total["unchanged"]:  # some of those sources may have gained nothing
            where, others = "", others + where.replace("to", "in", 1)
        echo(f"Added {counted(total['added'], 'message')}{where}{others}.")
        _show_skips(reports)
        _show_changes(changes, total["hidden"])
        if total["redacted"]:
            note(f"Replaced {counted(total['redacted'], 'credential')} with markers.")
    if total["unredacted"]:
        note(f"An earlier import left credentials in {counted(total['unredacted'], 'message')}: run `prismdb redact`.")
    if pending:
        note(f"{counted(pending, 'passage')} still to embed: run `prismdb maintain`.")


def _show_skips(reports: Sequence[AddReport]) -> None:
    by_reason = defaultdict(list)
    for report in reports:
        for skip in report.skips:
            by_reason[skip.reason].append(skip.where)
    for reason, places in by_reason.items():
        note(f"Skipped {len(places):,}, {reason}: {first_of(places)}")


def _show_changes(changes: Sequence[SourceChange], hidden: int) -> None:
    for kind, sentence in _CHANGES.items():
        if found := [" to ".join(filter(None, (each.source, each.successor))) for each in changes if each.kind == kind]:
            note(f"{sentence.format(len(found))}: {first_of(found)}")
    if (others := hidden - len(changes)) > 0 and not any(each.kind == "superseded" for each in changes):
        note(f"Hid {counted(others, 'stored message')}: rewound turns, or our own output.")


def embedding_error(reports: Sequence[AddReport]) -> str | None:
    return next((report.error for report in reports if report.error), None)


def show_maintained(report: MaintenanceReport | FolderReport[MaintenanceReport], as_json: bool, success: str) -> None:
    is_whole = not (isinstance(report, FolderReport) and (report.failures or report.unreached))
    if isinstance(report, FolderReport) and report.unreached:
        note(f"The deadline left no time for {counted(report.unreached, 'file')}.")
    report = _as_one(report) if isinstance(report, FolderReport) else report
    left = report.left
    if as_json:
        echo_json({"done": report.done and is_whole, "left": left, "error": report.error, "jobs": report.jobs})
    elif report.done and is_whole:
        echo(success)
    elif not report.done:
        work = ((left.vectors, "vector"), (left.derived, "derivation"), (left.snapshots, "snapshot"))
        echo(f"Left for `prismdb maintain`: {', '.join(counted(*each) for each in work if each[0])}.")
    if left.parked:
        note(f"{counted(left.parked, 'passage')} parked after failing twice: see `stats`, or run `maintain --retry`.")
    if report.error:
        raise click.ClickException(one_line(report.error))


def _as_one(report: FolderReport[MaintenanceReport]) -> MaintenanceReport:
    parts = report.results.values()
    left, jobs = sum((each.left for each in parts), Backlog()), tuple(job for each in parts for job in each.jobs)
    return MaintenanceReport(left, jobs, first_of(failures(report)) or None)
