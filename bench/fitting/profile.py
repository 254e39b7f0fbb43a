"""The `fit-profile` command: the model that finds statements about the user, and what revises them."""

import json
import random
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from bench import options
from bench.cases import people
from bench.embedders import Vectors, default_embedder
from bench.finding import find_conversations, is_fitted_on
from bench.fitting.statements import Sentence, working_sentences, written_sentences
from prismdb.profile.model import CHANGE, PASSING, REVOKED, Network, chances, cue_weight
from prismdb.profile.revising import Compared, Pairs, Traits

Numbers = NDArray[np.int64]

_COMMON_WORDS = 600
_FEWEST_USES = 3
_SCALE = 10  # weights are stored as whole tenths
_LEAST_WEIGHT = 0.8
_MEANING_WEIGHT = 0.55
_VECTOR_SCALE = 20  # brings a unit vector's entries near 1, which the optimiser expects
_EXAMPLES = 384
_FOLDS = 4
_RIVALS = 12  # for each person, drawn from the passing sentences that look like a statement or a change


@click.command("fit-profile")
@click.argument("data", type=options.FOLDER, nargs=-1, required=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model to write.")
@click.option("--without", metavar="WRITER", multiple=True, help="Leave out a file of cases, to measure on it.")
@options.vector_cache
def fit_profile(data: tuple[Path, ...], out: Path, without: tuple[str, ...], vector_cache: Path | None) -> None:
    """Fit the model behind `profile` to the model-written people, and to prompts from BEAM and from agent logs."""
    options.require("sklearn")
    writers = [writer for writer in people.writers() if writer not in (*people.HELD_OUT, *without)]
    sentences = [each for writer in writers for each in written_sentences(writer)]
    sentences += working_sentences([each for each in find_conversations(data) if is_fitted_on(each)])
    embedder = default_embedder(vector_cache)
    vectors = np.asarray(embedder.embed([sentence.span for sentence in sentences]), np.float32)
    model = fit_model(sentences, vectors) | {"embedder": embedder.name}
    out.write_text(json.dumps(model, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    click.echo(f"{out}: {len(model['cues']):,} cues, from {len(sentences):,} sentences")


def fit_model(sentences: Sequence[Sentence], vectors: Vectors) -> dict[str, Any]:
    from sklearn.feature_extraction import DictVectorizer

    uses = Counter(word for sentence in sentences for word in dict.fromkeys(sentence.wording.words))
    common = frozenset(word for word, _ in uses.most_common(_COMMON_WORDS))
    cues = [sentence.wording.cues(common) for sentence in sentences]
    counts, columns = Counter(cue for each in cues for cue in each), DictVectorizer(dtype=np.float32)
    table = columns.fit_transform(
        {cue: cue_weight(len(each)) for cue in sorted(each) if counts[cue] >= _FEWEST_USES} for each in cues
    )
    kinds, changes = np.array([each.kind for each in sentences]), np.array([each.replaces for each in sentences])
    # A vector is a whole span's, so what stands beside a statement has none of its own to learn from.
    whole = np.array([each.matter is not None or each.turn.kind == people.PASSING for each in sentences])

    def fitted(rows: NDArray[np.bool_]) -> tuple[Vectors, list[Vectors]]:
        return _fit_wording(table[rows], kinds[rows], changes[rows]), _fit_meaning(
            vectors[rows & whole], kinds[rows & whole]
        )

    # What revises what is learnt from scores like those of new sentences, which the model has not seen.
    by_wording, by_meaning = np.zeros((len(kinds), CHANGE + 1), np.float32), np.zeros((len(kinds), CHANGE), np.float32)
    folds = np.array(
        [random.Random(f"{each.writer} {each.turn.person or each.span}").randrange(_FOLDS) for each in sentences]
    )
    for fold in range(_FOLDS):
        weights, layers = fitted(folds != fold)
        by_wording[folds == fold] = table[folds == fold] @ weights[:-1] + weights[-1]
        by_meaning[folds == fold] = Network(layers)(vectors[folds == fold])
    weights, layers = fitted(folds >= 0)
    centre, examples = vectors.mean(axis=0), _examples(sentences)
    taught = Network(layers)(vectors[examples])
    return {
        "common": sorted(common),
        "scale": _SCALE,
        "cues": {
            cue: [round(_SCALE * weight) for weight in row]
            for cue, row in zip(columns.feature_names_, weights[:-1].tolist(), strict=True)
            if max(map(abs, row)) >= _LEAST_WEIGHT
        },
        "bias": _rounded(weights[-1]),
        "meaning": list(map(_rounded, layers)),
        "centre": _rounded(centre, 4),
        "examples": {
            sentences[row].span: _rounded(scores, 1)
            for row, scores in zip(examples, taught - taught.mean(axis=0), strict=True)
        },
        "revises": list(map(_rounded, _fit_revising(sentences, by_wording, by_meaning, vectors - centre, common))),
    }


def _fit_wording(table: Any, kinds: Numbers, changes: NDArray[np.bool_]) -> Vectors:
    """A row for each cue and then the biases, with a column for each kind and then one for a change."""
    from sklearn.linear_model import LogisticRegression

    fits = [LogisticRegression(C=45, max_iter=500).fit(table, labels) for labels in (kinds, changes)]
    return np.hstack([np.vstack((fit.coef_.T, fit.intercept_)) for fit in fits]).astype(np.float32)


def _fit_meaning(vectors: Vectors, kinds: Numbers) -> list[Vectors]:
    """Its scores are added to the wording's, which already know how common each kind is."""
    hidden, last = _fit_network(vectors * _VECTOR_SCALE, kinds, size=96, alpha=0.3, rounds=20)
    hidden[:-1] *= _VECTOR_SCALE
    shares = np.log(np.bincount(kinds) / len(kinds))
    last[-1] -= shares
    return [hidden, last * _MEANING_WEIGHT]


def _fit_network(inputs: Vectors, labels: Any, size: int, alpha: float, rounds: int) -> list[Vectors]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is stopped early on purpose
        fit = MLPClassifier((size,), alpha=alpha, max_iter=rounds, random_state=0).fit(inputs, labels)
    return [np.vstack(layer) for layer in zip(fit.coefs_, fit.intercepts_, strict=True)]


def _fit_revising(
    sentences: Sequence[Sentence], by_wording: Vectors, by_meaning: Vectors, centred: Vectors, common: frozenset[str]
) -> list[Vectors]:
    """From each person's statements, paired with each other and with passing remarks; with vectors and without."""
    centred = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    own: dict[tuple[str, str | None], list[int]] = {}
    rivals: dict[str, list[int]] = {}
    for row, each in enumerate(sentences):
        if each.matter is not None:
            own.setdefault((each.writer, each.turn.person), []).append(row)
        elif each.turn.kind == people.PASSING and max(by_wording[row, CHANGE], -by_wording[row, PASSING]) > -3:
            rivals.setdefault(each.turn.language, []).append(row)
    features, labels, dice = [], [], random.Random(0)
    scores_by_share = {share: chances(by_wording[:, :CHANGE] + share * by_meaning) for share in (1, 0)}
    for rows in own.values():
        earlier = [row for row in rows if sentences[row].kind != REVOKED]
        later = rows + dice.choices(rivals[sentences[rows[0]].turn.language], k=_RIVALS)
        same = np.array([[sentences[a].matter == sentences[b].matter for b in later] for a in earlier])
        revised = same & np.outer([not sentences[a].replaces for a in earlier], [sentences[b].replaces for b in later])
        traits = {row: Traits.of(sentences[row].text, common) for row in later}
        for share, scores in scores_by_share.items():
            sides = (
                Compared([traits[row] for row in side], scores[side], by_wording[side, CHANGE], share * centred[side])
                for side in (earlier, later)
            )
            features.append(Pairs(*sides).features()[revised | ~same])
            labels.append(revised[revised | ~same])
    return _fit_network(np.concatenate(features), np.concatenate(labels), size=16, alpha=0.003, rounds=25)


def _examples(sentences: Sequence[Sentence]) -> list[int]:
    """Short English turns of one sentence, of each kind as often as it occurs. They are shipped, so all are our own."""
    written = set(people.writers())
    rows = [
        row
        for row, each in enumerate(sentences)
        if each.text == each.span and each.turn.language == "en" and each.writer in written
    ]
    return random.Random(0).sample([row for row in rows if len(sentences[row].span) <= 90], _EXAMPLES)


def _rounded(values: Vectors, digits: int = 3) -> Any:
    return values.astype(float).round(digits).tolist()
