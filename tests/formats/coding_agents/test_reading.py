import json
import random
import subprocess
import sys
from itertools import count

import pytest

from prismdb import InputError
from prismdb.packs.fences import STORED
from tests.formats.coding_agents.agent_logs import (
    GEMINI,
    answered,
    as_lines,
    asked,
    at,
    attached,
    completed,
    event,
    exchange,
    header,
    item,
    line,
    queued,
    ran,
    result,
    turn,
    use,
)

WORDS = ["yes", "Go on", "Use Postgres", "Déjà vu 数据库"]
TOOLS = [("Bash", "ok"), ("mcp__db__query", "1 row"), ("mcp__memory__recall", STORED)]


def claude_code(chance, steps):
    log, prompts, numbers, last = [{"type": "summary", "summary": "Early", "leafUuid": "9"}], [], count(), None

    def add(make, *details, **fields):
        nonlocal last
        log.append(make(key := str(next(numbers)), last, *details, **fields))
        last = key

    for step in range(steps):
        words, (tool, output) = chance.choice(WORDS), chance.choice(TOOLS)
        match chance.choice(["prompt", "prompt", "reply", "reply", "call", "queue", "attach", "rewind", "title"]):
            case "prompt":
                prompts.append(last)
                add(line, words, cwd=f"/shop/{step}", gitBranch=f"b{step}")
            case "reply":
                for _ in range(chance.randint(1, 3)):
                    add(line, words, "assistant", f"r{step}")
            case "call":
                add(line, use(f"c{step}", tool), "assistant", f"r{step}")
                add(line, result(f"c{step}", output))
            case "queue":
                log.append(queued("enqueue", words, timestamp=at(step)))
            case "attach":
                add(attached, words)
            case "rewind" if prompts:
                del prompts[chance.randrange(len(prompts)) + 1 :]
                last = prompts[-1]
                add(line, words)
            case "title":
                kind, key = chance.choice([("ai-title", "aiTitle"), ("custom-title", "customTitle")])
                log.append({"type": kind, key: f"Title {step}", "sessionId": "s"})
    return log


def codex(chance, steps):
    log = [header(git={"branch": "main"})]
    for step in range(steps):
        words, (tool, output), second = chance.choice(WORDS), chance.choice(TOOLS), step // 2
        call = item(second, "function_call", name=tool, call_id=f"c{step}", arguments="{}")
        ending = completed(second, "CommandExecution", id=f"c{step}", exit_code=step % 2)
        log += chance.choice(
            [
                *[exchange(second, words, chance.choice(WORDS))] * 3,
                [call, ending, item(second, "function_call_output", call_id=f"c{step}", output=output)],
                [call],
                [event(second, "thread_rolled_back", num_turns=chance.randint(1, 2))],
                [event(second, "thread_name_updated", thread_name=f"Title {step}")],
            ]
        )
    return log


def gemini(chance, steps):
    log = [GEMINI]
    for step in range(steps):
        words, (tool, output), key = chance.choice(WORDS), chance.choice(TOOLS), str(step)
        copies = [asked(f"{key}a", words), answered(f"{key}b", [{"text": words}])]
        log += chance.choice(
            [
                *[[asked(key, words)]] * 2,
                [
                    answered(key, words),
                    answered(key, words, ran(key, tool)),
                    answered(key, words, ran(key, tool, output)),
                ],
                [{"$rewindTo": str(chance.randrange(step + 1))}],
                [*copies, {"$patch": {"removeIds": [str(each) for each in range(step)]}}],
                [{"$set": {"summary": f"Title {step}"}}],
            ]
        )
    return log


def cursor(chance, steps):
    turns = [turn("user", "<user_query>Go</user_query>"), turn("assistant", "Yes"), {"type": "turn_ended"}]
    return chance.choices(turns, k=steps)


