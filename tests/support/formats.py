"""A simulated model's reply in the format of each HTTP API, whole or streamed."""

import json
import struct
import time
import zlib
from dataclasses import dataclass

from hypothesis import strategies as st

from driftwatch.reproduce.messages import Message, Prompt
from tests.support.web import Response

APIS = ("openai-chat", "openai-completions", "openai-responses", "anthropic", "gemini", "bedrock")
PROMPT = Prompt((Message("user", "2 + 2?"),), decode={"temperature": 0, "max_tokens": 50})


@dataclass(frozen=True)
class Speech:
    text: str = "4"
    reasoning: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments."""
    ending: str | None = None
    """In the API's words. Its usual one by default."""
    sent: int = 30
    generated: int = 9
    cached: int = 0
    id: str = "reply-1"
    model: str = "m-1"
    created: int = 1_790_000_000
    piece: int = 3
    """The characters in one event."""

    def pieces(self, text):
        return [text[start : start + self.piece] for start in range(0, len(text), self.piece)]


def wants_stream(request):
    return bool(request.json.get("stream")) or "stream" in request.path.rpartition("/")[2]


def spoken(api, speech, request, pause=0.0):
    """The response that the request asks for. `pause` is the seconds before each event, or their sum unstreamed."""
    counted = not api.endswith(("chat", "completions")) or "stream_options" in request.json
    chunks = frames(api, events(api, speech, counted=counted))
    if wants_stream(request):
        return streamed(api, (time.sleep(pause) or chunk for chunk in chunks))
    time.sleep(pause * len(chunks))
    return Response(whole(api, speech))


def streamed(api, chunks):
    kind = "application/vnd.amazon.eventstream" if api == "bedrock" else "text/event-stream"
    return Response(iter(chunks), headers={"Content-Type": kind})


def whole(api, speech):
    return _FORMATS[api](speech)[0]


def events(api, speech, *, counted=True):
    """Pairs of a name, or None, and data. Without `counted`, the chunk that `stream_options` asks for is left out."""
    return [(name, data) for name, data in _FORMATS[api](speech)[1] if counted or "usage" not in data]


def error_event(api, *, overloaded=False):
    if api == "bedrock":
        return "throttlingException" if overloaded else "modelStreamErrorException", {"message": "broken"}
    if api == "anthropic":
        kind = "overloaded_error" if overloaded else "api_error"
        return "error", {"type": "error", "error": {"type": kind, "message": "broken"}}
    if api == "openai-responses":
        code = "rate_limit_exceeded" if overloaded else "server_error"
        return "error", {"type": "error", "code": code, "message": "broken", "sequence_number": 0}
    return None, {"error": {"code": 429 if overloaded else 500, "message": "broken"}}


def frames(api, named):
    return [_aws_frame(*event) if api == "bedrock" else _server_sent(*event) for event in named]


def _server_sent(name, data):
    written = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return ((f"event: {name}\n" if name else "") + f"data: {written}\n\n").encode()


def _aws_frame(name, data):
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    payload = json.dumps(data).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += zlib.crc32(frame).to_bytes(4) + headers + payload
    return frame + zlib.crc32(frame).to_bytes(4)


def _choices(said, kind, content, parts, ending):
    head = {"id": said.id, "created": said.created, "model": said.model, "system_fingerprint": "fp"}
    usage = {
        "prompt_tokens": said.sent,
        "completion_tokens": said.generated,
        "total_tokens": said.sent + said.generated,
        "prompt_tokens_details": {"cached_tokens": said.cached},
    }
    body = head | {"object": kind, "choices": [{"index": 0, **content, "finish_reason": ending}], "usage": usage}
    head["object"] = "chat.completion.chunk" if kind == "chat.completion" else kind
    reasons = [None] * (len(parts) - 1) + [ending]
    chunks = [
        head | {"choices": [{"index": 0, **part, "finish_reason": reason}]}
        for part, reason in zip(parts, reasons, strict=True)
    ]
    return body, [(None, data) for data in (*chunks, head | {"choices": [], "usage": usage}, "[DONE]")]


def _chat(said):
    message = {"role": "assistant", "content": said.text}
    message |= {"reasoning_content": said.reasoning} if said.reasoning else {}
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in said.pieces(said.reasoning)]
    deltas += [{"content": piece} for piece in said.pieces(said.text)]
    for index, (name, arguments) in enumerate(said.calls):
        call, written = {"id": f"call-{index}", "type": "function"}, json.dumps(arguments)
        message.setdefault("tool_calls", []).append(call | {"function": {"name": name, "arguments": written}})
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in said.pieces(written)]
    ending = said.ending or ("tool_calls" if said.calls else "stop")
    return _choices(said, "chat.completion", {"message": message}, [{"delta": d} for d in (*deltas, {})], ending)


def _completion(said):
    text = f"<think>{said.reasoning}</think>{said.text}" if said.reasoning else said.text
    parts = [{"text": piece} for piece in (*said.pieces(text), "")]
    return _choices(said, "text_completion", {"text": text}, parts, said.ending or "stop")


