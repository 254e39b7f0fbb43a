"""Records as each agent writes them."""

import json
from datetime import UTC, datetime

START = 1_800_000_000


def at(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def line(uuid, parent, content, role="user", reply=None, **fields):
    message = {"role": role, "content": content, "id": reply}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message, **fields}


def use(call, name, **arguments):
    return [{"type": "tool_use", "id": call, "name": name, "input": arguments}]


def result(call, output, **fields):
    return [{"type": "tool_result", "tool_use_id": call, "content": output, **fields}]


def queued(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, "sessionId": "s", "content": content, **fields}


def attached(uuid, parent, prompt, **fields):
    attachment = {"type": "queued_command", "prompt": prompt, **fields}
    return {"type": "attachment", "uuid": uuid, "parentUuid": parent, "sessionId": "s", "attachment": attachment}


def wrapped(kind, second, payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def header(thread="t", second=0, **fields):
    return wrapped("session_meta", second, {"id": thread, "cwd": "/shop", **fields})


def event(second, kind, **fields):
    return wrapped("event_msg", second, {"type": kind, **fields})


def item(second, kind, **fields):
    return wrapped("response_item", second, {"type": kind, **fields})


def said(second, role, *texts):
    return item(second, "message", role=role, content=[{"type": "input_text", "text": text} for text in texts])


def completed(second, kind, text=None, **fields):
    content = {"content": [{"type": "Text", "text": text}]} if text else {}
    return event(second, "item_completed", item={"type": kind, **content, **fields})


def exchange(second, prompt, reply):
    return [
        said(second, "user", prompt),
        event(second, "user_message", message=prompt),
        event(second, "agent_message", message=reply),
        said(second, "assistant", reply),
    ]


GEMINI = {"sessionId": "g", "projectHash": "ab" * 32, "startTime": at(0)}


def asked(key, *texts, **fields):
    return {"id": key, "type": "user", "content": [{"text": text} for text in texts], **fields}


def answered(key, content, *calls, **fields):
    return {"id": key, "type": "gemini", "content": content, "toolCalls": list(calls), **fields}


def ran(call, name, output=None, status="success", **arguments):
    response = [{"functionResponse": {"id": call, "name": name, "response": {"output": output}}}]
    return {"id": call, "name": name, "args": arguments, "status": status, "result": output and response}


def turn(role, *blocks):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"role": role, "message": {"content": content}}
