"""A run's folder: checkpoints that are written whole or not at all, and a manifest that seals them."""

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench.errors import BenchError
from bench.measure import machine

MANIFEST = "SHA256SUMS"
RUN = "run.json"
_WORK = "work"


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / _WORK  # memories and half-written files; gone once the run is sealed

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise BenchError(f"cannot read {self.folder / name}: {error}") from error

    def write(self, name: str, value: object) -> None:
        self.write_text(name, json.dumps(value, indent=1) + "\n")

    def write_text(self, name: str, text: str) -> None:
        draft, path = self.work / "draft", self.folder / name
        for folder in (self.work, path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def seal(self) -> None:
        """The manifest is in the form that `sha256sum --check` reads."""
        shutil.rmtree(self.work, ignore_errors=True)
        self.write_text(MANIFEST, "".join(f"{digest}  {name}\n" for name, digest in self._digests().items()))
        self.work.rmdir()

    def problems(self) -> list[str]:
        if not self.has(MANIFEST):
            return [f"missing: {MANIFEST} (an unfinished run has none; run its command again)"]
        lines = (self.folder / MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
        listed, present = {line[66:]: line[:64] for line in lines}, self._digests()
        return [
            f"{'missing' if name not in present else 'extra' if name not in listed else 'changed'}: {name!r}"
            for name in sorted(listed.keys() | present.keys())
            if listed.get(name) != present.get(name)
        ]

    def check(self) -> None:
        if problems := self.problems():
            raise BenchError("\n  ".join([f"{self.folder} is not as it was sealed:", *problems]))

    def _digests(self) -> dict[str, str]:
        files = (path for path in sorted(self.folder.rglob("*")) if path.is_symlink() or not path.is_dir())
        digests = {path.relative_to(self.folder).as_posix(): _digest(path) for path in files}
        digests.pop(MANIFEST, None)
        return digests


class OpenBundle(Bundle):
    """A bundle that this process alone may write. A child that is passed `lock` keeps others out too."""

    def __init__(self, folder: Path, lock: int) -> None:
        super().__init__(folder)
        self.lock = lock


@contextmanager
def open_bundle(folder: Path, fingerprint: Mapping[str, Any]) -> Iterator[OpenBundle]:
    """Begin a run, or resume one that has the same fingerprint. It is sealed if the block ends well."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BenchError(f"another run, or its evaluator, is still writing {folder}; wait for it") from None
        bundle = OpenBundle(folder, lock)
        run = _resume(bundle, fingerprint) if bundle.has(RUN) else _begin(bundle, fingerprint)
        bundle.write(RUN, run | {"commands": [*run["commands"], shlex.join(["python", "-m", "bench", *sys.argv[1:]])]})
        yield bundle
        bundle.seal()
    finally:
        os.close(lock)


def _begin(bundle: Bundle, fingerprint: Mapping[str, Any]) -> dict[str, Any]:
    if set(bundle.folder.rglob("*")) - {bundle.work, bundle.work / "draft"}:
        raise BenchError(f"{bundle.folder} holds files and is not a run; give --out a new folder")
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return {"started": started, "commands": [], "machine": machine(), "fingerprint": fingerprint}


def _resume(bundle: Bundle, fingerprint: Mapping[str, Any]) -> dict[str, Any]:
    run: dict[str, Any] = bundle.read(RUN)
    before, now = run["fingerprint"], json.loads(json.dumps(fingerprint))
    # What was not known at the start, as the evaluator of a run that only read, may be given later.
    if changed := [key for key, value in before.items() if value not in (None, now.get(key))]:
        raise BenchError(
            f"{bundle.folder} was begun with another {' and '.join(changed)} (see its {RUN}); "
            "put that back to resume, or give --out a new folder"
        )
    if bundle.has(MANIFEST):
        bundle.check()  # or sealing it again would hide a change
        (bundle.folder / MANIFEST).unlink()
    return run | {"fingerprint": now}


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "not a plain file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_sources(files: list[Path]) -> str:
    return hashlib.sha256("".join(map(_digest, sorted(files))).encode()).hexdigest()