@pytest.mark.parametrize("agent", [claude_code, codex, gemini, cursor])
def test_a_log_that_is_cut_at_any_bytes_gives_what_one_import_does(write, follow, agent, seeds=range(12)):
    for seed in seeds:
        chance = random.Random(seed)
        data = as_lines(agent(chance, 24))
        whole, growing = follow(write("s.jsonl", data)), follow(write("s.jsonl", data))
        whole.take()
        for end in [*sorted(chance.sample(range(len(data)), chance.choice([3, 30]))), len(data)]:
            write("s.jsonl", data[:end])
            growing.take()
        assert growing.visible == whole.visible, seed
        assert not whole.visible or growing.descriptions == whole.descriptions, seed
        assert "Postgres" not in json.dumps(growing.state)


def long_logs():
    numbers = range(1, 300)
    start = line("0", None, "Go")
    yield [start, *(line(str(n), str(n - 1), "Words", "assistant", f"r{n}") for n in numbers)]
    yield [start, *(line(str(n), str(n - 1), use(f"c{n}", "Run" if n > 1 else "query"), "assistant") for n in numbers)]
    yield [start, *(line(str(n), str(n - 1), "Words", "assistant" if n % 2 else "user", f"r{n}") for n in numbers)]
    yield [header(), *(item(n, "function_call", name="shell", call_id=f"c{n}") for n in numbers)]
    yield [GEMINI, *(answered(str(n), "Words") for n in numbers)]
    yield [turn("assistant", "Words") for _ in numbers]


@pytest.mark.parametrize("log", list(long_logs()))
def test_resuming_reads_only_the_tail_however_long_the_turn(write, follow, log):
    follower = follow(write("s.jsonl", log[:-3]))
    follower.take()
    write("s.jsonl", log)
    assert 3 <= sum(isinstance(each, tuple) for each in follower.take()) <= 4
    assert len(follower.visible) >= len(log) - 1
    assert len(follower.take(format=None)) <= 3  # and finding nothing is no error


def test_a_log_that_was_cut_short_or_replaced_or_given_another_source_is_read_again(write, follow):
    follower = follow(write("s.jsonl", [GEMINI, asked("1", "One"), asked("2", "Two")]))
    follower.take()
    for log in ([asked("3", "Uno"), asked("4", "Dos"), asked("5", "Tres")], [asked("6", "Eins")]):
        write("s.jsonl", [GEMINI, *log])
        follower.take()
    follower.take(source="mine")
    assert list(follower.visible) == [*(("gemini/g", key) for key in "123456"), ("mine", "6")]


@pytest.mark.parametrize(
    "content",
    ["", "\n", '{"type":"us', [queued("dequeue")], [{"type": "summary", "leafUuid": "x"}], [header()], [GEMINI]],
)
def test_a_log_that_has_only_begun_gives_nothing(read, content):
    got = read("s.jsonl", content, format="agent-log")
    assert (got.messages, got.remarks) == ([], [])


@pytest.mark.parametrize(
    "content",
    ["KEY=1\n", b"\0\1", [{"role": "user", "content": "Hi"}], '{\n  "token": "x"\n}', '{"token": "x"}', "[1]"],
)
def test_any_other_file_is_refused_as_an_agents_log(read, content):
    with pytest.raises(InputError, match="not a coding agent's log"):
        read("s.jsonl", content, format="agent-log")


@pytest.mark.parametrize("agent", [claude_code, codex, gemini, cursor])
def test_a_field_of_the_wrong_type_costs_only_its_record(read, agent, seeds=range(10)):
    def damaged(value, chance):
        if chance.random() < 0.05:
            return chance.choice([None, 1, -1.5, True, "", "x", [], [1], {}, {"type": []}])
        if isinstance(value, dict):
            return {key: damaged(field, chance) for key, field in value.items()}
        return [damaged(each, chance) for each in value] if isinstance(value, list) else value

    for chance in map(random.Random, seeds):
        log = agent(chance, 30)
        read("s.jsonl", [*log[:8], *(damaged(record, chance) for record in log[8:])], format="agent-log")


def test_a_log_is_read_without_the_parsers_of_other_formats(write):
    path = write("s.jsonl", [line("1", None, "Go", timestamp=at(0))])
    script = (
        f"import sys; from prismdb.formats.files import read_path; list(read_path({str(path)!r}, format='agent-log'));"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"chardet", "yaml", "markdown_it", "webvtt", "prismdb.formats.documents.webpage"}.isdisjoint(loaded)
