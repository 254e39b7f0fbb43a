import pytest

import prismdb
from tests.agent_logs import Log


@pytest.fixture
def db(path, tmp_path, model):
    logs = tmp_path / "logs"
    old = Log(logs, "/w/shop", 1, day=1).user("From now on, always write commit messages in French.").assistant("Oui.")
    for number in range(2, 5):
        Log(logs, "/w/shop", number, day=number).user(f"Fix bug {number}.").assistant(f"Bug {number} is fixed.")
    latest = Log(logs, "/w/shop", 5, day=5).user("Move billing to Postgres.").title("Billing").assistant("Starting.")
    for number in range(10):
        latest.user(f"Now table {number}.").assistant("Looking.").tool("ls", "a.sql").assistant(
            f"Table {number} moved."
        )
    Log(logs, "/w/blog", 6, day=6).user("Always reply in Dutch from now on.").assistant("Ja.")
    with prismdb.open(path, embedder=model) as database:
        database.add_file(old.path.parent)
        database.add("What should I cook?", source="kitchen")
        yield database


def test_a_brief_has_the_projects_instructions_and_how_its_latest_work_ended(db):
    brief = db.brief(project="shop")
    assert [item.text for item in brief.items] == [
        "From now on, always write commit messages in French.",
        *("Fix bug 3.", "Bug 3 is fixed.", "Fix bug 4.", "Bug 4 is fixed.", "Move billing to Postgres."),
        *(text for number in (7, 8, 9) for text in (f"Now table {number}.", f"Table {number} moved.")),
    ]
    assert [item.mark for item in brief.items] == list(range(1, 13))
    assert '[2026-03-05 Thu, shop, "Billing"]' in brief.text and "Table 9 moved." in brief.to_html()
    assert not db.brief(project="/w/new").found


@pytest.mark.parametrize("budget", [1, 30, 60, 100, 150, 250])
def test_a_brief_keeps_to_its_budget_and_the_last_turn_goes_last(db, budget):
    brief = db.brief(project="shop", budget=budget)
    assert prismdb.count_tokens(brief.text) == brief.tokens <= budget
    assert budget < 150 or "Table 9 moved." in brief.text


def test_a_shell_command_that_the_user_ran_is_no_request(db, tmp_path):
    log = Log(tmp_path / "more", "/w/cafe", 7, day=7).user("Add a menu.").assistant("Added.")
    db.add_file(log.user("<bash-input>git status</bash-input>").path)
    assert [item.text for item in db.brief(project="cafe").items] == ["Add a menu.", "Added."]
    assert [(each.role, each.name) for each in db.messages(log.source)][-1] == ("tool", "shell")


def test_a_brief_that_comes_back_is_not_stored(db):
    assert db.add(db.brief(project="shop").text, source="echo").added == 0
