"""Serving the pages on the loopback interface."""

import logging
import secrets
import socket

from waitress.server import create_server

import prismdb
from prismdb.web.app import create_app
from prismdb.web.guard import Guard
from prismdb.web.site import Handle, OpenToWrite, Site

_LOOPBACK = "127.0.0.1"
_LONGEST_BODY = 1024  # no form of ours has one


class Server:
    """It listens from the start, so `address` works as soon as it is known."""

    def __init__(self, db: Handle, open_to_write: OpenToWrite | None, port: int) -> None:
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise prismdb.PrismError(f"cannot listen on port {port}; choose another: {error.strerror}") from None
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        app = Guard(create_app(Site(db, open_to_write)), token)
        self._server = create_server(app, sockets=[listener], max_request_body_size=_LONGEST_BODY)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()
