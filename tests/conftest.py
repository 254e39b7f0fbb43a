import os
import re
import shutil
import time
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import prismdb

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ["TZ"] = "UTC"  # packs are dated in the machine's zone
time.tzset()


class WordEmbedder:
    """A quick embedder for tests that are not about meaning: texts are near if they share words."""

    def __init__(self, name="words"):
        self.name = name
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        vectors = np.zeros((len(texts), 64), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                code = zlib.crc32(word.encode())
                vector[code % 64] += 1 if code & 64 else -1
        return vectors


class Remembering:
    """The default model, run once for each text in these tests."""

    def __init__(self):
        self.model, self.known = prismdb.LocalEmbedder(), {}
        self.name = self.model.name

    def embed(self, texts):
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, self.model.embed(new), strict=True))
        return np.array([self.known[text] for text in texts])


@pytest.fixture(scope="session")
def model():
    return Remembering()


@pytest.fixture(scope="session")
def word_embedder():
    return WordEmbedder


@pytest.fixture(scope="module")
def browser():
    """For a module at a time, since Playwright's event loop is in the way of any other."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.prism"


@pytest.fixture
def db(path, embedder):
    with prismdb.open(path, embedder=embedder) as database:
        yield database
