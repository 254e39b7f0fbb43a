"""Which mails belong together. A thread is named after its first mail, which later ones name even if it is absent."""

import hashlib
import math
import sys
from collections.abc import Callable, Iterable
from datetime import datetime
from email.message import Message as Mime
from email.parser import BytesHeaderParser
from typing import NamedTuple

from prismdb.formats.mail.headers import Headers, first_date, topic
from prismdb.formats.mail.mailbox import Stored
from prismdb.model.times import to_micros


class Mail(NamedTuple):
    """The little that is held of every mail of a mailbox at once."""

    id: str
    parent: str | None
    ancestor: str | None  # the earliest that it names
    gmail_thread: str
    topic: str
    is_reply: bool  # or a forward
    exchange: int  # a hash of its topic and its people
    time: float
    is_unwanted: bool
    number: int
    load: Callable[[], bytes]


def listed(stored: Stored, number: int) -> Mail | None:
    """None for what has no header of a mail."""
    mime = BytesHeaderParser().parsebytes(stored.headers)
    headers = Headers(mime)
    if not any(name in headers for name in ("from", "to", "subject", "date", "message-id", "content-type")):
        return None
    lineage = [sys.intern(each) for each in (*headers.ids("references"), *headers.ids("in-reply-to")[:1])]
    date, subject = date_of(mime, headers), headers.text("subject")
    fields = ("from", "to", "cc") if "to" in headers else ()
    people = frozenset((address or name).lower() for field in fields for name, address in headers.people(field))
    return Mail(
        sys.intern(id_of(headers, lambda: stored.load()[len(stored.headers) :])),
        lineage[-1] if lineage else None,
        lineage[0] if lineage else None,
        headers.text("x-gm-thrid"),
        sys.intern(topic(subject)),
        bool(lineage) or topic(subject) != subject,
        hash((topic(subject), people)),
        to_micros(date) if date else math.inf,
        headers.is_unwanted,
        number,
        stored.load,
    )


def id_of(headers: Headers, body: Callable[[], bytes]) -> str:
    """Without a Message-ID, a hash of what no export changes, as it does labels and line ends."""
    if ids := headers.ids("message-id"):
        return ids[0]
    fields = "\n".join(map(headers.text, ("from", "to", "date", "subject")))
    return digest(fields.encode(errors="replace") + body().translate(None, b" \t\r\n>"))


def date_of(mime: Mime, headers: Headers) -> datetime | None:
    return headers.date or first_date((mime.get_unixfrom() or "").split(None, 2)[2:])


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=10).hexdigest()


class Threads:
    def __init__(self, mails: Iterable[Mail]) -> None:
        self.by_id: dict[str, Mail] = {}
        self._above: dict[str, str] = {}
        first_in_gmail: dict[str, Mail] = {}
        latest: dict[int, str] = {}
        for mail in sorted(mails, key=order):
            if mail.is_reply and mail.topic and not mail.parent and not mail.gmail_thread:  # only its subject says so
                mail = mail._replace(parent=latest.get(mail.exchange), ancestor=latest.get(mail.exchange))
            latest[mail.exchange] = mail.id
            self.by_id.setdefault(mail.id, mail)
            first = first_in_gmail.setdefault(mail.gmail_thread, mail) if mail.gmail_thread else mail
            root = self.root(mail.ancestor or first.id)
            if root != mail.id:  # so there are no cycles
                self._above.setdefault(mail.id, root)
            if mail.parent and mail.parent not in self.by_id and mail.parent != root:
                self._above.setdefault(mail.parent, root)  # for another reply that names only this absent parent

    def root(self, mail_id: str) -> str:
        path = []
        while mail_id in self._above:
            path.append(mail_id)
            mail_id = self._above[mail_id]
        self._above.update(dict.fromkeys(path, mail_id))
        return mail_id


def order(mail: Mail) -> tuple[float, bool, int]:
    return mail.time, mail.is_reply, mail.number
