"""Every expected failure. A message names the cause and the way out."""


class PrismError(Exception):
    """The base of every error that prismdb raises on purpose."""


class InputError(PrismError, ValueError):
    """An argument, message or imported file is malformed, or past a limit."""


class QueryError(InputError):
    """A statement or predicate of the query language is wrong. `offset` is that of the character at fault."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        super().__init__(message)
        self.offset = offset


class NotFoundError(PrismError, LookupError):
    """A pointer, capsule, message, source or scope names nothing that can be read."""


class StorageError(PrismError):
    """The file cannot be opened, read or written."""


class BusyError(StorageError):
    """Another writer held the file for longer than the timeout."""


class EmbedderError(PrismError):
    """The embedder is the wrong one for the file, or failed on its input."""


class EmbedderUnavailableError(EmbedderError):
    """The embedder cannot be had at all just now, whatever the input."""


class ReaderError(PrismError):
    """The language model behind `answer` failed."""


def no_such_scope(name: str) -> NotFoundError:
    return NotFoundError(f"there is no scope {name!r}; `scopes` lists those that there are")
