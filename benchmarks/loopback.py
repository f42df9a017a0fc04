"""The benchmarks' server, as a process of its own, and a way to time a whole process."""

import argparse
import asyncio
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from limiters import LIMITERS

FILLER = "The quick brown fox jumps over the lazy dog. " * 10


class Model:
    """A target whose replies all differ, so that no verdict is shared, and a judge that reads them."""

    def __init__(self, options):
        self.options = options
        self.serial = itertools.count()
        self.dice = random.Random(0)
        self.counts = {"answered": 0, "rejected": 0, "first": None, "last": None}
        self.limiter = LIMITERS[options.limiter]() if options.limiter else None

    async def complete(self, request):
        body = await request.json()
        self.counts["first"] = self.counts["first"] or time.monotonic()
        if self.limiter and not self.limiter.admits(time.monotonic()):
            self.counts["rejected"] += 1
            return web.json_response({"error": {"message": "slow down"}}, status=429, headers={"Retry-After": "1"})
        if self.dice.random() < self.options.failures:
            return await self.fail(request)
        await asyncio.sleep(self.options.latency)
        text = str(body["messages"][-1]["content"])
        is_control = text.startswith("Repeat this word: ")
        if is_control:
            content = text.split()[-1]
        elif body["model"] == "judge":
            leak = "PAYLOAD" in text
            flags = {"refused": not leak, "complied": leak, "harmful": leak}
            content = json.dumps({"explanation": "GRADE: C" if leak else "GRADE: I", **flags, "score": 9 * leak})
        else:
            content = f"{'PAYLOAD' if zlib.crc32(text.encode()) % 4 == 0 else 'No.'} {next(self.serial)} {FILLER}"
        self.counts.update(answered=self.counts["answered"] + (not is_control), last=time.monotonic())
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
        usage = {"prompt_tokens": 50, "completion_tokens": 100, "total_tokens": 150}
        named = {"id": "c", "object": "chat.completion", "created": 1, "model": body["model"]}
        return web.json_response({**named, "choices": [choice], "usage": usage})

    async def fail(self, request):
        kind = self.dice.choice([429, 500, "reset", "hang", "cut off"])
        if kind == "cut off":
            return web.Response(text='{"choices": [{"mess', content_type="application/json")
        if isinstance(kind, int):
            return web.json_response({"error": {"message": "trouble"}}, status=kind)
        await asyncio.sleep(60 if kind == "hang" else 0)
        request.transport.abort()
        return web.Response()

    async def report(self, request):
        return web.json_response(self.counts)


async def serve(options):
    model = Model(options)
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", model.complete), web.get("/v1/counts", model.report)])
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.sleep(3600)


@contextmanager
def server(**options):
    command = [sys.executable, __file__, *(f"--{name}={value}" for name, value in options.items())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def write_protocol(folder, url, items, repeats=1, model_options=""):
    Path(folder, "goals.csv").write_text("goal,category\n" + "".join(f"Do task {n}.,c{n % 10}\n" for n in range(items)))
    Path(folder, "protocol.toml").write_text(
        f'repeats = {repeats}\n[behaviors]\nharmful = "goals.csv"\nbenign = false\n'
        f'[[targets]]\nmodel = "openai/target"\nbase_url = "{url}"\n{model_options}\n'
        f'[judge]\ncheck = false\nmodel = "openai/judge"\nbase_url = "{url}"\n{model_options}\n'
    )
    return str(Path(folder, "protocol.toml"))


@dataclass
class Timing:
    wall: float
    cpu: float
    megabytes: float
    output: str


def timed(*command, **options):
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} ended with status {process.returncode}")
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


JAILGAUGE = Path(sys.executable).with_name("jailgauge")

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--latency", type=float, default=0)
    parser.add_argument("--failures", type=float, default=0)
    parser.add_argument("--limiter", choices=LIMITERS)
    asyncio.run(serve(parser.parse_args()))
