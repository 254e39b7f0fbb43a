"""The words by which a line of a tool's output says how the call ended."""

import re

_FAILED = (
    r"(?:error|exception)s?\b|\b(?:err|fail(?:ed|ures?|s)?|fatal|panic|traceback|denied|forbidden|refused|rejected"
    r"|aborted|killed|not found|no such|cannot|timed out|exit(?:ed with)?[ _](?:code|status))\b"
)
FAILURE = re.compile(_FAILED, re.IGNORECASE)
VERDICT = re.compile(rf"{_FAILED}|\b(?:passed|passing|succe(?:ss|ssful|ssfully|eded)|ok)\b", re.IGNORECASE)
