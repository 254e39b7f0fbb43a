import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from subprocess import PIPE

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

import prismdb
from prismdb.web.app import create_app
from prismdb.web.guard import Guard
from prismdb.web.site import Site


@dataclass
class Visitor:
    """Follows links and sends forms as a browser would, and is on one page at a time."""

    client: httpx.Client

    def go(self, address, method="GET", status=200, **arguments):
        self.response = self.client.request(method, address, params=arguments or None)
        assert self.response.status_code == status, self.response.text
        self.page = LexborHTMLParser(self.response.text)
        return self

    def all(self, selector):
        return [node.text() for node in self.page.css(selector)]

    @property
    def text(self):
        return re.sub(r"\s+", " ", self.page.css_first("main").text())

    def click(self, label, within="body", status=200):
        nodes = self.page.css(f"{within} a[href], {within} form[method=post] > button")
        node = next(node for node in nodes if label in node.text())
        if node.tag == "a":
            return self.go(node.attributes["href"], status=status)
        return self.go(node.parent.attributes["action"], "POST", status)


@pytest.fixture
def visit(embedder):
    """Serves a file or folder in this process."""

    @contextmanager
    def visiting(path, read_only=False):
        opening = prismdb.open_folder if path.is_dir() else prismdb.open
        with opening(path, embedder=embedder, read_only=True) as db:
            site = Site(db, None if read_only else lambda: opening(path, embedder=None))
            transport = httpx.WSGITransport(Guard(create_app(site), "token"))
            yield Visitor(httpx.Client(transport=transport, base_url="http://localhost", follow_redirects=True))

    return visiting


@pytest.fixture
def visitor(db, path, visit):
    """The fixture `db` is another handle, so its writes come from outside the server."""
    with visit(path) as visiting:
        yield visiting


@pytest.fixture(scope="session")
def serve():
    """Runs the real command, and gives the address that it prints."""

    @contextmanager
    def serving(path, *options):
        command = [sys.executable, "-m", "prismdb", "browse", str(path), *options]
        heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits SIG_IGN
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=heeding) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.send_signal(signal.SIGINT)
                _, errors = server.communicate(timeout=60)
            assert (server.returncode, errors.count("\n")) == (0, 1), errors

    return serving
