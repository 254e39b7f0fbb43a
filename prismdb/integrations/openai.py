"""A reader for `answer` behind any OpenAI-compatible endpoint: OpenAI, Ollama, vLLM and others."""

import json
import re
from typing import Any

from prismdb import InputError, ReaderError
from prismdb.endpoint import Endpoint, Service

_SERVICE = Service("the reader", ReaderError, ReaderError)
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)  # as open reasoning models write them


class OpenAIReader:
    """Asks `model` through the `openai` client, with the key from the environment variable `api_key_env`.

    `settings`, such as `temperature`, go into each request. `timeout` bounds one attempt, in seconds.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key_env: str = "OPENAI_API_KEY",
        timeout: float = 120,
        max_retries: int = 2,
        **settings: Any,
    ) -> None:
        if "api_key" in settings:
            raise InputError("give the reader api_key_env, the name of the variable that holds the key, not the key")
        try:
            json.dumps([model, settings], allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"the reader's model and settings must be JSON: {error}") from None
        self.model, self._settings = model, settings
        self._endpoint = Endpoint(_SERVICE, base_url, api_key_env, timeout, max_retries)
        self._endpoint.shared_client()  # so that a missing key or package is noticed now

    def __repr__(self) -> str:
        return f"<OpenAIReader {self.model}>"

    def __call__(self, messages: list[dict[str, str]]) -> str:
        request: dict[str, Any] = {"model": self.model, "messages": messages, "extra_body": self._settings}
        client = self._endpoint.shared_client()
        body = self._endpoint.send(client, lambda client: client.chat.completions.with_raw_response.create(**request))
        try:
            choice = json.loads(body)["choices"][0]
            reply = reply_text(choice["message"].get("content"))
        except (ValueError, LookupError, TypeError, AttributeError):
            where = self._endpoint.where(client)
            raise ReaderError(f"{where} did not answer with a chat completion; check the URL") from None
        if choice.get("finish_reason") == "length":
            raise ReaderError(f"{self.model} ran out of tokens; raise its limit, or lower the budget")
        if not reply:
            raise ReaderError(f"{self.model} gave no text (finish reason: {choice.get('finish_reason')!r:.40})")
        return reply


def reply_text(content: Any) -> str:
    """What a chat completion's `content` says, without the model's thinking."""
    return _THOUGHTS.sub("", _text_of(content)).strip()


def _text_of(content: Any) -> str:
    """Some servers give a list of parts, with the model's thinking among them."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        is_said = content.get("type", "text") in ("text", "output_text") and not content.get("thought")
        return _text_of(content.get("text")) if is_said else ""
    return content or ""
