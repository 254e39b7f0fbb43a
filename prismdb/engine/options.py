"""The options of `open` and `open_folder`, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from prismdb.engine.embedder import Default, EmbedderChoice
from prismdb.model.errors import InputError
from prismdb.model.reports import Job, Progress
from prismdb.text.terms import checked_language


def checked_seconds(what: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{what} must be a number of seconds, from 0, not {value!r:.80}")
    return float(value)


@dataclass
class Options:
    embedder: EmbedderChoice = Default.EMBEDDER
    language: str | None = None
    count_tokens: Callable[[str], int] | None = None
    read_only: bool = False
    maintenance: Literal["auto", "manual"] = "auto"
    timeout: float = 30
    create: bool = True
    on_progress: Progress | None = None
    on_job: Callable[[Job], None] | None = None
    upgrade: bool = True

    def __post_init__(self) -> None:
        if self.maintenance not in ("auto", "manual"):
            raise InputError(f"maintenance must be 'auto' or 'manual', not {self.maintenance!r:.80}")
        for name in ("count_tokens", "on_progress", "on_job"):
            if (function := getattr(self, name)) is not None and not callable(function):
                raise InputError(f"{name} must be a function, not {type(function).__name__}")
        self.language = None if self.language is None else checked_language(self.language)
        self.timeout = checked_seconds("timeout", self.timeout)
        self.create = self.create and not self.read_only
