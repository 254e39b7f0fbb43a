"""The `embedding` command: ingestion with the default model, beside bare onnxruntime on the same text."""

import json
import os
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import click
import numpy as np

import prismdb
from bench import options
from bench.data import Message
from bench.embedders import Hashed, Recorded
from bench.finding import find_beam
from bench.measure import describe_machine, figure, in_own_process, machine, met, seconds_of, table
from bench.tokens import count_tokens, load_tokenizer

_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_BATCH = 32


@click.command()
@click.argument("beam", type=options.FOLDER)
@click.option("--out", type=options.NEW_FOLDER, default="runs/embedding", show_default=True)
@click.option("--messages", "count", type=click.IntRange(1), default=400, show_default=True)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
def embedding(beam: Path, out: Path, count: int, rounds: int) -> None:
    """Compare the rate of ingestion with that of bare onnxruntime."""
    everything = (message for conversation in find_beam(beam) for message in conversation.messages())
    messages = [message | {"id": str(row)} for row, message in enumerate(islice(everything, count))]
    asked = _texts_embedded(messages)
    texts = list(dict.fromkeys(asked))
    tokens = sum(map(count_tokens, texts))
    ways = {
        "prismdb's `add`, with storing and indexing": partial(_ingest, messages),
        "Bare, one text a run on a thread pool": partial(_bare, texts, batched=False),
        f"Bare, batches of {_BATCH} sorted by length": partial(_bare, texts, batched=True),
    }
    seconds = [{way: in_own_process(run) for way, run in ways.items()} for _ in range(rounds)]
    rates = {way: tokens / statistics.median(each[way] for each in seconds) for way in ways}
    ours, *bare = rates.values()
    share, repeats = ours / max(bare), len(asked) - len(texts)
    result = {"machine": machine(), "tokens": tokens, "rates": rates, "share": share, "embedded_again": repeats}
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.json").write_text(json.dumps(result, indent=2))
    click.echo(f"{len(texts):,} spans, {tokens:,} tokens. {describe_machine(machine())}.\n")
    click.echo(table(["", "Tokens a second"], ([way, figure(rate)] for way, rate in rates.items())))
    click.echo(f"\nIngestion runs at {share:.0%} of the better bare rate; the target is 80%: {met(share >= 0.8)}.")
    click.echo(f"Texts embedded twice when the messages are stored twice: {repeats}: {met(not repeats)}.")


def _texts_embedded(messages: list[Message]) -> list[str]:
    recorded = Recorded(Hashed())
    with tempfile.TemporaryDirectory() as folder, prismdb.open(Path(folder) / "m.prism", embedder=recorded) as db:
        for source in ("first", "again"):
            db.add(messages, source=source)
        db.maintain()
    return recorded.texts


def _ingest(messages: list[Message]) -> float:
    with tempfile.TemporaryDirectory() as folder, prismdb.open(Path(folder) / "m.prism") as db:
        db.add("The model is loaded before the clock starts.")
        return seconds_of(lambda: (db.add(messages, source="chat"), db.maintain()))


def _bare(texts: list[str], batched: bool) -> float:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    settings = json.loads(Path(hf_hub_download(_MODEL, "tokenizer.json", revision=_REVISION)).read_bytes())
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(settings | {"padding": None, "truncation": None}, file)
        file.flush()
        tokenizer = load_tokenizer(file.name)
    threads = onnxruntime.SessionOptions()
    threads.intra_op_num_threads = 0 if batched else 1
    graph = hf_hub_download(_MODEL, "onnx/model_quantized.onnx", revision=_REVISION)
    session = onnxruntime.InferenceSession(graph, threads, providers=["CPUExecutionProvider"])

    def run(batch: list[list[int]]) -> None:
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch], np.int64)
        session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": np.zeros_like(ids)})

    def embed_all() -> None:
        rows = sorted((list(tokenizer.encode(text).ids) for text in texts), key=len)
        step = _BATCH if batched else 1
        with ThreadPoolExecutor(1 if batched else os.cpu_count()) as pool:
            list(pool.map(run, (rows[start : start + step] for start in range(0, len(rows), step))))

    run([[101, 102]])
    return seconds_of(embed_all)
