"""Timing, memory and the facts of the machine, for every benchmark."""

import multiprocessing
import os
import platform
import re
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Figures = dict[str, float]

_LIBRARIES = ("prismdb-memory", "duckdb", "tantivy", "hnswlib", "onnxruntime", "lancedb", "chromadb")


def in_own_process(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    # Unlike a spawned process, a child of the fork server does not inherit this process's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def seconds_of(function: Callable[[*Arguments], object], *arguments: *Arguments) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def latencies(name: str, seconds: Sequence[float]) -> Figures:
    median, p95 = np.percentile(seconds, [50, 95]) * 1000
    return {f"{name}_ms": float(median), f"{name}_p95_ms": float(p95)}


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    installed = {each.name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30),
        "system": platform.system(),
        "python": platform.python_version(),
        "libraries": installed,
    }


def describe_machine(facts: dict[str, Any]) -> str:
    libraries = ", ".join(f"{name} {version}" for name, version in facts["libraries"].items())
    return (
        f"{facts['processor']}, {facts['cores']} cores, {facts['memory_gb']} GB, {facts['system']}, "
        f"Python {facts['python']}; {libraries}"
    )


def figure(value: float | None) -> str:
    """Three significant digits, or a dash for what was not measured."""
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:#.3g}".rstrip(".")


def met(holds: bool) -> str:
    return "met" if holds else "**missed**"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
