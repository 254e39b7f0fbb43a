"""Which visible message follows which. Hidden and empty ones are stepped over, as if they had been forgotten."""

from typing import NamedTuple

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask
from prismdb.model.message import USER


class Order(NamedTuple):
    """By message, the rows of other messages of its source, or -1.

    `prompt` opens the message's turn: it is the user's latest message up to there, or else the source's first.
    `closing` is the turn's last message.
    """

    previous: Ints
    following: Ints
    prompt: Ints
    closing: Ints


def order_of(catalog: Catalog, visible: Mask) -> Order:
    messages = catalog.messages
    rows = np.flatnonzero(visible & (catalog.span_count > 0))
    rows = rows[np.argsort(messages.source[rows] * len(messages) + messages.first_revision[rows], kind="stable")]
    continues = np.diff(messages.source[rows], prepend=-1) == 0
    earlier, later = rows[:-1][continues[1:]], rows[continues]
    opens_turn = ~continues | messages.role.equals(USER)[rows]

    order = Order(*np.full((4, len(messages)), -1))
    order.previous[later] = earlier
    order.following[earlier] = later
    turns = opens_turn.cumsum() - 1
    order.prompt[rows] = rows[opens_turn][turns]
    order.closing[rows] = rows[np.roll(opens_turn, -1)][turns]
    return order
