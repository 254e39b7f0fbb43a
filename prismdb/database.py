"""Opening a file, and the calls that concern all of it."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal, Self

from prismdb.engine.admin import copying, transfer
from prismdb.engine.admin.verification import verify
from prismdb.engine.commons import Commons
from prismdb.engine.core import Engine
from prismdb.engine.embedder import Default, EmbedderChoice
from prismdb.engine.options import Options, checked_seconds
from prismdb.engine.write.forgetting import Forget
from prismdb.model.errors import InputError
from prismdb.model.limits import checked_count
from prismdb.model.reports import Job, MaintenanceReport, Progress, Verification
from prismdb.model.zones import checked_zone
from prismdb.scope import DEFAULT, Scope
from prismdb.storage.connections import Connections
from prismdb.storage.paths import resolved


class Database(Scope):
    """An open `.prism` file, which is also the handle of its scope "default"."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish what the background is deriving or saving, and free the memory."""
        self._engine.commons.close()
        self._engine.store.close()

    def delete_if_empty(self) -> bool:
        """Delete the file, unless anything was ever stored in it by any process. Returns whether it did."""
        return self._engine.store.delete_if_empty()

    @property
    def path(self) -> Path:
        return self._engine.store.file.path

    def scope(self, name: str, timezone: str | tzinfo | None = None) -> Scope:
        """The memory of one user or tenant, with their zone if it is not the database's. It exists once written to."""
        return Scope(self._engine, name, self._timezone if timezone is None else checked_zone(timezone))

    def scopes(self) -> list[str]:
        return list(self._engine.store.scopes())

    def forget_scope(self, name: str) -> None:
        """Erase a scope, its name included, from the file's bytes."""
        self._submit(Forget(self.scope(name).name, whole_scope=True))

    def stats(self) -> dict[str, Any]:
        """The counts of the scope "default", and facts about the file."""
        scopes = len(self.scopes())
        file = {"path": str(self.path), "format": self._engine.store.head.format, "scopes": scopes}
        return file | {"bytes": self.path.stat().st_size} | super().stats()

    def maintain(
        self,
        deadline: float | None = None,
        *,
        budget: int | None = None,
        cancel: threading.Event | None = None,
        retry: bool = False,
    ) -> MaintenanceReport:
        """Do all scopes' pending work, for at most `deadline` seconds or `budget` items, or until `cancel` is set.

        With `retry`, parked passages get another chance.
        """
        if cancel is not None and not hasattr(cancel, "is_set"):
            raise InputError("cancel must be a threading.Event")
        return self._engine.maintain(
            None if deadline is None else checked_seconds("deadline", deadline),
            None if budget is None else checked_count("budget", budget, 2**62),
            (cancel or threading.Event()).is_set,
            retry,
        )

    def hold(self) -> AbstractContextManager[None]:
        """Hold back heavy maintenance over several large writes, and do it once at the end. Holds nest."""
        return self._engine.maintenance.held(then_wait=True)

    def reindex(self, embedder: EmbedderChoice = Default.EMBEDDER) -> MaintenanceReport:
        """Cut, derive and embed everything anew, with this handle's embedder or another. Pointers stay valid."""
        return self._engine.reindex(embedder)

    def verify(self) -> Verification:
        """Check every pointer, hash, edge and snapshot in the file."""
        return verify(self._engine.store)

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a consistent, compact copy of the file, also while others write to it."""
        copying.backup(self._engine.store, path, overwrite)

    def split(self, folder: str | os.PathLike[str]) -> None:
        """Copy each scope into a file of its own, in a new or empty folder for `open_folder`. Nothing is embedded."""
        copying.split(self._engine.store, folder)

    def export(self, path: str | os.PathLike[str], *, scope: str | None = None, overwrite: bool = False) -> None:
        """Write all scopes, or one, as JSON Lines, which `restore` reads back whole."""
        only = None if scope is None else self.scope(scope).name
        transfer.export(
            [self._engine.store],
            self._engine.store.refresh().settings.language,
            copying.checked_target([self.path], path, overwrite),
            only,
        )

    def restore(self, path: str | os.PathLike[str]) -> MaintenanceReport:
        """Read an export into this database, which must have none of its scopes. All of it is stored, or nothing."""
        return self._engine.restore(path)


def open(
    path: str | os.PathLike[str],
    *,
    embedder: EmbedderChoice = Default.EMBEDDER,
    timezone: str | tzinfo | None = None,
    language: str | None = None,
    count_tokens: Callable[[str], int] | None = None,
    read_only: bool = False,
    maintenance: Literal["auto", "manual"] = "auto",
    timeout: float = 30,
    create: bool = True,
    upgrade: bool = True,
    on_progress: Progress | None = None,
    on_job: Callable[[Job], None] | None = None,
) -> Database:
    """Open a `.prism` file, or create it.

    `embedder` is a model's hub name or folder, an `Embedder`, or None for text search alone. `timezone` is that of the
    person who asks. `language` is a code such as "de", for stems and stop words, which the file then keeps. `timeout`
    is how many seconds to wait for a busy file. `on_progress(stage, done, total)` follows long work, and `on_job` is
    given each step of maintenance. Without `upgrade`, a file of an earlier release is refused and left as it is.
    """
    zone, path = checked_zone(timezone), resolved(path)
    options = Options(
        embedder, language, count_tokens, read_only, maintenance, timeout, create, on_progress, on_job, upgrade
    )
    commons = Commons(options, Connections.to_file(path))
    try:
        return Database(Engine(path, commons), DEFAULT, zone)
    except BaseException:
        commons.close()
        raise
