import json

import numpy as np


def exported(db, kind):
    target = db.path.with_suffix(".jsonl")
    db.export(target, overwrite=True)
    return [record for record in map(json.loads, target.read_text().splitlines()) if record["type"] == kind]


def said(content, **more):
    return {"id": "1", "role": "user", "content": content, **more}


class Random:
    """Gives each text a vector of its own."""

    name = "random"

    def __init__(self, seed=0, noise=0.0):
        self.seed, self.noise = seed, noise

    def embed(self, texts):
        vectors = [np.random.default_rng([self.seed, *text.encode()]).normal(size=32) for text in texts]
        return np.array(vectors) + self.noise * np.random.default_rng().normal(size=(len(texts), 32))
