import shutil

import pytest

from prismdb.formats.messengers import slack_workspace
from prismdb.formats.messengers.posts import NOTICE
from prismdb.model.message import Former


def day(*messages):
    head = {"type": "message", "user": "U1", "team": "T1"}
    return [{**head, "ts": f"171049500{number}.000100", **each} for number, each in enumerate(messages)]


@pytest.fixture
def export(write):
    def export(name, *messages, team="T1"):
        people = [{"id": "U1", "profile": {"real_name": "Ada"}}, {"id": "U2", "name": "bob"}]
        users = [*people, {"id": "U3", "name": "builds", "is_bot": True}]
        write(f"{name}/users.json", [{**user, "team_id": team} for user in users])
        write(f"{name}/channels.json", [{"id": "C1", "name": "general"}])
        return write(f"{name}/general/2024-03-15.json", day(*messages)).parent.parent

    return export


def test_markup_is_read_as_it_was_shown_and_blocks_do_not_repeat_it(read, export):
    text = "<@U2> <!subteam^S1|@ops> <!here> in <#C1>: *a* &lt;b&gt; &amp;amp; <https://a.b|c> <http://d.e|d.e>"
    runs = [{"user_id": "U2"}, {"text": " "}, {"usergroup_id": "S1"}, {"text": " "}, {"range": "here"}]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": runs}]}]
    found = read(export("a", {"text": text, "blocks": blocks}))
    assert found.texts == ["@bob @ops @here in #general: *a* <b> &amp; c (https://a.b) d.e"]
    assert found.messages[0].formerly == Former(str(export("a") / "general/2024-03-15.json"), None, text)


def test_people_apps_notices_and_shared_words_are_told_apart(read, export):
    found = read(
        export(
            "a",
            {"subtype": "channel_join", "text": "<@U1> has joined the channel"},
            {"text": "See", "bot_id": "B1", "attachments": [{"is_share": True, "author_id": "U2", "text": "I quit"}]},
            {"user": "U3", "text": "Passed", "thread_ts": "1710495001.000100"},
            {"user": "U9", "user_profile": {"real_name": "Guest"}, "text": "Hi"},
        )
    )
    speakers = [(each.role, each.name) for each in found.messages]
    assert speakers == [("user", "Ada"), ("document", "bob"), ("assistant", "builds"), ("user", "Guest")]
    assert found.messages[2].session == found.messages[0].id
    assert NOTICE in found.reasons


def test_a_channel_has_one_source_however_it_comes(read, export, write, tmp_path):
    folder = export("a", {"text": "hi"})
    paths = [folder, shutil.make_archive(tmp_path / "b", "zip", folder), folder / "general/2024-03-15.json"]
    assert [read(path).sources for path in paths] == [["slack/T1/C1"]] * 3
    assert read(export("c", {"text": "hi"}, team="T2")).sources == ["slack/T2/C1"]
    assert read("lone/general/2024-03-15.json", day({"text": "hi"})).sources == ["slack/T1/general"]


@pytest.mark.parametrize("head", [{"ts": "171049500{}.000100"}, {"type": "message", "ts": "171049500{}"}])
def test_a_bare_export_has_names_and_one_source_for_a_channel(read, write, head):
    for number in (1, 2):
        message = {**head, "ts": head["ts"].format(number), "user": "U1", "text": "<@U1>"}
        write(f"a/general/2024-03-0{number}.json", [message])
    folder = write("a/users.json", [{"id": "U1", "name": "ada"}]).parent
    found = read(folder)
    assert (found.sources, found.texts) == ([f"{folder}/general"] * 2, ["@ada"] * 2)


def test_direct_chats_are_titled_and_the_names_are_read_once(read, export, write, monkeypatch):
    folder, read_workspace, roots = export("a", {"text": "hi"}), slack_workspace._read, []
    monkeypatch.setattr(slack_workspace, "_read", lambda entry, root: roots.append(root) or read_workspace(entry, root))
    write("a/dms.json", [{"id": "D1", "members": ["U1", "U2"]}])
    write("a/D1/2024-03-15.json", day({"text": "psst"}))
    found = read(folder)
    assert [each.title for each in found.remarks] == ["Ada, bob", "#general"]
    assert (len(roots), len(set(found.reasons)), len(found.reasons)) == (1, 1, 3)
