import json
import zipfile
from datetime import UTC, datetime

import pytest

from prismdb.model.errors import InputError


def test_chatgpt_follows_the_active_branch_and_not_the_clock(read, chatgpt):
    conversation = chatgpt("c", "Name it.", "Kept")
    conversation["mapping"]["retry"] = chatgpt("c", "", "Dropped")["mapping"]["2"]
    conversation["mapping"]["retry"]["message"]["create_time"] = 1.8e9
    got = read("conversations.json", [conversation])
    assert (got.texts, got.reasons, got.sources) == (["Name it.", "Kept"], ["abandoned branch"], ["chatgpt/c"] * 2)
    assert got.messages[0].timestamp == datetime.fromtimestamp(1.7e9 + 1, UTC)
    del conversation["current_node"]
    assert read("conversations.json", [conversation]).texts == ["Name it.", "Dropped"]


def test_chatgpt_survives_cycles_and_long_chains(read, chatgpt):
    conversation = chatgpt("c", *map(str, range(3000)))
    conversation["mapping"]["0"]["parent"] = "3000"
    assert read("c.json", conversation).texts == list(map(str, range(3000)))


def test_chatgpt_sorts_out_tools_voice_instructions_reasoning_and_citations(read, chatgpt):
    assistant = {"author": {"role": "assistant"}}
    voice = {"content_type": "audio_transcription", "text": "Spoken"}
    got = read(
        "c.json",
        chatgpt(
            "c",
            {"content": {"content_type": "user_editable_context", "user_instructions": "Be brief."}},
            {"content": {"parts": ["Unseen"]}, "metadata": {"is_visually_hidden_from_conversation": True}},
            {"content": {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, voice]}},
            {**assistant, "content": {"content_type": "thoughts", "parts": ["Private"]}},
            {**assistant, "recipient": "python", "content": {"content_type": "code", "text": "1+1"}},
            {
                "author": {"role": "tool", "name": "python"},
                "content": {"content_type": "execution_output", "text": "2"},
            },
            {"content": {"content_type": "hologram"}},
            'See \ue200entity\ue202["city","Oslo"]\ue201 \ue200cite\ue202turn0\ue201【3†source】. 【重要】',
        ),
    )
    assert got.turns == [
        ("system", "Be brief."),
        ("user", "Spoken"),
        ("tool_call", "python(1+1)"),
        ("tool", "2"),
        ("assistant", "See Oslo. 【重要】"),
    ]
    assert got.messages[2].call_id == got.messages[3].call_id == "5"
    assert got.reasons == ["hidden message", "hidden reasoning", "unknown type"]


def test_chatgpt_reports_the_conversations_that_it_leaves_out(read, chatgpt):
    private = chatgpt("p", "Secret", is_do_not_remember=True)
    got = read(
        "c.json", [private, {"id": "e"}, 7, chatgpt("c", "Hi", {"author": 1, "content": {"parts": ["x"]}}, "Bye")]
    )
    assert got.texts == ["Hi", "Bye"]
    assert got.reasons == ["marked do not remember", "empty conversation", "bad record", "bad record"]
    assert "record 4 message 2" in got.skips[-1].where


def test_claude_prefers_blocks_keeps_attachments_and_takes_the_newest_retry(read):
    def turn(uuid, parent, minute, **fields):
        sender = "human" if uuid == "q" else "assistant"
        return {
            "uuid": uuid,
            "parent_message_uuid": parent,
            "sender": sender,
            "created_at": f"2025-01-01T10:0{minute}Z",
            **fields,
        }

    upload = {"file_name": "lease.txt", "extracted_content": "Rent is 900."}
    blocks = [{"type": "thinking", "thinking": "Private"}, {"type": "text", "text": "It is 900."}]
    turns = [
        turn("q", "00000000-0000-4000-8000-000000000000", 0, text="What rent?", attachments=[upload]),
        turn("new", "q", 2, text="Private It is 900.", content=blocks),
        turn("old", "q", 1, text="No idea."),
    ]
    got = read("conversations.json", [{"uuid": "c", "name": "Lease", "chat_messages": turns}])
    assert got.turns == [("user", "What rent?"), ("document", "Rent is 900."), ("assistant", "It is 900.")]
    assert (set(got.sources), got.reasons, got.messages[1].name) == ({"claude/c"}, ["abandoned branch"], "lease.txt")


def test_claude_without_parents_is_one_branch_without_placeholders(read):
    placeholder = "```\nThis block is not supported on your current device yet.\n```"
    turns = [
        {"uuid": "1", "sender": "human", "text": "Hi"},
        {"uuid": "2", "sender": "assistant", "text": f"{placeholder}Yes"},
    ]
    assert read("c.json", [{"uuid": "c", "chat_messages": turns}]).turns == [("user", "Hi"), ("assistant", "Yes")]


def test_a_manifest_says_what_to_download_and_keeps_its_links_to_itself(read):
    files = [{"export_url": "https://example.com/1.zip?key=signed", "filename": "conversations-000.zip"}]
    with pytest.raises(InputError, match=r"manifest.*download conversations-000\.zip") as raised:
        read("manifest.json", {"data_files": files})
    assert "example.com" not in str(raised.value)


def test_an_export_describes_each_source_with_its_title(read, chatgpt):
    claude = {"uuid": "d", "name": "Trip", "chat_messages": [{"uuid": "1", "sender": "human", "text": "Hi"}]}
    remarks = read("a.json", [chatgpt("c", "Hi")]).remarks + read("b.json", [claude]).remarks
    assert [(each.source, each.title) for each in remarks] == [("chatgpt/c", "Plans"), ("claude/d", "Trip")]


