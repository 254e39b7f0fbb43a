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


def test_a_manifest_of_download_links_is_not_an_export(read):
    with pytest.raises(InputError, match=r"unknown JSON shape.*data_files"):
        read("manifest.json", {"data_files": [{"export_url": "https://example.com/1.zip"}]})


def test_an_export_describes_each_source_with_its_title(read, chatgpt):
    claude = {"uuid": "d", "name": "Trip", "chat_messages": [{"uuid": "1", "sender": "human", "text": "Hi"}]}
    remarks = read("a.json", [chatgpt("c", "Hi")]).remarks + read("b.json", [claude]).remarks
    assert [(each.source, each.title) for each in remarks] == [("chatgpt/c", "Plans"), ("claude/d", "Trip")]
