"""The passages that belong with a match: the replies to it, what it revises, and the turns that follow it."""

import numpy as np

from prismdb.model.capsule import UPDATES
from prismdb.model.columns import Ints
from prismdb.model.message import ASSISTANT
from prismdb.planner.graph import Graph
from prismdb.planner.view import View
from prismdb.recall.arrays import union
from prismdb.recall.question import Question

_REPLY_SPANS = 32
_TURNS_FOLLOWED = 4


def replies(view: View, rows: Ints) -> Ints:
    """The spans of the assistant's messages that these are in, that follow them, or that close their turns."""
    catalog, order = view.catalog, view.order
    roles, own = catalog.messages.role, catalog.passages.message[rows]
    messages = union(own, order.following[own], order.closing[own])
    messages = messages[roles.codes[messages] == roles.code(ASSISTANT)]
    offsets = np.arange(_REPLY_SPANS)
    spans: Ints = (catalog.first_span[messages, None] + offsets)[offsets < catalog.span_count[messages, None]]
    return spans


def other_versions(view: View, rows: Ints) -> Ints:
    """The passages that revise these, and those that these revise."""
    return union(*(Graph(view).passage_edges(rows, UPDATES, forward).ends for forward in (True, False)))


def updates_of(view: View, rows: Ints) -> Ints:
    """The later passages that revise these."""
    revised, updates = Graph(view).passage_edges(rows, UPDATES, forward=False)
    return union(updates[updates > revised])


def adjacent_turns(view: View, question: Question, best: Ints) -> Ints:
    """For "what did I say after…": the openings of the turns that follow the best match, or that lead up to it."""
    catalog, found = view.catalog, []
    adjacent = view.order.following if question.step > 0 else view.order.previous
    message = int(catalog.passages.message[best[0]])
    for _ in range(_TURNS_FOLLOWED if question.step else 0):
        if (message := int(adjacent[message])) < 0:
            break
        if catalog.messages.role[message] != ASSISTANT or question.asks_assistant:
            found.append(catalog.first_span[message])
    return np.array(found, np.int64)
