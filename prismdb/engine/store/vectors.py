"""Storing what an embedder returned."""

from dataclasses import replace

import numpy as np

from prismdb.engine.embedder import CheckedEmbedder, Embedded
from prismdb.engine.store.backlog import unembedded
from prismdb.engine.store.transaction import Transaction
from prismdb.model.limits import checked_text
from prismdb.model.vectors import to_blocks

_CAUSE_CHARS = 300


def store_vectors(transaction: Transaction, scope: str, embedder: CheckedEmbedder, embedded: Embedded) -> str | None:
    """Returns why they were refused, if they were. They go by text, which outlasts a rewrite of the file."""
    if not (embedded.codes or embedded.failures):
        return None
    embedder.check_name(transaction.settings)
    if change := embedder.change_since(transaction.settings):
        return change
    indexes = transaction.scope(scope)
    catalog, waiting = indexes.catalog, unembedded(indexes)
    keys = catalog.passages.text_key
    if len(done := np.unique(catalog.texts.first[waiting[np.isin(keys[waiting], list(embedded.codes))]])):
        codes = np.array([embedded.codes[key] for key in keys[done].tolist()])
        if catalog.dimension not in (0, codes.shape[1]):
            return f"the embedder's vectors have {codes.shape[1]} dimensions, not {catalog.dimension}"
        catalog.vectors.append(to_blocks(done, codes))
        if transaction.settings.probe is None:
            transaction.settings = replace(transaction.settings, probe=embedder.probe)
    failed = waiting[np.isin(keys[waiting], list(embedded.failures))]
    catalog.failures.append(
        (row, checked_text("a cause", embedded.failures[key][:_CAUSE_CHARS], _CAUSE_CHARS))
        for row, key in zip(failed.tolist(), keys[failed].tolist(), strict=True)
    )
    indexes.refresh()
    return None
