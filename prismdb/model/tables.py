"""The tables of one scope, in memory and in the file. Each is append-only, and a row's number is its index in it.

Changing anything in a `Stored` or a `stored_as` changes the file format, and needs a step in `storage/upgrades.py`.
"""

from typing import Annotated, NamedTuple

from prismdb.model.columns import Ints, Labels, Objects, Stored, Table


class Sources(Table, stored_as="sources"):
    name: Annotated[Objects, Stored("name", "text")]


class Descriptions(Table, stored_as="descriptions"):
    """The title and metadata that a source was given. Its last row holds."""

    source: Annotated[Ints, Stored("source", row_of="sources")]
    title: Annotated[Objects, Stored("title", "text")]
    metadata: Annotated[Objects, Stored("metadata", "bytes", heavy=True)]  # msgpack


class Messages(Table, stored_as="messages"):
    """One row for each revision. Times are microseconds, or `UNKNOWN_TIME`."""

    source: Annotated[Ints, Stored("source", row_of="sources")]
    id: Annotated[Objects, Stored("id", "text")]
    revision: Annotated[Ints, Stored("revision")]
    first_revision: Annotated[Ints, Stored("first_revision", row_of="messages")]  # stands for the message as a whole
    position: Annotated[Ints, Stored("position")]  # in the source, shared by all revisions
    role: Annotated[Labels, Stored("role", "text")]
    name: Annotated[Labels, Stored("name", "text")]
    session: Annotated[Labels, Stored("session", "text")]
    time: Annotated[Ints, Stored("time")]  # the message's date
    zone: Annotated[Ints, Stored("zone")]  # what was known of that; see `model.times`
    stamped: Annotated[Ints, Stored("stamped")]  # 1 if the date is when it was stored, for want of its own
    valid_from: Annotated[Ints, Stored("valid_from")]  # when this revision took effect, for AS OF
    failed: Annotated[Ints, Stored("failed")]  # 1 for the result of a tool call that failed
    text: Annotated[Objects, Stored("text", "text", heavy=True)]
    digest: Annotated[Ints, Stored("digest")]  # key_of(text)
    details: Annotated[Objects, Stored("details", "bytes", heavy=True)]  # a packed `Details`


class KeptText(NamedTuple):
    message: int
    start: int
    end: int
    earlier: int
    earlier_start: int


class KeptTexts(Table, stored_as="kept_texts"):
    """Long ranges of a revision that it shares with the one before. The file leaves them out of its `text`."""

    message: Annotated[Ints, Stored("message", row_of="messages")]
    start: Annotated[Ints, Stored("start")]
    end: Annotated[Ints, Stored("end")]
    earlier: Annotated[Ints, Stored("earlier", row_of="messages")]
    earlier_start: Annotated[Ints, Stored("earlier_start")]


class Amendments(Table, stored_as="amendments"):
    """Changes of a revision's metadata alone. Each row has all of it, in msgpack."""

    message: Annotated[Ints, Stored("message", row_of="messages")]
    valid_from: Annotated[Ints, Stored("valid_from")]
    metadata: Annotated[Objects, Stored("metadata", "bytes", heavy=True)]


class Passages(Table, stored_as="passages"):
    """The capsules that are indexed: spans, and callers' notes. A message's spans are consecutive rows."""

    id: Annotated[Ints, Stored("id")]
    kind: Annotated[Labels, Stored("kind", "text")]
    message: Annotated[Ints, Stored("message", row_of="messages")]  # a note has the range that it cites first
    start: Annotated[Ints, Stored("start")]
    end: Annotated[Ints, Stored("end")]
    text_key: Annotated[Ints, Stored("text_key")]
    # The span of the revision before, if this one has the same text.
    kept_from: Annotated[Ints, Stored("kept_from", row_of="passages", optional=True)]


class Vectors(Table, stored_as="vectors"):
    """Blocks of vectors, in the order in which they were made. A text has one, under its first passage."""

    passages: Annotated[Objects, Stored("passages", "bytes")]  # little-endian 32-bit rows
    codes: Annotated[Objects, Stored("codes", "bytes", heavy=True)]  # 8-bit codes for each; see `model.vectors`


