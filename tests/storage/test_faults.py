from pathlib import Path

import prismdb
from bench.faults import SeededVectors, Trial, run_trial
from bench.upgrade_faults import problems_after_a_kill, run_upgrades


def test_killed_writers_lose_nothing_and_the_check_would_notice(tmp_path):
    outcome = run_trial(tmp_path, kills=12, import_size=800, pause=0.25, seed=1)
    assert outcome.problems == []
    assert outcome.acknowledged["added"] >= 3

    trial = Trial(tmp_path, 800)
    with prismdb.open(trial.file, embedder=SeededVectors()) as db:
        db.scope("writer-1").forget_source("1")
    assert [problem[:25] for problem in trial.problems()] == ["batch 1 of writer 1 is lo"]


def test_killed_upgrades_leave_a_whole_file_and_the_check_would_notice(tmp_path):
    old = (Path(__file__).parents[1] / "engine" / "format-1.prism").read_bytes()
    left, problems = run_upgrades(tmp_path, old, kills=20, seed=1)
    assert (problems, left.total()) == ([], 20)
    assert "changed what the file holds" in next(problems_after_a_kill(tmp_path / "old.prism", "another history's"))
