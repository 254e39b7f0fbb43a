"""The reader's and the judge's API keys, which must reach no bundle and no message."""

import os

READER_VARIABLE = "BENCH_READER_KEY"  # of its own, so that a key meant for one provider is never sent to another
JUDGE_VARIABLE = "OPENAI_API_KEY"

_SHORTEST = 12  # a shorter one is a stand-in such as "none", and masking it would garble answers


def masked(text: str, *others: str) -> str:
    for key in (os.environ.get(READER_VARIABLE, ""), os.environ.get(JUDGE_VARIABLE, ""), *others):
        if len(key.strip()) >= _SHORTEST:
            text = text.replace(key.strip(), "[key]")
    return text
