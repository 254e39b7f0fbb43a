"""The statements that are in force: those that no later sentence has replaced or withdrawn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Floats, Ints, Mask
from prismdb.planner.view import View
from prismdb.profile.model import CHANGE, CONSTRAINT, INSTRUCTION, PASSING, REVOKED, Meaning, chances, default_model
from prismdb.profile.reading import Sentences, sentences_in
from prismdb.profile.revising import Compared, Pairs, pairs_of, says_change
from prismdb.text.english.statements import JOINS_FACTS, WITHDRAWS_ALL
from prismdb.text.terms import terms

_LIKELY, _SURELY_PASSING = 0.5, 0.8
_MOST_OF_A_KIND = 96
_MOST_REVISIONS = 256
_MAY_REVISE = 0.2  # the least chance of being a statement or a change
_PERHAPS_REVISES, _REVISES, _SURELY_REVISES = -1.7, -1.0, 1.0  # log odds
_SAME_MATTER, _TELLS_OF_CHANGE = 1.5, -1.0  # the same
_DOUBTFUL_SHARE, _SURE_SHARE = 0.7, 0.97  # of its chances that a revision has from what it revises
_STILL_INSTRUCTS = 0.35  # a withdrawal may give a new rule too


class Statement(NamedTuple):
    """A range of a span's message. `chances` has one for each kind, and `signals` says what made it likely."""

    span: int
    start: int
    end: int
    chances: Floats
    signals: dict[str, float]

    @property
    def kind(self) -> int:
        return 1 + int(self.chances[1:REVOKED].argmax())

    @property
    def log_odds(self) -> float:
        return float(np.log(self.chances[1:].sum() + 1e-9) - np.log(self.chances[PASSING] + 1e-9))


@dataclass(frozen=True)
class Statements:
    """Each list is oldest first."""

    in_force: list[Statement]
    outdated: list[Statement]


def statements_in(view: View, meaning: Meaning | None) -> Statements:
    if meaning and len(meaning.centre) != view.indexes.vectors.dimension:
        meaning = None
    found = sentences_in(view, meaning)
    found = found.only(_worth_comparing(found))
    # Most turns add no statement, and comparing them all is the larger part of the work.
    key, cache = b"".join(column.tobytes() for column in found), view.indexes.cache
    if cache.get(Statements, (None,))[0] != key:
        cache[Statements] = key, _settled(view, found, meaning)
    statements: Statements = cache[Statements][1]
    return statements


def _chances_of(found: Sentences) -> Floats:
    return chances(found.by_wording[:, :CHANGE] + found.by_meaning)


def _worth_comparing(found: Sentences) -> Ints:
    """The likeliest of each kind, and the likeliest changes. Of equals, the newest."""
    each = _chances_of(found)
    columns = [(each[:, kind], _MOST_OF_A_KIND) for kind in range(1, CHANGE)]
    columns.append(((1 + np.tanh(found.by_wording[:, CHANGE] / 2)) / 2, _MOST_REVISIONS))
    best = (np.argsort(column.round(2), kind="stable")[-most:] for column, most in columns)
    kept = [rows[column[rows] >= _MAY_REVISE] for rows, (column, _) in zip(best, columns, strict=True)]
    return np.unique(np.concatenate(kept))


def _settled(view: View, found: Sentences, meaning: Meaning | None) -> Statements:
    each = _chances_of(found)
    texts = [
        view.catalog.content(view.catalog.passages.message[span])[start:end]
        for span, start, end in zip(*found[:3], strict=True)
    ]
    revises, may_revise = _revisions(view, found, texts, meaning)
    outdated, spent = np.zeros((2, len(texts)), bool)
    for later in range(len(texts)):
        earlier = np.flatnonzero(revises[:, later] & (each[:, PASSING] < _LIKELY))
        outdated[earlier] = True
        if len(earlier):
            spent[later], each[later] = _succession(each[earlier[-1]], each[later])
        else:  # with nothing to withdraw, "no more emojis" is a rule of its own
            each[later, [INSTRUCTION, REVOKED]] = each[later, INSTRUCTION] + each[later, REVOKED], 0
            for old in np.flatnonzero(may_revise[:, later])[-1:]:  # in doubt both are shown, and never the old alone
                each[later] = _inheriting(each[old], each[later], _DOUBTFUL_SHARE)

    def listed(rows: Mask) -> list[Statement]:
        return [
            Statement(
                int(found.spans[row]), int(found.starts[row]), int(found.ends[row]), each[row], _signals(found, row)
            )
            for row in np.flatnonzero(rows & (each[:, PASSING] < _LIKELY)).tolist()
        ]

    return Statements(listed(~outdated & ~spent), listed(outdated))


