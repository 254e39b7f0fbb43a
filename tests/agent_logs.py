"""Made-up Claude Code logs, and made-up credentials for them."""

import json
from datetime import UTC, datetime, timedelta
from uuid import UUID

TOKEN = "ghp_" + "R4nd0mT0k3nV" + "aLu3Xq7Zp9Kd" + "2Ws8Ye5Hc1Bn"
PASSWORD = "tiger" + "Lily77x"
DOTENV = f"PORT=8080\nGITHUB_TOKEN={TOKEN}\nDB_PASSWORD={PASSWORD}\nREGION=frankfurt"


class Log:
    """Each call appends a record to the file, as the agent would."""

    def __init__(self, folder, cwd, number=1, day=1):
        self.session = str(UUID(int=number << 100 | 0xABC))
        self.source, self.path, self.cwd = f"claude-code/{self.session}", folder / f"{self.session}.jsonl", str(cwd)
        self.last, self._count, self._start = None, 0, datetime(2026, 3, day, 9, tzinfo=UTC)
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, record):
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def _turn(self, role, content):
        self._count += 1
        uuid, time = f"{self.session[:8]}-{self._count}", self._start + timedelta(minutes=self._count)
        about = {"sessionId": self.session, "cwd": self.cwd, "gitBranch": "main", "timestamp": time.isoformat()}
        message = {"role": role, "content": content} | ({"id": f"msg_{uuid}"} if role == "assistant" else {})
        self.write({"type": role, "uuid": uuid, "parentUuid": self.last, **about, "message": message})
        self.last = uuid
        return self

    def user(self, text):
        return self._turn("user", text)

    def assistant(self, text):
        return self._turn("assistant", [{"type": "text", "text": text}])

    def tool(self, command, output):
        call = f"toolu_{self._count}"
        self._turn("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}])
        return self._turn("user", [{"type": "tool_result", "tool_use_id": call, "content": output}])

    def title(self, text):
        self.write({"type": "custom-title", "customTitle": text, "sessionId": self.session})
        return self
