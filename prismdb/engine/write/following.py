"""Following a folder's documents as they go, come back and are renamed. What the user hid stays hidden throughout."""

from collections.abc import Iterable, Sequence

import numpy as np

from prismdb.engine.write.appending import append_description
from prismdb.engine.write.moving_notes import move_notes
from prismdb.engine.write.succession import note_succession, set_hidden
from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.message import DOCUMENT, DOCUMENT_ID
from prismdb.model.pointer import Pointer
from prismdb.model.remarks import Listed
from prismdb.model.reports import SourceChange
from prismdb.text.likeness import near_copies


def follow_documents(
    indexes: Indexes, folder: Listed | None, first_new: int, met: Sequence[Pointer]
) -> list[SourceChange]:
    """`met` are the messages that the import has found. Rows from `first_new` on are its own."""
    catalog, gone = indexes.catalog, folder.gone if folder else ()
    seen = _documents(catalog, (each.source for each in met if each.message == DOCUMENT_ID))
    if not (gone or (seen and len(catalog.visibility))):
        return []
    was_hidden, by_import, by_user = catalog.hidden(), catalog.hidden(by_import=True), catalog.hidden(by_import=False)
    missing = _documents(catalog, (each.source for each in gone))
    vanished, returned = [row for row in missing if not by_import[row]], [row for row in seen if by_import[row]]
    set_hidden(indexes, vanished, hidden=True, by_import=True)
    set_hidden(indexes, returned, hidden=False, by_import=True)
    set_hidden(indexes, [row for row in returned if by_user[row]], hidden=True, by_import=False)

    arrivals = [row for row in seen if by_import[row] or catalog.messages.first_revision[row] >= first_new]
    renamed = _renamed(
        catalog, arrivals, missing, _documents(catalog, (each.source for each in gone if not each.was_gone))
    )
    for new, old in renamed.items():
        _inherit_description(indexes, old, new)
    move_notes(indexes, {old: [new] for new, old in renamed.items()})
    if folder:
        renamed = _with_hidden_text(catalog, [row for row in seen if row >= first_new], by_user, first_new) | renamed
    catalog.visibility.append(
        [(int(catalog.messages.source[new]), -1, True, False) for new, old in renamed.items() if by_user[old]]
    )
    indexes.refresh()
    return [
        *(SourceChange("gone", catalog.source_of(row)) for row in vanished if not was_hidden[row]),
        *(SourceChange("renamed", catalog.source_of(old), catalog.source_of(new)) for new, old in renamed.items()),
        *(
            SourceChange("returned", catalog.source_of(row))
            for row in returned
            if was_hidden[row] and not (by_user[row] or row in renamed)
        ),
    ]


def _documents(catalog: Catalog, sources: Iterable[str]) -> list[int]:
    return [row for name in sources if (row := catalog.latest(name, DOCUMENT_ID)) is not None]


def _renamed(
    catalog: Catalog, arrivals: Sequence[int], missing: Sequence[int], just_gone: Sequence[int]
) -> dict[int, int]:
    """For each arrival, the newest missing document with its text, or else one that has just gone and is like it."""
    digests = catalog.messages.digest
    by_digest = {digests[row]: row for row in sorted(missing)}
    renamed = {new: by_digest[digests[new]] for new in arrivals if digests[new] in by_digest}
    left, others = set(just_gone) - set(renamed.values()), [new for new in arrivals if new not in renamed]
    return renamed | near_copies(others, sorted(left), catalog.content)


def _with_hidden_text(catalog: Catalog, rows: Sequence[int], by_user: Mask, first_new: int) -> dict[int, int]:
    """Those whose text only hidden documents have had, each with one of them: a file was moved, and its name reused."""
    digests, earlier = catalog.messages.digest, np.flatnonzero(catalog.messages.role.equals(DOCUMENT)[:first_new])
    hidden = earlier[by_user[earlier] & ~np.isin(digests[earlier], digests[earlier[~by_user[earlier]]])]
    by_digest = dict(zip(digests[hidden].tolist(), hidden.tolist(), strict=True))
    return {row: by_digest[digests[row]] for row in rows if digests[row] in by_digest and not by_user[row]}


def _inherit_description(indexes: Indexes, old: int, new: int) -> None:
    catalog, messages = indexes.catalog, indexes.catalog.messages
    append_description(indexes, catalog.source_of(new), catalog.description(int(messages.source[old])))
    note_succession(indexes, catalog.source_of(new), catalog.source_of(old))
