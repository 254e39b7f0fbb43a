from bench import ablation
from prismdb.recall.signals import SIGNALS


def test_every_signal_gets_a_row_under_the_recall_with_all_of_them(beam, bench, embedder, monkeypatch):
    monkeypatch.setattr(ablation, "default_embedder", lambda cache: embedder)
    _, _, whole, *rows = bench("ablation", beam, "--tier", "10M").splitlines()
    assert 0 < float(whole.split("|")[2]) <= 100
    assert [row.split("`")[1] for row in rows] == [signal.__name__ for signal in SIGNALS]
