"""Keeping other sites and other people out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from hmac import compare_digest
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from flask import Response

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")  # any port, since SSH may forward ours to another


@dataclass(frozen=True)
class Guard:
    """The token is the first step of every path. In a cookie it would go to every other server on this machine."""

    app: WSGIApplication
    token: str

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host, given = environ.get("HTTP_HOST", ""), shift_path_info(environ) or ""
        if not _OWN_HOST.fullmatch(host):
            refusal = "This page answers only as 127.0.0.1 or localhost."
        elif environ.get("HTTP_ORIGIN") not in (None, f"http://{host}"):
            refusal = "This request came from another site."
        elif not compare_digest(given.encode(), self.token.encode()):
            refusal = "Open the whole address that `prismdb browse` printed. It changes at each start."
        else:
            return self.app(environ, start_response)
        return Response(refusal, 403, mimetype="text/plain")(environ, start_response)
