"""What it means that a question asks about a day."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from prismdb.model.columns import Floats
from prismdb.planner.retrieval import by_text
from prismdb.recall.matches import Matches
from prismdb.recall.search import Search
from prismdb.recall.titles import in_project
from prismdb.text.english.dates import date_wordings
from prismdb.text.english.questions import OF_WORK

_NARROW = timedelta(days=7)
_ON_THE_DAY = 5  # in log odds
_MOST_MENTIONS = 64


def within_project(search: Search) -> Search:
    """A question that names only a time and a project asks for that project's turns, which seldom say its name."""
    view, question = search.view, search.question
    name = " ".join(word for word in question.beside_window.split() if not OF_WORK.fullmatch(word))
    if not name or not (sources := in_project(view, name)).any():
        return search
    owners = view.catalog.passages.message
    timely = view.narrowed(search.in_window[owners] == 1)
    wanted = timely.passages & sources[view.catalog.messages.source][owners]
    if not wanted.any():
        return search
    wanted[by_text(timely, (), _MOST_MENTIONS, [view.analyzer.terms(name)]).rows] = True
    return Search(view.narrowed(wanted), replace(question, has_subject=False), search.plain_vectors)


def day_odds(found: Matches) -> Floats:
    """The ranker allows for a month that is misremembered. People are seldom wrong about a day or a week."""
    question, window = found.search.question, found.search.question.window
    if not (window and question.asks_of_window and window.end - window.start <= _NARROW):
        return np.zeros(len(found), np.float32)
    timely = found.search.in_window[found.messages] ** 2
    # "The dinner on 15 May" may have been spoken of on any day, by its date.
    for wording in date_wordings(window.start):
        timely[found.term_lists.holding([" ".join(found.search.view.analyzer.terms(wording))])] = 1
    return _ON_THE_DAY * timely


def is_timely(found: Matches) -> bool:
    """False if a time was named, and nothing here was said then."""
    return not found.search.question.window or bool((found.search.in_window[found.messages] == 1).any())
