import json
import subprocess
from hashlib import sha256

import pytest

import prismdb
from tests.agent_logs import Log


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def fill(db, **folders):
    for name, folder in folders.items():
        db.add(f"The {name} deploys on Fridays. I always want tabs in {name}.", source=name, project=folder)


def test_no_read_of_a_confined_handle_reaches_another_project(db, home):
    fill(db, acme=home / "acme" / "api", globex=home / "globex" / "api", diary=None)
    theirs = db.search("globex", source="globex")[0]
    ours = db.search("acme", source="acme")[0]
    db.link(ours.id, theirs.id, "like")
    db.add_capsule("Both globex and we deploy on Fridays.", cites=[ours.pointer, theirs.pointer])
    here, reference = db.confined(home / "acme" / "api"), db.shorten(theirs.pointer)

    statements = ["SELECT * FROM " + table for table in ("sources", "messages", "capsules", "edges")]
    statements += ["SELECT MAX(source) FROM messages", "SELECT * FROM capsules WHERE source = 'acme' FOLLOW 'like'"]
    seen = [here.query(statement) for statement in statements]
    seen += [here.recall("When does globex deploy?").items, here.profile().items, here.brief().items]
    seen += [here.search("globex"), here.messages("globex"), here.context("deploy?", source="x", all_sources=True)]
    assert "globex" not in repr(seen) and theirs.id not in repr(seen)
    assert here.sources() == ["acme", "diary"]
    assert here.confined(home / "globex" / "api").sources() == ["diary"]
    assert "globex" not in here.recall("When does globex deploy?", project=home / "globex" / "api").text
    for read in (here.resolve, here.message, here.shorten):
        with pytest.raises(prismdb.NotFoundError, match="another project"):
            read(theirs.pointer)
    with pytest.raises(prismdb.NotFoundError):
        here.expand(reference)
    assert db.sources() == ["acme", "globex", "diary"]


def test_a_log_whose_folder_is_unknown_is_seen_from_no_project_until_it_is_given_one(db, home):
    old, new = Log(home / "logs", "", 1), Log(home / "logs", "", 2).user("Globex deploys on Fridays.")
    db.add_file(new.path)
    for source in (old.source, f"{old.source}/agent-7", f"/logs/{old.session}/tool-results/1.txt", "claude-code/tips"):
        db.add("Globex deploys on Fridays.", source=source)  # as 0.1.0 stored a log: under such a name, and no more
    assert db.confined(home / "acme").sources() == ["claude-code/tips"]
    assert len(db.sources()) == 5
    db.describe(old.source, metadata={"cwd": str(home / "globex")})
    assert db.confined(home / "globex").sources() == [old.source, "claude-code/tips"]


def test_the_notes_of_an_agent_that_an_earlier_release_stored_keep_to_their_project(db, home):
    log = Log(home / ".claude/projects/-w-globex", "/w/globex").user("Hello.")
    notes = [log.path.parent / "memory/MEMORY.md", log.path.parent / log.session / "session-memory/summary.md"]
    cursor, gemini = home / ".cursor/projects/w-globex", home / ".gemini/tmp" / sha256(b"/w/globex").hexdigest()
    notes += [cursor / "terminals/1.txt", gemini / "plans/billing.md"]
    for path in (*notes, cursor / "agent-transcripts/1.jsonl", gemini / "chats/1.json"):
        path.parent.mkdir(parents=True)
        path.write_text("Globex pays late.")
    for path in notes:  # as 0.1.0 stored them
        db.add({"id": "document", "role": "document", "content": path.read_text()}, source=str(path))
    db.add("I like tabs.", source=(everywhere := str(home / ".claude/CLAUDE.md")))
    assert db.confined("/w/acme").sources() == db.confined("/w/globex").sources() == [everywhere]
    for path in notes:
        db.add_file(path)
    assert db.confined("/w/acme").sources() == [everywhere]
    assert db.confined("/w/globex").sources() == [*map(str, notes), everywhere]


