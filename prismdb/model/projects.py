"""Which working folders are one project: a Git repository with its worktrees, or else a folder and all in it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Self

from prismdb.model.errors import InputError
from prismdb.model.limits import checked_name

_WORKTREE = re.compile(r"gitdir: (.+?)(?:/\.git)?/worktrees/[^/]+\s*")
_LINK_BYTES = 8_192


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    is_repository: bool

    @classmethod
    def at(cls, folder: str) -> Self:
        """The folder need not exist, and may be another machine's."""
        if not (path := Path(folder)).is_absolute() or "\0" in folder:
            return cls(path, False)
        path, home = Path(os.path.realpath(path)), _home()
        for each in (path, *path.parents):
            if home.is_relative_to(each):  # a repository of dotfiles would join everything
                break
            if os.path.lexists(each / ".git"):
                return cls(_main_checkout(each), True)
        return cls(path, False)

    def holds(self, other: "Project") -> bool:
        is_inside = not other.is_repository and other.root.is_relative_to(self.root)
        return (is_inside and not _home().is_relative_to(self.root)) or other.root == self.root


def _home() -> Path:
    """It, and the folders above it, hold all projects and are none themselves."""
    return Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - `Path`'s can raise


def _main_checkout(folder: Path) -> Path:
    with suppress(OSError, ValueError):
        if (link := folder / ".git").is_file() and link.stat().st_size < _LINK_BYTES:
            main = _WORKTREE.fullmatch(os.fsdecode(link.read_bytes()))
            return Path(os.path.realpath(folder / main[1])) if main else folder
    return folder


def checked_project(project: object) -> str:
    """A project's name as it is, or a folder as an absolute path. A string is a name unless it looks like a path."""
    if isinstance(project, str) and "/" not in project and project not in (".", "..", "~"):
        return checked_name("project", project)
    return checked_folder(project)


def checked_folder(folder: object) -> str:
    path = checked_name("project", os.fspath(folder) if isinstance(folder, os.PathLike) else folder)
    if "\0" in path:
        raise InputError(f"project must name a folder, not {path!r:.80}")
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - as an agent logs it, links and all


def name_of(folder: str) -> str:
    return PureWindowsPath(folder).name or folder  # which takes either kind of slash


def keys_of(folder: str) -> tuple[str, str]:
    """What stands for a folder in logs that do not name it, in lower case: Gemini CLI's hash, and Cursor's slug."""
    return sha256(os.fsencode(folder)).hexdigest(), slug_of(folder).lower()


def slug_of(folder: str) -> str:
    """Agents differ in the punctuation that they keep, so each run of it becomes one hyphen."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")
