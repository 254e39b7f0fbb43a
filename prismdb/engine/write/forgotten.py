"""The hashes that keep forgotten messages from coming back."""

import re
from collections.abc import Iterator

import numpy as np

from prismdb.model.capsule import key_of, scope_hash
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.message import DOCUMENT_ID
from prismdb.model.times import has_time_of_day


def made_up_id(position: int, role: str, digest: int) -> str:
    """With part of a hash in it, so that no id that a caller gives later will revise this message by chance."""
    return f"{position + 1}-{key_of(role, digest) & 0xFFFFFF:06x}"


def fingerprint(scope: str, source: str, message_id: str, digest: int | None = None) -> int:
    """An import stays away from a forgotten id; `add`, only from the same id with the same content."""
    return key_of("forgotten", scope, source, message_id, digest)


def fingerprint_of_words(scope: str, source: str, role: str, text: str, time: int | None) -> int:
    """By this a message is known in a history that has other ids, or none."""
    return key_of("forgotten words", scope, source, role, text.strip(), time)


def fingerprint_in_folder(scope: str, prefix: str, identity: int) -> int:
    """By this a message is known when its file comes back to a folder under another name."""
    return key_of("forgotten in a folder", scope, prefix, identity)


def identity_of(message_id: str, role: str, speaker: str | None, digest: int, time: int | None) -> int | None:
    """What tells a message from all others without its source. A turn's words alone do not: they may be said again."""
    if message_id == DOCUMENT_ID:
        return digest
    return key_of(role, speaker, digest, time) if has_time_of_day(time) else None


def fingerprint_of_replaced(scope: str, source: str, message_id: str) -> int:
    """It had been replaced when it was erased, so its erasure says nothing of what replaced it."""
    return key_of("forgotten once replaced", scope, source, message_id)


def fingerprints_among_siblings(scope: str, source: str, message_id: str, speaker: str | None) -> tuple[int, ...]:
    """By this a message with a global id is known when the last part of its source's name has changed."""
    parent, slash, _ = source.rpartition("/")
    return (key_of("forgotten among siblings", scope, parent, message_id, speaker),) if slash else ()


def fingerprints(catalog: Catalog, erased: Mask) -> dict[int, int]:
    """Each with a hash of the scope's name, by which they can be told from other scopes' once it is gone."""
    is_replaced, owner = catalog.hidden(by_import=True), scope_hash(catalog.scope)
    rows = np.flatnonzero(erased).tolist()
    return {each: owner for row in rows for each in _fingerprints_of(catalog, row, is_replaced[row])}


def _fingerprints_of(catalog: Catalog, row: int, is_replaced: bool) -> Iterator[int]:
    messages, scope, source = catalog.messages, catalog.scope, catalog.source_of(row)
    message_id, role, speaker = messages.id[row], messages.role[row], messages.name[row]
    digest, time = int(messages.digest[row]), catalog.own_time(row)
    yield from (fingerprint(scope, source, message_id, each) for each in (None, digest))
    yield from (fingerprint_of_words(scope, source, role, catalog.content(row), each) for each in {None, time})
    for each in {speaker, None}:  # a quote of a mail names no sender
        yield from fingerprints_among_siblings(scope, source, message_id, each)
    if is_replaced:
        yield fingerprint_of_replaced(scope, source, message_id)
    # A replaced turn lives on in its successor, which must not be kept out.
    if (message_id == DOCUMENT_ID or not is_replaced) and (
        identity := identity_of(message_id, role, speaker, digest, time)
    ):
        yield from (fingerprint_in_folder(scope, source[: each.end()], identity) for each in re.finditer("/", source))
