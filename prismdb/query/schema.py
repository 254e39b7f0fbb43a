"""The tables of the language, and the types of their columns."""

from enum import StrEnum

from prismdb.model.query import CAPSULES, EDGES, MESSAGES, SOURCES


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "a number"
    TRUTH = "TRUE or FALSE"
    TIME = "a time"
    DAY = "a day"
    META = "metadata"
    POINTER = "a pointer"


_OF_MESSAGE = {
    "source": Type.TEXT,
    "revision": Type.NUMBER,
    "position": Type.NUMBER,
    "role": Type.TEXT,
    "name": Type.TEXT,
    "session": Type.TEXT,
    "time": Type.TIME,
    "meta": Type.META,
    "pointer": Type.POINTER,
    "source_title": Type.TEXT,
    "source_meta": Type.META,
}

TABLES = {
    CAPSULES: {
        "id": Type.TEXT,
        "kind": Type.TEXT,
        "text": Type.TEXT,
        "message": Type.TEXT,
        "start": Type.NUMBER,
        "end": Type.NUMBER,
        **_OF_MESSAGE,
        "pointers": Type.POINTER,
    },
    MESSAGES: {"id": Type.TEXT, "text": Type.TEXT, **_OF_MESSAGE, "day": Type.DAY, "hidden": Type.TRUTH},
    SOURCES: {
        "name": Type.TEXT,
        "messages": Type.NUMBER,
        "first_time": Type.TIME,
        "last_time": Type.TIME,
        "title": Type.TEXT,
        "meta": Type.META,
        "hidden": Type.TRUTH,
    },
    EDGES: {"from_id": Type.TEXT, "to_id": Type.TEXT, "relation": Type.TEXT},
}

NOT_IN_STAR = ("pointers", "source_title", "source_meta", "day", "hidden")

# These exist only after the clause that makes them, so WHERE cannot name them.
RANKING_COLUMNS = {"score": Type.NUMBER}
FOLLOW_COLUMNS = {"depth": Type.NUMBER, "via": Type.TEXT, "parent": Type.TEXT}

# What other tools, and other parts of this one, call the same things. Used for suggestions.
SYNONYMS = {
    "timestamp": "time",
    "date": "time",
    "created_at": "time",
    "content": "text",
    "metadata": "meta",
    "title": "source_title",
    "type": "kind",
    "speaker": "name",
    "source": "name",
    "origin": "from_id",
    "target": "to_id",
}
