"""Text as the rules read it, so that none of them need know about colours, omitted base64 or markers."""

from bisect import bisect_left, bisect_right

from prismdb.text.credentials.base import Credential, compiled

REDACTED = "\ufffc"  # stands for a marker, or for a credential that is already found

_COLOUR = r"(?:\x1b|\\u001[bB]|\\x1b|\\033)\[[\d;]{0,40}+[mK]"
_HIDDEN = rf"{_COLOUR}()|\[base64 omitted\]()|(?:\[redacted [a-z\d-]{{1,40}}+\]|{REDACTED})++()"
_STAND_INS = ("", "eyJ" + "q7Zk2Xw9Rb4Tn" * 8, REDACTED)  # the second passes for any part of a key, or of a JWT
_SIGNS = ("\x1b[", "1b[", "1B[", "33[", "[base64 ", "[redacted ")


class WithStandIns:
    """`text` has a stand-in for each of those things."""

    def __init__(self, original: str) -> None:
        self.text = original
        # Each stand-in's range in `text`, and the range that it has in the original.
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._originals: list[tuple[int, int]] = []
        if REDACTED in original or ("[" in original and any(sign in original for sign in _SIGNS)):
            self._replace_hidden(original)

    def _replace_hidden(self, original: str) -> None:
        parts: list[str] = []
        position = length = 0
        for match in compiled(_HIDDEN).finditer(original):
            stand_in = _STAND_INS[(match.lastindex or 1) - 1]
            parts += original[position : match.start()], stand_in
            start = length + match.start() - position
            position, length = match.end(), start + len(stand_in)
            self._starts.append(start)
            self._ends.append(length)
            self._originals.append(match.span())
        self.text = "".join(parts) + original[position:]

    def in_original(self, found: list[Credential]) -> list[Credential]:
        """Drops what holds a marker, and widens what holds part of a stand-in to the whole of it."""
        return [
            Credential(self._start(start), self._end(end), kind)
            for start, end, kind in found
            if self.text.find(REDACTED, start, end) < 0
        ]

    def _start(self, position: int) -> int:
        if (last := bisect_right(self._starts, position) - 1) < 0:
            return position
        start, end = self._originals[last]
        return start if position < self._ends[last] else end + position - self._ends[last]

    def _end(self, position: int) -> int:
        if (last := bisect_left(self._starts, position) - 1) < 0:
            return position
        return self._originals[last][1] + max(0, position - self._ends[last])
