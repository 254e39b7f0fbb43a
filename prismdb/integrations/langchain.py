"""A LangChain retriever. Its base class runs it on a thread when it is awaited."""

from typing import Any

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

import prismdb


class PrismRetriever(BaseRetriever):
    """Gives the quotes of a pack as documents, oldest first. `filters` are those of `recall`."""

    memory: prismdb.Scope
    budget: int = 2000
    filters: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        pack = self.memory.recall(query, budget=self.budget, **self.filters)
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
