"""Reading and replacing files that belong to another program."""

import os
import stat
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prismdb.cli.install.document import Document, SettingsError
from prismdb.cli.install.json_text import JsonText

_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Change:
    """A file's whole text before and after, with None for no file. `lines` tell the user what differs."""

    path: Path
    before: str | None
    after: str | None
    lines: Sequence[str]


@dataclass(frozen=True, slots=True)
class SettingsFile:
    path: Path
    allows_comments: bool = False
    required: Mapping[str, Any] = field(default_factory=dict, hash=False)  # what the agent wants in any such file
    extra_line: str = ""  # a line of TOML to add, unless its key is set. Its comment marks it as ours.

    def parse(self, content: str | None) -> Document:
        text = (content or "").removeprefix(_BOM)
        text = text.replace("\r\n", "\n") if _has_only_crlf(text) else text
        if self.path.suffix == ".toml":
            from prismdb.cli.install.toml_text import TomlText  # tomlkit is slow to load

            return TomlText(text)
        return JsonText(text if text.strip() else "{}\n", self.allows_comments)


def styled_like(content: str | None, text: str) -> str:
    """The text with the byte order mark and the line ends that `parse` took from this content."""
    content = content or ""
    return _BOM * content.startswith(_BOM) + (text.replace("\n", "\r\n") if _has_only_crlf(content) else text)


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SettingsError("it is not UTF-8") from None


def is_writable(path: Path) -> bool:
    real = path.resolve()
    folder = next(parent for parent in real.parents if parent.exists())
    return os.access(folder, os.W_OK) and (not real.exists() or os.access(real, os.W_OK))


def apply(changes: Sequence[Change]) -> bool:
    """False, with nothing changed, if a file no longer holds what its change began from.

    Every draft is written before any is renamed, so that a full disk changes nothing either.
    """
    with ExitStack() as drafts:
        ready = [(each, None if each.after is None else _draft(each.path, each.after, drafts)) for each in changes]
        if any(read(change.path) != change.before for change in changes):
            return False
        for change, draft in ready:
            if draft:
                draft.replace(change.path.resolve())  # a link stays a link
            else:
                change.path.unlink()
    return True


def _draft(path: Path, text: str, drafts: ExitStack) -> Path:
    real = path.resolve()
    real.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix=f"{real.name}.prismdb-", dir=real.parent)
    drafts.callback(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as file:
        if real.exists():
            old = real.stat()
            with suppress(PermissionError):
                os.fchown(descriptor, old.st_uid, old.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
        file.write(text.encode())
        file.flush()
        os.fsync(descriptor)
    return Path(name)


def _has_only_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")
