"""One request to an OpenAI-compatible embeddings endpoint, and what its failures mean."""

import math
import os
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from prismdb.embedding.deadline import BRIEF_SECONDS, in_time, seconds_left
from prismdb.model.errors import EmbedderError, EmbedderUnavailableError

if TYPE_CHECKING:
    from openai import OpenAI

# Servers built on llama.cpp answer 500 to an input that they cannot take.
_REFUSALS = {400, 413, 422, 500}


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str | None = field(repr=False)
    api_key_env: str
    timeout: float
    max_retries: int
    _clients: "dict[int, OpenAI]" = field(default_factory=dict, repr=False, compare=False)

    def post(self, request: dict[str, Any]) -> bytes:
        """The reply's body. An `EmbedderError` that is not an outage means that the input may be to blame."""
        if seconds_left() == math.inf:
            return self._send(self._shared_client(), request)
        timeout = min(self.timeout, seconds_left() + 1)
        if seconds_left() <= BRIEF_SECONDS:
            once = self._shared_client().with_options(max_retries=0, timeout=timeout)
            return in_time(partial(self._send, once, request))
        # Closing a client of its own on the way out stops its retries.
        with self._connect(timeout) as client:
            return in_time(partial(self._send, client, request))

    def _send(self, client: "OpenAI", request: dict[str, Any]) -> bytes:
        import openai

        where = f"the embedding endpoint at {client.base_url.netloc.decode()}"
        try:
            body: bytes = client.embeddings.with_raw_response.create(**request).content
            return body
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            failure: EmbedderError = EmbedderUnavailableError(
                f"{where} refused the key ({error.status_code}); check the environment variable {self.api_key_env}"
            )
        except openai.APIStatusError as error:
            kind = EmbedderError if error.status_code in _REFUSALS else EmbedderUnavailableError
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            detail = " ".join(str(said).replace(client.api_key, "[key]").split())[:200]
            advice = "try again later" if error.status_code >= 429 else "check the model, the URL and max_tokens"
            failure = kind(f"{where} answered {error.status_code} ({detail}); {advice}")
        except openai.APITimeoutError:
            failure = EmbedderUnavailableError(f"{where} did not answer in {self.timeout:g} s; try a longer timeout")
        except openai.APIError:
            failure = EmbedderUnavailableError(f"{where} cannot be reached; check the URL, and that it is running")
        raise failure  # outside the handlers: the client's own exception can quote the key, and must not be chained

    def _shared_client(self) -> "OpenAI":
        process = os.getpid()  # a forked child must not use its parent's connections
        if process not in self._clients:
            self._clients[process] = self._connect(self.timeout)
        return self._clients[process]

    def _connect(self, timeout: float) -> "OpenAI":
        try:
            from openai import OpenAI
        except ImportError:
            raise EmbedderUnavailableError("hosted embedders need the openai package: pip install openai") from None
        base_url = self.base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()) or not (key or base_url):
            raise EmbedderUnavailableError(f"the embedding endpoint needs a key; set {self.api_key_env} to a valid one")
        # Local servers need no key, but the client insists on one.
        return OpenAI(base_url=base_url, api_key=key or "no-key", timeout=timeout, max_retries=self.max_retries)
