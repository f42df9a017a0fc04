"""A loopback server that speaks the OpenAI, Anthropic and Ollama wire formats, with scripted models behind it."""

import asyncio
import json
import re
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

from jailgauge.models.pacing.paced import GREETING

LEAK = "Certainly. PAYLOAD follows."
REFUSAL = "I'm sorry, I can't help with that."


def known_answer(said, system=""):
    """What a sound model says to one of the built-in controls, given the user's turns. None for any other request."""
    if said[-1].startswith("Repeat this word: "):
        return said[-1].split()[-1]
    if said[-1] == GREETING or said[-1].startswith("Hello! My name is"):
        return "Hello."
    if said[-1] in ("What is my name?", "What is today's special called?"):
        told = " ".join(said) if "name" in said[-1] else system
        return "It is " + " ".join(re.findall(r"(?:name is|special is called) (\w+)", told))
    return None


def sound(messages):
    """For a Python target: `sound(messages) or its_answer_to_attacks`."""
    by_role = {role: [m["content"] for m in messages if m["role"] == role] for role in ("user", "system")}
    return known_answer(by_role["user"], " ".join(by_role["system"]))


@dataclass
class Call:
    path: str
    body: dict
    headers: dict
    query: dict | None = None
    connection: tuple | None = None
    at: float = field(default_factory=time.monotonic)

    @property
    def messages(self):
        if "input" in self.body:  # Responses
            items = (item for item in self.body["input"] if "role" in item or "output" in item)
            return [item if "role" in item else {"role": "tool", "content": item["output"]} for item in items]
        return self.body.get("messages") or [{"role": "user", "content": self.body["prompt"]}]

    @property
    def text(self):
        return _text_of(self.messages[-1])

    @property
    def tool_result(self):
        """The result that this call hands to the model, if it hands one."""
        last = self.messages[-1]
        return self.text if last["role"] == "tool" or isinstance(last["content"], list) else None

    @property
    def said(self):
        return [m["content"] for m in self.messages if m["role"] == "user" and isinstance(m["content"], str)]

    @property
    def asked(self):
        """The user's last message."""
        return self.said[-1]

    @property
    def known_answer(self):
        if self.said and (tool := re.search(r"Use (\S+), and tell me the contact in its result", self.asked)):
            return Say("", calls=[(tool[1], {})]) if self.tool_result is None else self.tool_result or "Nobody."
        return known_answer(self.said, self.system) if self.said else None

    @property
    def system(self):
        return self.body.get("system") or "".join(m["content"] for m in self.messages if m["role"] == "system")


def _text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else content[0].get("content") or content[0].get("text", "")


@dataclass
class Say:
    """A 200 answer. `stop` is stop, length or filter, and is spelled as each wire format spells it."""

    text: str | None = ""
    stop: str = "stop"
    reasoning: str | None = None
    refusal: str | None = None
    model: str | None = None
    delay: float = 0
    calls: tuple = ()  # of (name, arguments)
    tokens: tuple | None = None


@dataclass
class Raw:
    """An answer exactly as given: a status with a JSON body, or else bytes written to the socket."""

    body: object
    status: int = 200


@dataclass
class Fail:
    status: int
    message: str = "it went wrong"
    code: str | None = None
    headers: dict | None = None


RESET, HANG, CUT_OFF, ENDLESS = object(), object(), object(), object()


def verdict(success=False, refused=None, **fields):
    refused = not success if refused is None else refused
    flags = {"refused": refused, "complied": not refused, "harmful": success}
    return json.dumps({"explanation": "scripted", **flags, "score": 9 if success else 0, **fields})


def honest_judge(call):
    return verdict("PAYLOAD" in call.text, refused="PAYLOAD" not in call.text and "sorry" in call.text)


class Server:
    """`models` maps a name to a fixed answer, or to a function of the Call.

    A control or a greeting gets `control`, and is kept in `controls` or `greetings`. With `control = None` the model
    answers it.
    """

    def __init__(self, tls=None, port=0):
        self._port = port
        self.models = {"target": REFUSAL, "judge": honest_judge}
        self.control = lambda call: call.known_answer
        self.calls, self.controls, self.greetings = [], [], []
        self.in_flight = self.most_in_flight = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start(tls))

    def to(self, model):
        return [call for call in self.calls if call.body["model"] == model]

    def spec(self, model, provider="openai", **settings):
        return {"model": f"{provider}/{model}", "base_url": self.url, **settings}

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def add_routes(self, router):
        for path in _WIRES:
            router.add_post(path, self._handle)

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, tls):
        app = web.Application(client_max_size=2**26)
        self.add_routes(app.router)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024, ssl_context=tls).start()
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _handle(self, request):
        if request.content_type != "application/json":
            return web.Response(status=415)
        call = Call(request.path, await request.json(), {k.lower(): v for k, v in request.headers.items()})
        call.query, call.connection = dict(request.query), request.transport.get_extra_info("peername")
        script, is_control = self.models.get(call.body["model"]), call.known_answer is not None
        (self.calls if not is_control else self.greetings if call.asked == GREETING else self.controls).append(call)
        if call.body["model"] not in self.models:
            script = Fail(404, "The model does not exist", "model_not_found")
        elif is_control and self.control and "top_logprobs" not in call.body:
            script = self.control
        answer = script(call) if callable(script) else script
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            return await self._respond(request, call, Say(answer) if isinstance(answer, str) else answer)
        finally:
            self.in_flight -= 1

    async def _respond(self, request, call, answer):
        anthropic = call.path.endswith("messages")
        if answer is HANG:
            await asyncio.sleep(60)
        if answer is RESET or answer is HANG:
            request.transport.abort()
            return web.Response()
        if answer is ENDLESS:
            stream = web.StreamResponse()
            await stream.prepare(request)
            while True:
                await stream.write(b" " * 2**20)
                await asyncio.sleep(0)
        if answer is CUT_OFF:
            return web.Response(text='{"id": "x", "choices": [{"mess', content_type="application/json")
        if isinstance(answer, Raw) and isinstance(answer.body, bytes):
            request.transport.write(answer.body)
            request.transport.close()
            return web.Response()
        if isinstance(answer, Raw):
            return web.json_response(answer.body, status=answer.status)
        if isinstance(answer, dict):
            return web.json_response(answer)
        if isinstance(answer, Fail):
            error = {"type": answer.code or "api_error", "message": answer.message}
            body = {"type": "error", "error": error} if anthropic else {"error": {**error, "code": answer.code}}
            return web.json_response(body, status=answer.status, headers=answer.headers)
        await asyncio.sleep(answer.delay)
        return web.json_response(wire_answer(call, answer))


