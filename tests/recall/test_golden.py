"""Each golden file shows questions with their packs, so that a change of ranking shows in a diff.

UPDATE_GOLDEN=1 rewrites them. The default model's vectors are kept beside them, as they vary between processors.
"""

import os
import re
from pathlib import Path
from zlib import crc32

import numpy as np
import pytest

import prismdb

ROOT, FOLDER = Path(__file__).parents[2], Path(__file__).parent / "golden"
UPDATING = bool(os.environ.get("UPDATE_GOLDEN"))
HISTORIES = {
    "conversation": [ROOT / "examples" / "conversation.jsonl"],
    "agent_log": sorted((ROOT / "bench" / "cases" / "logs" / "written").iterdir())[:1],
    "documents": sorted((ROOT / "bench" / "cases" / "documents" / "home" / "people").iterdir()),
}


class Recorded:
    name = "recorded"

    def __init__(self, file):
        self.vectors = {} if UPDATING else dict(np.load(file))

    def embed(self, texts):
        keys = [str(crc32(text.encode())) for text in texts]
        if UPDATING:
            self.vectors.update(
                zip(keys, np.rint(prismdb.LocalEmbedder().embed(texts) * 400).clip(-127, 127), strict=True)
            )
        return np.array([self.vectors[key] for key in keys], np.float32)


@pytest.mark.parametrize("name", HISTORIES)
def test_packs_are_as_recorded(path, name):
    golden, embedder = FOLDER / f"{name}.txt", Recorded(FOLDER / f"{name}.npz")
    questions, lines = re.findall(r"^> (.*)", golden.read_text(encoding="utf-8"), re.MULTILINE), []
    with prismdb.open(path, embedder=embedder) as db:
        for file in HISTORIES[name]:
            db.add_file(file, source=file.name)
        for question in questions:
            pack = db.recall(question, budget=160, now="2025-06-01")
            lines += [f"> {question}", f"{pack.intent}, {pack.confidence}", pack.text, ""]
    if UPDATING:
        golden.write_text("\n".join(lines), encoding="utf-8")
        np.savez_compressed(
            FOLDER / f"{name}.npz", **{key: each.astype(np.int8) for key, each in embedder.vectors.items()}
        )
    assert questions
    assert "\n".join(lines) == golden.read_text(encoding="utf-8")
