"""The statements that are in force: those that no later sentence has replaced or withdrawn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Floats, Ints, Mask
from prismdb.planner.view import View
from prismdb.profile.model import CHANGE, INSTRUCTION, PASSING, REVOKED, Meaning, chances, default_model
from prismdb.profile.reading import Sentences, sentences_in
from prismdb.profile.revising import Compared, Pairs, Traits, shared

_LIKELY = 0.5
_MOST_OF_A_KIND = 96
_NEAREST_CHANGES = 4  # for each statement, of the changes that are not among the likeliest
_MAY_REVISE = 0.2  # the least chance of being a statement or a change
# In log odds: from which both versions are shown, the likeliest earlier one is replaced, and any other.
_PERHAPS_REVISES, _REVISES, _SURELY_REVISES = -1.7, -1.0, 1.0
_SAME_MATTER = 2.5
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
    found = sentences_in(view, meaning)
    found = found.only(_worth_comparing(view, found))
    # Most turns add no statement, and comparing them all is the larger part of the work.
    key, cache = b"".join(column.tobytes() for column in found), view.indexes.cache
    if cache.get(Statements, (None,))[0] != key:
        cache[Statements] = key, _settled(view, found, meaning)
    statements: Statements = cache[Statements][1]
    return statements


def _chances_of(found: Sentences) -> Floats:
    return chances(found.by_wording[:, :CHANGE] + found.by_meaning)


def _text(view: View, found: Sentences, row: int) -> str:
    return view.catalog.content(view.catalog.passages.message[found.spans[row]])[found.starts[row] : found.ends[row]]


def _traits(view: View, found: Sentences, rows: Ints) -> list[Traits]:
    known: dict[tuple[int, int], Traits] = view.indexes.cache.setdefault(Traits, {})
    keys = list(zip(found.spans[rows].tolist(), found.starts[rows].tolist(), strict=True))
    for row, key in zip(rows.tolist(), keys, strict=True):
        if key not in known:
            known[key] = Traits.of(_text(view, found, row), default_model().common)
    return [known[key] for key in keys]


def _worth_comparing(view: View, found: Sentences) -> Ints:
    """The likeliest of each kind, and of equals the newest; and of any other changes, those that name the same."""
    each = np.column_stack((_chances_of(found)[:, 1:], (1 + np.tanh(found.by_wording[:, CHANGE] / 2)) / 2))
    is_possible = each >= _MAY_REVISE
    best = np.argsort(each.round(1), axis=0, kind="stable")[-_MOST_OF_A_KIND:]
    kept = np.unique(best[np.take_along_axis(is_possible, best, axis=0)])
    if not len(others := np.setdiff1d(np.flatnonzero(is_possible[:, -2:].any(axis=1)), kept)):
        return kept
    old, new = (_traits(view, found, rows) for rows in (kept, others))
    nearness = shared(*([traits.rare_words for traits in side] for side in (old, new)))
    nearness += 2 * shared(*([traits.matters for traits in side] for side in (old, new)))
    nearness *= kept[:, None] < others
    nearest = np.argpartition(-nearness, min(_NEAREST_CHANGES, len(others) - 1), axis=1)[:, :_NEAREST_CHANGES]
    return np.union1d(kept, others[nearest[np.take_along_axis(nearness, nearest, axis=1) > 0]])


def _settled(view: View, found: Sentences, meaning: Meaning | None) -> Statements:
    """Oldest first, since a sentence takes over the chances of what it revises, and may be revised in turn."""
    each = _chances_of(found)
    revises, may_revise = _revisions(view, found, each, meaning)
    outdated, spent = np.zeros((2, len(each)), bool)
    for later in range(len(each)):
        earlier = np.flatnonzero(revises[:, later] & (each[:, PASSING] < _LIKELY))
        outdated[earlier] = True
        if len(earlier):
            old = earlier[-1]
            only_withdraws = each[later].argmax() == REVOKED and each[later, INSTRUCTION] < _STILL_INSTRUCTS
            spent[later] = only_withdraws and each[old].argmax() == INSTRUCTION and not spent[old]
            each[later] = _inheriting(each[old], each[later], _SURE_SHARE)
        elif len(perhaps := np.flatnonzero(may_revise[:, later])):
            each[later] = _inheriting(each[perhaps[-1]], each[later], _DOUBTFUL_SHARE)  # so the old is not shown alone
        # With nothing to withdraw, "no more emojis" is a rule of its own.
        each[later, [INSTRUCTION, REVOKED]] = each[later, INSTRUCTION] + each[later, REVOKED], 0

    def listed(rows: Mask) -> list[Statement]:
        return [
            Statement(
                int(found.spans[row]), int(found.starts[row]), int(found.ends[row]), each[row], _signals(found, row)
            )
            for row in np.flatnonzero(rows & (each[:, PASSING] < _LIKELY)).tolist()
        ]

    return Statements(listed(~outdated & ~spent), listed(outdated))


def _inheriting(earlier: Floats, later: Floats, share: float) -> Floats:
    is_less_likely = later[PASSING] + later[REVOKED] > earlier[PASSING]
    return share * earlier + (1 - share) * later if is_less_likely else later


def _revisions(view: View, found: Sentences, each: Floats, meaning: Meaning | None) -> tuple[Mask, Mask]:
    """A row for each sentence, marking its speaker's later ones that replace, withdraw or repeat it; and that may."""
    catalog, rows = view.catalog, np.arange(len(found.spans))
    vectors = np.zeros((len(rows), 1), np.float32)
    if meaning:
        vectors = meaning.centred(view.indexes.vectors.of(found.spans)) * catalog.embedded[found.spans, None]
    stated = rows[each[:, PASSING] < _LIKELY]
    earlier, later = (
        Compared(_traits(view, found, side), each[side], found.by_wording[side, CHANGE], vectors[side])
        for side in (stated, rows)
    )
    pairs, messages = Pairs(earlier, later), catalog.passages.message[found.spans]
    speakers = catalog.messages.name.codes[messages]
    follows = (stated[:, None] < rows) & (speakers[stated, None] == speakers) & (messages[stated, None] != messages)

    odds = default_model().revises(pairs.features())[..., 0] + _SAME_MATTER * pairs.same_matter
    odds = np.where(follows & pairs.are_related(), odds, -np.inf)
    is_likeliest = odds == odds.max(axis=0, initial=-np.inf)  # a sentence seldom revises two
    replaces = (odds > np.where(is_likeliest, _REVISES, _SURELY_REVISES)) & pairs.may_replace()

    withdraws_all, is_loss = later.each("withdraws_all"), later.each("tells_of_loss")
    is_rule = each[stated, INSTRUCTION:].sum(axis=1) > _LIKELY
    revises, may_revise = np.zeros((2, len(rows), len(rows)), bool)
    revises[stated] = replaces | follows & (pairs.same_wording | np.outer(is_rule, withdraws_all))
    may_revise[stated] = is_likeliest & (odds > _PERHAPS_REVISES) | follows & is_loss & (pairs.rare_words > 0)
    return revises, may_revise


def _signals(found: Sentences, row: int) -> dict[str, float]:
    kind = 1 + int((found.by_wording[row, 1:CHANGE] + found.by_meaning[row, 1:]).argmax())
    parts = {"wording": found.by_wording[row], "meaning": found.by_meaning[row]}
    return {name: round(float(scores[kind] - scores[PASSING]), 2) for name, scores in parts.items()}
