"""The mails that are stored already, or have come earlier in this import."""

from collections.abc import Iterable

from prismdb.formats.common.entry import Entry, StandIn
from prismdb.model.message import Message

PREFIX = "mail/"


class Known:
    def __init__(self, entry: Entry) -> None:
        self._sources: dict[str, str] = {}  # by id
        self._quotes: dict[str, str | None] = {}  # by id: what stands in for the mail, or None if that itself is known
        self._stored_document = entry.job.document
        given, prefix = entry.job.source, entry.exported(PREFIX)
        for source, messages in entry.job.chats(given or prefix).items():
            for mail_id, sender in messages if source == given or source.startswith(prefix) else ():
                self._sources.setdefault(mail_id, source)
                if sender:
                    self._quotes[mail_id] = None

    @classmethod
    def of(cls, entry: Entry) -> "Known":
        """The one that all the files of an import share."""
        if PREFIX not in entry.job.cache:
            entry.job.cache[PREFIX] = cls(entry)
        known: Known = entry.job.cache[PREFIX]
        return known

    def add(self, source: str, message: Message) -> None:
        self._sources.setdefault(message.id or "", source)
        self._quotes[message.id or ""] = message.content if isinstance(message, StandIn) else None

    def source_of(self, mail_ids: Iterable[str | None]) -> str | None:
        """That of the first of them that is known."""
        return next((self._sources[each] for each in mail_ids if each in self._sources), None)

    def has(self, mail_id: str | None) -> bool:
        """Whether the mail itself is known, and not just a quote of it."""
        return mail_id is not None and self.quote_of(mail_id) is None

    def quote_of(self, mail_id: str) -> str | None:
        """What has been quoted of a mail so far. None if the mail itself is known."""
        if mail_id in self._quotes:
            return self._quotes[mail_id]
        return self._stored_document(self._sources[mail_id], mail_id) if mail_id in self._sources else ""
