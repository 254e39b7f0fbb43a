"""A message, or its metadata, with markers in place of its credentials."""

from collections.abc import Mapping
from typing import Any

from prismdb.model.catalog import Details
from prismdb.model.message import TOOL_CALL, TOOL_RESULT, Place
from prismdb.text.credentials import Credential, find_credentials, marker
from prismdb.text.splicing import Spliced

TOOL_ROLES = TOOL_CALL, TOOL_RESULT

_REACH = 4_096  # how far from a range a credential that overlaps it can still be told


class Redaction(Spliced):
    """A text with a marker in place of each credential."""

    def __init__(self, original: str, found: list[Credential]) -> None:
        super().__init__(original, ((start, end, marker(kind)) for start, end, kind in found))
        self.found = found


class Redactor:
    """Counts what it replaces. With `keys_only`, passwords stay: a person's own note of one is a memory."""

    def __init__(self, keys_only: bool) -> None:
        self.keys_only, self.count = keys_only, 0

    def redaction(self, text: str) -> Redaction:
        found = find_credentials(text, keys_only=self.keys_only)
        self.count += len(found)
        return Redaction(text, found)

    def revision(self, text: str, details: Details) -> tuple[Redaction, Details, int]:
        """A message's text and details, and how many credentials they had."""
        before, content = self.count, self.redaction(text)
        metadata = self.value(details.metadata) if details.metadata else details.metadata
        if not (count := self.count - before):
            return content, details, 0
        labels = Redactor(self.keys_only)  # they repeat the text, so they are not counted again
        places = {content.moved(offset, offset + 1)[0]: labels.value(label) for offset, label in details.places}
        return content, Details(metadata, details.call_id, list(map(Place._make, places.items()))), count

    def value(self, value: Any, name: str = "") -> Any:
        """Anything that JSON can hold. A string is read after its key, which may be all that marks it as a secret."""
        if isinstance(value, Mapping):
            clean: dict[str, Any] = {}
            for key, item in value.items():
                new_key = self.redaction(key).text
                clean[f"{new_key} {len(clean)}" if new_key in clean else new_key] = self.value(
                    item, name if key == "value" else key
                )
            return clean
        if isinstance(value, list):
            return [self.value(item, name) for item in value]
        if isinstance(value, str) and (redaction := self.redaction(value)).found:
            return redaction.text
        if name and not self.keys_only and type(value) in (str, int):
            lead = f'"{name}": "'
            if (named := self.redaction(f'{lead}{value}"')).found and named.text.startswith(lead):
                return named.text[len(lead) :].removesuffix('"')
        return value


def credentials_near(text: str, start: int, end: int) -> list[Credential]:
    """Those that overlap a range of a tool's call or result. The cost does not grow with the rest of the text."""
    low, high = max(start - _REACH, 0), end + _REACH
    found = (Credential(low + first, low + last, kind) for first, last, kind in find_credentials(text[low:high]))
    return [each for each in found if each.start < end and start < each.end]


def masked(text: str, start: int, end: int) -> str:
    """That range, with a marker for each credential or part of one."""
    found = credentials_near(text, start, end)
    cut = [Credential(max(first, start) - start, min(last, end) - start, kind) for first, last, kind in found]
    return Redaction(text[start:end], cut).text
