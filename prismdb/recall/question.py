"""What a question asks for: its intent, its subject, whose words it wants and from when."""

import re
from dataclasses import dataclass
from datetime import datetime

from prismdb.model.errors import InputError
from prismdb.model.windows import Window
from prismdb.text.english import questions
from prismdb.text.english.dates import find_past_weekday, find_window
from prismdb.text.languages.guessing import is_english, latin_language
from prismdb.text.languages.questions import read_foreign
from prismdb.text.sentences import sentences
from prismdb.text.terms import STOP_TERMS, keywords, terms, words_of

EXTRACTION = "extraction"
UPDATE = "update"
CONTRADICTION = "contradiction"
TEMPORAL = "temporal"
ORDERING = "ordering"
SUMMARY = "summary"
MULTI_SESSION = "multi_session"
REQUEST = "request"
INTENTS = (EXTRACTION, UPDATE, CONTRADICTION, TEMPORAL, ORDERING, SUMMARY, MULTI_SESSION, REQUEST)
OVERVIEWS = (ORDERING, SUMMARY)

_READ_CHARS = 2_000  # of a longer question, the two ends are read: that is where people ask
_MOST_PARTS = 6
_CLAUSE = re.compile(r"(?:[^,;.!?，。！？]|[,.](?= ?\d)|(?<=\d)\.)+[?？]?")
_VAGUE_TERMS = STOP_TERMS.union(terms(questions.VAGUE_WORDS))

# The first that matches decides.
_CUES = (
    (questions.IN_ORDER, ORDERING),
    (questions.IN_SUMMARY, SUMMARY),
    (questions.BETWEEN_EVENTS, TEMPORAL),
    (questions.ADDING_UP, MULTI_SESSION),
    (questions.WHAT_WAS_SAID, EXTRACTION),
    (questions.WHETHER_EVER, CONTRADICTION),
    (questions.FOR_HELP, REQUEST),
    (questions.WHEN, TEMPORAL),
    (questions.PRESENT_STATE, UPDATE),
)
_FRAMES = {
    ORDERING: questions.OVERVIEW_FRAME,
    SUMMARY: questions.OVERVIEW_FRAME,
    UPDATE: questions.STATE_FRAME,
    TEMPORAL: questions.TIME_FRAME,
    MULTI_SESSION: questions.SUM_FRAME,
}


@dataclass(frozen=True, slots=True)
class Question:
    """`variants` are the texts to embed: the question, its subject without the framing, then each of its parts."""

    text: str
    intent: str
    subject: str
    parts: tuple[str, ...]
    language: str | None  # tantivy's name, if its stop words show one of Latin script other than English
    has_subject: bool  # not so for "Summarize our conversations" and "What did we discuss in May?"
    asks_assistant: bool
    of_the_past: bool
    of_oneself: bool
    step: int  # 1 for "what did I say after…", -1 for "before", else 0
    window: Window | None
    beside_window: str  # what else a question names, if it names a time
    asks_of_window: bool  # not so in "I lost my key yesterday, what is the locker's code?"
    about_me: bool  # "Tell me about myself"
    brings_rules: bool = True  # on how to answer; not if they are shown elsewhere

    @property
    def in_english(self) -> bool:
        return is_english(self.text)

    @property
    def is_overview(self) -> bool:
        """Whether the answer is spread over time."""
        return self.intent in OVERVIEWS or not self.has_subject

    @property
    def needs_memory(self) -> bool:
        """Whether it surely cannot be answered without one. Requests are put in too many ways to be listed."""
        return self.intent != REQUEST and (self.of_the_past or self.of_oneself or not self.has_subject)

    def names(self, name: str) -> bool:
        """Whether the word stands here as a person's name: "Bill" and "ask bill", but not "the gas bill"."""
        word = re.escape(name)
        uses = re.finditer(rf"({questions.DETERMINER} (?:\w+ )?)?\b({word})\b", self.text, re.IGNORECASE)
        return any(not use[1] or not use[2].islower() for use in uses)

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(text for text in (self.text, self.subject, *self.parts) if text))


