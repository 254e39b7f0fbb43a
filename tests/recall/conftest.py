import numpy as np
import pytest

import prismdb
from prismdb import LocalEmbedder


class Remembering:
    """The default model, run once for each text in these tests."""

    name = "default"

    def __init__(self):
        self.model, self.known = LocalEmbedder(), {}

    def embed(self, texts):
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, self.model.embed(new), strict=True))
        return np.array([self.known[text] for text in texts])


@pytest.fixture(scope="session")
def model():
    return Remembering()


@pytest.fixture
def db(path, model):
    with prismdb.open(path, embedder=model) as database:
        yield database
