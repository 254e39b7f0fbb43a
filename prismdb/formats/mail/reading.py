"""One mail or a mailbox, as threads. The headers of all mails are read first, and then one mail at a time."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import Message as Mime
from itertools import count
from pathlib import PurePath

from prismdb.formats.common.entry import Entry, StandIn, UnreadableError
from prismdb.formats.mail import attachments, mailbox
from prismdb.formats.mail.headers import Headers, is_forward
from prismdb.formats.mail.known import PREFIX, Known
from prismdb.formats.mail.parts import Attachment, Part, parse, parts_of
from prismdb.formats.mail.quotes import Earlier, quotes_in, without_quotes
from prismdb.formats.mail.threads import Mail, Threads, date_of, digest, listed, order
from prismdb.model.message import DOCUMENT, DOCUMENT_ID, USER, Former, Found, Message, Skipped
from prismdb.model.remarks import Described

ENCLOSURES = 20

_QUOTED = "quoted earlier mail"
_LISTING = 0.1  # of the work
_ANCESTORS = 3  # a mail's parent holds what it quotes of the others, unless that was trimmed


def read(entry: Entry) -> Iterator[Found]:
    with mailbox.opened(entry) as stream:
        stored = mailbox.mails_in(stream, entry, lambda share: entry.advance(share * _LISTING))
        listing = [listed(each, number) for number, each in enumerate(stored, 1)]
        mails = [mail for mail in listing if mail]
        if not mails:
            raise UnreadableError(
                "not mail", "it has no header such as From or Subject; name the format 'text' if it is prose"
            )
        yield from (Skipped("not mail", f"{entry.label} mail {n}") for n, mail in enumerate(listing, 1) if not mail)
        yield from _single(entry, mails[0]) if len(listing) == 1 else _mailbox(entry, mails)


def _mailbox(entry: Entry, mails: list[Mail]) -> Iterator[Found]:
    threads, members, done = Threads(mails), defaultdict(list), count(1)
    for mail in sorted(mails, key=order):
        members[threads.root(mail.id)].append(mail)
    for root in sorted(members, key=lambda root: members[root][-1].time, reverse=True):
        thread = _Thread(entry, _source(entry, root, members[root]), members[root][0].topic)
        for mail in members[root]:
            yield from thread.read(mail, f"{entry.label} mail {mail.number}", is_last=mail is members[root][-1])
            entry.advance(_LISTING + (1 - _LISTING) * next(done) / len(mails))


def _single(entry: Entry, mail: Mail) -> Iterator[Found]:
    """The mails beside a reply tell its thread, and what it quotes."""
    threads = _threads_beside(entry) if mail.is_reply else Threads([])
    root = threads.root(mail.ancestor or mail.id)
    thread = _Thread(entry, _source(entry, root, [mail], is_whole_file=True), threads.by_id.get(root, mail).topic)
    parent = mail.parent or threads.by_id.get(mail.id, mail).parent
    for _ in range(_ANCESTORS):
        if (ancestor := threads.by_id.get(parent or "")) and ancestor.id != mail.id and not ancestor.is_unwanted:
            thread.learn(ancestor)
            parent = ancestor.parent
    return thread.read(mail, entry.label, is_last=True)


def _threads_beside(entry: Entry) -> Threads:
    known: dict[PurePath, Threads] = entry.job.cache.setdefault(Threads, {})
    folder = PurePath(entry.label).parent
    if folder not in known:
        known[folder] = Threads(filter(None, (listed(each, 0) for each in mailbox.mails_beside(entry))))
    return known[folder]


def _source(entry: Entry, root: str, mails: list[Mail], *, is_whole_file: bool = False) -> str:
    """A thread goes on where it is stored, since another export may trace it back to another mail."""
    # The words of a source's name lead to it in recall, and an id's are those of a mail server.
    name = entry.exported(PREFIX + digest(root.encode()), is_whole_file=is_whole_file)
    if name == entry.job.source:
        return name
    return Known.of(entry).source_of([*(each for mail in mails for each in (mail.id, mail.parent)), root]) or name


class _Thread:
    def __init__(self, entry: Entry, source: str, title: str) -> None:
        self._entry, self._source, self._title = entry, source, title
        self._earlier, self._is_described = Earlier(), False
        self._texts: dict[str, int] = {}  # a hash, by the id of each mail so far
        self._known = Known.of(entry)
        self._knows_unstored = False  # whether it has learned from mails that this import does not store

    def learn(self, mail: Mail) -> None:
        with suppress(UnreadableError):
            text = _text(parts_of(parse(mail.load()), ""))
            self._texts[mail.id] = hash(text)
            self._earlier.learn(text)
            self._knows_unstored = not self._entry.is_member

    def read(self, mail: Mail, where: str, *, is_last: bool) -> Iterator[Found]:
        if mail.is_unwanted:
            yield Skipped("spam or trash", where)
            return
        try:
            mime = parse(mail.load())
            parts = parts_of(mime, where)
        except UnreadableError as error:
            yield Skipped(error.reason, f"{where}: {error.detail}")
            return
        headers, text = Headers(mime), _text(parts)
        if text and self._texts.get(mail.id) == hash(text):
            yield Skipped("duplicate", where)
            return
        subject = headers.text("subject")
        has_parent = mail.parent in self._texts if mail.parent else bool(self._texts)
        earlier = self._earlier if has_parent else None
        own = without_quotes(text, earlier, is_forward=is_forward(subject)) if mail.is_reply else text
        needs_stand_ins = own != text and (self._knows_unstored or not has_parent)
        stand_ins = list(self._stand_ins(mail, headers, text)) if needs_stand_ins else []
        if own != text and not stand_ins:
            yield Skipped(_QUOTED, where)
        if not mail.is_reply or mail.topic != self._title or (is_forward(subject) and not mail.parent):
            own = f"{subject}\n\n{own}"  # so that a search finds it, once in each thread
        elif not own and not self._texts:
            own = subject
        if self._title and not self._is_described:
            self._is_described = True
            yield Described(self._source, self._title)
        message = self._message(mime, headers, mail.id, own)
        for each in reversed(stand_ins):
            yield self._placed(replace(each, timestamp=message.timestamp, formerly=message.formerly))
        yield from self._with_enclosures(message, parts, where)
        self._texts[mail.id] = hash(text)
        if not is_last:
            self._earlier.learn(text)

    def _stand_ins(self, mail: Mail, headers: Headers, text: str) -> Iterator[StandIn]:
        """What a new reply quotes of mails that are stored nowhere, newest first.

        Each quote gets its mail's id, so it is replaced, hidden, erased and kept out as that mail is.
        """
        if self._known.has(mail.parent) or self._known.has(mail.id):
            return
        named = dict.fromkeys([mail.parent, *reversed(headers.ids("references"))])
        ids = [each for each in named if each and each != mail.id] or [f"{mail.id}#quote"]
        quotes = quotes_in(text, len(ids), is_forward=is_forward(headers.text("subject")))
        in_thread = Earlier() if self._knows_unstored else self._earlier
        for mail_id, quote in zip(ids, quotes, strict=True):
            if quote.paragraphs and (so_far := self._known.quote_of(mail_id)) is not None:
                by_others = Earlier()
                by_others.learn(so_far)
                if news := quote.news(in_thread, by_others):
                    yield StandIn(DOCUMENT, f"{so_far}\n\n{news}" if so_far else news, mail_id, has_global_id=True)

    def _placed(self, message: Message) -> tuple[str, Message]:
        """A mail stays where it is, even if it now turns out to join two threads."""
        stored_in = None if self._source == self._entry.job.source else self._known.source_of([message.id])
        self._known.add(source := stored_in or self._source, message)
        return source, message

    def _message(self, mime: Mime, headers: Headers, mail_id: str, text: str) -> Message:
        people = {field: headers.people(field) for field in ("from", "to", "cc", "bcc")}
        name, address = next(iter(people["from"] or headers.people("sender")), ("", ""))
        written = {field: [f"{a} <{b}>" if a and b else a or b for a, b in each] for field, each in people.items()}
        metadata = {**written, "from": ", ".join(written["from"]), "subject": headers.text("subject")}
        return Message(
            USER,
            text.strip("\n").rstrip(),
            mail_id,
            (name or address)[:200] or None,
            date_of(mime, headers),
            metadata={key: value for key, value in metadata.items() if value},
            formerly=Former(self._entry.source, DOCUMENT_ID),
            has_global_id=True,
        )

    def _with_enclosures(self, message: Message, parts: list[Part], where: str, depth: int = 0) -> Iterator[Found]:
        for number, mime in enumerate((each for each in parts if isinstance(each, Mime)), 1):
            yield from self._enclosed(mime, f"{message.id}/{number}", where, depth + 1)  # which is older
        source, _ = self._placed(message)
        yield (source, message) if message.content else Skipped("mail without text", where)
        for part in parts:
            if isinstance(part, Attachment):
                yield from attachments.read(self._entry, part, source, message, where)
            elif isinstance(part, Skipped):
                yield part

    def _enclosed(self, mime: Mime, mail_id: str, where: str, depth: int) -> Iterator[Found]:
        """A mail that is attached keeps its own sender and date, and its quotes."""
        headers = Headers(mime)
        if not self._texts.keys().isdisjoint(headers.ids("message-id")):
            yield Skipped(_QUOTED, where)
            return
        try:
            if depth > ENCLOSURES:
                raise UnreadableError("nested too deeply", f"mails may enclose one another {ENCLOSURES} deep")
            parts = parts_of(mime, where)
        except UnreadableError as error:
            yield Skipped(error.reason, f"{where}: {error.detail}")
            return
        message = self._message(mime, headers, mail_id, f"{headers.text('subject')}\n\n{_text(parts)}")
        yield from self._with_enclosures(message, parts, where, depth)


def _text(parts: list[Part]) -> str:
    return "\n\n".join(part.strip("\n").rstrip() for part in parts if isinstance(part, str) and part.strip())
