import json

import pytest

from prismdb.formats.files import read_path
from prismdb.model.remarks import Abandoned, Bookmark, Described


class Follower:
    """What a database would hold, after each import of a log with the last one's bookmark."""

    def __init__(self, path):
        self.path = path
        self.messages, self.hidden, self.descriptions, self.state = {}, set(), {}, None

    def take(self, **options):
        found = list(read_path(self.path, **{"format": "agent-log", **options}, bookmark=lambda file: self.state))
        described = set()
        for each in found:
            match each:
                case (source, message):
                    assert source in described
                    self.messages[source, message.id] = message
                case Described(source, title, metadata, True):
                    described.add(source)
                    self.descriptions.setdefault(source, {}).update(metadata, **{"title": title} if title else {})
                case Abandoned(source, turn):
                    self.hidden |= {key for key in self.messages if (key[0], key[1].split("#")[0]) == (source, turn)}
                case Bookmark(_, _, state):
                    self.state = json.loads(json.dumps(state))
        return found

    @property
    def visible(self):
        return {key: message for key, message in self.messages.items() if key not in self.hidden}


@pytest.fixture
def follow():
    return Follower
