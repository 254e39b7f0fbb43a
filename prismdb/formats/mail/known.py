"""The mails that are stored already, or have come earlier in this import."""

from collections.abc import Iterable

from prismdb.formats.common.entry import Entry
from prismdb.model.message import Message

PREFIX = "mail/"


class Known:
    def __init__(self, entry: Entry) -> None:
        self._sources: dict[str, str] = {}  # by id
        self._only_quoted: set[str] = set()
        given, prefix = entry.job.source, entry.exported(PREFIX)
        for source, messages in entry.job.chats(given or prefix).items():
            for mail_id, sender in messages if source == given or source.startswith(prefix) else ():
                self._note(source, mail_id, sender)

    @classmethod
    def of(cls, entry: Entry) -> "Known":
        """The one that all the files of an import share."""
        if PREFIX not in entry.job.cache:
            entry.job.cache[PREFIX] = cls(entry)
        known: Known = entry.job.cache[PREFIX]
        return known

    def add(self, source: str, message: Message) -> None:
        self._note(source, message.id or "", message.name)

    def source_of(self, mail_ids: Iterable[str | None]) -> str | None:
        """That of the first of them that is known."""
        return next((self._sources[each] for each in mail_ids if each in self._sources), None)

    def has(self, mail_id: str | None) -> bool:
        """Whether the mail itself is known, and not just a quote of it."""
        return mail_id in self._sources and mail_id not in self._only_quoted

    def _note(self, source: str, mail_id: str, sender: str | None) -> None:
        self._sources.setdefault(mail_id, source)
        if sender:
            self._only_quoted.discard(mail_id)
        else:
            self._only_quoted.add(mail_id)
