import threading

import numpy as np
import pytest

import prismdb

FIVE = ["one apple", "two pears", "three poison", "four plums", "five figs"]
MANY = [f"Note number {n}." for n in range(200)]


@pytest.fixture
def failing(word_embedder):
    """An embedder that cannot take the word "poison", and can be switched off."""

    class Failing(word_embedder):
        poison, down = "poison", False

        def embed(self, texts):
            if self.down or any(self.poison in text for text in texts):
                raise RuntimeError("no luck")
            return super().embed(texts)

    return Failing()


def test_a_small_add_returns_fully_indexed_and_equal_text_is_embedded_once(db, embedder):
    assert db.add(["Same words.", "Same words."]).pending == 0
    db.add("Same words.")
    assert db.stats()["backlog"] == {"vectors": 0, "derived": 0, "snapshots": 0, "parked": 0}
    assert (db.stats()["vectors"], embedder.seen[1:]) == (1, ["Same words."])  # the first was the probe


def test_manual_work_waits_shows_and_survives_a_restart(path, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        assert db.add(FIVE).pending == 5
        assert not embedder.seen
        assert db.recall("pears").trace["pending"] == {"vectors": 5, "derived": 5}
        assert db.search("pears")[0].text == "two pears"
    traced = []
    with prismdb.open(path, embedder=embedder, maintenance="manual", on_job=traced.append) as db:
        assert db.stats()["pending"] == 5
        assert db.maintain().done
        assert db.recall("pears").trace["pending"] == {}
    assert [(job.kind, job.scope, job.batch) for job in traced] == [("derive", "default", 5), ("embed", "default", 5)]
    assert all(job.worked > 0 and job.waited >= 0 for job in traced)


def test_maintain_stops_at_a_deadline_a_budget_or_cancellation(path, embedder):
    cancel = threading.Event()

    def cancel_after_a_call(stage, done, total):
        if stage == "embedding":
            cancel.set()

    with prismdb.open(path, embedder=embedder, maintenance="manual", on_progress=cancel_after_a_call) as db:
        db.add(MANY)
        assert db.maintain(deadline=0).left.derived == 200
        left = db.maintain(budget=210).left
        assert (left.derived, left.vectors) == (0, 190)
        cancel.clear()
        assert 0 < db.maintain(cancel=cancel).pending < 190
        assert db.maintain().done
    assert sorted(embedder.seen[1:]) == sorted(MANY)


def test_holds_nest_and_the_work_is_done_once_at_the_end(path, embedder):
    jobs = []
    with prismdb.open(path, embedder=embedder, on_job=jobs.append) as db:
        with db.hold():
            with db.hold():
                assert db.add(MANY[:100]).pending == 100
            assert db.add(MANY[100:]).pending == 200
            assert not jobs
        assert db.stats()["pending"] == 0
    assert [job.batch for job in jobs if job.kind == "derive"] == [200]


def test_an_input_that_fails_twice_is_parked_and_blocks_nothing(path, failing):
    with prismdb.open(path, embedder=failing) as db:
        report = db.add(FIVE)
        assert (report.added, report.pending, db.stats()["pending"]) == (5, 1, 1)
        assert "no luck" in report.error
        assert db.search("poison", mode="text")[0].text == "three poison"
        assert db.maintain().left.parked == 1
        [parked] = db.stats()["parked"]
        assert (db.resolve(parked["pointer"]), "no luck" in parked["cause"]) == ("three poison", True)
        assert db.add("six dates").pending == 0
        failing.poison = "cured"
        assert db.maintain().left.parked == 1
        assert db.maintain(retry=True).left.parked == 0
        assert db.stats()["vectors"] == 6


def test_an_outage_parks_nothing(path, failing):
    failing.down = True
    with prismdb.open(path, embedder=failing) as db:
        db.add(MANY[:3])
        reports = [db.maintain() for _ in range(3)]
        assert [(report.pending, report.left.parked) for report in reports] == [(3, 0)] * 3
        with pytest.raises(prismdb.EmbedderError, match="no luck"):
            db.search("Which number?")
        failing.down = False
        assert db.maintain().done


@pytest.mark.parametrize(
    "spoil",
    [lambda vectors: vectors[1:], lambda vectors: vectors[:, :8], lambda vectors: vectors * np.nan, lambda _: "text"],
)
def test_bad_vectors_are_reported_and_the_text_is_stored(db, embedder, spoil):
    db.add("Sound.")
    sound = embedder.embed
    embedder.embed = lambda texts: spoil(sound(texts))
    report = db.add(FIVE)
    assert (report.added, report.pending, db.verify().ok) == (5, 5, True)
    assert "'words'" in report.error


def test_nothing_waits_for_a_slow_embedder_and_what_is_forgotten_meanwhile_stays_so(path, word_embedder):
    entered, release = threading.Event(), threading.Event()

    class Slow(word_embedder):
        def embed(self, texts):
            entered.set()
            assert release.wait(30)
            return super().embed(texts)

    slow = Slow()
    with prismdb.open(path, embedder=slow, timeout=5) as db, prismdb.open(path, embedder=None, timeout=5) as other:
        adding = threading.Thread(target=db.add, args=(MANY,))
        adding.start()
        assert entered.wait(30)
        messages = other.messages("default")
        assert other.search("199")[0].text == MANY[199]
        db.hide(source="default", message=messages[1].pointer.message)
        db.forget(source="default", message=messages[199].pointer.message)
        db.forget(source="default", message=messages[0].pointer.message)
        release.set()
        adding.join()
        assert (db.maintain().done, db.stats()["vectors"], db.verify().problems) == (True, 197, [])
        assert db.search(MANY[7], mode="vector")[0].text == MANY[7]
    assert not {MANY[0], MANY[1]} & set(slow.seen)


def test_the_background_takes_up_what_others_left(path, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        db.add(MANY)
    embedded = threading.Event()
    with prismdb.open(path, embedder=embedder, on_job=lambda job: job.kind == "embed" and embedded.set()) as db:
        assert db.add("One more.").pending == 200
        assert embedded.wait(30)
        assert db.stats()["pending"] == 0


def test_another_embedder_is_refused_by_name(path, word_embedder):
    prismdb.open(path, embedder=word_embedder("first")).close()
    with pytest.raises(prismdb.EmbedderError, match=r"'first'.*'second'.*reindex"):
        prismdb.open(path, embedder=word_embedder("second"))
    with pytest.raises(prismdb.EmbedderError, match=r"'first'.*MiniLM"):
        prismdb.open(path)
    prismdb.open(path, embedder=None).close()


def test_a_file_made_without_an_embedder_stays_so(path):
    prismdb.open(path, embedder=None).close()
    with prismdb.open(path) as db:
        assert db.add("Words.").pending == 0
        assert (db.stats()["embedder"], db.stats()["vectors"]) == (None, 0)


def test_reindex_cuts_and_embeds_anew_and_keeps_pointers_notes_and_links(db, path, word_embedder, failing):
    db.add("The quick brown fox jumps over the lazy dog. Then it naps in the warm afternoon sun.")
    [hit] = db.search("fox")
    db.link(db.add_capsule("About a fox.", cites=[hit.pointer]), hit.id, "about")
    fingerprint, failing.down = db.verify().fingerprint, True
    with pytest.raises(prismdb.EmbedderError):
        db.reindex(embedder=failing)
    assert (db.stats()["vectors"], db.verify().fingerprint) == (2, fingerprint)

    short = word_embedder("short")
    short.max_tokens = 56
    with prismdb.open(path, embedder=None) as other:
        assert other.reindex(embedder=short).done
        assert max(map(len, short.seen)) <= 48
        assert other.resolve(hit.pointer) == hit.text
        linked = other.query("SELECT text FROM capsules WHERE kind = 'note' FOLLOW about")
        assert any(row["text"].startswith("The quick") for row in linked)
        assert other.verify().ok
    with pytest.raises(prismdb.EmbedderError, match="'short'"):
        db.search("fox")


def test_closing_does_not_wait_for_an_embedder_that_hangs(path, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        db.add(MANY)
    entered, release = threading.Event(), threading.Event()
    embedder.embed = lambda texts: (entered.set(), release.wait(60))
    with prismdb.open(path, embedder=embedder, timeout=0.1) as db:
        db.add([])
        assert entered.wait(30)
    still_hanging = any(thread.name == "prismdb-maintenance" for thread in threading.enumerate())
    release.set()
    assert still_hanging


def test_the_report_counts_scopes_that_the_run_did_not_reach(path, embedder):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        for name in "abc":
            db.scope(name).add(FIVE)
        db.forget_scope("c")
        left = db.maintain(budget=5).left
        assert (left.derived, left.vectors) == (5, 10)


def test_a_bad_input_is_parked_even_by_runs_that_are_always_cut_short(path, failing):
    cancel, embed = threading.Event(), failing.embed
    failing.embed = lambda texts: (cancel.set(), embed(texts))[1]
    with prismdb.open(path, embedder=failing, maintenance="manual") as db:
        db.add(["poison", *MANY[:20]])
        for _ in range(3):
            cancel.clear()
            left = db.maintain(cancel=cancel).left
        assert (left.parked, left.vectors) == (1, 0)


def test_a_failure_in_the_background_shows_in_stats_and_the_log_without_stored_text(path, embedder, caplog):
    with prismdb.open(path, embedder=embedder, maintenance="manual") as db:
        db.add("My locker code is zanzibar.")
    sound, logged = embedder.embed, threading.Event()

    def refusing(texts):
        if "zanzibar" in texts[0]:
            raise prismdb.EmbedderUnavailableError(f"429, no quota left for {texts}")
        return sound(texts)

    embedder.embed = refusing
    caplog.handler.addFilter(lambda record: logged.set() or True)
    with prismdb.open(path, embedder=embedder) as db:
        assert db.add("More.").error is None
        assert logged.wait(30)
        assert db.stats()["error"] == "429, no quota left for ['[text].']"
        embedder.embed = sound
        assert (db.maintain().done, db.stats()["error"]) == (True, None)
    [record] = caplog.records
    assert (record.name, "no quota" in record.message, "zanzibar" in record.message) == ("prismdb", True, False)
