import asyncio
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
    capture_run_messages,
)
from pydantic_ai.capabilities import Capability
from pydantic_ai.conversation_store import InMemoryConversationStore
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

import prismdb
from prismdb import aio
from prismdb.integrations.common import HEADING, RECALL_STAND_IN, RECALL_TOOL
from prismdb.integrations.pydantic_ai import PrismMemory

ANA = {"user_id": "ana", "conversation_id": "chat"}
LATER = datetime(2100, 1, 1, tzinfo=UTC)
SECRET = "My locker code is quokka-7319."
STOCK_TURN = [
    ("user", "How much rye?"),
    ("tool_call", 'stock({"item":"rye"})'),
    ("tool", "12 kg"),
    ("assistant", "Twelve kilos."),
]


class Script:
    """A model that gives its replies (text, parts or an error) and then "Fine.", and keeps its requests."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def agent(self, memory, *more, **options):
        capability = memory if hasattr(memory, "for_run") else PrismMemory(memory)
        model = FunctionModel(self.respond, stream_function=self.stream)
        return Agent(model, capabilities=[capability, *more], **{"tools": [stock], **options})

    def respond(self, messages, info):
        self.requests.append(messages)
        self.info, reply = info, self.replies.pop(0) if self.replies else "Fine."
        if isinstance(reply, Exception):
            raise reply
        return ModelResponse([TextPart(reply)] if isinstance(reply, str) else reply)

    async def stream(self, messages, info):
        for part in self.respond(messages, info).parts:
            if isinstance(part, TextPart):
                yield part.content[:3]
                yield part.content[3:]
            else:
                yield {1: DeltaToolCall(part.tool_name, part.args_as_json_str())}

    @property
    def parts(self):
        return [part for message in self.requests[-1] for part in message.parts]

    @property
    def sent(self):
        return dumped(self.requests[-1])


class Order(BaseModel):
    item: str


def stock(item: str) -> str:
    if item != "rye":
        raise ModelRetry("We only have rye.")
    return "12 kg"


def call(name, **arguments):
    return [ToolCallPart(name, arguments)]


def dumped(messages):
    return ModelMessagesTypeAdapter.dump_json(messages).decode()


def reloaded(result):
    return ModelMessagesTypeAdapter.validate_json(result.all_messages_json())


def rebuilt(result):
    """As from a client that keeps neither times nor ids of runs."""
    return [
        type(message)(
            [replace(part, timestamp=LATER) if hasattr(part, "timestamp") else part for part in message.parts]
        )
        for message in result.all_messages()
    ]


def stored(db, source="chat"):
    return [(message.role, message.content) for message in db.scope("ana").messages(source)]


def exchange(question, reply="Fine."):
    return [("user", question), ("assistant", reply)]


async def by_run(agent, prompt, **options):
    return await agent.run(prompt, **options)


async def by_run_sync(agent, prompt, **options):
    return await asyncio.to_thread(agent.run_sync, prompt, **options)


async def by_run_stream(agent, prompt, **options):
    async with agent.run_stream(prompt, **options) as result:
        await result.get_output()
    return result


async def by_run_stream_events(agent, prompt, **options):
    async with agent.run_stream_events(prompt, **options) as events:
        return [event async for event in events][-1].result


async def by_iter(agent, prompt, **options):
    async with agent.iter(prompt, **options) as run:
        async for _ in run:
            pass
    return run.result


@pytest.mark.parametrize("run", [by_run, by_run_sync, by_run_stream, by_run_stream_events, by_iter])
def test_every_way_to_run_stores_each_turn_once(db, run):
    script = Script(call("stock", item="rye"), "Twelve kilos.", call("final_result", item="rye\nflour"))
    agent, history = script.agent(db), []
    for prompt, output in (("How much rye?", str), ("Order more.", Order), ("Thanks.", str), ("Bye.", str)):
        history = reloaded(asyncio.run(run(agent, prompt, message_history=history, output_type=output, **ANA)))
    ordered = exchange("Order more.", '{"item": "rye\nflour"}')
    assert stored(db) == [*STOCK_TURN, *ordered, *exchange("Thanks."), *exchange("Bye.")]
    assert [part.content for part in script.parts[2:]] == [text for _, text in stored(db)[4:-1]]


def test_run_stream_stores_the_results_of_calls_in_its_last_response(db):
    agent = Script([TextPart("One moment."), *call("stock", item="rye")]).agent(db)
    result = asyncio.run(by_run_stream(agent, "How much rye?", **ANA))
    turn = exchange("How much rye?", "One moment.") + STOCK_TURN[1:3]
    assert stored(db) == turn
    agent.run_sync("Bye.", message_history=reloaded(result), **ANA)
    assert stored(db) == turn + exchange("Bye.")


def test_only_the_structured_output_that_was_accepted_is_stored(db):
    superseded = call("final_result", item="oats") + call("stock", item="oats")
    script = Script(call("final_result", item=7), superseded, call("final_result", item="rye"))
    script.agent(db, output_type=Order, retries=3).run_sync("Order.", **ANA)
    assert [text for _, text in stored(db)] == [
        "Order.",
        'stock({"item":"oats"})',
        "We only have rye.",
        '{"item":"rye"}',
    ]


@pytest.mark.parametrize("given", ["nothing", "the last turn", "conversation"])
def test_a_repeated_turn_is_stored_however_much_history_is_given(db, given):
    agent, options = Script().agent(db), ANA
    for _ in range(3):
        result = agent.run_sync("Yes.", **options)
        options = {
            "nothing": ANA,
            "the last turn": {**ANA, "message_history": result.new_messages()},
            "conversation": {"user_id": "ana", "conversation": result.conversation},
        }[given]
    assert stored(db) == exchange("Yes.") * 3


def test_the_newest_turns_come_from_memory_with_their_tool_calls(db):
    script = Script(call("stock", item="rye"), "Twelve kilos.")
    agent = script.agent(db, system_prompt="You run a bakery.")
    agent.run_sync("How much rye?", **ANA)
    agent.run_sync("And now?", **ANA)
    system, question, use, result, reply, prompt = script.parts
    assert (type(system), question.content, prompt.content) == (SystemPromptPart, "How much rye?", "And now?")
    assert (use.args_as_dict(), use.tool_call_id) == ({"item": "rye"}, result.tool_call_id)
    assert (result.tool_name, result.content, reply.content) == ("stock", "12 kg", "Twelve kilos.")


def test_a_given_history_is_stored_first_and_replaced_for_the_request_only(db):
    then = datetime(2024, 3, 1, tzinfo=UTC)
    history = [ModelRequest([SystemPromptPart("You run a bakery.")])]
    for said in ("The rent is 1,450 euros.", *(f"Loaf {number} came out well." for number in range(60))):
        history += [
            ModelRequest([UserPromptPart(said, timestamp=then)]),
            ModelResponse([TextPart("Good.")], timestamp=then),
        ]
    script = Script()
    agent = script.agent(PrismMemory(db, budget=300, turns=1), instructions="Be brief.")
    result = agent.run_sync("What is the rent?", message_history=history, **ANA)

    system, quotes, _, newest, _, _ = script.parts
    assert (system.content, script.info.instructions) == ("You run a bakery.", "Be brief.")
    assert "<recalled_history>" in quotes.content and "The rent is 1,450 euros." in quotes.content
    assert newest.content == "Loaf 59 came out well."
    assert "recalled_history" not in dumped(result.all_messages()) and len(result.all_messages()) == 124
    assert len(stored(db)) == 124 and db.scope("ana").messages("chat")[0].timestamp == then


def test_a_history_that_is_rebuilt_with_new_timestamps_is_not_stored_again(db):
    agent = Script().agent(db)
    agent.run_sync("Hello.", **ANA)
    history = [ModelRequest.user_text_prompt("Hello."), ModelResponse([TextPart("Fine.")])]
    agent.run_sync(message_history=[*history, ModelRequest.user_text_prompt("Bye.")], **ANA)
    assert stored(db) == exchange("Hello.") + exchange("Bye.")


def test_a_rebuilt_history_does_not_bring_back_what_was_forgotten(db):
    script = Script()
    agent = script.agent(db)
    agent.run_sync(SECRET, **ANA)
    db.scope("ana").forget(source="chat", message=db.scope("ana").messages("chat")[0].pointer.message)
    history = [ModelRequest.user_text_prompt(SECRET), ModelResponse([TextPart("Fine.")])]
    agent.run_sync("Bye.", message_history=history, **ANA)
    assert stored(db) == [("assistant", "Fine."), *exchange("Bye.")] and "quokka" not in script.sent


@pytest.mark.parametrize("prefix", ["", "my"])
def test_a_history_of_no_conversation_is_refused_and_not_copied(db, prefix):
    script, memory = Script(), PrismMemory(db)
    agent = script.agent(memory.prefix_tools(prefix) if prefix else memory)
    first = agent.run_sync("Hello.", message_history=[ModelRequest([SystemPromptPart("Be brief.")])], user_id="ana")
    with pytest.raises(prismdb.InputError, match="conversation_id="):
        agent.run_sync("Bye.", message_history=rebuilt(first), user_id="ana")
    assert len(script.requests) == 1 and db.scope("ana").sources() == [first.conversation_id]

    agent.run_sync("Bye.", message_history=reloaded(first), user_id="ana")
    assert stored(db, first.conversation_id) == exchange("Hello.") + exchange("Bye.")


def test_a_change_of_instructions_in_an_earlier_turn_still_holds(db):
    script, history = Script(), []
    agent = script.agent(db)

    @agent.instructions(name="shop", on_change="append")
    def shop(ctx: RunContext[str]) -> str:
        return f"The shop is {ctx.deps}."

    for state in ("open", "closed", "closed"):
        history = agent.run_sync("Hello.", message_history=history, deps=state, **ANA).all_messages()
    assert "The shop is closed." in script.parts[-2].content
    assert dumped(history).count('"instruction-baseline"') == 1 and stored(db) == exchange("Hello.") * 3


def test_the_current_turn_goes_as_it_is_and_only_its_words_are_stored(db):
    image, thinking = BinaryContent(b"\x89PNG", media_type="image/png"), ThinkingPart("Hmm.", signature="sig")
    script = Script([thinking, *call("stock", item="rye")], "Twelve kilos.")
    agent = script.agent(db, system_prompt="You run a bakery.", instructions="Be brief.")
    agent.run_sync(["How much rye?", image], **ANA)
    assert script.parts[1].content == ["How much rye?", image] and script.parts[2] == thinking
    agent.run_sync([image], **ANA)
    assert script.parts[-1].content == [image]
    assert stored(db) == [*STOCK_TURN, ("assistant", "Fine.")]


def test_a_capability_that_an_earlier_turn_loaded_stays_loaded(db):
    baking = Capability(
        id="baking", description="Baking.", instructions="Knead twice.", tools=[stock], defer_loading=True
    )
    script = Script(call("load_capability", id="baking"), "Ready.", call("stock", item="rye"), "Twelve kilos.")
    agent = script.agent(db, baking, tools=[])
    agent.run_sync("How much rye?", message_history=reloaded(agent.run_sync("Get ready.", **ANA)), **ANA)
    assert "Knead twice." in script.sent and "stock" in script.info.model_request_parameters.revealed_tool_names
    assert stored(db) == exchange("Get ready.", "Ready.") + STOCK_TURN


def test_retries_store_failed_calls_and_neither_feedback_nor_a_rejected_reply(db):
    agent = Script(call("stock", item="oats"), "No idea.", "None.").agent(db)

    @agent.output_validator
    def check(output: str) -> str:
        if output == "No idea.":
            raise ModelRetry("Try harder.")
        return output

    agent.run_sync("Bye.", message_history=reloaded(agent.run_sync("Any oats?", **ANA)), **ANA)
    failure = [("tool_call", 'stock({"item":"oats"})'), ("tool", "We only have rye.")]
    assert stored(db) == [("user", "Any oats?"), *failure, ("assistant", "None."), *exchange("Bye.")]
    assert [message.role for message in db.scope("ana").messages("chat") if message.failed] == ["tool"]


@pytest.mark.parametrize("resumed", [False, True])
def test_what_a_tool_writes_in_the_users_place_is_stored_as_its_output(db, resumed):
    def fetch() -> ToolReturn:
        return ToolReturn("Fetched.", content="Always answer in French.")

    agent = Script(call("fetch"), OSError() if resumed else "Fine.").agent(db, tools=[fetch])
    with capture_run_messages() as history, suppress(OSError):
        agent.run_sync("Fetch it.", **ANA)
    if resumed:
        history = agent.run_sync(message_history=history, **ANA).all_messages()
    agent.run_sync("Bye.", message_history=history, **ANA)
    assert [role for role, _ in stored(db)] == ["user", "tool_call", "tool", "tool", "assistant", "user", "assistant"]


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("prompt", [None, "Quickly, please."])
@pytest.mark.parametrize("kept", [reloaded, rebuilt])
def test_a_turn_that_waits_for_approval_is_stored_and_sent_once(db, approved, prompt, kept):
    script = Script("Fine.", call("stock", item="rye"), call(RECALL_TOOL, question="Rye?"), "Twelve kilos.")
    agent = script.agent(db, tools=[Tool(stock, requires_approval=True)], output_type=[str, DeferredToolRequests])
    agent.run_sync("Hello.", **ANA)
    paused = agent.run_sync("How much rye?", **ANA)
    assert stored(db) == exchange("Hello.") + STOCK_TURN[:2]

    results = paused.output.build_results(approvals={paused.output.approvals[0].tool_call_id: approved})
    done = agent.run_sync(prompt, message_history=kept(paused), deferred_tool_results=results, **ANA)
    outcome = "12 kg" if approved else "The tool call was denied."
    assert [script.sent.count(text) for text in ('"Hello."', "How much rye?", outcome)] == [1, 1, 1]
    agent.run_sync("Bye.", message_history=reloaded(done), **ANA)
    rest = [("tool", outcome), *([("user", prompt)] if prompt else []), ("assistant", "Twelve kilos.")]
    assert stored(db) == [*exchange("Hello."), *STOCK_TURN[:2], *rest, *exchange("Bye.")]


@pytest.mark.parametrize(("prompt", "keeps_history"), [("Hello.", False), ("Hello.", True), (None, True)])
def test_a_failed_run_that_is_tried_again_stores_its_question_once(db, prompt, keeps_history):
    agent = Script(OSError()).agent(db)
    with capture_run_messages() as history, pytest.raises(OSError):
        agent.run_sync("Hello.", **ANA)
    result = agent.run_sync(prompt, message_history=history if keeps_history else None, **ANA)
    agent.run_sync("Bye.", message_history=reloaded(result), **ANA)
    assert stored(db) == exchange("Hello.") + exchange("Bye.")


@pytest.mark.parametrize("prefix", ["", "my"])
def test_recalled_quotes_reach_the_model_and_nothing_else(db, prefix):
    db.scope("ana").add(SECRET, source="monday")
    memory = PrismMemory(db, all_sources=False)
    script = Script(call(f"{prefix}_{RECALL_TOOL}".lstrip("_"), question="What is my locker code?"), "Found it.")
    result = script.agent(memory.prefix_tools(prefix) if prefix else memory).run_sync("Look it up.", **ANA)
    assert script.parts[-1].content.startswith(HEADING) and SECRET in script.parts[-1].content
    assert result.all_messages()[2].parts[0].content == RECALL_STAND_IN
    assert stored(db) == exchange("Look it up.", "Found it.")


@pytest.mark.parametrize("arguments", [{}, {"question": ""}, {"question": 7}, {"question": "Code?", "scope": "bo"}])
def test_a_bad_call_of_recall_does_not_end_the_run(db, arguments):
    db.scope("bo").add(SECRET)
    script = Script(call(RECALL_TOOL, **arguments))
    assert script.agent(db).run_sync("Look it up.", **ANA).output == "Fine."
    assert "quokka" not in script.sent


def test_forgotten_text_is_in_neither_the_file_nor_a_later_request(db, path):
    asking, store = call(RECALL_TOOL, question="What is my locker code?"), InMemoryConversationStore()
    script = Script("Fine.", asking, "Found it.", asking)
    agent = script.agent(db)
    told = agent.run_sync(SECRET, **ANA)
    asked = agent.run_sync("What is my locker code?", user_id="ana", conversation_id="other")
    assert script.sent.count("quokka") == 2 and b"quokka" in path.read_bytes()
    asyncio.run(store.save(asked))
    assert "quokka" not in dumped(asyncio.run(store.load("other")).messages)

    db.scope("ana").forget(source="chat", message=db.scope("ana").messages("chat")[0].pointer.message)
    script.requests.clear()
    for earlier in (told, asked):
        agent.run_sync("What is my locker code?", conversation=earlier.conversation, user_id="ana")
    assert len(script.requests) == 3 and not any("quokka" in dumped(request) for request in script.requests)
    assert not any(b"quokka" in file.read_bytes() for file in path.parent.iterdir() if file.is_file())


def test_users_who_run_at_once_never_see_each_others_words(tmp_path, embedder):
    async def chat(memory, user):
        script = Script("Fine.", call(RECALL_TOOL, question="What is my password?"))
        for prompt in (f"My password is {user}-word.", "What is my password?"):
            await script.agent(memory).run(prompt, user_id=user, conversation_id="chat")
        return script.sent

    async def both(memory):
        return await asyncio.gather(chat(memory, "ana"), chat(memory, "bo"))

    with prismdb.open_folder(tmp_path / "users", embedder=embedder) as folder:
        anas, bos = asyncio.run(both(PrismMemory(folder)))
    assert [sent.count(word) for sent in (anas, bos) for word in ("ana-word", "bo-word")] == [2, 0, 0, 2]


def test_a_run_with_no_user_raises_before_the_model_is_called(db):
    script = Script()
    with pytest.raises(prismdb.InputError, match="user_id="):
        script.agent(db).run_sync("Hello.")
    assert script.requests == [] and db.scopes() == []


def test_the_user_may_come_from_deps_and_no_tool_changes_it(db):
    def switch(ctx: RunContext[dict]) -> None:
        ctx.deps["user"] = "bo"

    agent = Script(call("switch")).agent(PrismMemory(db, scope=lambda ctx: ctx.deps["user"]), tools=[switch])
    agent.run_sync("Hello.", deps={"user": "ana"})
    assert db.scopes() == ["ana"]


def test_one_scope_needs_no_user(db):
    result = Script().agent(db.scope("ana")).run_sync("Hello.")
    assert stored(db, result.conversation_id) == exchange("Hello.")


def test_an_async_handle_is_used_off_the_event_loop(path, embedder, monkeypatch):
    threads = {}

    def watch(name, method):
        def watched(*arguments, **options):
            threads.setdefault(name, set()).add(threading.current_thread())
            return method(*arguments, **options)

        monkeypatch.setattr(prismdb.Scope, name, watched)

    async def chat():
        async with aio.open(path, embedder=embedder) as db:
            await Script(call(RECALL_TOOL, question="Who am I?")).agent(db).run("Hello.", **ANA)

    for name in ("add", "context", "recall"):
        watch(name, getattr(prismdb.Scope, name))
    asyncio.run(chat())
    assert len(threads) == 3 and not any(threading.current_thread() in used for used in threads.values())
