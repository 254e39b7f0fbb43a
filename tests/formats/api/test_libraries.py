"""The shapes of LangChain, Gemini and the Responses API, given to `add` and in files; and the pieces of streams."""

import base64
import json
import operator
from datetime import UTC, datetime
from functools import reduce
from typing import get_args

import pytest
from anthropic.types import RawMessageStreamEvent, TextDelta
from langchain_core import messages as lc
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.load import dumpd, dumps
from langchain_core.prompt_values import ChatPromptValue
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseOutputItem, ResponseStreamEvent

import prismdb
from prismdb.formats.api.messages import read_messages
from prismdb.model.errors import InputError
from prismdb.model.message import Message, Skipped

CALL = {"name": "map", "args": {"q": "Köln"}, "id": "c"}
CALLED = 'map({"q": "Köln"})'
CHAT = [
    lc.SystemMessage("Be brief.", id="s"),
    lc.HumanMessage("Where?", id="h", name="Ada"),
    lc.AIMessage("Looking.", id="msg_1", name="guide", tool_calls=[CALL]),
    lc.ToolMessage("no map", id="t", name="map", tool_call_id="c", status="error"),
    lc.AIMessageChunk("Sorry.", id="lc_run--1"),
    lc.ChatMessage("Too brief.", id="chatcmpl-1", role="critic"),
]
STORED = [
    Message("system", "Be brief.", "s"),
    Message("user", "Where?", "h", "Ada"),
    Message("assistant", "Looking.", "msg_1", "guide"),
    Message("tool_call", CALLED, "msg_1#2", "map", call_id="c"),
    Message("tool", "no map", "t", "map", call_id="c", failed=True),
    Message("assistant", "Sorry.", "lc_run--1"),
    Message("critic", "Too brief.", "chatcmpl-1"),
]
DUMPS = {
    "messages_to_dict": lc.messages_to_dict(CHAT),
    "dumpd": dumpd(CHAT),
    "model_dump": [each.model_dump() for each in CHAT],
    "prompt": json.loads(dumps(ChatPromptValue(messages=CHAT))),
    "state": {"messages": dumpd(CHAT)},
}


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture(params=["add", "file"])
def outcome(request, read):
    """The role and text of each message, then the reason for each skip, by either way in."""

    def outcome(value):
        if request.param == "file":
            got = read("chat.json", value)
            return got.turns + got.reasons
        found = read_messages(value)
        turns = [(each.role, each.content) for each in found if isinstance(each, Message)]
        return turns + [each.reason for each in found if isinstance(each, Skipped)]

    return outcome


def types_in(union):
    """Each class of an SDK's annotated union, with its `type`."""
    return [(each, get_args(each.model_fields["type"].annotation)[0]) for each in get_args(get_args(union)[0])]


@pytest.mark.parametrize("form", DUMPS)
def test_dumped_messages_read_as_the_objects_do(read, form):
    assert read_messages(DUMPS[form]) == read_messages(CHAT) == STORED
    assert read("chat.json", DUMPS[form]).messages == STORED


def test_an_old_dump_is_known_by_its_class(outcome):
    old = {"lc": 1, "type": "constructor", "id": ["langchain", "AIMessage"], "kwargs": {"content": "Hi"}}
    assert outcome(old) == [("assistant", "Hi")]


@pytest.mark.parametrize(
    ("chunk", "role"),
    [
        (lc.HumanMessageChunk("ab"), "user"),
        (lc.SystemMessageChunk("ab"), "system"),
        (lc.ToolMessageChunk("ab", tool_call_id="c"), "tool"),
        (lc.FunctionMessageChunk("ab", name="f"), "tool"),
        (lc.ChatMessageChunk("ab", role="assistant"), "assistant"),
    ],
)
def test_every_class_of_chunk_is_a_message(outcome, chunk, role):
    assert outcome((chunk + chunk).model_dump()) == [(role, "abab")]


