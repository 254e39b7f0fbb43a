import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prismdb
from prismdb.ingest.redaction import Redaction
from prismdb.text.credentials import Credential, marker
from tests.agent_logs import DOTENV, PASSWORD, TOKEN, Log


@pytest.fixture
def log(tmp_path):
    log = Log(tmp_path / "logs", "/w/shop").user(f"Push with {TOKEN} please.").title(f"Push with {TOKEN}")
    return log.tool("cat .env", DOTENV).assistant("Pushed.")


def is_clean(*things):
    return not any(secret in repr(things) for secret in (TOKEN[4:], PASSWORD))


def everything(db):
    db.export(out := db.path.with_name("export.jsonl"), overwrite=True)
    return out.read_text(), db.path.read_bytes()


def tool_turn(output=DOTENV):
    call = {"id": "c", "function": {"name": "shell", "arguments": '{"command": "cat .env"}'}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": output}]


def test_a_logs_credentials_are_neither_stored_nor_embedded(db, log, embedder):
    assert db.add_file(log.path).redacted == 3
    assert is_clean(everything(db), embedder.seen)
    assert "GITHUB_TOKEN=[redacted github-token]\nDB_PASSWORD=[redacted" in db.messages(log.source)[2].content
    again = db.add_file(log.path)
    assert (again.unchanged, again.redacted, again.unredacted) == (4, 0, 0)


def test_a_persons_notes_keep_their_passwords_and_their_headings(db, tmp_path):
    (note := tmp_path / "home.md").write_text(f"# Work\n\nToken {TOKEN}\n\n# House\n\nwifi_password: {PASSWORD}\n")
    assert db.add_file(note).redacted == 1
    (hit,) = db.search("wifi", mode="text")
    assert (hit.text.strip(), hit.pointer.place) == (f"# House\n\nwifi_password: {PASSWORD}", "House")
    assert TOKEN not in repr(everything(db))


def test_add_keeps_text_exactly_unless_asked_and_an_import_if_asked(db, log):
    db.add_file(log.path, redact=False)
    assert db.messages(log.source)[2].content == db.resolve(db.add(DOTENV).pointers[0]) == DOTENV
    report = db.scope("clean").add(DOTENV, metadata={"auth": {"db_password": PASSWORD}}, title=TOKEN, redact=True)
    assert report.redacted == 3
    assert is_clean(db.scope("clean").messages("default"), db.scope("clean").query("SELECT title FROM sources"))


@pytest.mark.parametrize("has_ids", [True, False])
def test_importing_again_adds_nothing_and_says_what_is_left(db, log, tmp_path, has_ids):
    (chat := tmp_path / "chat.json").write_text(json.dumps(tool_turn()))
    path = log.path if has_ids else chat
    count = db.add_file(path, redact=False).added
    if not has_ids:  # as the first release made them, from the text with its credentials
        with_old_ids = db.scope("old")
        key_of, format_id = prismdb.model.capsule.key_of, prismdb.model.capsule.format_id
        for each in db.messages(str(chat)):
            old_id = format_id(key_of(key_of(str(chat), each.role, key_of(each.content)), 1))
            with_old_ids.add(prismdb.Message(each.role, each.content, old_id, call_id="c"), source=str(chat))
        assert db.add_file(path).unchanged == count
        db = with_old_ids
    again = db.add_file(path)
    assert (again.unchanged, again.unredacted) == (count, 1 + has_ids)
    assert db.redact().messages == 1 + has_ids
    after = db.add_file(path)
    assert (after.unchanged, after.unredacted) == (count, 0)


def test_redact_reaches_revisions_metadata_and_notes_and_keeps_all_else(db, log, embedder):
    untouched = db.add([f"Plain line {number}." for number in range(20)], source="plain").pointers[0]
    db.add_file(log.path, redact=False)
    for content in (DOTENV, "gone"):
        db.add({"id": "1", "role": "tool", "content": content}, source="run", metadata={"password": PASSWORD})
    db.add({"id": "1", "role": "tool", "content": "gone"}, source="run", metadata={"key": TOKEN})
    db.hide(source="run")
    output = db.messages(log.source)[2].pointer
    region, in_token = output.with_range(DOTENV.index("REGION"), len(DOTENV)), output.with_range(10, 30)
    note = db.add_capsule(f"The region; DB_PASSWORD={PASSWORD}", cites=[region, in_token])
    db.link(note, db.search("frankfurt", mode="text", kind="span")[0].id, "about")
    embedder.seen.clear()

    assert db.redact(dry_run=True).messages == 3 and db.resolve(output) == DOTENV
    assert db.redact().messages == 3
    assert is_clean(everything(db)) and db.verify().ok
    (kept,) = db.query("SELECT pointers FROM capsules WHERE kind = 'note'")
    assert list(map(db.resolve, kept["pointers"])) == ["REGION=frankfurt", "GITHUB_TOKEN=[redacted github-token]"]
    assert len(db.query("SELECT * FROM edges WHERE relation = 'about'")) == 1
    assert db.resolve(untouched) == "Plain line 0." and "run" not in db.sources()
    assert embedder.seen and all("[redacted" in text for text in embedder.seen[1:]) and not db.stats()["pending"]
    with pytest.raises(prismdb.NotFoundError, match="redacted"):
        db.resolve(region)
    assert db.redact() == prismdb.RedactionReport(0, 0)


def test_strict_reaches_a_persons_words_and_metadata_of_any_shape(db):
    db.add(
        f"DB_PASSWORD={PASSWORD}",
        metadata={"password": 84629173, "secret": {"value": PASSWORD}, TOKEN: 1, f"{TOKEN}x": 2},
    )
    assert db.redact().redacted == 2 and db.redact(strict=True).redacted == 3
    assert is_clean(metadata := db.messages("default")[0].metadata) and list(metadata.values())[2:] == [1, 2]


def test_packs_are_cut_round_a_tools_credentials_and_the_newest_turns_are_not(db):
    db.add(["Show the settings.", *tool_turn(DOTENV + "\n" + "Other line.\n" * 5)], source="run")
    pack = db.recall("Which port and region are in the env file?")
    assert "PORT=8080" in pack.text and "REGION=frankfurt" in pack.text
    assert is_clean(pack.text, pack.to_html())
    assert all(db.resolve(item.pointer) == item.text for item in pack.items)
    assert TOKEN in repr(db.context("Push it.", source="run", api="openai"))


def test_a_masking_handle_shows_no_part_of_one(db):
    output = db.add(tool_turn(), source="run", metadata={"db_password": PASSWORD}).pointers[1]
    masking = db.confined(mask=True)
    statements = ["SELECT * FROM messages", "SELECT * FROM capsules", "SELECT meta.db_password FROM messages"]
    assert is_clean(*map(masking.query, statements), masking.search("token"), masking.messages("run"))
    assert not masking.query("SELECT id FROM messages WHERE text LIKE ?", [f"%{PASSWORD[:5]}%"])
    start = DOTENV.index(TOKEN)
    assert masking.resolve(output.with_range(start + 9, start + 20)) == "[redacted github-token]"
    assert "PORT=8080" in masking.recall("Which port?").text


@given(st.lists(st.integers(0, 40), min_size=2, max_size=10, unique=True), st.integers(0, 39), st.integers(1, 40))
def test_a_moved_range_holds_what_the_old_one_did(bounds, start, length):
    text, end = "".join(chr(0x100 + number) for number in range(40)), min(start + length, 40)
    bounds = sorted(bounds)
    found = [Credential(*pair, "key") for pair in zip(bounds[::2], bounds[1::2], strict=False)]
    redaction, expected = Redaction(text, found), ""
    for at in range(start, end):
        inside = [each for each in found if each.start <= at < each.end]
        expected += text[at] if not inside else marker("key") * (at in (start, inside[0].start))
    assert redaction.text[slice(*redaction.moved(start, end))] == expected
