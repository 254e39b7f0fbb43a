"""What an agent is told when work resumes: the standing instructions, and how the latest conversations ended."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from prismdb.model.columns import Ints
from prismdb.model.message import ASSISTANT, USER
from prismdb.packs.fences import LATEST, STANDING
from prismdb.packs.pack import PackItem
from prismdb.packs.packing import Bundle, CountTokens, Frame, Packed, pack_quotes
from prismdb.packs.quotes import quote_of
from prismdb.planner.projects import homes
from prismdb.planner.view import View
from prismdb.profile.packing import pack_statements
from prismdb.profile.statements import Statement
from prismdb.text.sentences import shortened

_INSTRUCTIONS_SHARE = 0.35
_CONVERSATIONS, _LAST_TURNS = 3, 3
_QUOTE_CHARS = 320


def packed(view: View, rules: Sequence[Statement], budget: int, count_tokens: CountTokens) -> Packed:
    """Two packs, each after a line that says what it is. Either is left out if it is empty."""
    standing, _ = pack_statements(view, rules, int(budget * _INSTRUCTIONS_SHARE), count_tokens)
    opening = f"{STANDING}\n{standing.text}\n\n" if standing.items else ""
    if count_tokens(opening) > budget:
        opening, standing = "", standing._replace(items=())
    frame = Frame(name_sources=True, strong=True, words_only=False, first_mark=len(standing.items) + 1)
    said = {item.text for item in standing.items}
    turns = (turn for turn in _latest(view) if turn[0].text not in said)
    latest = pack_quotes(turns, budget - count_tokens(f"{opening}{LATEST}\n"), count_tokens, frame)
    text = f"{opening}{LATEST}\n{latest.text}" if latest.items else opening.strip()
    return Packed(text, count_tokens(text), standing.items + latest.items, "strong" if text else "none")


def _latest(view: View) -> Iterator[Bundle]:
    """The conversations take turns, newest first. Within a project, those that have none are not its work."""
    catalog, messages = view.catalog, view.catalog.messages
    readable = view.messages & (catalog.span_count > 0)
    readable[readable] = view.passages[catalog.first_span[readable]]
    if view.lens.projects:
        readable &= np.array([any(home) for home in homes(view.indexes)], bool)[messages.source]
    prompts = np.flatnonzero(readable & messages.role.equals(USER))
    replies = np.flatnonzero(readable & messages.role.equals(ASSISTANT))
    prompts = prompts[np.isin(messages.source[prompts], messages.source[replies])]  # a list of facts is no conversation
    newest_first = prompts[np.lexsort((messages.first_revision[prompts], messages.time[prompts]))][::-1]
    sources = list(dict.fromkeys(messages.source[newest_first].tolist()))[:_CONVERSATIONS]
    turns = (
        _turns(view, *(rows[messages.source[rows] == source] for rows in (prompts, replies))) for source in sources
    )
    return (turn for each in zip_longest(*turns) for turn in each if turn)


def _turns(view: View, prompts: Ints, replies: Ints) -> Iterator[Bundle]:
    """Of one conversation: its last turn, its opening request, and then the turns before the last."""
    position = view.catalog.messages.position
    prompts, replies = (rows[np.argsort(position[rows])] for rows in (prompts, replies))
    ends = [*position[prompts[1:]].tolist(), np.inf]
    for number in range(len(prompts))[::-1][:_LAST_TURNS]:
        answers = replies[(position[replies] > position[prompts[number]]) & (position[replies] < ends[number])]
        yield tuple(_opening(view, int(row)) for row in (prompts[number], *answers[-1:]))
        if number == len(prompts) - 1:
            yield (_opening(view, int(prompts[0])),)


def _opening(view: View, message: int) -> PackItem:
    text = view.catalog.content(message)
    return quote_of(view, int(view.catalog.first_span[message]), *shortened(text, 0, len(text), _QUOTE_CHARS), 0.0)
