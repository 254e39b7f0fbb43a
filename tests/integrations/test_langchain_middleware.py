import asyncio
import pickle
import threading
from contextlib import nullcontext
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, PIIMiddleware, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import prismdb
from prismdb.integrations.langchain import PrismMiddleware

ANA = {"user_id": "ana"}


class Scripted(BaseChatModel):
    """Gives its `replies` in turn, and then "Fine."."""

    replies: list
    prompts: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.prompts.append(messages)
        reply = self.replies.pop(0) if self.replies else "Fine."
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])

    def _stream(self, messages, *arguments, **options):
        reply = self._generate(messages).generations[0].message
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content[:2], tool_calls=reply.tool_calls))
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content[2:]))

    @property
    def last(self):
        return "\n".join(message.text for message in self.prompts[-1])


@tool
def pay(amount: int) -> str:
    """Pay."""
    return f"Paid {amount}."


def calling(name, text="", **arguments):
    return AIMessage(text, tool_calls=[{"name": name, "args": arguments, "id": f"call_{name}"}])


def agent_on(memory, *replies, middleware=(), checkpointer=True, **options):
    model, saver = Scripted(replies=list(replies), prompts=[]), InMemorySaver() if checkpointer else None
    middleware = [PrismMiddleware(memory, **options), *middleware]
    return create_agent(model, [pay], system_prompt="Be brief.", middleware=middleware, checkpointer=saver), model


def thread(name="chat"):
    return {"configurable": {"thread_id": name}}


def say(agent, text, name="chat", context=ANA):
    return agent.invoke({"messages": [text] if isinstance(text, str) else text}, thread(name), context=context)


def stored(db, source="chat"):
    assert db.scope("ana").stats()["revisions"] == 0
    return [message.content for message in db.scope("ana").messages(source)]


@pytest.mark.parametrize("way", ["checkpointer", "only the question", "the whole history"])
def test_each_turn_is_stored_once_and_old_ones_are_quoted_not_replayed(db, way):
    agent, model = agent_on(db, checkpointer=way == "checkpointer")
    said, history = (
        ["Hi.", "Hi.", "The rent is 1450.", "I like jazz.", "Nice day.", "Good night.", "What is the rent?"],
        [],
    )
    for text in said:
        say(agent, [*history, {"role": "user", "content": text}] if way == "the whole history" else text)
        history += [{"role": "user", "content": text}, {"role": "assistant", "content": "Fine."}]
    assert stored(db) == [message["content"] for message in history]
    texts = [message.text for message in model.prompts[-1]]
    assert texts[0] == "Be brief." and "The rent is 1450." in texts[1]
    assert texts[-5:] == ["Nice day.", "Fine.", "Good night.", "Fine.", "What is the rent?"]
    assert len(texts) == 8 and model.last.count("What is the rent?") == 1


@pytest.mark.parametrize("way", ["invoke", "stream", "astream"])
def test_a_tool_loop_is_sent_as_it_is_and_stored_once(db, way):
    agent, model = agent_on(db, calling("pay", "One moment.", amount=5), "Done.")
    arguments, options = ({"messages": ["Pay it."]}, thread()), {"context": ANA, "stream_mode": "messages"}

    async def streamed():
        return [chunk async for chunk in agent.astream(*arguments, **options)]

    asyncio.run(streamed()) if way == "astream" else list(getattr(agent, way)(*arguments, **options))
    assert stored(db) == ["Pay it.", "One moment.", 'pay({"amount": 5})', "Paid 5.", "Done."]
    assert [message.text for message in model.prompts[-1]] == ["Be brief.", "Pay it.", "One moment.", "Paid 5."]
    say(agent, "Thanks.")
    assert model.prompts[-1][2].tool_calls[0]["args"] == {"amount": 5}


def test_an_interrupt_and_a_rerun_from_a_checkpoint_store_nothing_twice(db):
    approval = HumanInTheLoopMiddleware({"pay": True})
    agent, model = agent_on(db, calling("pay", amount=500), "Done.", "Done.", middleware=[approval])
    assert "__interrupt__" in say(agent, "Pay it.")
    assert stored(db) == ["Pay it."]
    edit = {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 5}}}
    agent.invoke(Command(resume={"decisions": [edit]}), thread(), context=ANA)
    once = stored(db)
    assert len(once) == 4 and "Paid 5." in once[2]
    before_reply = next(each for each in agent.get_state_history(thread()) if each.next == ("model",))
    agent.invoke(None, before_reply.config, context=ANA)
    assert stored(db) == once
    assert "Done." not in model.last


