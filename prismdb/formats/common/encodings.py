"""Bytes to text."""

_ASCII = bytes(range(128))


def decoded(data: bytes) -> str | None:
    """The text with `\\n` for its line ends, or None if the data is binary."""
    import chardet  # slow to load, and an agent's log needs none of it

    in_use = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    shown = data.replace(b"\x1b", b" ")  # or the colour codes of a log would pass for binary
    guess = chardet.detect(
        shown, max_bytes=len(data) + 1, encoding_era=in_use, exclude_encodings=["utf-7"], prefer_superset=True
    )
    if guess["encoding"] is None:
        return None
    encoding = guess["encoding"] if _is_founded(guess["confidence"], data) else "cp1252"
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def _is_founded(confidence: float, data: bytes) -> bool:
    """On a few accented letters, the statistics take "£20" for Polish and "à demain" for Russian."""
    if confidence >= 0.5:  # Unicode, or a declared charset
        return True
    accented = data.translate(None, _ASCII)
    distinct = len(set(accented))
    return confidence * distinct >= 0.5 or (distinct >= 4 and len(accented) >= 30)