def test_a_project_is_asked_for_by_name_or_by_folder(db, home, monkeypatch):
    fill(db, shop=home / "shop", blog=home / "blog")
    (home / "shop").mkdir()
    monkeypatch.chdir(home / "shop")
    for project in ("shop", "Shop", ".", "~/shop", home / "shop"):
        assert {item.project for item in db.recall("When do we deploy?", project=project).items} == {"shop"}
    assert not db.recall("When do we deploy?", project=home / "new").found
    with pytest.raises(prismdb.NotFoundError, match="did you mean shop"):
        db.recall("When do we deploy?", project="shopp")
    for wrong in ("", 5, "/a\0b"):
        with pytest.raises(prismdb.InputError):
            db.confined(wrong)


def test_a_repository_is_one_project_with_its_folders_and_worktrees(db, home):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], cwd=home, check=True)

    for folder in (".", "work/shop", "work/blog"):
        git("init", "-q", folder)
    git("-C", "work/shop", "commit", "-q", "--allow-empty", "-m", "Start")
    git("-C", "work/shop", "worktree", "add", "-q", "../../fix")
    (home / "link").symlink_to(home / "work" / "shop")
    shop = {"root": home / "work/shop", "sub": home / "work/shop/src", "tree": home / "fix", "link": home / "link"}
    fill(db, **shop, blog=home / "work/blog", alike=home / "work/shop-two", loose=home / "notes/may", at_home=home)

    for folder in shop.values():
        assert db.confined(folder).sources() == list(shop)
    assert db.confined(home / "work").sources() == ["alike"]
    assert db.confined(home / "notes").sources() == ["loose"]
    assert db.confined(home).sources() == ["at_home"]
    assert db.confined("/").sources() == []
    git("-C", "work/shop", "worktree", "remove", "../../fix")
    assert db.confined(shop["root"]).sources() == list(shop)
    db.describe("tree", metadata={"cwd": "/elsewhere"})
    assert db.confined("/elsewhere").sources() == ["tree"]


def test_a_log_with_only_a_hash_of_its_folder_keeps_to_that_project(db, home):
    messages = [{"id": "1", "type": "user", "content": "Fix the login.", "timestamp": "2026-01-01T10:00:00Z"}]
    session = {"sessionId": "s", "projectHash": sha256(bytes(home / "shop")).hexdigest(), "messages": messages}
    (home / "session.json").write_text(json.dumps(session))
    db.add_file(home / "session.json")
    assert (db.confined(home / "shop").sources(), db.confined(home / "blog").sources()) == (["gemini/s"], [])


def test_a_header_shows_the_project_and_the_title_that_holds(db, home):
    log = Log(home / "logs", "/w/shopapi").user("Move billing to Postgres.")

    def header():
        db.add_file(log.path)
        return db.recall("Where does billing go?").text.splitlines()[0]

    assert header() == "[2026-03-01 Sun, shopapi]"
    log.title("Billing")
    assert header() == '[2026-03-01 Sun, shopapi, "Billing"]'
    log.title("Billing on Postgres")
    assert header() == '[2026-03-01 Sun, shopapi, "Billing on Postgres"]'
    db.describe(log.source, title="Mine", metadata={"cwd": "/w/billing"})
    log.title("Theirs")
    assert header() == '[2026-03-01 Sun, billing, "Mine"]'
    assert db.query("SELECT meta.branch AS branch FROM sources") == [{"branch": "main"}]


def test_no_commit_of_an_import_has_messages_without_their_project(path, home):
    log = Log(home / "logs", "/w/shopapi").user("One.").assistant("Two.").user("Three.")
    with prismdb.open(path, embedder=None) as other:
        seen = []

        def look(*_):
            seen.append((len(other.sources()), other.confined("/w/blog").sources()))

        with prismdb.open(path, embedder=None, on_progress=look) as db:
            db.add_file(log.path, group_messages=1)
    assert {repr(each) for each in seen} == {"(0, [])", "(1, [])"}


def test_a_reference_leads_to_the_spans_of_a_quote(db):
    whole = db.add(" ".join(f"Sentence number {number} is here." for number in range(300)), source="long").pointers[0]
    quote = whole.with_range(1500, 4000)
    reference = db.shorten(quote)
    assert len(reference) <= 13 and db.resolve(quote) in db.resolve(db.expand(reference))
    assert len(db.resolve(db.expand(reference))) < whole.end
    assert db.expand(str(quote)) == quote
    db.forget_source("long")
    with pytest.raises(prismdb.NotFoundError, match="does not resolve"):
        db.expand(reference)
