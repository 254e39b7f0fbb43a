"""Messengers' exports: which files are theirs, and their readers."""

from prismdb.formats.common.entry import Entry, Reader

READERS: dict[str, Reader] = {}


def format_of(entry: Entry) -> str | None:
    return None


def is_sidecar(entry: Entry) -> bool:
    return False


def lookalike(text: str) -> str | None:
    return None