def test_the_tool_recalls_this_users_words_and_no_checkpoint_keeps_them(db, path):
    db.scope("ana").add("The locker code is quetzal.", source="earlier")
    db.scope("bob").add("The locker code is walrus.", source="earlier")
    agent, model = agent_on(db, calling("recall_memory", question="locker code", scope="bob"), all_sources=False)
    say(agent, "What is the locker code?")
    assert "quetzal" in model.prompts[-1][-1].text and "walrus" not in model.last
    assert model.last.count("What is the locker code?") == 1
    assert stored(db) == ["What is the locker code?", "Fine."]
    assert b"quetzal" not in pickle.dumps([each.values for each in agent.get_state_history(thread())])
    db.scope("ana").forget_source("earlier")
    assert b"quetzal" not in path.read_bytes()


@pytest.mark.parametrize("erase", ["message", "scope"])
def test_what_is_forgotten_is_neither_sent_nor_stored_again_from_the_checkpoint(db, path, erase):
    agent, model = agent_on(db)
    question = say(agent, "My bird is a quetzal.")["messages"][0]
    db.forget_scope("ana") if erase == "scope" else db.scope("ana").forget(source="chat", message=question.id)
    for _ in range(2):
        say(agent, "What is my bird?")
    assert "quetzal" not in model.last and b"quetzal" not in path.read_bytes()
    assert stored(db)[-4:] == ["What is my bird?", "Fine."] * 2


def test_a_client_that_resends_part_of_the_text_neither_doubles_it_nor_brings_it_back(db, path):
    agent, _ = agent_on(db, calling("pay", amount=5), checkpointer=False)
    history = []
    for text in ("Pay the quetzal.", "Two.", "Three.", "Four.", "Five.", "Six."):
        if text == "Five.":
            assert len(stored(db)) == 10
            db.scope("ana").forget_source("chat")
        say(agent, [*(history if text > "Five" else history[-3:]), ("user", text)])
        history += [("user", text), ("assistant", "Fine.")]
    assert stored(db) == ["Five.", "Fine.", "Six.", "Fine."]
    assert b"quetzal" not in path.read_bytes()


def test_the_model_is_not_shown_a_branch_that_was_left(db):
    agent, model = agent_on(db, "Hello.", "Booked Paris.", "Booked Rome.")
    say(agent, "Hi.")
    fork = agent.get_state(thread()).config
    say(agent, "Book Paris.")
    paris = agent.get_state(thread()).config
    agent.invoke({"messages": ["Book Rome."]}, fork, context=ANA)
    assert "Hello." in model.last and "Paris" not in model.last
    agent.invoke({"messages": ["And now?"]}, paris, context=ANA)
    assert "Booked Paris." in model.last and "Rome" not in model.last


def test_a_second_reply_replaces_the_first_in_later_prompts(db):
    agent, model = agent_on(db, "First.", "Second.")
    say(agent, "Hi.")
    agent.invoke(
        None, next(each for each in agent.get_state_history(thread()) if each.next == ("model",)).config, context=ANA
    )
    say(agent, "Thanks.")
    assert [message.text for message in model.prompts[-1][1:]] == ["Hi.", "Second.", "Thanks."]


def test_turns_trimmed_from_the_middle_and_messages_added_by_hand_are_still_sent(db):
    agent, model = agent_on(db, checkpointer=False)
    history = []
    for text in ("Hi.", "The rent is 1450.", "Three.", "Four."):
        history = say(agent, [*history[:1], *history[1:][-2:], text])["messages"]
    db.scope("ana").add({"role": "assistant", "content": "An operator here."}, source="chat")
    say(agent, [*history, "What is the rent?"])
    assert "1450" in model.last and "operator" in model.last


@pytest.mark.parametrize("then", [["Pay Bob."], ["Pay Bob.", "Hello?"]])
def test_a_failed_run_does_not_double_its_question(db, then):
    agent, _ = agent_on(db, None, checkpointer=False)
    with pytest.raises(ValueError, match="message"):
        say(agent, "Pay Bob.")
    say(agent, then)
    assert stored(db) == [*then, "Fine."]


@pytest.mark.parametrize("failures", [1, 2])
def test_a_turn_that_a_client_resumes_under_new_ids_is_kept_and_sent_once(db, failures):
    replies = "Hello.", calling("pay", "One moment.", amount=5), *[None] * failures, "Done."
    agent, model = agent_on(db, *replies, checkpointer=False)
    say(agent, "Hi.")
    for attempt in range(failures + 1):
        begun = [calling("pay", "One moment.", amount=5), ToolMessage("Paid 5.", tool_call_id="call_pay")]
        with pytest.raises(ValueError, match="message") if attempt < failures else nullcontext():
            say(agent, ["Hi.", ("assistant", "Hello."), "Pay it.", *(begun if attempt else [])])
    assert stored(db) == ["Hi.", "Hello.", "Pay it.", "One moment.", 'pay({"amount": 5})', "Paid 5.", "Done."]
    assert [model.last.count(text) for text in ("Hello.", "Pay it.", "Paid 5.")] == [1, 1, 1]


