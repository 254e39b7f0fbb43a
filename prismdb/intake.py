"""What `add` and `add_file` are given, as operations for the engine."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from prismdb.context.echoes import without_echoes
from prismdb.engine.core import Engine
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.bookmarks import EarlierImports
from prismdb.engine.write.checking import CheckedMessage, checked_message
from prismdb.engine.write.importing import Import, ImportOptions
from prismdb.formats.api.messages import read_messages
from prismdb.ingest.redaction import Redactor
from prismdb.model.errors import InputError
from prismdb.model.message import Skipped


def checked_messages(
    given: object, source: str, is_named: bool, metadata: Mapping[str, Any], redactor: Redactor | None
) -> tuple[list[CheckedMessage], list[Skipped]]:
    read = read_messages(given, has_source=is_named)
    records = list(without_echoes(each if isinstance(each, Skipped) else (source, each) for each in read))
    messages = [checked_message(*record, metadata, redactor) for record in records if isinstance(record, tuple)]
    if not is_named and any(new.id for new in messages):
        raise InputError("messages with ids need a `source`, or one conversation's ids would revise another's")
    return messages, [record for record in records if isinstance(record, Skipped)]


def file_operations(
    engine: Engine, scope: str, path: str | os.PathLike[str], options: ImportOptions, resume: bool, **reading: Any
) -> Iterator[AddMessages]:
    from prismdb.formats.files import read_path  # its parsers are slow to load

    bookmarker = options.bookmarker(reading)
    earlier = EarlierImports(engine.store, scope, bookmarker, trusts_stamps=not options.revive)
    resuming: dict[str, Any] = {"bookmark": earlier.bookmark} if resume and not options.revive else {}
    progress = partial(engine.maintenance.progress, "reading")
    records = read_path(path, source=options.source, on_progress=progress, earlier=earlier, **resuming, **reading)
    return Import(scope, options, bookmarker).operations(without_echoes(records))
