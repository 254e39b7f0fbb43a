import pytest

import prismdb
from tests.engine.helpers import Random, said


def test_vector_search_is_not_trapped_by_repeated_text(path):
    own = [f"Message {n}." for n in range(100)]
    with prismdb.open(path, embedder=Random()) as db:
        db.add([{"role": "tool", "content": f"Result {n % 3}."} for n in range(20_000)] + own)
        assert db.stats()["vectors"] == 103
        assert [db.search(text, mode="vector", k=1)[0].text for text in own] == own
        assert [hit.text for hit in db.search("Result 1.", mode="vector", k=50)] == ["Result 1."] * 50


@pytest.mark.parametrize("mode", ["text", "vector"])
@pytest.mark.parametrize("withdraw", ["hide", "forget"])
def test_a_text_is_found_in_each_place_when_its_first_copy_is_gone(db, embedder, mode, withdraw):
    for source in "abc":
        db.add(said("The same words."), source=source)
    getattr(db, withdraw)(source="a", message="1")
    assert [hit.pointer.source for hit in db.search("same words", mode=mode)] == ["b", "c"]
    assert [hit.pointer.source for hit in db.search("same words", mode=mode, source="c")] == ["c"]
    assert (embedder.seen.count("The same words."), db.verify().problems) == (1, [])
