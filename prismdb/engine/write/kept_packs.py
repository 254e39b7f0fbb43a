"""A pack that an adapter keeps in a message's metadata, to replay it. Its quotes are references, but its headers name
sources and speakers, so it goes when anything that it quotes does.
"""

import numpy as np

from prismdb.model.capsule import format_id
from prismdb.model.catalog import Catalog, Details
from prismdb.model.errors import PrismError
from prismdb.model.message import KEPT_PACK
from prismdb.model.pointer import Pointer

_MARK = KEPT_PACK.encode()


def without_stale_pack(catalog: Catalog, packed: bytes) -> bytes:
    """A message's packed details, with None for a kept pack that quotes what the catalog lacks."""
    if _MARK not in packed:
        return packed
    details = Details.unpacked(packed)
    pieces = details.metadata.get(KEPT_PACK)
    quoted = (
        {str(piece[0]) for piece in pieces if isinstance(piece, list) and piece} if isinstance(pieces, list) else ()
    )
    if all(_holds(catalog, reference) for reference in quoted):
        return packed
    return details._replace(metadata={**details.metadata, KEPT_PACK: None}).packed()


def drop_stale_packs(catalog: Catalog) -> None:
    """Changes rows in place, so the catalog must not be stored yet."""
    details = catalog.messages.details
    for row in np.flatnonzero([_MARK in packed for packed in details]).tolist():
        details[row] = without_stale_pack(catalog, details[row])


def _holds(catalog: Catalog, reference: str) -> bool:
    """The reference is a pointer, or a note's id."""
    try:
        catalog.locate(Pointer.parse(reference))
    except PrismError:
        return reference in map(format_id, catalog.passages.id[catalog.notes.passage].tolist())
    return True