def understand(text: str, intent: str | None = None, *, now: datetime) -> Question:
    if intent is not None and (not isinstance(intent, str) or intent not in INTENTS):
        raise InputError(f"{intent!r:.80} is not an intent; leave it out, or use one of {', '.join(INTENTS)}")
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]} {text[-_READ_CHARS // 2 :]}"
    text = " ".join(text.split())
    intent = intent or next((name for cue, name in _CUES if cue.search(text)), EXTRACTION)
    bare = _without_framing(text, intent)
    if foreign := read_foreign(text, now):
        window, named, about_me = foreign
    else:
        window = find_window(text, now) or _weekday_asked_for(text, bare, now)
        named, about_me = _named(bare, window), bool(questions.ABOUT_ME.fullmatch(text))
    is_unframed = bare == text and not window and not questions.OF_THE_MEMORY.search(text)
    has_subject = bool(named or is_unframed) and not about_me
    if intent in OVERVIEWS and _named(asking := _without_framing(_asking_sentence(text), intent), window):
        bare = asking
    subject = bare if has_subject else text
    turn = questions.NEXT_TURN.search(text)
    return Question(
        text=text,
        intent=intent,
        subject=subject,
        parts=_parts(subject),
        language=latin_language(text),
        has_subject=has_subject,
        asks_assistant=intent not in (ORDERING, REQUEST) and bool(questions.OF_THE_ASSISTANT.search(text)),
        of_the_past=bool(questions.OF_THE_PAST.search(text)),
        of_oneself=bool(questions.OF_ONESELF.search(text)),
        step=0 if not turn else 1 if turn[1].lower() == "after" else -1,
        window=window,
        beside_window=named if window else "",
        asks_of_window=bool(window) and _asks_of_a_time(text, now),
        about_me=about_me,
    )


def _weekday_asked_for(text: str, bare: str, now: datetime) -> Window | None:
    """In "What did I say on Monday?". Beside a subject, the day is as likely to be a word of what was said."""
    window = find_past_weekday(text, now)
    return window if window and not _named(bare, window) else None


def _asks_of_a_time(text: str, now: datetime) -> bool:
    """Whether the time stands in the clause that asks, or by itself: "Yesterday, what did I cook?"."""
    clauses = _CLAUSE.findall(text)[-_MOST_PARTS:]
    asking = [clause for clause in clauses if clause[-1] in "?？"] or clauses[-1:]
    for clause in clauses:
        foreign = read_foreign(clause, now)
        window = foreign.window if foreign else find_window(clause, now)
        if window and (clause in asking or not (foreign.subject if foreign else _named(clause, window))):
            return True
    return False


def _named(text: str, window: Window | None) -> str:
    """The words that are neither of a date, nor of asking and telling."""
    words = words_of(text.replace(window.phrase, " ") if window else text).split()
    return " ".join(word for word in words if not _VAGUE_TERMS.issuperset(terms(word)))


def _asking_sentence(text: str) -> str:
    """The one that asks for an overview. Others tend to say how it should be written: "Keep it short"."""
    each = (text[start:end] for start, end in sentences(text))
    return next((one for one in each if questions.IN_ORDER.search(one) or questions.IN_SUMMARY.search(one)), text)


def _without_framing(text: str, intent: str) -> str:
    bare = _FRAMES.get(intent, questions.FRAME).sub(" ", text)
    if bare == text:
        return text
    return " ".join(word for word in questions.LEADING.sub("", bare).split() if word.strip(",.?()")).rstrip(",.?")


def _parts(subject: str) -> tuple[str, ...]:
    """The things that a question names side by side, if there are several."""
    pieces = [piece.strip(" ,.?") for piece in questions.PART_BREAK.split(subject)]
    parts = sorted((piece for piece in pieces if keywords(piece)), key=lambda piece: -len(keywords(piece)))
    return tuple(parts[:_MOST_PARTS]) if len(parts) > 1 else ()
