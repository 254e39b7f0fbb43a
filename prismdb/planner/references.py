"""A reference is a short stand-in for a pointer: the start of a span's id, and how many more spans follow it."""

import re

import numpy as np

from prismdb.model.capsule import SPAN, format_id
from prismdb.model.errors import InputError, NotFoundError
from prismdb.model.pointer import Pointer
from prismdb.planner.view import View

_DIGITS = 10  # so that one whose text is gone is most unlikely to name another
_FORM = re.compile(rf"([0-7][0-9a-f]{{{_DIGITS - 1}}})(?:\+([0-9]{{1,9}}))?")


def reference_to(view: View, pointer: Pointer) -> str:
    if pointer.start == pointer.end:
        raise InputError("an empty range has no reference")
    part = view.catalog.part(0, SPAN, view.locate(pointer), pointer.start, pointer.end)
    more = f"+{part.last - part.first}" if part.last > part.first else ""
    return format_id(int(view.catalog.passages.id[part.first]))[:_DIGITS] + more


def pointer_of(view: View, reference: Pointer | str) -> Pointer:
    """To the whole spans. A pointer stands for itself."""
    if not (isinstance(reference, str) and (match := _FORM.fullmatch(reference.strip()))):
        return Pointer.parse(reference)
    catalog, passages = view.catalog, view.catalog.passages
    rows = np.flatnonzero(passages.id >> 4 * (16 - _DIGITS) == int(match[1], 16))
    spans = [row for row in rows.tolist() if row not in catalog.note_rows and view.may_read(passages.message[row])]
    if len(spans) != 1:
        raise NotFoundError(f"the reference {match[0]} does not resolve: its message is gone, or cannot be read here")
    message = int(passages.message[spans[0]])
    last = min(spans[0] + int(match[2] or 0), catalog.spans(message)[-1])
    return catalog.pointer(message, int(passages.start[spans[0]]), int(passages.end[last]))
