import base64
import random
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prismdb.formats.api.messages import read_messages
from prismdb.formats.common.blobs import MARK, without_base64
from prismdb.model.errors import InputError
from prismdb.model.message import Message, Skipped

BYTES = random.Random(1).randbytes(900)
BLOB = base64.b64encode(BYTES).decode()


def turns(value):
    return [(each.role, each.content) for each in read_messages(value) if isinstance(each, Message)]


@given(st.text(min_size=1))
def test_string_content_is_kept_exactly(text):
    assert turns([text, {"role": "user", "content": text}, {"Role": "USER", "Content": text}]) == [("user", text)] * 3


def test_a_plain_message_keeps_its_fields():
    fields = {"name": "Ada", "session": "s", "metadata": {"k": 1}}
    [message] = read_messages(
        {"role": "user", "content": "Hi", "id": 0, "timestamp": "2024-03-15T09:00+09:00", **fields}
    )
    assert message == Message("user", "Hi", "0", timestamp=datetime(2024, 3, 15, tzinfo=UTC), **fields)


def test_message_instances_pass_through_from_any_iterable():
    message = Message("Narrator", "")
    assert read_messages(iter([message]))[0] is message


def test_empty_messages_and_reasoning_are_skipped_with_their_index():
    thinking = {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm", "signature": "sig"}]}
    assert read_messages(["", {"role": "assistant", "content": None}, thinking, {"type": "reasoning"}]) == [
        Skipped("empty message", "messages[0]"),
        Skipped("empty message", "messages[1]"),
        Skipped("hidden reasoning", "messages[2]"),
        Skipped("hidden reasoning", "messages[3]"),
    ]


def test_an_unknown_block_is_reported_and_the_text_beside_it_kept():
    message, skip = read_messages({"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "hologram"}]})
    assert (message.content, skip) == ("Hi", Skipped("unknown type", "messages[0]: 'hologram'"))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "NoneType"),
        (b"bytes", "bytes"),
        ({"content": "x"}, "'role'"),
        ({"role": 3, "content": "x"}, "'role'"),
        ({"role": "user", "text": "x"}, "'content'"),
        ({"role": "user", "content": 3}, "content must be"),
        ({"role": "user", "content": [{"type": "text"}]}, "must hold a string"),
        ({"role": "user", "content": "x", "id": True}, "id must be"),
        ({"role": "user", "content": "x", "timestamp": "soon"}, "not a time"),
        ({"role": "user", "content": "x", "metadata": []}, "metadata must be"),
    ],
)
def test_a_malformed_message_names_its_index_and_the_cause(bad, cause):
    with pytest.raises(InputError, match=rf"messages\[1\].*{cause}"):
        read_messages(["fine", bad])


@pytest.mark.parametrize(
    "exchange",
    [
        [
            {
                "role": "assistant",
                "tool_calls": [{"id": "c", "function": {"name": "map", "arguments": '{"q": "K\\u00f6ln"}'}}],
            },
            {"role": "tool", "tool_call_id": "c", "content": "found"},
        ],
        [
            {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "map", "arguments": '{"q": "Köln"}'},
            {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "found"}]},
        ],
        [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "map", "input": {"q": "Köln"}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "found"}]},
        ],
    ],
    ids=["chat", "responses", "anthropic"],
)
def test_a_tool_call_and_its_result_read_the_same_from_every_api(exchange):
    assert read_messages(exchange) == [
        Message("tool_call", 'map({"q": "Köln"})', name="map", call_id="c"),
        Message("tool", "found", name="map", call_id="c"),
    ]


@pytest.mark.parametrize("arguments", [{"text": "one\nzebra in C:\\new"}, r'{"text": "one\nzebra in C:\\new"}'])
def test_a_word_after_a_line_break_in_a_tools_arguments_is_found(db, arguments):
    db.add({"type": "function_call", "call_id": "c", "name": "write", "arguments": arguments})
    assert [hit.text for hit in db.search("zebra", mode="text")] == ['write({"text": "one\nzebra in C:\\\\new"})']


