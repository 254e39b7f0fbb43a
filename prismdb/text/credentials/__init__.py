"""Finding keys, tokens and passwords in text, and replacing them with markers."""

from prismdb.text.credentials import assignments, positions, private_keys, providers
from prismdb.text.credentials.base import Credential, marker
from prismdb.text.credentials.view import View

__all__ = ["Credential", "find_credentials", "marker", "redacted"]


def find_credentials(text: str, *, keys_only: bool = False) -> list[Credential]:
    """The secret values, in order and not overlapping. `keys_only` keeps to providers' keys and private keys."""
    view = View(text)
    # The rules read one byte for each character, since bytes are far quicker to translate and to lower.
    narrow = view.text.encode("ascii", "replace")
    found = [*private_keys.find(view.text), *providers.find(view.text, narrow)]
    if not keys_only:
        lowered = narrow.lower().decode()
        found += (*positions.find(view.text, lowered), *assignments.find(view.text, lowered))
    return _merged(view.in_original(found)) if found else found


def redacted(text: str, *, keys_only: bool = False) -> tuple[str, int]:
    """The text with a marker in place of each credential, and how many there were."""
    found = find_credentials(text, keys_only=keys_only)
    if not found:
        return text, 0
    parts, position = [], 0
    for start, end, kind in found:
        parts += text[position:start], marker(kind)
        position = end
    return "".join(parts) + text[position:], len(found)


def _merged(found: list[Credential]) -> list[Credential]:
    """Ranges that overlap become one. Of those that start together, the earliest rule gives the kind."""
    merged: list[Credential] = []
    for credential in sorted(found, key=lambda each: each.start):
        if merged and credential.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, credential.end))
        else:
            merged.append(credential)
    return merged
