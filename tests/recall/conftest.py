import pytest

import prismdb


@pytest.fixture
def db(path, model):
    with prismdb.open(path, embedder=model) as database:
        yield database
