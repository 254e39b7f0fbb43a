"""Finding keys, tokens and passwords in text."""

from prismdb.text.credentials import assignments, positions, private_keys, providers
from prismdb.text.credentials.base import Credential, marker
from prismdb.text.credentials.stand_ins import REDACTED, WithStandIns
from prismdb.text.splicing import Spliced

__all__ = ["Credential", "find_credentials", "marker"]

_MOST_PASSES = 4  # a bound, so that time stays linear


def find_credentials(text: str, *, keys_only: bool = False) -> list[Credential]:
    """The secret values, in order and not overlapping. `keys_only` keeps to providers' keys and private keys."""
    found: list[Credential] = []
    # One credential can hide another, by its quotes or its length. Redacted text must hold none, so look again.
    for _ in range(_MOST_PASSES):
        if not (more := _scan(WithStandIns(text), keys_only)):
            break
        found = _merged(found + more)
        text = Spliced(text, ((start, end, REDACTED * (end - start)) for start, end, _ in found)).text
    return found


def _scan(read: WithStandIns, keys_only: bool) -> list[Credential]:
    # One byte for each character keeps the offsets, and bytes are far quicker to translate and to lower.
    narrow = read.text.encode("ascii", "replace")
    found = [*private_keys.find(read.text), *providers.find(read.text, narrow)]
    if not keys_only:
        lowered = narrow.lower().decode()
        found += (*positions.find(read.text, lowered), *assignments.find(read.text, lowered))
    return read.in_original(found) if found else found


def _merged(found: list[Credential]) -> list[Credential]:
    """Ranges that overlap become one. Of those that start together, the earliest rule gives the kind."""
    merged: list[Credential] = []
    for credential in sorted(found, key=lambda each: each.start):
        if merged and credential.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, credential.end))
        else:
            merged.append(credential)
    return merged
