import json
from dataclasses import dataclass

import pytest

from prismdb.formats.files import read_path
from prismdb.model.message import Skipped
from prismdb.model.remarks import Remark


@dataclass
class Read:
    """What a path gave."""

    sources: list
    messages: list
    skips: list
    remarks: list

    @property
    def turns(self):
        return [(message.role, message.content) for message in self.messages]

    @property
    def texts(self):
        return [message.content for message in self.messages]

    @property
    def reasons(self):
        return [skip.reason for skip in self.skips]


@pytest.fixture
def write(tmp_path):
    """Saves bytes, text or a JSON value under a name. For a `.jsonl` name, a list becomes lines."""

    def write(name, content):
        if isinstance(content, list) and name.endswith(".jsonl"):
            content = "".join(json.dumps(record) + "\n" for record in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Reads a path, or first saves `content` under that name."""

    def read(path, content=None, **options):
        found = list(read_path(path if content is None else write(path, content), **options))
        kept = [each for each in found if isinstance(each, tuple)]
        skips = [each for each in found if isinstance(each, Skipped)]
        remarks = [each for each in found if isinstance(each, Remark)]
        return Read([source for source, _ in kept], [message for _, message in kept], skips, remarks)

    return read


@pytest.fixture
def chatgpt():
    """A ChatGPT conversation of one branch. A turn is a text, with roles alternating, or a message's fields."""

    def conversation(key, *turns, **fields):
        mapping = {"0": {"parent": None, "message": None}}
        for number, turn in enumerate(turns, 1):
            message = {"author": {"role": "user" if number % 2 else "assistant"}, "create_time": 1.7e9 + number}
            message |= {"content": {"content_type": "text", "parts": [turn]}} if isinstance(turn, str) else turn
            mapping[str(number)] = {"parent": str(number - 1), "message": message}
        return {"id": key, "title": "Plans", "mapping": mapping, "current_node": str(len(turns)), **fields}

    return conversation
