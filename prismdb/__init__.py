"""An embedded, single-file memory for agents, which answers with exact, cited quotes."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is loaded at its first use, so that a hook or a server can answer before the engine is.
_NAMES_BY_MODULE = {
    "answering.answer": "Answer",
    "answering.prompt": "reader_prompt",
    "database": "Database open",
    "embedding.hosted": "OpenAIEmbedder",
    "embedding.local": "LocalEmbedder",
    "embedding.protocol": "Embedder",
    "folder": "Folder open_folder",
    "model.capsule": "Hit",
    "model.errors": (
        "BusyError EmbedderError EmbedderUnavailableError InputError NotFoundError PrismError QueryError ReaderError "
        "StorageError"
    ),
    "model.message": "Message StoredMessage",
    "model.pointer": "Pointer",
    "model.reports": (
        "AddReport Backlog Erasure FolderReport Job MaintenanceReport RedactionReport RetentionReport SourceChange"
    ),
    "packs.pack": "EvidencePack",
    "recall.ranker": "Candidates Ranker",
    "scope": "Scope",
    "text.english.lookups": "asks_about_past",
    "text.tokens": "count_tokens",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from prismdb import aio as aio
    from prismdb.answering.answer import Answer
    from prismdb.answering.prompt import reader_prompt
    from prismdb.database import Database, open
    from prismdb.embedding.hosted import OpenAIEmbedder
    from prismdb.embedding.local import LocalEmbedder
    from prismdb.embedding.protocol import Embedder
    from prismdb.folder import Folder, open_folder
    from prismdb.model.capsule import Hit
    from prismdb.model.errors import (
        BusyError,
        EmbedderError,
        EmbedderUnavailableError,
        InputError,
        NotFoundError,
        PrismError,
        QueryError,
        ReaderError,
        StorageError,
    )
    from prismdb.model.message import Message, StoredMessage
    from prismdb.model.pointer import Pointer
    from prismdb.model.reports import (
        AddReport,
        Backlog,
        Erasure,
        FolderReport,
        Job,
        MaintenanceReport,
        RedactionReport,
        RetentionReport,
        SourceChange,
    )
    from prismdb.packs.pack import EvidencePack
    from prismdb.recall.ranker import Candidates, Ranker
    from prismdb.scope import Scope
    from prismdb.text.english.lookups import asks_about_past
    from prismdb.text.tokens import count_tokens
else:

    def __getattr__(name: str) -> object:
        if name == "aio":
            return import_module("prismdb.aio")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"prismdb.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})


__all__ = [
    "AddReport",
    "Answer",
    "Backlog",
    "BusyError",
    "Candidates",
    "Database",
    "Embedder",
    "EmbedderError",
    "EmbedderUnavailableError",
    "Erasure",
    "EvidencePack",
    "Folder",
    "FolderReport",
    "Hit",
    "InputError",
    "Job",
    "LocalEmbedder",
    "MaintenanceReport",
    "Message",
    "NotFoundError",
    "OpenAIEmbedder",
    "Pointer",
    "PrismError",
    "QueryError",
    "Ranker",
    "ReaderError",
    "RedactionReport",
    "RetentionReport",
    "Scope",
    "SourceChange",
    "StorageError",
    "StoredMessage",
    "asks_about_past",
    "count_tokens",
    "open",
    "open_folder",
    "reader_prompt",
]
