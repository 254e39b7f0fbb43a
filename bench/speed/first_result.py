"""A new process that opens a store and prints one result: STORE FOLDER QUESTION VECTORS_BY_TEXT_AS_JSON."""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.speed.stores import STORES


class FewVectors:
    """In place of `Given`, whose module would import prismdb into every store's process."""

    name = "given"

    def __init__(self, vectors: dict[str, list[float]]) -> None:
        self._vectors = vectors

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        return np.array([self._vectors[text] for text in texts], np.float32)


if __name__ == "__main__":
    name, folder, question, vectors = sys.argv[1:]
    store = STORES[name](Path(folder), FewVectors(json.loads(vectors)))
    print(json.dumps(store.search(question)[0]), flush=True)
    store.close()
