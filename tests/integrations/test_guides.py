"""The examples of the pages on agents, frameworks and answers, with the real clients and the real embedding model."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from agents import set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.language_models import FakeListChatModel
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from prismdb.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def reply(content=None, **more):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content, **more}, "finish_reason": "stop"}]}


@pytest.fixture
def run_page(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    set_tracing_disabled(True)
    names = {}

    def run(page):
        for block in blocks(page, "python"):
            exec(block, names)
        return names

    yield run
    names["db"].close()


def test_the_agent_loop_uses_a_tool_and_recalls_an_old_turn(run_page, server):
    chat = run_page("agents.md")["chat"]
    call = {"id": "c1", "type": "function", "function": {"name": "stock", "arguments": '{"item": "rye"}'}}
    server.replies += [reply("Fine.")] * 5 + [reply(tool_calls=[call]), reply("Twelve kilos."), reply("1,450 euros.")]
    for said in ("The rent is 1,450 euros.", "Nice weather.", "I like jazz.", "My bike is red.", "Good night."):
        chat(said)
    assert chat("How much rye is left?") == "Twelve kilos."
    chat("What did I say the rent was?")

    before, last = (request for _, _, request in server.requests[-2:])
    assert (before["model"], last["model"]) == ("gpt-5", "gpt-5-nano")
    assert "The rent is 1,450 euros." in last["messages"][1]["content"]
    assert {"role": "user", "content": "I like jazz."} not in last["messages"]
    assert last["messages"][-4]["tool_calls"] == [call]
    assert last["messages"][-3] == {"role": "tool", "tool_call_id": "c1", "content": "12 kg"}


def test_the_sdks_agent_remembers_across_conversations(run_page):
    assist = run_page("frameworks.md")["assist"]
    asking = function_call("recall_memory", {"question": "What pet do I have?"}, call_id="c1")
    model = ScriptedModel([[assistant_message("Nice.")], [asking], [assistant_message("A beagle.")]])
    asyncio.run(assist("ana", "monday", "My dog is a beagle.", model))
    assert asyncio.run(assist("ana", "friday", "Guess my pet.", model)) == "A beagle."
    assert "My dog is a beagle." in model.last_call.input[-1]["output"]


def test_the_other_frameworks_share_a_users_memory(run_page):
    class Model(FakeListChatModel):
        def bind_tools(self, tools, **options):
            return self

    def repeat(messages, info):
        return ModelResponse([TextPart(str(messages))])

    page = run_page("frameworks.md")
    assert page["chat"]("ana", "monday", "My dog is a beagle.", Model(responses=["Nice."])) == "Nice."
    assert "beagle" in page["ask"]("ana", "friday", "What pet do I have?", FunctionModel(repeat))
    assert "beagle" not in page["ask"]("bob", "friday", "What pet do I have?", FunctionModel(repeat))


def test_the_clients_configuration_is_a_valid_command():
    (as_json,) = blocks("agents.md", "json")
    entry = json.loads(as_json)["mcpServers"]["memory"]
    name, *arguments = entry["args"]
    assert main.get_command(None, name).make_context(name, arguments).params["scope"] == "ana"


def test_the_answer_example_cites_its_quote(run_page, server):
    server.replies.append(reply("You live in Berlin [1]."))
    assert [quote.text for quote in run_page("answers.md")["answer"].citations] == ["I moved to Berlin in May."]