def _succession(earlier: Floats, later: Floats) -> tuple[bool, Floats]:
    """Whether a revision only withdraws a rule; and its chances, which it takes over from what it replaces."""
    if earlier.argmax() == INSTRUCTION and later.argmax() == REVOKED and later[INSTRUCTION] < _STILL_INSTRUCTS:
        return True, later
    return False, _inheriting(earlier, later, _SURE_SHARE)


def _inheriting(earlier: Floats, later: Floats, share: float) -> Floats:
    is_less_likely = later[PASSING] + later[REVOKED] > earlier[PASSING]
    return share * earlier + (1 - share) * later if is_less_likely else later


def _revisions(view: View, found: Sentences, texts: list[str], meaning: Meaning | None) -> tuple[Mask, Mask]:
    """A row for each sentence, marking its speaker's later ones that replace, withdraw or repeat it; and that may."""
    catalog, model, each = view.catalog, default_model(), _chances_of(found)
    vectors = np.zeros((len(texts), 1), np.float32)
    if meaning:
        vectors = meaning.centred(view.indexes.vectors.of(found.spans)) * catalog.embedded[found.spans, None]
    compared = Compared(texts, each, found.by_wording[:, CHANGE], vectors)
    messages = catalog.passages.message[found.spans]
    speakers = catalog.messages.name.codes[messages]
    possible = np.triu(speakers[:, None] == speakers, 1) & (each[:, [PASSING]] < _LIKELY)

    pairs = pairs_of(compared, compared, model.common)
    odds = model.revises(pairs.features)[..., 0] + _SAME_MATTER * pairs.same_matter
    # A passing remark revises nothing unless it names the matter: "Now let us move on" is not about a rule.
    is_on_topic = (
        (each[:, PASSING] < _SURELY_PASSING) | (pairs.same_matter > 0) | (pairs.rare_words > 0) & says_change(compared)
    )
    odds = np.where(possible & is_on_topic & (messages[:, None] != messages), odds, -np.inf)
    is_likeliest = odds == odds.max(axis=0, initial=-np.inf)  # a sentence seldom revises two
    revises: Mask = (odds > np.where(is_likeliest, _REVISES, _SURELY_REVISES)) & _is_safe(compared, pairs)

    wordings = np.unique([" ".join(terms(text)) for text in texts], return_inverse=True)[1]
    withdraws_all = np.array([bool(WITHDRAWS_ALL.match(text)) for text in texts], bool)
    is_rule = each[:, INSTRUCTION] + each[:, REVOKED] > _LIKELY
    revises |= possible & ((wordings[:, None] == wordings) | np.outer(is_rule, withdraws_all))
    return revises, is_likeliest & (odds > _PERHAPS_REVISES)


def _is_safe(sentences: Compared, pairs: Pairs) -> Mask:
    """Likeness is not enough: a second medicine does not end the first.

    A constraint, or a sentence with several facts, goes only if the later one names each of them.
    """
    each = sentences.chances
    tells_of_change = (sentences.change > _TELLS_OF_CHANGE) | says_change(sentences) | (each[:, REVOKED] > _LIKELY)
    clauses = np.array([1 + len(JOINS_FACTS.findall(text)) for text in sentences.texts])[:, None]
    is_named = np.maximum(pairs.rare_words, pairs.same_matter) >= clauses
    is_guarded = (clauses > 1) | (each[:, [CONSTRAINT]] > _LIKELY)
    allowed: Mask = (pairs.same_matter + tells_of_change > 0) & (is_named | ~is_guarded)
    return allowed


def _signals(found: Sentences, row: int) -> dict[str, float]:
    kind = 1 + int((found.by_wording[row, 1:CHANGE] + found.by_meaning[row, 1:]).argmax())
    parts = {"wording": found.by_wording[row], "meaning": found.by_meaning[row]}
    return {name: round(float(scores[kind] - scores[PASSING]), 2) for name, scores in parts.items()}
