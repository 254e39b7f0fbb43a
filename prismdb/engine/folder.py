"""The engines of a folder's files. Those that were used lately are kept, and none holds a descriptor or a thread."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from prismdb.engine.commons import Commons, start_over_after_fork
from prismdb.engine.core import Engine
from prismdb.engine.options import Options
from prismdb.engine.store.head import Head
from prismdb.engine.store.store import Store
from prismdb.model.caching import cached_property
from prismdb.model.capsule import scope_hash
from prismdb.model.errors import StorageError
from prismdb.storage.connections import Connections
from prismdb.storage.folder import SETTINGS, check_has_parts, part_name, parts_in

_MOST_KEPT = 2_048


class Engines:
    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.commons = folder, Commons(options, Connections(folders=[folder]))
        self._in_use: WeakValueDictionary[Path, Engine] = WeakValueDictionary()
        self._kept: OrderedDict[Path, Engine] = OrderedDict()
        self._names: dict[Path, tuple[Hashable, list[str]]] = {}
        self._is_closed = False
        self.start_over()
        start_over_after_fork(self)

    def start_over(self) -> None:
        self._lock = threading.RLock()

    def at(self, path: Path) -> Engine:
        engine = self._in_use.get(path) or Engine(path, self.commons, self.new_head)  # slow, so under no lock
        with self._lock:
            self.check_open()
            engine = self._kept[path] = self._in_use.setdefault(path, engine)
            self._kept.move_to_end(path)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            return engine

    @cached_property
    def template(self) -> Engine:
        """For the settings file: the folder's embedder and language, and the hashes forgotten in format 1."""
        return Engine(self.folder / SETTINGS, self.commons, lambda _: Head(self.commons.new_settings(), {}))

    def new_head(self, to_write: bool) -> Head:
        store = self.template.store
        if to_write and store.file.is_blank():
            store.create(store.refresh())
        head = store.refresh()
        return Head(replace(head.settings, probe=None), head.forgotten)

    def parts(self) -> list[Path]:
        self.check_open()
        return parts_in(self.folder)

    def stores(self) -> Iterator[Store]:
        """For reading each file whole, whatever its embedder and language."""
        check_has_parts(self.folder)
        return map(self.commons.store, [*self.folder.glob(SETTINGS), *self.parts()])

    def scopes_in(self, path: Path) -> list[str]:
        """One name, or none once it is erased. Two names with one hash would share their file."""
        file = self.commons.file(path)
        signature, names = self._names.get(path, (None, []))
        if file.is_blank():
            return []
        if signature != file.signature():
            with file.lease(file.start_timeout()) as lease:
                signature, names = self._names[path] = lease.signature, lease.scope_names()
        return [name for name in names if part_name(scope_hash(name)) == path.name]

    def check_open(self) -> None:
        if self._is_closed:
            raise StorageError(f"{self.folder} is closed; open it again")

    def close(self) -> None:
        self.commons.close()
        with self._lock:
            self._is_closed = True
            self._kept.clear()
            for engine in list(self._in_use.values()):
                engine.store.close()
