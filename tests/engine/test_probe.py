import pytest

import prismdb
from prismdb.engine import embedder as checked
from tests.engine.helpers import Random


class TestAChangedModel:
    @pytest.fixture(autouse=True)
    def history(self, path):
        with prismdb.open(path, embedder=Random(), maintenance="manual") as db:
            db.add("The locker code is 4471.")
            db.maintain()

    def test_is_noticed_and_no_vector_of_it_is_stored_or_compared(self, path):
        with prismdb.open(path, embedder=Random(seed=1)) as db:
            with pytest.raises(prismdb.EmbedderError, match=r"has changed.*reindex"):
                db.search("locker")
            pack = db.recall("locker")
            assert "4471" in pack.text and "has changed" in pack.trace["embedding"]["error"]
            report = db.add("More words.")
            assert (report.added, report.pending) == (1, 1) and "has changed" in report.error
            assert "has changed" in db.maintain().error and db.stats()["vectors"] == 1
            assert db.reindex().done
            assert db.search("More words.", mode="vector")[0].text == "More words."
        with prismdb.open(path, embedder=Random()) as db, pytest.raises(prismdb.EmbedderError, match="has changed"):
            db.search("locker")

    def test_is_noticed_by_a_handle_that_stays_open(self, path, monkeypatch):
        monkeypatch.setattr(checked, "_PROBE_SECONDS", 0)
        with prismdb.open(path, embedder=(model := Random())) as db:
            assert db.add("One.").error is None
            model.seed = 1
            assert "has changed" in db.add("Two.").error

    def test_does_not_slip_in_when_the_probe_fails(self, path):
        class FailsOnce(Random):
            def embed(self, texts):
                self.embed = super().embed
                raise ConnectionError

        with prismdb.open(path, embedder=FailsOnce(seed=1)) as db:
            assert "ConnectionError" in db.add("More words.").error
            assert db.stats()["vectors"] == 1

    def test_is_told_from_rounding(self, path):
        with prismdb.open(path, embedder=Random(noise=0.05)) as db:
            assert db.add("More words.").error is None


def test_handles_that_opened_an_empty_file_agree_on_the_probe(path):
    with prismdb.open(path, embedder=Random()) as first, prismdb.open(path, embedder=Random(seed=1)) as second:
        first.add("   ")
        assert second.scopes() == ["default"]
        first.add("One.")
        assert "has changed" in second.add("Two.").error