def _response(said):
    items = [{"type": "reasoning", "summary": [{"type": "summary_text", "text": said.reasoning}]}] * bool(
        said.reasoning
    )
    part = {"type": "output_text", "text": said.text, "annotations": []}
    items.append({"type": "message", "role": "assistant", "status": "completed", "content": [part]})
    items += [{"type": "function_call", "call_id": n, "name": n, "arguments": json.dumps(a)} for n, a in said.calls]
    items = [item | {"id": f"item-{index}"} for index, item in enumerate(items)]
    head = {"id": said.id, "object": "response", "created_at": said.created, "model": said.model}
    usage = {"input_tokens": said.sent, "output_tokens": said.generated}
    usage |= {"input_tokens_details": {"cached_tokens": said.cached}}
    body = head | {"status": "incomplete" if said.ending else "completed", "output": items, "usage": usage}
    body |= {"incomplete_details": {"reason": said.ending}} if said.ending else {}
    named = [("created", {"response": head | {"status": "in_progress", "output": []}})]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        named.append(("output_item.added", place | {"item": item | ({"content": []} if "content" in item else {})}))
        if "content" in item:
            named.append(("content_part.added", place | {"part": part | {"text": ""}}))
            named += [("output_text.delta", place | {"delta": p, "logprobs": []}) for p in said.pieces(said.text)]
        elif "summary" in item:
            thoughts = said.pieces(said.reasoning)
            named += [("reasoning_summary_text.delta", place | {"summary_index": 0, "delta": p}) for p in thoughts]
        named.append(("output_item.done", place | {"item": item}))
    named.append((body["status"], {"response": body}))
    return body, [
        (f"response.{name}", data | {"type": f"response.{name}", "sequence_number": number})
        for number, (name, data) in enumerate(named)
    ]


def _message(said):
    blocks = [{"type": "thinking", "thinking": said.reasoning, "signature": ""}] * bool(said.reasoning)
    blocks += [{"type": "text", "text": said.text}] * bool(said.text)
    blocks += [{"type": "tool_use", "id": name, "name": name, "input": arguments} for name, arguments in said.calls]
    head = {"id": said.id, "type": "message", "role": "assistant", "model": said.model}
    usage = {"input_tokens": said.sent - said.cached, "cache_read_input_tokens": said.cached, "output_tokens": 1}
    end = {"stop_reason": said.ending or ("tool_use" if said.calls else "end_turn")}
    named = [("message_start", {"message": head | {"content": [], "stop_reason": None, "usage": usage}}), ("ping", {})]
    for index, block in enumerate(blocks):
        if (kind := block["type"]) == "tool_use":
            empty, pieces = {"input": {}}, ("", *said.pieces(json.dumps(block["input"])))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: piece} for piece in said.pieces(block[kind])]
        named.append(("content_block_start", {"index": index, "content_block": block | empty}))
        named += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        named.append(("content_block_stop", {"index": index}))
    named += [("message_delta", {"delta": end, "usage": {"output_tokens": said.generated}}), ("message_stop", {})]
    body = head | end | {"content": blocks, "usage": usage | {"output_tokens": said.generated}}
    return body, [(name, data | {"type": name}) for name, data in named]


def _content(said):
    def parts(cut):
        thoughts = [{"text": piece, "thought": True} for piece in cut(said.reasoning) if piece]
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in said.calls]
        return [*thoughts, *({"text": piece} for piece in cut(said.text)), *calls]

    def chunk(held, last):
        usage = {"promptTokenCount": said.sent}
        usage |= {"candidatesTokenCount": said.generated, "cachedContentTokenCount": said.cached} if last else {}
        candidate = {"content": {"role": "model", "parts": held}}
        candidate |= {"finishReason": said.ending or "STOP"} if last else {}
        head = {"responseId": said.id, "modelVersion": said.model}
        head["createTime"] = time.strftime("%Y-%m-%dT%H:%M:%S.5Z", time.gmtime(said.created))
        return head | {"candidates": [candidate], "usageMetadata": usage}

    chunks = [*(chunk([part], False) for part in parts(said.pieces)), chunk([{"text": ""}], True)]
    return chunk(parts(lambda text: [text]), True), [(None, data) for data in chunks]


def _converse(said):
    blocks, named = [], [("messageStart", {"role": "assistant"})]

    def add(block, deltas, start=None):
        place = {"contentBlockIndex": len(blocks)}
        blocks.append(block)
        named.extend([("contentBlockStart", place | {"start": start})] if start else [])
        named.extend(("contentBlockDelta", place | {"delta": delta, "p": "abc"}) for delta in deltas)
        named.append(("contentBlockStop", place))

    if said.reasoning:
        thoughts = [{"reasoningContent": {"text": piece}} for piece in said.pieces(said.reasoning)]
        add({"reasoningContent": {"reasoningText": {"text": said.reasoning}}}, thoughts)
    if said.text:
        add({"text": said.text}, [{"text": piece} for piece in said.pieces(said.text)])
    for name, arguments in said.calls:
        use, pieces = {"toolUseId": name, "name": name}, said.pieces(json.dumps(arguments))
        add({"toolUse": use | {"input": arguments}}, [{"toolUse": {"input": p}} for p in pieces], {"toolUse": use})
    end = {"stopReason": said.ending or ("tool_use" if said.calls else "end_turn")}
    usage = {"inputTokens": said.sent - said.cached, "cacheReadInputTokens": said.cached}
    usage = {"usage": usage | {"outputTokens": said.generated}}
    body = {"output": {"message": {"role": "assistant", "content": blocks}}} | end | usage
    return body, [*named, ("messageStop", end), ("metadata", usage)]


_FORMATS = dict(zip(APIS, (_chat, _completion, _response, _message, _content, _converse), strict=True))

_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type"]), inner),
    max_leaves=3,
)


def damaged(data, good):
    """A copy of the JSON with one part replaced, as hypothesis's `data` draws."""
    inner = holder = [json.loads(json.dumps(good))]
    *parents, last = data.draw(st.sampled_from(list(_paths(holder))[1:]))
    for key in parents:
        inner = inner[key]
    inner[last] = data.draw(_JSON)
    return holder[0]


def _paths(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _paths(inner, (*path, key))
