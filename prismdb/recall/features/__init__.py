"""What the ranker knows of each candidate. No feature has a weight here: the ranker is fitted to them."""

import numpy as np

from prismdb.model.columns import Floats
from prismdb.recall.features.description import capsules, form, question, speaker, time
from prismdb.recall.features.matching import meaning, parts, relevance, words
from prismdb.recall.features.nearby import dialogue, region, turn
from prismdb.recall.matches import Matches

# Each gives some features by name: a value for every candidate, or one for all.
GROUPS = (relevance, meaning, words, parts, turn, dialogue, region, speaker, time, form, capsules, question)


def features_of(found: Matches) -> dict[str, Floats]:
    named = {name: values for group in GROUPS for name, values in group(found).items()}
    table = np.empty((len(named), len(found)), np.float32)
    for row, values in zip(table, named.values(), strict=True):
        row[:] = values
    return dict(zip(named, table, strict=True))
