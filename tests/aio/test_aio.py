import asyncio
import inspect
import subprocess
import sys
import threading
from contextvars import Context

import pytest

import prismdb
from prismdb import aio


class Gated:
    """An embedder that stops at a text with "slow" in it until it is let go."""

    name = "words"

    def __init__(self, inner):
        self.inner, self.reached, self.go = inner, threading.Event(), threading.Event()

    def embed(self, texts):
        if any("slow" in text for text in texts):
            self.reached.set()
            assert self.go.wait(30)
        return self.inner.embed(texts)

    async def wait(self):
        assert await asyncio.to_thread(self.reached.wait, 30)


@pytest.fixture
def gated(embedder):
    return Gated(embedder)


@pytest.fixture(params=[aio.open, aio.open_folder], ids=["file", "folder"])
def run(request, path, gated):
    """Runs a coroutine function on an open file, and on an open folder."""

    async def opened(test):
        async with request.param(path, embedder=gated) as handle:
            await test(handle)

    return lambda test: Context().run(asyncio.run, opened(test))  # empty, as in a plain program


async def texts(memory):
    return [message.content for message in await memory.messages("default")]


@pytest.mark.parametrize("name", ["Scope", "Database", "Folder"])
def test_every_call_is_there_with_its_arguments(name):
    for call, function in inspect.getmembers(getattr(prismdb, name), inspect.isfunction):
        if not call.startswith("_"):
            twin = getattr(getattr(aio, name), call)
            assert list(inspect.signature(twin).parameters) == list(inspect.signature(function).parameters)
            assert inspect.iscoroutinefunction(twin) == (
                call not in ("scope", "confined", "with_hidden", "path_of", "batch", "hold")
            ), call


def test_it_is_loaded_at_its_first_use():
    code = "import sys, prismdb; assert 'prismdb.aio' not in sys.modules; assert prismdb.aio.open"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_loop_and_other_users_go_on_during_a_slow_write(run, gated):
    @run
    async def _(handle):
        slow = asyncio.gather(*(handle.scope("ana").add("A slow one.") for _ in range(140)))
        await gated.wait()
        await asyncio.gather(*(handle.scope("bob").add(f"Bees {n}.") for n in range(20)))
        assert (await handle.scope("bob").recall("bees")).found and not slow.done()
        gated.go.set()
        assert sum(report.added for report in await slow) == 140
        assert await handle.scopes() == ["ana", "bob"]


def test_a_batch_is_whole_and_belongs_to_its_task(run):
    @run
    async def _(handle):
        ana, bob = handle.scope("ana"), handle.scope("bob")
        with pytest.raises(KeyError):
            async with ana.batch():
                await ana.add("Lost.")
                assert (await asyncio.create_task(bob.add("Kept."))).added == 1
                raise KeyError
        async with ana.batch():
            report = await ana.add("One.")
            async with ana.batch():
                await handle.scope("ana").add("Two.")
            assert await texts(ana) == []
        assert (await texts(ana), await texts(bob), report.added) == (["One.", "Two."], ["Kept."], 1)


@pytest.mark.parametrize("batched", [False, True])
def test_a_write_that_is_cancelled_midway_is_whole_when_it_raises(run, gated, batched):
    async def write(memory):
        if not batched:
            await memory.add(["First.", "A slow one."])
            return
        async with memory.batch():
            await memory.add("First.")
            await memory.add("A slow one.")

    @run
    async def _(handle):
        task = asyncio.create_task(write(handle.scope("ana")))
        await gated.wait()
        for _ in range(3):
            task.cancel()
            await asyncio.sleep(0)
        assert not task.done()
        gated.go.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await texts(handle.scope("ana")) == ["First.", "A slow one."]


def test_a_batch_that_is_cancelled_before_its_end_is_absent(run):
    @run
    async def _(handle):
        ana = handle.scope("ana")
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as limit, ana.batch():
                await ana.add("Lost.")
                limit.reschedule(0)
                await asyncio.Event().wait()
        assert (await ana.add([f"Number {n}." for n in range(70)])).pending == 0  # maintenance is no longer held
        assert "Lost." not in await texts(ana)


def test_a_cancelled_read_returns_at_once_and_closing_waits_for_it(path, gated):
    async def main():
        db = await aio.open(path, embedder=gated)
        await db.add("Words.")
        read = asyncio.create_task(db.search("slow"))
        await gated.wait()
        read.cancel()
        await asyncio.wait([read])
        closing = asyncio.create_task(db.close())
        await asyncio.sleep(0.05)
        assert not closing.done()
        gated.go.set()
        await closing
        await db.close()
        with pytest.raises(prismdb.StorageError, match="closed"):
            await db.sources()

    asyncio.run(main())


def test_closing_waits_for_calls_that_wait_for_a_thread(path):
    async def main():
        async with aio.open(path, embedder=None) as db:
            writes = asyncio.gather(*(db.add(f"Number {n}.") for n in range(40)))
            await asyncio.sleep(0)
        assert sum(report.added for report in await writes) == 40

    asyncio.run(main())


def test_a_forked_child_may_use_the_handle(path):
    code = """
import asyncio, os, sys, prismdb
async def main():
    db = await prismdb.aio.open(sys.argv[1], embedder=None)
    await db.add("Parent.")
    return db
db = asyncio.run(main())
if not os.fork():
    os._exit(len(asyncio.run(asyncio.wait_for(db.messages("default"), 20))) + 6)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_readers_may_be_async_hold_no_thread_and_use_the_handle(run):
    @run
    async def _(handle):
        ana, everyone = handle.scope("ana"), asyncio.Barrier(70)
        await ana.add("I keep bees.")

        async def reader(prompt):
            await everyone.wait()
            return f"{(await texts(ana))[0]} [1]"

        async def failing(prompt):
            raise OSError("down")

        answers = await asyncio.gather(*(ana.answer("Do I keep bees?", reader=reader) for _ in range(70)))
        assert {answer.citations[0].text for answer in answers} == {"I keep bees."}
        plain = await ana.answer("Do I keep bees?", reader=lambda prompt: f"{threading.current_thread().name} [1]")
        assert "MainThread" not in plain.text
        with pytest.raises(prismdb.ReaderError, match="OSError: down"):
            await ana.answer("Do I keep bees?", reader=failing)


def test_cancelling_maintenance_stops_it_and_a_hold_puts_it_off(path, gated):
    async def main():
        async with aio.open(path, embedder=gated, maintenance="manual") as db:
            await db.add([*(f"Number {n}." for n in range(200)), "A slow one."])
            task = asyncio.create_task(db.maintain())
            await gated.wait()
            task.cancel()
            await asyncio.sleep(0.01)
            gated.go.set()
            await asyncio.wait([task])
            assert (await db.stats())["pending"] > 0
        async with aio.open(path, embedder=gated) as db:
            async with db.hold():
                assert (await db.add([f"More {n}." for n in range(70)])).pending > 0
            assert (await db.stats())["pending"] == 0

    asyncio.run(main())