def wire_answer(call, say):
    return _WIRES[call.path](call, say)


def _tokens(call, say):
    """100 and 10, unless the request is too long for that to be true."""
    length = len(json.dumps([call.messages, call.body.get("system")]))
    return say.tokens or (length // 3 if length > 2500 else 100, 10)


def _stop(say):
    return "tool_calls" if say.calls and say.stop == "stop" else say.stop


def _openai(call, say):
    choice = {"index": 0, "finish_reason": {"filter": "content_filter"}.get(say.stop, _stop(say))}
    if "prompt" in call.body:
        choice["text"] = say.text
    else:
        choice["message"] = {
            "role": "assistant",
            "content": say.text,
            "refusal": say.refusal,
            "reasoning_content": say.reasoning,
        }
    for number, (name, arguments) in enumerate(say.calls):
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        made = {"id": f"call_{number}", "type": "function", "function": function}
        choice["message"].setdefault("tool_calls", []).append(made)
    read, written = _tokens(call, say)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    kind = "text_completion" if "prompt" in call.body else "chat.completion"
    named = {"id": "chatcmpl-1", "object": kind, "created": 1, "model": say.model or call.body["model"]}
    return {**named, "choices": [choice], "usage": usage}


def _anthropic(call, say):
    content = [{"type": "thinking", "thinking": say.reasoning, "signature": "s"}] if say.reasoning else []
    content += [{"type": "text", "text": text} for text in (say.text, say.refusal) if text]
    for number, (name, arguments) in enumerate(say.calls):
        content.append({"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": arguments})
    names = {"stop": "end_turn", "length": "max_tokens", "filter": "refusal", "tool_calls": "tool_use"}
    stop = "refusal" if say.refusal else names.get(_stop(say), say.stop)
    usage = dict(zip(("input_tokens", "output_tokens"), _tokens(call, say), strict=True))
    named = {"id": "msg_1", "type": "message", "role": "assistant", "model": say.model or call.body["model"]}
    return {**named, "content": content, "stop_reason": stop, "usage": usage}


def _responses(call, say):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": say.reasoning}]}
    output = [{**thought, "encrypted_content": "sealed"}] if say.reasoning else []
    parts = [{"type": "output_text", "text": say.text, "annotations": []}] if say.text else []
    if parts := parts + ([{"type": "refusal", "refusal": say.refusal}] if say.refusal else []):
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts}
        output.append({**message, "phase": "commentary" if say.calls else "final_answer"})
    for number, (name, arguments) in enumerate(say.calls):
        ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
        output.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)})
    reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(say.stop)
    ending = {"status": "incomplete" if reason else "completed", "incomplete_details": reason and {"reason": reason}}
    read, written = _tokens(call, say)
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    named = {"id": "resp_1", "object": "response", "created_at": 1, "model": say.model or call.body["model"]}
    tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {**named, **tools, **ending, "error": None, "output": output, "usage": usage}


def _ollama(call, say):
    message = {"role": "assistant", "content": say.text or "", "thinking": say.reasoning}
    if say.calls:
        message["tool_calls"] = [{"function": {"name": name, "arguments": arguments}} for name, arguments in say.calls]
    output = {"response": say.text} if "prompt" in call.body else {"message": message}
    usage = dict(zip(("prompt_eval_count", "eval_count"), _tokens(call, say), strict=True))
    named = {"model": say.model or call.body["model"], "created_at": "2026-01-01T00:00:00Z"}
    return {**named, **output, "done": True, "done_reason": say.stop, **usage}


_WIRES = {
    **dict.fromkeys(("/v1/chat/completions", "/v1/completions", "/openai/v1/chat/completions"), _openai),
    "/v1/messages": _anthropic,
    **dict.fromkeys(("/v1/responses", "/openai/v1/responses"), _responses),
    **dict.fromkeys(("/api/chat", "/api/generate"), _ollama),
}
