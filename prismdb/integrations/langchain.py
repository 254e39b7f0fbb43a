"""For LangChain and LangGraph: a middleware that gives an agent its memory, and a retriever."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage, convert_to_messages
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.runtime import Runtime
from pydantic import Field

from prismdb.integrations import common
from prismdb.integrations.common import RECALL_STAND_IN, RECALL_TOOL, Conversation

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class PrismMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Stores each turn, sends `context` in place of the earlier ones, and offers the recall tool.

    `scope` is the field of the run's context that names the user, or a function of that context. The thread's id is the
    source. `options` are those of `context`.
    """

    def __init__(
        self,
        memory: common.Handle,
        *,
        scope: str | Callable[[Any], object] = "user_id",
        budget: int = common.CONTEXT_BUDGET,
        recall_budget: int = common.RECALL_BUDGET,
        **options: Any,
    ) -> None:
        self._memory, self._scope, self._settings = memory, scope, (budget, recall_budget, options)
        self.tools = [_recall_tool]

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        return handler(self._with_memory(request))

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Response:
        return await handler(await asyncio.to_thread(self._with_memory, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._conversation(runtime).save(_to_store(state["messages"][_question_at(state["messages"]) :]))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _conversation(self, runtime: Runtime[Any]) -> Conversation:
        context, scope = runtime.context, self._scope
        if callable(scope):
            user, advice = scope(context), "have `scope` return the user's name"
        else:
            user = context.get(scope) if isinstance(context, Mapping) else getattr(context, scope, None)
            advice = f"pass context={{{scope!r}: ...}} to the agent, also when you resume it"
        thread = get_config().get("configurable", {}).get("thread_id")
        source = "default" if thread is None else str(thread)
        return Conversation(common.scope_of(self._memory, user, advice), source, *self._settings)

    def _with_memory(self, request: Request) -> Request:
        """A reply is stored at the next step, once other middleware and the user have had their say on it."""
        conversation, held = self._conversation(request.runtime), request.state["messages"]
        asked = _question_at(held)
        has_reply = any(isinstance(message, AIMessage) for message in held[asked:])
        is_under_way = has_reply and conversation.holds(held[asked].id)  # and so its history is stored
        conversation.save(_to_store(held[asked:]), () if is_under_way else _to_store(held[:asked]))
        while asked and _is_users(held[asked - 1]):  # the model gets all the user's latest messages as they are
            asked -= 1
        turn = held[asked:]
        question = "\n".join(message.text for message in turn if isinstance(message, HumanMessage))
        history = conversation.context(question, _ids(turn), _ids(_to_store(held[:asked])))
        start = next((at for at, message in enumerate(request.messages) if message.id in _ids(turn[:1])), 0)
        # What other middleware has put into the request is not in the memory, and so stays.
        ids = {message.id for message in held}
        kept = [
            message
            for message in request.messages[:start]
            if isinstance(message, SystemMessage) or (message.id not in ids and not isinstance(message, ToolMessage))
        ]
        current = _with_quotes(request.messages[start:], partial(conversation.recall, turn=_ids(turn)))
        messages: list[Any] = [*kept, *convert_to_messages(history), *current]
        return request.override(messages=messages)


@tool(RECALL_TOOL, description=common.RECALL_DESCRIPTION)
def _recall_tool(question: Annotated[str, common.QUESTION_DESCRIPTION]) -> str:
    return RECALL_STAND_IN


def _question_at(messages: Sequence[AnyMessage]) -> int:
    """The user's latest message. If a summary has replaced it, all that is left belongs to its turn."""
    return max((at for at, message in enumerate(messages) if _is_users(message)), default=0)


def _is_users(message: AnyMessage) -> bool:
    """Middleware marks what it writes in the user's name."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def _ids(messages: Sequence[AnyMessage]) -> list[str]:
    return [message.id for message in messages if message.id]


def _with_quotes(turn: Sequence[AnyMessage], recall: Callable[[str], str]) -> Iterator[AnyMessage]:
    asked: dict[str | None, str] = {}
    for message in turn:
        if isinstance(message, AIMessage):
            asked = {call["id"]: str(call["args"].get("question")) for call in message.tool_calls if _recalls(call)}
        if isinstance(message, ToolMessage) and message.tool_call_id in asked and message.content == RECALL_STAND_IN:
            yield message.model_copy(update={"content": recall(asked[message.tool_call_id])})
        else:
            yield message


def _to_store(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Not the system's prompts, what middleware wrote in the user's name, or the uses of the recall tool."""
    return [
        _without_recalls(message) if isinstance(message, AIMessage) else message
        for message in messages
        if not isinstance(message, SystemMessage | HumanMessage) or _is_users(message)
        if not (isinstance(message, ToolMessage) and message.name == RECALL_TOOL)
    ]


def _without_recalls(reply: AIMessage) -> AIMessage:
    others = [call for call in reply.tool_calls if not _recalls(call)]
    return (
        reply if others == reply.tool_calls else AIMessage(reply.text, id=reply.id, name=reply.name, tool_calls=others)
    )


def _recalls(call: Mapping[str, Any]) -> bool:
    return call.get("name") == RECALL_TOOL


class PrismRetriever(BaseRetriever):
    """Gives the quotes of a pack as documents, oldest first. `filters` are those of `recall`."""

    memory: common.AnyScope
    budget: int = 2000
    filters: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        pack = common.blocking(self.memory).recall(query, budget=self.budget, **self.filters)
        return [
            Document(
                item.text,
                id=item.id,
                metadata={
                    "pointer": str(item.pointer),
                    "source": item.pointer.source,
                    "kind": item.kind,
                    "role": item.role,
                    "name": item.name,
                    "timestamp": item.timestamp and item.timestamp.isoformat(),
                    "score": item.score,
                    "confidence": pack.confidence,
                },
            )
            for item in pack.items
        ]
