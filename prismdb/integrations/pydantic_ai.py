"""For Pydantic AI: a capability that stores each turn, and sends `context` in place of the earlier ones."""

import asyncio
import hashlib
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Self, TypeGuard
from uuid import uuid4

from pydantic import Field
from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import AgentDepsT

import prismdb
from prismdb.integrations import common
from prismdb.integrations.pydantic_ai_history import Record, records, turn_start, with_context

_ADVICE = "pass user_id= to the run, or give PrismMemory a function of the run's context as scope="


class PrismMemory(AbstractCapability[AgentDepsT]):
    """The run's user names the scope, and its conversation the source. `options` are those of `context`."""

    # Only a run's copy has these.
    _conversation: common.Conversation
    _results: list[ToolReturnPart]  # since the last request
    _resumed: list[str]  # the ids under which the turn is stored, if an earlier run began it

    def __init__(
        self,
        memory: common.Handle,
        *,
        scope: Callable[[RunContext[AgentDepsT]], object] = lambda ctx: ctx.user_id,
        budget: int = common.CONTEXT_BUDGET,
        recall_budget: int = common.RECALL_BUDGET,
        **options: Any,
    ) -> None:
        self.memory = memory
        self.scope = scope
        self.budget = budget
        self.recall_budget = recall_budget
        self.options = options

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec cannot hold an open database."""

    def get_toolset(self) -> FunctionToolset[AgentDepsT]:
        return FunctionToolset([Tool(_recall, name=common.RECALL_TOOL, description=common.RECALL_DESCRIPTION)])

    def get_default_conversation_id(self, run_id: str) -> str:
        """A random UUID, whose end shows that it was made up for this run. The run's context does not say so."""
        mark = _mark_of(run_id)
        return str(uuid4())[: -len(mark)] + mark

    async def for_run(self, ctx: RunContext[AgentDepsT]) -> Self:
        """The user is settled here, so that no tool can change it by changing `deps`."""
        scope = await asyncio.to_thread(common.scope_of, self.memory, self.scope(ctx), _ADVICE)
        run = copy(self)
        run._conversation = common.Conversation(
            scope, ctx.conversation_id or "", self.budget, self.recall_budget, self.options
        )
        run._results, run._resumed = [], []
        return run

    async def prepare_model_request(
        self, ctx: RunContext[AgentDepsT], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Any sooner, and the framework would record in the history what it missed in the shortened request."""
        self._results.clear()
        return replace(request_context, messages=await asyncio.to_thread(self._request, ctx, request_context.messages))

    async def after_tool_execute(
        self, ctx: RunContext[AgentDepsT], *, call: ToolCallPart, result: Any, **_: Any
    ) -> Any:
        value = result.return_value if isinstance(result, ToolReturn) else result
        self._results.append(ToolReturnPart(call.tool_name, value, call.tool_call_id, tool_kind=call.tool_kind))
        return result

    async def after_run(self, ctx: RunContext[AgentDepsT], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        messages = result.all_messages()
        if messages and isinstance(last := messages[-1], ModelResponse):
            # `run_stream` shows no hook the results of the calls in its last response.
            calls = {call.tool_call_id for call in last.tool_calls}
            results = [part for part in self._results if part.tool_call_id in calls]
            messages = [*messages, ModelRequest(results, run_id=ctx.run_id)]
        await asyncio.to_thread(self._save, ctx, messages)
        return result

    def _save(self, ctx: RunContext[AgentDepsT], messages: Sequence[ModelMessage]) -> None:
        """What came before this run was stored at its first request."""
        self._conversation.save([record for at, record in records(messages, ctx) if messages[at].run_id == ctx.run_id])

    def _request(self, ctx: RunContext[AgentDepsT], messages: Sequence[ModelMessage]) -> list[ModelMessage]:
        # What is stored comes from the run's history: `messages` may have other capabilities' edits.
        start, held = turn_start(ctx.messages, ctx.run_id), list(records(ctx.messages, ctx))
        if ctx.run_step == 1:
            self._take_history(ctx, [(at, each) for at, each in held if ctx.messages[at].run_id != ctx.run_id], start)
        turn = [each["id"] for at, each in held if at >= start] + self._resumed
        earlier = [each["id"] for at, each in held if at < start]
        question = "\n".join(each["content"] for at, each in held if at >= start and each["role"] == "user")
        context = self._conversation.context(question, turn, earlier)
        start = turn_start(messages, ctx.run_id)
        return with_context(messages[:start], context, list(self._with_quotes(messages[start:], turn)))

    def _take_history(self, ctx: RunContext[AgentDepsT], given: Sequence[tuple[int, Record]], turn_at: int) -> None:
        """A history that was rebuilt has new ids, so a resumed turn is found by its tool calls."""
        if _is_of_no_conversation(ctx):
            raise prismdb.InputError(
                "the run has a history but names no conversation, so there is no telling what of it is already stored "
                "or was forgotten: pass conversation_id= to the run, with an id of your own"
            )
        self._conversation.save((), [record for _, record in given])
        if calls := [call["id"] for at, record in given if at >= turn_at for call in record.get("tool_calls", ())]:
            self._resumed[:] = self._conversation.ids_of_turns_with(calls)

    def _with_quotes(self, turn: Sequence[ModelMessage], ids: Sequence[str]) -> Iterator[ModelMessage]:
        """Recall runs again for each request, so what is forgotten in the middle of a turn is gone from the next."""
        arguments: dict[str, dict[str, Any]] = {}
        for message in turn:
            if isinstance(message, ModelResponse):
                arguments = {call.tool_call_id: call.args_as_dict() for call in message.tool_calls}
                yield message
                continue
            parts = list(message.parts)
            for at, part in enumerate(parts):
                if _stands_in(part):
                    quotes = self._conversation.recall(arguments[part.tool_call_id]["question"], ids)
                    parts[at] = replace(part, content=quotes)
            yield replace(message, parts=parts)


async def _recall(question: Annotated[str, Field(description=common.QUESTION_DESCRIPTION)]) -> str:
    return common.RECALL_STAND_IN


def _mark_of(run_id: str) -> str:
    return hashlib.sha256(run_id.encode()).hexdigest()[:12]


def _is_of_no_conversation(ctx: RunContext[Any]) -> bool:
    """Whether the run was given replies, and neither they nor the caller say which conversation they are from."""
    replies = [message for message in ctx.messages if isinstance(message, ModelResponse)]
    is_new = (ctx.conversation_id or "").endswith(_mark_of(ctx.run_id or ""))
    return is_new and bool(replies) and not any(reply.conversation_id for reply in replies)


def _stands_in(part: object) -> TypeGuard[ToolReturnPart]:
    return (
        isinstance(part, ToolReturnPart)
        and part.tool_name.endswith(common.RECALL_TOOL)
        and part.content == common.RECALL_STAND_IN
    )
