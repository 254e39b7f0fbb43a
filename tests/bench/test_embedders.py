import numpy as np

from bench.embedders import Cached, Hashed, Recorded


class Prefixed(Hashed):
    def embed_query(self, texts):
        return self.embed([f"query: {text}" for text in texts])


def test_a_cache_keeps_a_models_own_way_of_embedding_questions(tmp_path):
    model, texts = Prefixed(dimensions=8, buckets=64), ["where is the tortoise"]
    cached = Cached(model, tmp_path / "vectors.sqlite")
    assert cached.embed(texts).tolist() == model.embed(texts).tolist()
    assert cached.embed_query(texts).tolist() == model.embed_query(texts).tolist() != model.embed(texts).tolist()


def test_the_cache_embeds_a_text_once_for_each_model(tmp_path):
    model, other = Recorded(Hashed()), Recorded(Hashed(dimensions=8))
    other.inner.name = "other"
    Cached(model, tmp_path / "cache").embed(["first text", "second text", "first text"])
    vectors = Cached(model, tmp_path / "cache").embed(["third text", "first text"])
    assert model.texts == ["first text", "second text", "third text"]
    assert np.array_equal(vectors, Hashed().embed(["third text", "first text"]))
    assert Cached(other, tmp_path / "cache").embed(["first text"]).shape == (1, 8)
