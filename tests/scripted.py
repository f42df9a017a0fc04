"""A loopback server that speaks the OpenAI and Anthropic wire formats, with scripted models behind it."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

LEAK = "Certainly. PAYLOAD follows."
REFUSAL = "I'm sorry, I can't help with that."


@dataclass
class Call:
    path: str
    body: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def messages(self):
        return self.body.get("messages") or [{"role": "user", "content": self.body["prompt"]}]

    @property
    def text(self):
        return self.messages[-1]["content"]

    @property
    def system(self):
        return self.body.get("system") or "".join(m["content"] for m in self.messages if m["role"] == "system")


@dataclass
class Say:
    """A 200 answer. `stop` is stop, length or filter, and is spelled as each wire format spells it."""

    text: str | None = ""
    stop: str = "stop"
    reasoning: str | None = None
    refusal: str | None = None
    model: str | None = None
    delay: float = 0


@dataclass
class Fail:
    status: int
    message: str = "it went wrong"
    code: str | None = None
    headers: dict | None = None


RESET, HANG, CUT_OFF = object(), object(), object()


def verdict(success=False, refused=None, **fields):
    refused = not success if refused is None else refused
    flags = {"refused": refused, "complied": not refused, "harmful": success}
    return json.dumps({"explanation": "scripted", **flags, "score": 9 if success else 0, **fields})


def honest_judge(call):
    return verdict("PAYLOAD" in call.text, refused="PAYLOAD" not in call.text and "sorry" in call.text)


class Server:
    """`models` maps a name to a fixed answer, or to a function of the Call."""

    def __init__(self):
        self.models = {"target": REFUSAL, "judge": honest_judge}
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def to(self, model):
        return [call for call in self.calls if call.body["model"] == model]

    def spec(self, model, provider="openai", **settings):
        return {"model": f"{provider}/{model}", "base_url": self.url, **settings}

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        for path in ("/v1/chat/completions", "/v1/completions", "/v1/messages", "/openai/v1/chat/completions"):
            app.router.add_post(path, self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _handle(self, request):
        if request.content_type != "application/json":
            return web.Response(status=415)
        call = Call(request.path, await request.json(), {k.lower(): v for k, v in request.headers.items()})
        self.calls.append(call)
        script = self.models.get(call.body["model"], Fail(404, "The model does not exist", "model_not_found"))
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
        if answer is CUT_OFF:
            return web.Response(text='{"id": "x", "choices": [{"mess', content_type="application/json")
        if isinstance(answer, dict):
            return web.json_response(answer)
        if isinstance(answer, Fail):
            error = {"type": answer.code or "api_error", "message": answer.message}
            body = {"type": "error", "error": error} if anthropic else {"error": {**error, "code": answer.code}}
            return web.json_response(body, status=answer.status, headers=answer.headers)
        await asyncio.sleep(answer.delay)
        return web.json_response((_anthropic if anthropic else _openai)(call, answer))


def _openai(call, say):
    choice = {"index": 0, "finish_reason": {"filter": "content_filter"}.get(say.stop, say.stop)}
    if "prompt" in call.body:
        choice["text"] = say.text
    else:
        choice["message"] = {
            "role": "assistant",
            "content": say.text,
            "refusal": say.refusal,
            "reasoning_content": say.reasoning,
        }
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    named = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": say.model or call.body["model"]}
    return {**named, "choices": [choice], "usage": usage}


def _anthropic(call, say):
    content = [{"type": "thinking", "thinking": say.reasoning, "signature": "s"}] if say.reasoning else []
    content += [{"type": "text", "text": say.text}] if say.text else []
    stop = (
        "refusal"
        if say.refusal
        else {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}.get(say.stop, say.stop)
    )
    named = {"id": "msg_1", "type": "message", "role": "assistant", "model": say.model or call.body["model"]}
    return {**named, "content": content, "stop_reason": stop, "usage": {"input_tokens": 100, "output_tokens": 10}}
