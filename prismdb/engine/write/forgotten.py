"""The hashes that keep forgotten messages from coming back."""

import numpy as np

from prismdb.model.capsule import key_of, scope_hash
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.message import DOCUMENT_ID


def made_up_id(position: int, role: str, digest: int) -> str:
    """With part of a hash in it, so that no id that a caller gives later will revise this message by chance."""
    return f"{position + 1}-{key_of(role, digest) & 0xFFFFFF:06x}"


def fingerprint(scope: str, source: str, message_id: str, digest: int | None = None) -> int:
    """An import stays away from a forgotten id; `add`, only from the same id with the same content."""
    return key_of("forgotten", scope, source, message_id, digest)


def fingerprint_of_words(scope: str, source: str, role: str, text: str, time: int | None) -> int:
    """By this a message is known in a history that has other ids, or none."""
    return key_of("forgotten words", scope, source, role, text.strip(), time)


def fingerprint_in_folder(scope: str, prefix: str, digest: int) -> int:
    """By this a document is known when it comes back to a folder under another name."""
    return key_of("forgotten in a folder", scope, prefix, digest)


def fingerprint_of_replaced(scope: str, source: str, message_id: str) -> int:
    """It had been replaced when it was erased, so its erasure says nothing of what replaced it."""
    return key_of("forgotten once replaced", scope, source, message_id)


def fingerprints_in_any_chat(scope: str, source: str, message_id: str, speaker: str | None) -> tuple[int, ...]:
    """A WhatsApp chat has no lasting name, but its messages' ids are made from their times and words."""
    prefix, app, _ = source.rpartition("whatsapp/")
    return (key_of("forgotten in a chat", scope, prefix, message_id, speaker),) if app and speaker else ()


def fingerprints(catalog: Catalog, erased: Mask) -> dict[int, int]:
    """Each with a hash of the scope's name, by which they can be told from other scopes' once it is gone."""
    messages, found, is_replaced = catalog.messages, [], catalog.hidden(by_import=True)
    for row in np.flatnonzero(erased).tolist():
        source, digest = (catalog.scope, catalog.source_of(row)), int(messages.digest[row])
        found += [fingerprint(*source, messages.id[row], each) for each in (None, digest)]
        if is_replaced[row]:
            found.append(fingerprint_of_replaced(*source, messages.id[row]))
        found += fingerprints_in_any_chat(*source, messages.id[row], messages.name[row])
        if messages.id[row] == DOCUMENT_ID:
            prefixes = (source[1][: at + 1] for at, character in enumerate(source[1]) if character == "/")
            found += [fingerprint_in_folder(catalog.scope, prefix, digest) for prefix in prefixes]
        times = [None] if messages.stamped[row] else [None, int(messages.time[row])]
        found += [fingerprint_of_words(*source, messages.role[row], catalog.content(row), time) for time in times]
    return dict.fromkeys(found, scope_hash(catalog.scope))
