import json
import os
import pickle
from functools import partial

import pytest

import prismdb
from bench.embedders import Hashed
from bench.errors import BenchError
from bench.finding import find_beam
from bench.measure import in_own_process
from bench.speed import scale, stages
from bench.speed.corpus import Corpus, prepare
from bench.speed.targets import speed_table


@pytest.fixture
def folder(beam, tmp_path):
    rows = [
        {"role": "user", "id": n, "content": f"Greenhouse tray number {n:04} has tomato plants."} for n in range(80)
    ]
    (beam / "chats" / "100K" / "2" / "chat.json").write_text(json.dumps([{"batch_number": 1, "turns": [rows]}]))
    prepare(find_beam(beam), 30, Hashed()).save(tmp_path / "corpus")
    return tmp_path


def test_prismdb_and_the_floor_are_read_over_the_same_spans(folder):
    corpus = Corpus.load(folder / "corpus")
    assert len(corpus.spans) == 30
    assert not {span for entry in corpus.later for span in entry.spans} & set(corpus.spans)
    assert stages.load("prismdb", folder)["size_mb"] > 0
    assert stages.read("prismdb", folder)["vector_recall"] > 0.95
    assert stages.floor(folder)["vector_recall"] > 0.95


def test_a_loaded_store_takes_writes_and_opens_in_a_new_process(folder, monkeypatch):
    monkeypatch.setattr(stages, "_STARTS", 1)
    stages.load("prismdb", folder)
    assert stages.write("prismdb", folder)["after_write_ms"] > 0
    assert stages.start("prismdb", folder)["start_s"] > 0


def test_a_span_without_a_given_vector_voids_the_measurement(folder):
    corpus = Corpus.load(folder / "corpus")
    corpus.texts[0] = "something else"
    corpus.save(folder / "corpus")
    with pytest.raises(BenchError, match="no vector for 'Greenhouse tray"):
        stages.load("prismdb", folder)


def test_targets_are_judged_in_the_right_direction():
    lines = speed_table(
        {
            "prismdb": {"search_ms": 2.0, "size_mb": 80.0, "vector_recall": 0.94, "add_ms": 6.0, "small_add_ms": 5.0},
            "lancedb": {"search_ms": 8.0, "size_mb": 100.0},
        }
    )
    results = {line.split(" | ")[0][2:]: line.split(" | ")[-1][:-2] for line in lines.splitlines()[2:]}
    assert results["Search, median (ms)"] == "4.00×, met; –"
    assert results["On disk (MB)"] == "0.80×, **missed**"
    assert results["Vector recall@10"] == "**missed**"
    assert results["Add one message (ms)"] == "–; 1.20×, met"


def test_a_stage_runs_in_a_process_of_its_own():
    assert in_own_process(os.getpid) != os.getpid()


def test_scale_reports_growth_between_two_sizes(bench, beam, tmp_path, monkeypatch):
    monkeypatch.setattr(scale, "in_own_process", lambda *call: pickle.loads(pickle.dumps(partial(*call)))())
    assert "| Scopes | 2 | 5 | 2.50× |" in bench("scale", beam, "--out", tmp_path, "--case=scopes", "--scopes", 2, 5)
    assert json.loads((tmp_path / "scopes.json").read_bytes())["large"]["cold_ms"] > 0


def test_browse_times_every_page_and_correction(bench, beam, tmp_path):
    printed = bench("browse", beam, "--out", tmp_path, "--sources", 2, "--messages", 6)
    assert "| Overview |" in printed and "| Forget a message |" in printed
    with prismdb.open(tmp_path / "2-6.prism", embedder=None) as db:
        assert (len(db.messages("long")), db.stats()["hidden"]) == (4, 0)
