"""The progress of long work, on standard error: a bar in a terminal, and otherwise a line now and then."""

import math
import sys
import time
from typing import TYPE_CHECKING

from prismdb.cli.output import counted, note, one_line

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.3
_SECONDS_BETWEEN_LINES = 30


class ProgressBar:
    """An `on_progress` callback with a line per stage. It appears once work has lasted a moment."""

    def __init__(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        self._display: Progress | None = None
        self._stages: dict[str, TaskID] = {}
        self._starts: dict[str, tuple[float, int]] = {}  # by stage: when it was first told of, and how far it was
        self._last_line = time.monotonic()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            self._print_line(stage, done, total)
        elif time.monotonic() >= self._quiet_until:
            self._draw(stage, done, total)

    def _print_line(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        since, done_before = self._starts.setdefault(stage, (now, done))
        if total and done_before < done < total and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            minutes = (total - done) * (now - since) / (done - done_before) / 60
            note(f"{stage.capitalize()}: {done / total:.0%}, about {counted(math.ceil(minutes), 'minute')} left.")
            self._last_line = now

    def _draw(self, stage: str, done: int, total: int | None) -> None:
        self._display = self._display or _started_display()
        if stage not in self._stages:
            self._stages[stage] = self._display.add_task(one_line(stage), total=total)
        self._display.update(self._stages[stage], completed=done, total=total)

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _started_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(text_format_no_percentage="{task.completed:,}"),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display
