"""What a person knows a source by."""

from collections.abc import Iterable
from typing import NamedTuple

from prismdb.web.listing import Selection
from prismdb.web.site import memory

_LABEL_CHARS = 120
_OPENING_TURNS = 5


class Label(NamedTuple):
    """`text` is its title, or else how the user opened it, or else its name."""

    text: str
    folder: str | None


def labels_of(sources: Iterable[str]) -> dict[str, Label]:
    names = list(dict.fromkeys(sources))
    listed = Selection(memory().with_hidden(), "sources").where("name IN :names", names=names)
    rows = {row["name"]: row for row in listed.rows("name, title, meta.cwd AS folder")}
    texts = {name: row["title"] for name, row in rows.items() if row["title"]}
    untitled = Selection(memory(), "messages").where("source IN :names", names=list(rows.keys() - texts.keys()))
    for row in untitled.where(f"role = 'user' AND position < {_OPENING_TURNS}").rows("source, text"):
        texts.setdefault(row["source"], _shortened(row["text"]))
    return {name: Label(texts.get(name) or name, rows.get(name, {}).get("folder")) for name in names}


def _shortened(text: str) -> str:
    return text[:_LABEL_CHARS].strip() + "…" * (len(text) > _LABEL_CHARS)
