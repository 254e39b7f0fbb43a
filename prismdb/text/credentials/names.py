"""What a name such as `DB_PASSWORD`, `apiKey` or `--token` says of its value."""

import functools

from prismdb.text.credentials.base import compiled

CUES = ("pass", "pw", "psk", "secret", "token", "key", "auth", "credential")  # every secret's name holds one

_PASSWORD = r"pass(?:word|wd|_?phrase)|(?:^|_|db|smtp|ssh|store|key|root)(?:pass|pwd|pw|psk)"
_SECRET = r"secret|(?:api|secret|access|private|signing|encryption|master)_?key|(?:access|auth|api|refresh)_?token"
_TOKEN = r"token|(?:^|_)auth|authorization|credentials?|(?:[a-z\d]_|account|app|auth|license)key"
_NOT_PLAIN = r"(?:^|_)(?:hashed|has|is|use)_(?:pass|secret)"
_HARMLESS = (
    r"(?:^|_)(?:public|pub|primary|publishable|site|cache|idempotency|partition|sort|foreign|object|s3|row|issue|project|host"
    r"|gpg|dedup|web_socket)_?key|(?:page|next|continuation|sync)_?token"
    r"|_(?:ids?|uuid|name|ref|arn|ur[il]|path|file|dir|hash|sha\d*|digest|checksum|fingerprint|version|commit|type)$"
)
_AMBIGUOUS = ("PASS", "Pass", "PWD")  # a test's result, a ticket, the working directory
_BEFORE_KEY = ("api ", "secret ", "access ", "unseal ", "?", "&")  # on its own, a key is mostly a mapping's


@functools.lru_cache(maxsize=1024)
def kind_of(before: str, name: str) -> str | None:
    """A "password" or "secret" may be any literal. A "token" is as often something else, and must look random."""
    words = compiled(r"(?<=[a-z\d])(?=[A-Z])|-").sub("_", name).lower()
    if compiled(_NOT_PLAIN).search(words):
        return None
    if name in _AMBIGUOUS or (words == "key" and before.lower().endswith(_BEFORE_KEY)):
        return "token"
    for kind, pattern in ("password", _PASSWORD), ("secret", _SECRET):
        if compiled(rf"(?:{pattern})(?:_?\d+|_prod|_production|_dev|_staging|_test)?$").search(words):
            return kind
    may_be_secret = compiled(rf"(?:{_PASSWORD}|{_SECRET}|{_TOKEN})(?:_|\d|$)").search(words)
    return "token" if may_be_secret and not compiled(_HARMLESS).search(words) else None
