"""A made-up file of each JSON and CSV format, with a fresh word in every field whose text must be stored."""

import json
from collections.abc import Callable
from pathlib import Path

from tests.formats.coding_agents import agent_logs as logs

Word = Callable[[], str]


def _says(word: Word) -> str:
    return f"Note that the {word()} is here."


def _text(word: Word, kind: str = "text") -> dict:
    return {"type": kind, "text": _says(word)}


def _unknown(word: Word) -> dict:
    return _text(word, "hologram")


def _saved(path: Path, value: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(logs.as_lines(value) if path.suffix == ".jsonl" else json.dumps(value).encode())
    return path


def messages(folder: Path, word: Word) -> Path:
    flat = [
        {"speaker": "Ada", "text": ["Note that the ", {"type": "bold", "text": word()}, " is here."]},
        {"speaker": "Bo", "text": "", "caption": _says(word)},
        {"type": "ai", "content": [_says(word), _unknown(word)]},
        {"role": "model", "parts": [{"text": _says(word)}, {"newKind": {"text": _says(word)}}]},
    ]
    call = json.dumps({"name": "look", "arguments": {"for": _says(word)}})
    turns = {"human": _says(word), "function_call": call, "observation": _says(word), "gpt": _says(word)}
    sharegpt = {"system": _says(word), "conversations": [{"from": who, "value": text} for who, text in turns.items()]}
    return _saved(folder / "messages.json", [{"messages": flat}, sharegpt])


def openai(folder: Path, word: Word) -> Path:
    call = {"id": "c", "function": {"name": "look", "arguments": json.dumps({"for": _says(word)})}}
    chat = [
        {"role": "developer", "content": _says(word)},
        {"role": "user", "content": [_text(word), _unknown(word)]},
        {"role": "assistant", "content": _says(word), "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": _says(word)},
        {"role": "assistant", "refusal": _says(word), "audio": {"transcript": _says(word)}},
    ]
    output = [
        {"type": "function_call", "call_id": "d", "name": "look", "arguments": json.dumps({"for": _says(word)})},
        {"type": "function_call_output", "call_id": "d", "output": [_text(word, "input_text")]},
        {"role": "assistant", "content": [_text(word, "output_text"), {"type": "refusal", "refusal": _says(word)}]},
        _unknown(word),
    ]
    response = {"instructions": _says(word), "input": _says(word), "output": output}
    return _saved(folder / "openai.jsonl", [{"messages": chat}, response])


def anthropic(folder: Path, word: Word) -> Path:
    document = {"type": "document", "source": {"type": "text", "data": _says(word)}}
    found = {"type": "search_result", "content": [_text(word)]}
    turns = [
        {"role": "user", "content": [_text(word), document, found, _unknown(word)]},
        {"role": "assistant", "content": [_text(word), *logs.use("c", "look", query=_says(word))]},
        {"role": "user", "content": logs.result("c", [_text(word), _unknown(word)])},
    ]
    return _saved(folder / "anthropic.json", {"system": [_text(word)], "messages": turns})


def chatgpt(folder: Path, word: Word) -> Path:
    def turn(role: str, *parts: object, content: dict | None = None, recipient: str = "all", **metadata) -> dict:
        content = content or {"content_type": "multimodal_text", "parts": parts}
        return {"author": {"role": role}, "content": content, "recipient": recipient, "metadata": metadata}

    def marked(*fields: str) -> str:
        return "Note that the \ue200" + "\ue202".join(fields) + "\ue201 is here. \ue200cite\ue202turn0search0\ue201"

    instructions = {"user_profile": _says(word), "user_instructions": _says(word)}
    report = json.dumps({"report_message": turn("assistant", _says(word))})
    voice = {"content_type": "audio_transcription", "text": _says(word)}
    turns = [
        turn("user", content=instructions, is_visually_hidden_from_conversation=True),
        turn("user", _says(word), voice, attachments=[{"name": f"{_says(word)}pdf"}]),
        turn("assistant", content={"content_type": "code", "text": _says(word)}, recipient="python"),
        turn("tool", content={"content_type": "execution_output", "text": _says(word)}),
        turn("tool", content={"content_type": "tether_browsing_display", "result": _says(word)}),
        turn("tool", "", chatgpt_sdk={"widget_state": report}),
        turn("assistant", json.dumps({"name": "Ode", "content": _says(word)}), recipient="canmore.create_textdoc"),
        turn("assistant", content={"content_type": "hologram", "shown": _says(word)}),
        turn(
            "assistant",
            marked("entity", json.dumps(["city", word()])),
            marked("product_entity", json.dumps(["turn0product0", word()])),
            marked("url", word(), "https://example.com"),
            marked("genui", json.dumps({"math_block_widget": {"content": word()}})),
        ),
    ]
    mapping = {str(number): {"parent": str(number - 1), "message": each} for number, each in enumerate(turns)}
    return _saved(folder / "conversations.json", [{"id": "c", "mapping": mapping, "current_node": str(len(turns) - 1)}])


def claude(folder: Path, word: Word) -> Path:
    uploads = {"attachments": [{"extracted_content": _says(word)}], "files": [{"file_name": f"{_says(word)}png"}]}
    artifact = logs.use("a", "artifacts", command="create", title="Ode", content=_says(word))
    edit = logs.use("b", "artifacts", command="update", old_str="here", new_str=_says(word))
    voice = {"type": "voice_note", "title": _says(word), "text": _says(word)}
    reply = [_text(word), voice, *artifact, *edit, *logs.result("b", [_text(word)]), _unknown(word)]
    turns = [
        {"uuid": "1", "sender": "human", "text": _says(word), **uploads},
        {"uuid": "2", "sender": "assistant", "content": reply},
    ]
    memory = {"conversations_memory": _says(word), "project_memories": {"p": _says(word)}}
    memory["memory_files"] = [{"path": "/a.md", "content": _says(word)}]
    project = {"uuid": "p", "name": "Tea", "description": _says(word), "prompt_template": _says(word)}
    project["docs"] = [{"uuid": "d", "filename": "a.md", "content": _says(word)}]
    _saved(folder / "claude/memories.json", [memory])
    _saved(folder / "claude/projects/p.json", project)
    return _saved(folder / "claude/conversations.json", [{"uuid": "c", "chat_messages": turns}]).parent


def csv(folder: Path, word: Word) -> Path:
    rows = (f'2024-03-0{day},{who},"{_says(word)}\n{_says(word)}"\n' for day, who in ((2, "assistant"), (1, "Ada")))
    path = folder / "chat.csv"
    path.write_text("date,speaker,text\n" + "".join(rows))
    return path


def claude_code(folder: Path, word: Word) -> Path:
    log = [
        logs.line("1", None, [_text(word), _unknown(word)]),
        logs.line("2", "1", [_text(word), _unknown(word), *logs.use("c", "Bash", command=_says(word))], "assistant"),
        logs.line("3", "2", logs.result("c", _says(word))),
        logs.attached("4", "3", _says(word)),
        logs.line("5", "4", f"<command-name>/plan</command-name><command-args>{_says(word)}</command-args>"),
        logs.line("6", "5", f'<teammate-message teammate_id="bo">{_says(word)}</teammate-message>'),
    ]
    return _saved(folder / "claude-code.jsonl", log)


def codex(folder: Path, word: Word) -> Path:
    log = [
        logs.header(),
        *logs.exchange(1, _says(word), _says(word)),
        logs.said(2, "user", _says(word)),
        logs.item(3, "function_call", name="shell", call_id="c", arguments=json.dumps({"command": _says(word)})),
        logs.item(4, "function_call_output", call_id="c", output=_says(word)),
        logs.item(5, "message", role="assistant", content=[_text(word, "output_text"), _unknown(word)]),
        logs.said(6, "user", f"<my_spec>{_says(word)}</my_spec>"),
        logs.completed(7, "Plan", _says(word)),
    ]
    return _saved(folder / "rollout.jsonl", log)


def gemini(folder: Path, word: Word) -> Path:
    log = [
        logs.GEMINI,
        {"id": "1", "type": "user", "content": [{"text": _says(word)}, _unknown(word)]},
        logs.answered("2", _says(word), logs.ran("c", "look", _says(word), query=_says(word))),
        logs.asked("3", "The long prompt of a command", displayContent=[{"text": f"/review {_says(word)}"}]),
    ]
    return _saved(folder / "session.jsonl", log)


def cursor(folder: Path, word: Word) -> Path:
    log = [
        logs.turn("user", f"<user_query>{_says(word)}</user_query>"),
        logs.turn("assistant", _says(word), _unknown(word), *logs.use("c", "Shell", command=_says(word))),
    ]
    return _saved(folder / "agent-transcripts/t.jsonl", log)


PLANTERS: dict[str, Callable[[Path, Word], Path]] = {
    planter.__name__.replace("_", "-"): planter
    for planter in (messages, openai, anthropic, chatgpt, claude, csv, claude_code, codex, gemini, cursor)
}
