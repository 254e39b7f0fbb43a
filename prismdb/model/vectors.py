"""Vectors are stored as 8-bit codes. Only direction matters to a cosine, so no scale is kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prismdb.model.columns import Floats, Ints

Codes = NDArray[np.int8]

ROW_TYPE = np.dtype("<i4")
_BLOCK_VECTORS = 1024


def quantized(vectors: NDArray[Any]) -> Codes:
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    codes: Codes = np.rint(vectors / np.where(peaks > 0, peaks, 1) * 127).astype(np.int8)
    return codes


def unit(vectors: NDArray[Any]) -> Floats:
    """Each vector at length one. A vector of zeros stays so, and is near nothing."""
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("...i,...i->...", floats, floats))[..., None]
    floats /= np.where(lengths > 0, lengths, 1)
    return floats


def cosines(some: Floats, others: Floats) -> Floats:
    """A row for each of some unit vectors, and a column for each of the others."""
    # Not by `@`: BLAS wakes threads for it, and they stall on a busy machine.
    products: Floats = np.vecdot(some[:, None], others)
    return products


def to_blocks(passages: Ints, codes: Codes) -> Iterator[tuple[bytes, bytes]]:
    for start in range(0, len(passages), _BLOCK_VECTORS):
        block = slice(start, start + _BLOCK_VECTORS)
        yield passages[block].astype(ROW_TYPE).tobytes(), codes[block].tobytes()


def from_block(passages: bytes, codes: bytes) -> tuple[Ints, Codes]:
    rows = np.frombuffer(passages, ROW_TYPE).astype(np.int64)
    return rows, np.frombuffer(codes, np.int8).reshape(len(rows), -1)