def test_a_history_that_first_comes_in_the_middle_of_a_turn_is_stored_and_sent(db):
    agent, model = agent_on(db, checkpointer=False)
    begun = ["Pay it.", calling("pay", amount=5), ToolMessage("Paid 5.", tool_call_id="call_pay")]
    say(agent, ["The rent is 1450.", ("assistant", "Noted."), *begun])
    assert "1450" in model.last and stored(db)[:3] == ["The rent is 1450.", "Noted.", "Pay it."]


def test_two_people_who_say_the_same_are_both_kept(db):
    agent, _ = agent_on(db)
    say(agent, [HumanMessage("Yes.", name=name) for name in ("Ana", "Bo")])
    assert [message.name for message in db.scope("ana").messages("chat")] == ["Ana", "Bo", None]


def test_a_tool_that_really_ran_again_is_kept_twice(db):
    calls = [AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": 5}, "id": name}]) for name in "ab"]
    agent, _ = agent_on(db, calls[0], None, calls[1], checkpointer=False)
    with pytest.raises(ValueError, match="message"):
        say(agent, "Pay it.")
    say(agent, "Pay it.")
    assert stored(db).count("Paid 5.") == 2


def test_all_of_the_users_latest_messages_are_sent_as_they_are(db):
    agent, model = agent_on(db)
    image = [{"type": "text", "text": "A bill. " * 3000}, {"type": "image", "url": "http://127.0.0.1/bill.png"}]
    say(agent, [("user", image), ("user", "What is the total?")])
    assert [message.content for message in model.prompts[-1][1:]] == [image, "What is the total?"]


def test_a_summary_in_the_middle_of_a_turn_sends_no_call_twice(db):
    calls = [AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": n}, "id": f"c{n}"}]) for n in range(4)]
    summary = SummarizationMiddleware(Scripted(replies=[], prompts=[]), trigger=("messages", 5), keep=("messages", 2))
    agent, model = agent_on(db, *calls, middleware=[summary])
    say(agent, "Pay four times.")
    assert "summary" in model.last and model.last.count("Paid 3.") == 1
    assert len(stored(db)) == 10


@pytest.mark.parametrize("context", [None, {}, {"user_id": None}, {"user_id": ""}])
def test_a_run_without_a_user_is_refused(db, context):
    agent, model = agent_on(db)
    with pytest.raises(prismdb.InputError, match="names no user"):
        say(agent, "Hello.", context=context)
    assert (model.prompts, db.scopes()) == ([], [])


def test_the_scope_may_be_any_field_or_function_of_the_context_or_fixed(db):
    @dataclass
    class Context:
        tenant: int

    for memory, options in (
        (db, {"scope": "tenant"}),
        (db, {"scope": lambda c: f"t{c.tenant}"}),
        (db.scope("one"), {}),
    ):
        agent_on(memory, checkpointer=False, **options)[0].invoke({"messages": ["Hello."]}, context=Context(7))
    assert db.scopes() == ["7", "one", "t7"]
    assert db.scope("7").sources() == ["default"]


def test_other_middleware_redacts_first_and_its_summaries_are_no_ones_words(db):
    summary = SummarizationMiddleware(Scripted(replies=[], prompts=[]), trigger=("messages", 4), keep=("messages", 2))
    agent, _ = agent_on(
        db, "Write to x@example.org.", middleware=[PIIMiddleware("email", apply_to_output=True), summary]
    )
    for text in ("I am a@example.org.", "Two.", "Three.", "Four."):
        result = say(agent, text)
    assert "summary" in result["messages"][0].text
    assert stored(db) == [
        "I am [REDACTED_EMAIL].",
        "Write to [REDACTED_EMAIL].",
        "Two.",
        "Fine.",
        "Three.",
        "Fine.",
        "Four.",
        "Fine.",
    ]


def test_users_of_an_async_folder_are_served_apart_and_off_the_loop(tmp_path, embedder):
    threads = set()

    def scope(context):
        threads.add(threading.current_thread())
        return context["user_id"]

    async def main():
        async with prismdb.aio.open_folder(tmp_path / "memories", embedder=embedder) as folder:
            agent, _ = agent_on(folder, scope=scope)
            users = ["ana", "bob", "cyd"]
            await asyncio.gather(*(agent.ainvoke({"messages": [n]}, thread(n), context={"user_id": n}) for n in users))
            assert [await folder.scope(name).sources() for name in users] == [[name] for name in users]

    asyncio.run(main())
    assert threads and threading.current_thread() not in threads