class Notes(Table, stored_as="notes"):
    passage: Annotated[Ints, Stored("passage", row_of="passages")]
    text: Annotated[Objects, Stored("text", "text", heavy=True)]
    time: Annotated[Ints, Stored("time")]


class Part(NamedTuple):
    """One range of one message that a composite capsule is made of, or that a note cites."""

    capsule: int
    kind: str
    message: int
    start: int
    end: int
    first: int  # the spans that overlap the range are rows `first` to `last`, inclusive
    last: int


class Parts(Table, stored_as="parts"):
    """A composite is its parts: it grows by gaining rows, and a read sees only the parts that it may."""

    capsule: Annotated[Ints, Stored("capsule")]
    kind: Annotated[Labels, Stored("kind", "text")]
    message: Annotated[Ints, Stored("message", row_of="messages")]
    start: Annotated[Ints, Stored("start")]
    end: Annotated[Ints, Stored("end")]
    first: Annotated[Ints, Stored("first", row_of="passages")]
    last: Annotated[Ints, Stored("last", row_of="passages")]


class Edge(NamedTuple):
    from_id: int
    to_id: int
    relation: str


class Edges(Table, stored_as="edges"):
    """Edges between capsule ids that a rule made. Order, parts and entities imply the other built-in ones."""

    from_id: Annotated[Ints, Stored("from_id")]
    to_id: Annotated[Ints, Stored("to_id")]
    relation: Annotated[Labels, Stored("relation", "text")]


class Links(Table, stored_as="links"):
    """Edges between capsule ids that a caller made. Unlike `Edges`, they cannot be derived again.

    Each end is anchored to a passage (itself, or a composite's first span), which carries it through a rewrite.
    """

    from_id: Annotated[Ints, Stored("from_id")]
    to_id: Annotated[Ints, Stored("to_id")]
    relation: Annotated[Labels, Stored("relation", "text")]
    from_anchor: Annotated[Ints, Stored("from_anchor", row_of="passages")]
    to_anchor: Annotated[Ints, Stored("to_anchor", row_of="passages")]


class Mention(NamedTuple):
    passage: int
    entity: int


class Mentions(Table, stored_as="mentions"):
    """Spans that mention one entity are chained, in order, by `same_entity` edges."""

    passage: Annotated[Ints, Stored("passage", row_of="passages")]
    entity: Annotated[Ints, Stored("entity")]  # key_of(the entity's normal form)


class Visibility(Table, stored_as="visibility"):
    """The log of `hide` and `unhide`. The last row that applies to a message decides."""

    source: Annotated[Ints, Stored("source", row_of="sources")]
    # Its first revision, or -1 for the whole source.
    message: Annotated[Ints, Stored("message", row_of="messages", optional=True)]
    hidden: Annotated[Ints, Stored("hidden")]
    by_import: Annotated[Ints, Stored("by_import")]  # 1 if an import did it, and not the user


class Failures(Table, stored_as="failures"):
    """Attempts to embed a passage that failed because of its text. A row with no cause clears the count."""

    passage: Annotated[Ints, Stored("passage", row_of="passages")]
    cause: Annotated[Objects, Stored("cause", "text")]


class Bookmarks(Table, stored_as="cursors"):
    """How far an import has read the file that a source comes from. A file's last row holds."""

    source: Annotated[Ints, Stored("source", row_of="sources")]
    file: Annotated[Ints, Stored("file")]  # a hash of its path
    state: Annotated[Objects, Stored("state", "bytes", heavy=True)]  # msgpack


# A table refers only to itself and to those before it.
ALL: tuple[type[Table], ...] = (
    Sources,
    Descriptions,
    Messages,
    KeptTexts,
    Amendments,
    Passages,
    Vectors,
    Notes,
    Parts,
    Edges,
    Links,
    Mentions,
    Visibility,
    Failures,
    Bookmarks,
)
