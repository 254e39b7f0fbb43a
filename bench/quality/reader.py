"""An OpenAI-compatible reader, and a journal that keeps each paid reply before anything is done with it."""

import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from bench.data import Message
from bench.errors import BenchError
from bench.quality import keys
from bench.quality.bundle import Bundle
from bench.quality.methods import Unanswered
from bench.quality.run import Record
from prismdb.integrations.openai import reply_text

ANSWERED, BLOCKED, MALFORMED = "answered", "blocked", "malformed"
_BLOCK_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_KEY_OPTION = re.compile(r'"(?:[\w-]*api[_-]?key|authorization)":', re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.query or parts.fragment:
            raise BenchError(
                "--reader-url must be a plain http(s) address such as http://127.0.0.1:8000/v1, "
                f"since it is written into the bundle; put a key in {keys.READER_VARIABLE}"
            )
        settings = json.dumps([self.url, self.model, self.options])
        if keys.masked(settings) != settings or _KEY_OPTION.search(settings):
            raise BenchError(
                f"the reader's settings are written into the bundle; put its key in {keys.READER_VARIABLE}"
            )

    @cached_property
    def _client(self) -> Any:
        import openai

        return openai.OpenAI(base_url=self.url, api_key=os.environ.get(keys.READER_VARIABLE) or "none")

    def ask(self, messages: list[Message]) -> Record:
        """A reply, which may be blocked or malformed. Any other failure stops the run."""
        import openai

        create = self._client.chat.completions.with_raw_response.create
        start = time.perf_counter()
        try:
            reply = _interpreted(create(model=self.model, messages=messages, extra_body=self.options).text)
        except openai.OpenAIError as error:
            code = getattr(error, "code", None)
            if code not in _BLOCK_CODES:
                raise _failure(str(error)) from None
            reply = {"status": BLOCKED, "raw": json.dumps({"code": code})}
        return reply | {"seconds": time.perf_counter() - start}


class Journal:
    """The reader for one question. Its nth call is made once, and read from the bundle ever after."""

    def __init__(self, bundle: Bundle, name: str, endpoint: Endpoint) -> None:
        self._bundle, self._name, self._endpoint = bundle, name, endpoint
        self.calls: list[Record] = []

    def __call__(self, messages: list[Message]) -> str:
        # Named for its prompt too: if a resumed run finds another pack, the old reply is no answer to it.
        name = f"{self._name}-{len(self.calls)}-{sha256(json.dumps(messages).encode()).hexdigest()[:16]}.json"
        if not self._bundle.has(name):
            self._bundle.write(name, self._endpoint.ask(messages))
        call = self._bundle.read(name)
        self.calls.append(call)
        if call["status"] != ANSWERED:
            raise Unanswered
        return str(call["text"])


def _interpreted(raw: str) -> Record:
    raw = keys.masked(raw)
    try:
        body = json.loads(raw)
        if body.get("error"):  # some gateways report an outage with status 200
            raise _failure(json.dumps(body["error"]))
        choice = body["choices"][0]
        message, finish, usage = choice.get("message") or {}, choice.get("finish_reason"), body.get("usage") or {}
        text, refused = reply_text(message.get("content")), finish == "content_filter" or message.get("refusal")
        tokens = {key: int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens")}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {"status": MALFORMED, "raw": raw}
    status = BLOCKED if refused else ANSWERED if text else MALFORMED
    return {"status": status, "text": text, "finish": finish, "model": body.get("model"), **tokens, "raw": raw}


def _failure(cause: str) -> BenchError:
    return BenchError(f"the reader failed: {keys.masked(cause)!r:.400}; mend that and run the same command to resume")
