import json
import lzma

import pytest

from tests.upgrades.sample import FILES, Checksums


@pytest.fixture
def embedder():
    return Checksums()


@pytest.fixture
def sample(path):
    """Puts a format's sample file at `path`, and gives what its own release saw in it."""

    def unpack(version):
        path.write_bytes(lzma.decompress((FILES / f"format-{version}.prism.xz").read_bytes()))
        return json.loads((FILES / f"format-{version}.json").read_text())

    return unpack
