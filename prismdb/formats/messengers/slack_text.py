"""Slack's markup and blocks, as the text that its readers saw."""

import re
from collections.abc import Iterator, Mapping

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.messengers.words import first, linked, listed, string, texts_in

_TAG = re.compile(r"<([@#!]|(?=[a-z][a-z0-9+.-]{1,20}:))(?:subteam\^)?([^<>|\s][^<>|]*+)(?:\|([^<>]*+))?>")
_RUNS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_MENTIONS = {"user_id": "@", "usergroup_id": "@", "channel_id": "#", "range": "@"}
_HIDDEN = ("confirm", "placeholder")  # a button's dialog, and an empty field's hint


def labels_in(markup: str) -> dict[str, str]:
    """Names by id. A message's text names the groups that its blocks only number."""
    return {key: label.lstrip("@") for sign, key, label in _TAG.findall(markup) if sign and label}


def plain(markup: str, names: Mapping[str, str]) -> str:
    def shown(tag: re.Match[str]) -> str:
        sign, key, label = tag.groups("")
        if not sign:
            return linked(label, key)
        if key.startswith("date^"):
            return label
        return ("#" if sign == "#" else "@") + (names.get(key) or label.lstrip("@") or key)

    return _TAG.sub(shown, markup).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def texts_of(blocks: object, names: Mapping[str, str]) -> Iterator[str]:
    """A text for each paragraph, field or button, in blocks of any type."""
    for item in listed(blocks):
        block = fields_of(item)
        if isinstance(item, list):
            yield from texts_of(item, names)
        elif block.get("type") in _RUNS:
            yield "".join(_inline(fields_of(each), names) for each in listed(block.get("elements")))
        else:
            scalars = {key: value for key, value in block.items() if isinstance(value, str)}
            yield from (plain(text, names) for text in texts_in(scalars))
            yield from texts_of([each for key, each in block.items() if key not in (*_HIDDEN, *scalars)], names)
            yield first(block, "url", "title_url")


def attached(attachment: Record, names: Mapping[str, str]) -> Iterator[str]:
    title = linked(first(attachment, "title"), first(attachment, "title_link"))
    pairs = ((first(each, "title"), first(each, "value")) for each in map(fields_of, listed(attachment.get("fields"))))
    texts = [first(attachment, "pretext"), title, first(attachment, "text")]
    texts += (": ".join(filter(None, pair)) for pair in pairs)
    rest = {key: value for key, value in attachment.items() if key not in ("pretext", "title", "text", "fields")}
    found = [*(plain(text, names) for text in texts), *texts_of(rest, names)]
    yield from found
    # The fallback of a shared message or of a link's preview only repeats it, behind a date or a site's name.
    if not (any(found) and first(attachment, "from_url", "is_share", "original_url", "author_id")):
        yield plain(first(attachment, "fallback"), names)


def _inline(element: Record, names: Mapping[str, str]) -> str:
    for field, sign in _MENTIONS.items():
        if (key := first(element, field)) and "url" not in element:
            return sign + names.get(key, key)
    if element.get("type") == "emoji":
        tone = first(element, "skin_tone")
        return f":{first(element, 'name')}:" + (f":skin-tone-{tone}:" if tone else "")
    text = first(element, "text", "fallback", "value") or " ".join(texts_in(element))
    return linked(text, string(element.get("url")))