def test_a_stream_is_a_message_once_it_is_summed():
    chunks = list(FakeListChatModel(responses=["Hello"]).stream("Hi"))
    assert [each.content for each in read_messages(reduce(operator.add, chunks))] == ["Hello"]
    with pytest.raises(InputError, match="pass the finished message"):
        read_messages(chunks)


@pytest.mark.parametrize(
    "block",
    [
        {"type": "tool_use", "id": "c", "name": "map", "input": {}, "partial_json": '{"q": "Köln"}'},
        {"type": "tool_call_chunk", "id": "c", "name": "map", "args": '{"q": "Köln"}'},
    ],
)
def test_a_summed_call_is_stored_once_with_its_arguments(block):
    chunk = lc.AIMessageChunk([block], tool_call_chunks=[{**CALL, "args": '{"q": "Köln"}', "index": 0}])
    assert [each.content for each in read_messages(chunk)] == [CALLED]


def test_standard_content_blocks_are_stored_or_reported(outcome):
    blocks = [
        {"type": "reasoning", "reasoning": "Hm."},
        {"type": "server_tool_call", "id": "s", "name": "search", "args": {}},
        {"type": "server_tool_result", "tool_call_id": "s", "status": "success", "output": "found"},
        {"type": "text-plain", "mime_type": "text/plain", "text": "The lease."},
        {"type": "text-plain", "mime_type": "text/plain", "base64": base64.b64encode("Grüße".encode()).decode()},
        {"type": "text-plain", "mime_type": "text/plain", "base64": "/w=="},
        {"type": "video", "url": "film.mp4"},
        {"type": "non_standard", "value": {"type": "output_audio", "transcript": "Spoken."}},
        {"type": "non_standard", "value": {"type": "hologram"}},
        {"type": "tool_call", **CALL, "id": None},
    ]
    message = lc.AIMessage(content_blocks=blocks, invalid_tool_calls=[{"name": "map", "args": "{", "id": "d"}])
    assert outcome(dumpd(message)) == [
        ("tool_call", "search({})"),
        ("tool", "found"),
        ("document", "The lease."),
        ("document", "Grüße"),
        ("assistant", "Spoken."),
        ("tool_call", CALLED),
        ("tool_call", "map({)"),
        *["unknown type"] * 2,
    ]
    assert [(each.name, each.call_id) for each in read_messages(message)[:2]] == [("search", "s")] * 2


def test_words_in_additional_kwargs_are_kept_and_calls_not_doubled(outcome):
    call = {"function_call": {"name": "map", "arguments": '{"q": "Köln"}'}}
    messages = [
        lc.AIMessage("Well.", additional_kwargs={"refusal": "No."}),
        lc.AIMessage("", additional_kwargs={"audio": {"transcript": "Spoken."}}),
        lc.AIMessage("", additional_kwargs=call),
        lc.AIMessage("", additional_kwargs=call, tool_calls=[CALL]),
        lc.RemoveMessage(id="1"),
    ]
    said = [("assistant", text) for text in ("Well.", "No.", "Spoken.")]
    assert outcome(lc.messages_to_dict(messages)) == [*said, *[("tool_call", CALLED)] * 2, "unknown type"]


def test_pairs_are_messages(outcome):
    pairs = [("human", "Hi"), ("ai", [{"type": "text", "text": "Yes"}])]
    assert outcome(pairs) == outcome({"messages": pairs}) == [("user", "Hi"), ("assistant", "Yes")]


def test_two_strings_alone_are_a_pair_only_in_a_tuple_that_starts_with_a_role():
    assert read_messages(("ai", "Hi")) == [Message("assistant", "Hi")]
    for texts in (("Hello", "Hi"), ("AI", "Hi"), ("model", "Hi"), ["ai", "Hi"]):
        assert read_messages(texts) == [Message("user", text) for text in texts]
    with pytest.raises(InputError, match=r"\(role, content\)"):
        read_messages([("Hello", "Hi")])


def test_a_dump_in_a_string_is_only_text():
    assert read_messages(dumps(CHAT[0])) == [Message("user", dumps(CHAT[0]))]


