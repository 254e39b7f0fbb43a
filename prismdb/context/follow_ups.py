"""A message such as "and the second one?", which takes its subject from the turns before it."""

import re
from dataclasses import replace

from prismdb.model.columns import Ints
from prismdb.model.message import ASSISTANT, USER
from prismdb.packs.pack import PackItem
from prismdb.packs.quotes import quote_of
from prismdb.planner.view import View
from prismdb.recall.question import Question
from prismdb.text.english.questions import BY_POSITION, OWNED, POINTS_BACK, PRONOUN
from prismdb.text.english.statements import FOLLOW_UP
from prismdb.text.languages import references as foreign
from prismdb.text.languages.guessing import is_english
from prismdb.text.sentences import sentences
from prismdb.text.terms import keywords

_FEW_KEYWORDS = 3
_MOST_KEYWORDS = 12  # a longer message says what it is about
_SHORT_CHARS = 60  # where words are not known to be English
_PROMPTS = 3  # a follow-up may follow others
_PROMPT_CHARS, _REPLY_CHARS = 300, 160
_RECENT_MESSAGES = 40
_MOST_GUESSES = 3
_LIST_ITEM = re.compile(r"(?m)^\W{0,4}\d{1,2}[.)、]|^\s{0,4}[-*•|] |(?<= )\(?\d[.)] ")
_SERIES = re.compile(r"[,;、，][^.\n]{2,200}(?:[,;、，]| and | or )")


def has_no_subject(text: str) -> bool:
    """As "when does it expire?" and "and the second?" have none of their own."""
    is_bare = bool(FOLLOW_UP.match(text)) and len(keywords(text)) <= 1
    return (is_bare or bool(PRONOUN.search(text))) and not OWNED.search(text)


def may_follow_up(text: str) -> bool:
    """True in doubt, which costs little: a follow-up is searched for both with the earlier turns and without."""
    count = len(keywords(text))
    is_short = count <= _FEW_KEYWORDS or (len(text) <= _SHORT_CHARS and not is_english(text))
    points_back = PRONOUN.search(text) or POINTS_BACK.search(text) or FOLLOW_UP.match(text)
    names_its_subject = count > 1 and OWNED.search(text)  # "What's my blood type?"
    return (is_short and not names_its_subject) or (count <= _MOST_KEYWORDS and bool(points_back))


def with_lead_in(question: Question, view: View, history: Ints) -> Question | None:
    """The question, joined to the turns back to the last one that names its own subject."""
    if not question.has_subject or not may_follow_up(question.text):
        return None
    roles, prompts = view.catalog.messages.role, 0
    lead_in: list[str] = []
    for row in history[: -_RECENT_MESSAGES - 1 : -1].tolist():
        if roles[row] == ASSISTANT and not lead_in:
            lead_in.append(view.catalog.content(row)[:_REPLY_CHARS])
        elif roles[row] == USER:
            lead_in.append(text := view.catalog.content(row)[:_PROMPT_CHARS])
            if (prompts := prompts + 1) == _PROMPTS or not may_follow_up(text):
                break
    if not prompts:
        return None
    text = " ".join(" ".join([question.text, *lead_in]).split())
    return replace(question, text=text, subject=text, parts=())


def latest_list(question: Question, view: View, history: Ints) -> list[PackItem]:
    """For "the second one": the newest reply that lists things, as far as the view may quote it."""
    by_position = BY_POSITION.search(question.text) or foreign.BY_POSITION.search(question.text)
    if not by_position or question.window or not may_follow_up(question.text):
        return []
    catalog = view.catalog
    replies = [row for row in history[: -_RECENT_MESSAGES - 1 : -1].tolist() if catalog.messages.role[row] == ASSISTANT]
    unsent = [row for row in replies if view.passages[catalog.spans(row)].any()]
    listing = [row for row in unsent if len(_LIST_ITEM.findall(catalog.content(row))) > 1][:1]
    listing += [row for row in unsent if _may_list(catalog.content(row)) and row not in listing][:_MOST_GUESSES]
    return [
        quote_of(view, span, int(catalog.passages.start[span]), int(catalog.passages.end[span]), 0.0)
        for row in listing
        for span in catalog.spans(row)
        if view.passages[span]
    ]


def _may_list(reply: str) -> bool:
    """In prose: a series, or a sentence for each thing."""
    return bool(_SERIES.search(reply)) or len(sentences(reply)) > 2