def test_an_empty_result_still_answers_its_call():
    assert read_messages({"role": "tool", "tool_call_id": "c", "content": ""}) == [Message("tool", "", call_id="c")]


def test_the_pieces_of_one_message_get_distinct_ids():
    calls = [{"id": key, "function": {"name": "f", "arguments": "{"}} for key in "ab"]
    messages = read_messages({"role": "assistant", "id": "m", "content": "On it.", "tool_calls": calls})
    assert [(each.id, each.content) for each in messages] == [("m", "On it."), ("m#2", "f({)"), ("m#3", "f({)")]


def test_text_cut_by_citations_is_joined_and_separate_blocks_stay_apart():
    blocks = [{"type": "text", "text": text} for text in ("It is ", "blue", ".", "Next")]
    assert turns({"role": "assistant", "content": blocks}) == [("assistant", "It is blue.\n\nNext")]


def test_refusals_transcripts_documents_and_system_prompts_are_read():
    document = {"type": "document", "source": {"type": "text", "data": "The lease ends in May."}}
    messages = [
        {"role": "assistant", "content": None, "refusal": "No."},
        {"role": "assistant", "audio": {"data": BLOB, "transcript": "Spoken."}},
        {"role": "user", "content": [document]},
    ]
    assert turns({"system": "Be brief.", "messages": messages}) == [
        ("system", "Be brief."),
        ("assistant", "No."),
        ("assistant", "Spoken."),
        ("document", "The lease ends in May."),
    ]


def test_sdk_responses_are_read_without_the_providers_ids():
    from anthropic.types import Message as AnthropicMessage
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    reply = {"type": "message", "id": "msg_1", "role": "assistant"}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hi"}}
    output = [{**reply, "status": "completed", "content": [{"type": "output_text", "text": "Hi", "annotations": []}]}]
    completion = ChatCompletion.construct(id="c", choices=[choice], created=1_700_000_000)
    response = Response.construct(id="r", output=output, created_at=1_700_000_000)
    anthropic = AnthropicMessage.construct(**reply, content=[{"type": "text", "text": "Hi"}])
    dated = Message("assistant", "Hi", timestamp=datetime.fromtimestamp(1_700_000_000, UTC))
    assert read_messages(completion) == read_messages(response) == [dated]
    for value in (
        anthropic,
        completion.choices[0].message,
        response.output,
        {"role": "assistant", "content": anthropic.content},
    ):
        assert read_messages(value) == [Message("assistant", "Hi")]


def test_media_and_encrypted_fields_in_tool_results_are_left_out():
    image = {"type": "image", "source": {"type": "base64", "data": BLOB}}
    page = {"type": "web_search_result", "title": "Tides", "encrypted_content": "secret"}
    result = {
        "type": "tool_result",
        "tool_use_id": "c",
        "content": [image, page, {"type": "text", "text": f"got {BLOB}"}],
    }
    assert turns({"role": "user", "content": [result]}) == [("tool", f"title: Tides\ngot {MARK}")]


@pytest.mark.parametrize(
    "blob",
    [
        BLOB,
        "data:image/png;base64,AAAA",
        base64.urlsafe_b64encode(BYTES).decode(),
        base64.encodebytes(BYTES).decode().strip(),
        base64.encodebytes(BYTES).decode().strip().replace("\n", "\\n"),
    ],
    ids=["run", "data URL", "URL-safe", "wrapped", "wrapped in JSON"],
)
def test_base64_becomes_a_mark(blob):
    assert without_base64(f"before {blob}\nafter") == f"before {MARK}\nafter"


@pytest.mark.parametrize(
    "text",
    ["GATTACA" * 99, BYTES.hex(), "src/main/java/OrderService2/" * 30, "-" * 300, (BYTES.hex()[:64] + "\n") * 9],
    ids=["DNA", "hex", "path", "rule", "hashes"],
)
def test_long_runs_that_are_not_base64_are_kept(text):
    assert without_base64(text) == text