def test_langchain_messages_added_again_are_stored_once(db):
    assert [db.add(CHAT, source="chat").added for _ in range(3)] == [len(STORED), 0, 0]
    assert [db.add(each, source="chat").unchanged for each in CHAT] == [1, 1, 2, 1, 1, 1]
    assert [each.pointer.message for each in db.messages("chat")] == [each.id for each in STORED]


def test_without_a_source_ids_that_the_caller_did_not_choose_are_left_out():
    messages = [CHAT[2], CHAT[3], lc.HumanMessage("Hi", id="lc_1"), CHAT[1]]
    assert [each.id for each in read_messages(messages, has_source=False)] == [None, None, None, None, "h"]


def test_raw_replies_with_one_id_are_all_kept(db):
    for text in ("One", "Two"):
        db.add({"type": "message", "id": "msg_1", "role": "assistant", "content": text}, source="chat")
    assert [each.content for each in db.messages("chat")] == ["One", "Two"]


def test_every_responses_item_is_stored_or_skipped():
    for model, kind in types_in(ResponseOutputItem):
        role = {"role": "assistant"} if "role" in model.model_fields else {}
        assert read_messages(model.construct(type=kind, id="i", **role)), kind


def test_an_unknown_item_costs_only_itself(outcome):
    items = [
        {"type": "hologram", "id": "h", "name": "x", "output": [{"type": "beam"}]},
        {"type": "additional_tools", "role": "developer", "tools": []},
        {"type": "program", "id": "p", "call_id": "c", "code": "1 + 1"},
        {"type": "program_output", "id": "o", "call_id": "c", "result": "2"},
    ]
    expected = [("tool_call", "program(1 + 1)"), ("tool", "2"), "unknown type", "unknown type"]
    assert outcome(items) == outcome({"output": items}) == expected


@pytest.mark.parametrize("bad", [{"type": "message", "content": "x"}, {"type": "text", "text": "x"}, Document("x")])
def test_words_without_a_speaker_still_raise(bad):
    with pytest.raises(InputError, match="needs a 'role'"):
        read_messages(bad)


