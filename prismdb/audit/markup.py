"""HTML in which every string is text unless this module made it."""

from collections.abc import Iterable
from html import escape

# A browser drops or hides control characters, so they are shown as their pictures.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


class Html(str):
    __slots__ = ()


Child = str | Iterable["Child"] | None


def tag(selector: str, *children: Child, **attributes: object) -> Html:
    """An element such as `tag("p.note", "text", dir="auto")`. In an attribute's name, `_` stands for `-`."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    listed = "".join(f' {key.replace("_", "-")}="{_text(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{listed}>" if name == "meta" else f"<{name}{listed}>{_joined(children)}</{name}>")


def _joined(child: Child) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Html) else _text(child)
    return "".join(map(_joined, child or ()))


def _text(text: str) -> str:
    return escape(text.translate(_PICTURES))
