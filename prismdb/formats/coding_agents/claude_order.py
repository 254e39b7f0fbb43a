"""Which of Claude Code's records replace earlier ones: by a rewind, or as the delivery of a queued prompt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prismdb.formats.coding_agents.log import checksum

_RECENT_RECORDS = 12
_QUEUED_PROMPTS = 20
_SHELL_TAG = re.compile(r"</?bash-input>|\A!")

Queued = tuple[str, int, int, bool]  # a turn's id, the length and checksum of its words, and whether it was delivered


class Tree:
    """The records by their parents. A rewind shows as two prompts with one parent.

    Walking up from the last record would not do, since compaction and parallel tool calls also fork the chain.
    """

    def __init__(self, recent: list[str]) -> None:
        self._recent = recent  # the last few records that no prompt follows yet, which a bookmark keeps
        self._known = set(recent)
        self._children: defaultdict[str | None, list[str]] = defaultdict(list)
        self._prompts: dict[str, str] = {}  # by parent

    def knows(self, parent: str | None) -> bool:
        """Whether it can tell what a prompt with this parent replaces."""
        return parent in self._known

    def add(self, record: str, parent: str | None, *, may_fork: bool) -> None:
        self._children[parent].append(record)
        if may_fork:
            self._known.add(record)
            self._recent[:] = [*self._recent, record][-_RECENT_RECORDS:]

    def rewound_by(self, prompt: str | None, parent: str) -> Iterator[str]:
        """Notes a new prompt, if there is one yet, and gives the one that it replaces with all that followed that."""
        gone = [self._prompts.pop(parent)] if parent in self._prompts else []
        if prompt:
            self._prompts[parent] = prompt
        self._recent.clear()
        while gone:
            yield (record := gone.pop())
            gone += self._children.pop(record, [])


class Queue:
    """Prompts typed during a turn. One may be logged as it is typed, as the turn takes it in, and as a turn of its own.

    Any of these may be the last, so each is a message until the next replaces it.
    """

    def __init__(self, prompts: list[Queued]) -> None:
        self._prompts = prompts

    def add(self, turn: str, text: str, *, is_delivered: bool) -> None:
        self._prompts.append((turn, len("".join(_lines(text))), checksum("".join(_lines(text))), is_delivered))
        del self._prompts[:-_QUEUED_PROMPTS]

    def replaced_by(self, text: str, *, starts_turn: bool) -> list[str]:
        """The turns whose words these are. Several prompts may be delivered as the lines of one."""
        if not self._prompts:
            return []
        lines = _lines(text)
        words, breaks = "".join(lines), set(accumulate(map(len, lines), initial=0))
        claimed: dict[int, Queued] = {}
        for prompt in reversed(self._prompts):
            _, length, digest, is_delivered = prompt
            starts = (start for start in breaks if start + length in breaks and start not in claimed)
            start = next((start for start in starts if checksum(words[start : start + length]) == digest), None)
            if start is not None and (starts_turn or not is_delivered):
                claimed[start] = prompt
        is_empty = starts_turn and not claimed  # or it would have gone first
        self._prompts[:] = [prompt for prompt in self._prompts if not is_empty and prompt not in claimed.values()]
        return [prompt[0] for prompt in claimed.values()]


def _lines(text: str) -> list[str]:
    return ["".join(line.split()) for line in _SHELL_TAG.sub("", text).split("\n")]