def snake(value):
    """As the SDK spells the API's JSON."""
    if isinstance(value, dict):
        return {"".join(f"_{c.lower()}" if c.isupper() else c for c in key): snake(each) for key, each in value.items()}
    return [snake(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("spelled", [dict, snake])
def test_a_gemini_request_is_read_part_by_part(outcome, spelled):
    picture, note = {"mimeType": "image/png", "data": "AAAA"}, {"mimeType": "text/plain", "data": "SGk"}
    reply = [
        {"text": "Hm.", "thought": True},
        {"text": "Looking.", "thoughtSignature": "c2ln", "functionCall": None},
        {"functionCall": CALL},
        {"executableCode": {"language": "PYTHON", "code": "print(1)"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "1"}},
        {"hologram": {"text": "New."}},
    ]
    contents = [
        {"parts": [{"text": "Where?"}, {"inlineData": picture}, {"inlineData": note}]},
        {"role": "model", "parts": reply},
        {"role": "user", "parts": [{"functionResponse": {"name": "map", "response": {"output": "found"}}}]},
        {"role": "function", "parts": [{"functionResponse": {"name": "map", "response": {"a": "one\ntwo"}}}]},
        {"role": "user", "parts": [{"audioTranscription": {"text": "Spoken."}}]},
        {"role": "user", "parts": [{"fileData": {"fileUri": "files/1"}}]},
    ]
    assert outcome(spelled({"systemInstruction": {"parts": [{"text": "Be brief."}]}, "contents": contents})) == [
        ("system", "Be brief."),
        ("user", "Where?"),
        ("document", "Hi"),
        ("assistant", "Looking."),
        ("tool_call", CALLED),
        ("tool_call", "code_execution(print(1))"),
        ("tool", "1"),
        ("assistant", "New."),
        ("tool", "found"),
        ("tool", '{"a": "one\ntwo"}'),
        ("user", "Spoken."),
        "no text",
    ]


def test_gemini_results_keep_their_call_and_their_failure():
    parts = [
        {"functionResponse": {"id": "c", "name": "map", "response": {"error": "no map"}}},
        {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "oops"}},
    ]
    assert read_messages({"role": "user", "parts": parts}) == [
        Message("tool", "no map", name="map", call_id="c", failed=True),
        Message("tool", "oops", name="code_execution", failed=True),
    ]


def test_the_arguments_of_generate_content_are_a_request(outcome):
    request = {"model": "m", "contents": ["Look ", {"text": "here."}], "config": {"system_instruction": "Be brief."}}
    assert outcome(request) == [("system", "Be brief."), ("user", "Look here.")]


def test_gemini_responses_give_their_first_candidate_and_continue_one_conversation(read):
    candidates = [{"content": {"role": "model", "parts": [{"text": text}]}} for text in ("Hi", "Ho")]
    response = {"candidates": candidates, "createTime": "2024-03-15T09:00:00Z"}
    responses = [response, {"candidates": [{"finishReason": "SAFETY"}]}, {"promptFeedback": {}}, response]
    dated = Message("assistant", "Hi", timestamp=datetime(2024, 3, 15, 9, tzinfo=UTC))
    other, empty = "another answer to the same turn", "empty message"
    skips = [Skipped(reason, f"messages[{at}]") for at, reason in enumerate((other, empty, empty, other))]
    assert read_messages(responses) == [dated, *skips[:3], dated, skips[3]]
    assert read_messages(candidates[0]) == [Message("assistant", "Hi")]
    got = read("log.jsonl", responses, source="s")
    assert (got.sources, got.texts, got.reasons) == (["s", "s"], ["Hi", "Hi"], [other, empty, empty, other])


@pytest.mark.parametrize(
    "value",
    [{"name": "bike", "parts": ["wheel"]}, {"id": 1, "contents": "A page."}, {"candidates": [{"name": "Ada"}]}],
)
def test_other_json_with_geminis_keys_is_not_a_chat(read, value):
    with pytest.raises(InputError, match="unknown JSON shape"):
        read("data.json", value)


def test_every_piece_of_a_stream_asks_for_the_finished_message():
    deltas = [{"role": "assistant", "content": "He"}, {"content": "llo"}, {}]
    chunks = [ChatCompletionChunk.construct(choices=[{"index": 0, "delta": delta}]) for delta in deltas]
    events = [model.construct(type=kind) for model, kind in types_in(ResponseStreamEvent) if kind != "error"]
    events += [model.construct(type=kind) for model, kind in types_in(RawMessageStreamEvent)]
    pieces = [*chunks, *events, chunks[1].choices[0], TextDelta(type="text_delta", text="He")]
    pieces += [piece.model_dump() for piece in pieces] + [chunk.choices[0].delta for chunk in chunks]
    pieces += [*deltas[1:], {"object": "chat.completion.chunk", "choices": []}]
    for piece in pieces:
        with pytest.raises(InputError, match="pass the finished message"):
            read_messages(piece)


def test_a_delta_in_a_file_is_a_bad_record(read):
    got = read("log.jsonl", [{"role": "user", "content": "Hi"}, {"choices": [{"delta": {"content": "He"}}]}])
    assert (got.texts, got.reasons) == (["Hi"], ["bad record"])
    assert "pass the finished message" in got.skips[0].where


def test_parts_and_types_of_other_programs_take_no_text_away(db, tmp_path):
    (tmp_path / "log.jsonl").write_text('{"role": "user", "message": "Hello.", "parts": ["a"]}')
    db.add_file(tmp_path / "log.jsonl", source="log")
    assert [message.content for message in db.messages("log")] == ["Hello."]
    with pytest.raises(prismdb.InputError, match="needs 'content'"):
        db.add({"role": "user", "type": "comment", "text": "Hello."})
