import shutil

import prismdb
from prismdb.storage.lease import Lease
from tests.engine.helpers import said


def test_an_erasure_makes_no_handle_read_another_scope_again(db, path, monkeypatch):
    for name in ("ana", "bob"):
        db.scope(name).add([said("One."), "Two."], source="chat")
    with prismdb.open(path, embedder=None, read_only=True) as other:
        assert [len(other.scope(name).messages("chat")) for name in ("ana", "bob")] == [2, 2]
        db.scope("ana").add("Three.", source="chat")
        db.scope("bob").forget(source="chat", message="1")
        db.forget_scope("bob")
        held, catch_up = [], Lease.catch_up

        def spy(lease, number, catalog, extent):
            held.append((catalog.scope, len(catalog.messages)))
            catch_up(lease, number, catalog, extent)

        monkeypatch.setattr(Lease, "catch_up", spy)
        for handle in (db, other):
            assert [len(handle.scope(name).messages("chat")) for name in ("ana", "bob")] == [3, 0]
    assert held == [("ana", 2)]


def test_a_copy_that_is_put_back_is_read_afresh(db, path, tmp_path):
    db.add("One.")
    db.scope("bob").add("To be erased.")
    shutil.copy(path, tmp_path / "copy")
    db.add("Two.")
    with prismdb.open(tmp_path / "copy", embedder=None) as copy:
        copy.add("Not two.")
        copy.forget_scope("bob")
    (tmp_path / "copy").replace(path)
    assert [message.content for message in db.messages("default")] == ["One.", "Not two."]
