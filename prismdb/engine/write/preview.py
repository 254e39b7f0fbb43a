"""Counting what an erasure would take."""

import numpy as np

from prismdb.engine.write import appending
from prismdb.engine.write.forgetting import count_messages
from prismdb.engine.write.succession import replaced_by
from prismdb.model.catalog import Catalog
from prismdb.model.reports import Erasure


def preview(catalog: Catalog, source: str, message: str | None) -> Erasure:
    row, first = appending.find_target(catalog, source, message)
    erased = catalog.messages.source == row if first < 0 else catalog.messages.first_revision == first
    copies = replaced_by(catalog, erased) & ~erased
    citing = catalog.parts.capsule[(erased | copies)[catalog.parts.message]]
    messages = count_messages(catalog, erased)
    return Erasure(
        messages=messages,
        hidden=count_messages(catalog, erased & catalog.hidden()),
        revisions=int(erased.sum()) - messages,
        notes=int(np.isin(catalog.passages.id[catalog.notes.passage], citing).sum()),
        copies=count_messages(catalog, copies),
    )
