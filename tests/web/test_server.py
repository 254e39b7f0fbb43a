"""The command, and whom it lets in."""

import socket

import httpx
import pytest
from click.testing import CliRunner

import prismdb
from prismdb.cli import main


@pytest.fixture(scope="module")
def served(tmp_path_factory, serve):
    path = tmp_path_factory.mktemp("served") / "memory.prism"
    with prismdb.open(path, embedder=None) as db:
        db.add("A private remark.", source="chat")
        with serve(path, "--embedder", "none") as address, httpx.Client(trust_env=False) as client:
            yield db, httpx.URL(address), client


def test_it_serves_on_loopback_and_shows_what_other_processes_write(served):
    db, address, client = served
    assert address.host == "127.0.0.1"
    db.add("Written later.", source="later")
    response = client.get(address.join("scope/default/source/later"))
    assert "Written later." in response.text and response.headers["Cache-Control"] == "no-store"
    assert client.get(address.copy_with(host="localhost"), follow_redirects=True).status_code == 200
    assert client.get(str(address).rstrip("/"), follow_redirects=True).status_code == 200


@pytest.mark.parametrize(
    "path", ["/", "/scope/default/source/chat", "/wrong/scope/default/source/chat", "/%C3%A9/", "//"]
)
def test_nothing_is_served_without_the_token(served, path):
    _, address, client = served
    response = client.get(f"http://127.0.0.1:{address.port}{path}")
    assert response.status_code == 403 and "whole address" in response.text


@pytest.mark.parametrize(
    "headers",
    [{"Host": "rebound.invalid"}, {"Host": "localhost.invalid"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}],
)
def test_another_host_or_origin_is_refused(served, headers):
    db, address, client = served
    assert client.get(address.join("scope/default/source/chat"), headers=headers).status_code == 403
    assert client.post(address.join("scope/default/hide/chat"), headers=headers).status_code == 403
    assert "chat" in db.sources()


def test_a_missing_file_or_a_busy_port_is_one_line(db, path):
    result = CliRunner().invoke(main, ["browse", str(path.with_name("missing.prism"))])
    assert result.exit_code == 1 and not path.with_name("missing.prism").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["browse", str(path), "--embedder=none", f"--port={taken.getsockname()[1]}"])
    assert result.exit_code == 1 and "choose another" in result.stderr
