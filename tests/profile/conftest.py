import pytest

import prismdb

ASKS = "Can you explain|What is the history of|Could you summarise|I was wondering about|Why do people study"
SUBJECTS = "tides|chess openings|the Roman senate|volcanoes|inflation|sonnets|black holes|jazz chords|glaciers|maps"


@pytest.fixture
def db(path, model):
    with prismdb.open(path, embedder=model) as database:
        yield database


@pytest.fixture(scope="session")
def small_talk():
    """Fifty exchanges with nothing lasting in them."""
    texts = [f"{ask} {subject}?" for ask in ASKS.split("|") for subject in SUBJECTS.split("|")]
    return [
        each
        for text in texts
        for each in (text, {"role": "assistant", "content": "I am glad to. I love this subject."})
    ]