def marker(*fields):
    return "\ue200" + "\ue202".join(each if isinstance(each, str) else json.dumps(each) for each in fields) + "\ue201"


@pytest.mark.parametrize(
    ("inline", "shown"),
    [
        (marker("entity", ["book", 'The "Sea"', "a novel"]), ' The "Sea"'),
        (marker("product_entity", ["turn0product1", "Acme Kettle"]), " Acme Kettle"),
        (marker("product", "turn0product2"), " Blue Pot"),
        (marker("products", {"selections": [["turn0product1", "Pan"], ["turn0product3", "Lid"]]}), " Pan, Lid"),
        (marker("url", "the shop", "https://example.com"), " the shop"),
        (marker("url", "https://example.com"), " https://example.com"),
        (marker("genui", {"math_block_widget": {"content": "a^2"}}), " a^2"),
        (marker("novelty", "a new kind", "turn1view0"), " a new kind"),
        (marker("genui", {"citation": {"ref": "turn1view0"}}), ""),
        (marker("filecite", "turn0file0", "L1-L4"), ""),
    ],
)
def test_chatgpt_markers_keep_their_words(read, chatgpt, inline, shown):
    references = [{"matched_text": marker("product", "turn0product2"), "alt": "[Blue Pot](https://example.com)"}]
    reply = {"content": {"parts": [f"Buy {inline} now."]}, "metadata": {"content_references": references}}
    assert read("c.json", chatgpt("c", "Hi", reply)).texts[1] == f"Buy{shown} now."


def test_chatgpt_keeps_reports_canvases_and_the_names_of_attachments(read, chatgpt):
    state = json.dumps({"report_message": {"content": {"parts": [f"Tea wins {marker('cite', 'turn0')}."]}}})
    widget = {"metadata": {"is_visually_hidden_from_conversation": True, "chatgpt_sdk": {"widget_state": state}}}
    upload = {"content": {"parts": ["Read it"]}, "metadata": {"attachments": [{"name": "tea.pdf"}]}}
    canvas = json.dumps({"name": "Ode", "type": "document", "content": 'O "tea"\nof mine'})
    call = {"recipient": "canmore.create_textdoc", "content": {"text": canvas}}
    got = read("c.json", chatgpt("c", upload, call, widget, widget))
    assert [(each.id, each.role, each.content) for each in got.messages] == [
        ("1", "user", "Read it"),
        ("1#2", "document", "tea.pdf"),
        ("2", "document", 'O "tea"\nof mine'),
        ("3#report", "assistant", "Tea wins."),
    ]


def test_chatgpt_stores_hidden_custom_instructions_once(read, chatgpt):
    about = {"is_visually_hidden_from_conversation": True, "user_context_message_data": {"about_user_message": "A vet"}}
    turn = {"content": {"user_profile": "The user provided this: A vet"}, "metadata": about}
    got = read("c.json", [chatgpt("c", turn), chatgpt("d", turn)])
    assert (got.turns, got.sources, got.reasons) == ([("system", "A vet")], ["chatgpt/instructions"], ["duplicate"])


def test_claude_keeps_voice_notes_and_artifacts_without_moving_other_ids(read):
    artifact = {"type": "tool_use", "name": "artifacts", "input": {"title": "Ode", "content": 'O "tea"'}}
    content = [{"type": "voice_note", "text": "Spoken"}, {"type": "injected_prompt_block", "text": "Be nice"}, artifact]
    turn = {"uuid": "m", "sender": "assistant", "content": content, "files": [{"file_name": "cup.png"}]}
    got = read("c.json", [{"uuid": "c", "chat_messages": [turn]}])
    assert [(each.id, each.role, each.content) for each in got.messages] == [
        ("m#2", "assistant", "Spoken"),
        ("m", "document", 'O "tea"'),
        ("m#3", "document", "cup.png"),
    ]


@pytest.mark.parametrize("is_split", [False, True])
def test_claude_keeps_memories_and_projects_in_either_layout(read, tmp_path, is_split):
    notes = [{"path": "/pets.md", "content": "A cat"}]
    memory = {"conversations_memory": "A vet", "project_memories": {"p": "Likes tea"}, "memory_files": notes}
    project = {"uuid": "p", "name": "Tea", "prompt_template": "Be brief", "docs": [{"uuid": "d", "content": "Oolong"}]}
    old = {"memories.json": [memory], "projects.json": [project]}
    files = {"memories/a.json": memory, "projects/p.json": project} if is_split else old
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, value in {"conversations.json": [], **files}.items():
            archive.writestr(name, json.dumps(value))
    got = read(tmp_path / "export.zip")
    assert got.texts == ["A vet", "Likes tea", "A cat", "Be brief", "Oolong"]
    assert got.sources == ["claude/memories"] * 3 + ["claude/project/p"] * 2
    assert got.messages[3].role == "system"


@pytest.mark.parametrize("marker", ['product_entity\ue202["Acme","turn0product1"]', 'genui{"card":{"content":"Acme"}}'])
def test_a_marker_keeps_its_words_in_any_layout(read, chatgpt, marker):
    assert read("a.json", [chatgpt("a", "Which?", f"Buy \ue200{marker}\ue201 now")]).texts[1] == "Buy Acme now"


@pytest.mark.parametrize("report", ["Tea wins", {"content": "Tea wins"}])
def test_a_report_may_be_plain_text(read, chatgpt, report):
    reply = {"metadata": {"chatgpt_sdk": {"widget_state": {"report_message": report}}}}
    assert read("a.json", [chatgpt("a", "Which?", reply)]).texts == ["Which?", "Tea wins"]
