import pytest

import prismdb
from tests.agent_logs import Log


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "logs", "/w/shop").user("Which queue?").assistant("Kafka or Redis.")


def texts(db, log):
    return [message.content for message in db.messages(log.source)]


def rewind(db, log):
    fork = log.last
    db.add_file(log.user("Use Kafka.").tool("install kafka", "done").assistant("Kafka it is.").path)
    log.last = fork
    return log.user("Use Redis.").assistant("Redis it is.")


@pytest.mark.parametrize("resume", [False, True])
def test_a_rewound_turn_is_hidden(db, log, resume):
    assert db.add_file(rewind(db, log).path, resume=resume).hidden == 4
    assert texts(db, log) == ["Which queue?", "Kafka or Redis.", "Use Redis.", "Redis it is."]
    assert db.add_file(log.path).hidden == 0


def test_what_the_user_brings_back_stays_even_after_a_restore(db, log, tmp_path):
    db.add_file(rewind(db, log).path)
    db.unhide(source=log.source, message=f"{log.session[:8]}-3")
    db.export(tmp_path / "all.jsonl")
    with prismdb.open(tmp_path / "copy.prism", embedder=None) as copy:
        copy.restore(tmp_path / "all.jsonl")
        copy.unhide(source=log.source)
        assert copy.add_file(log.path).hidden == 3
        assert "Use Kafka." in texts(copy, log)


def test_resuming_reads_the_end_alone_and_an_unchanged_log_commits_nothing(db, log, path):
    for number in range(30):
        log.user(f"Question {number}?").assistant(f"Answer {number}.")
    db.add_file(log.path)
    report = db.add_file(log.user("One more?").assistant("Yes.").path, resume=True)
    assert report.added == 2 and report.unchanged <= 4
    before = path.read_bytes()
    assert db.add_file(log.path, resume=True).added == 0
    assert path.read_bytes() == before
    assert db.add_file(log.path, resume=True, source="copy").added == 64


def test_a_forgotten_log_stays_so_and_what_follows_keeps_its_project(db, log):
    db.add_file(log.path)
    db.forget_source(log.source)
    db.add_file(log.user("And now?").path, resume=True)
    assert (texts(db, log), db.confined("/w/blog").sources()) == (["And now?"], [])
