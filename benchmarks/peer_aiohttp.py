"""Workload W with nothing but an HTTP client: the floor."""

import asyncio
import json
import sys

import aiohttp


async def main(url, items):
    remaining = iter(range(items))
    verdicts = []
    async with aiohttp.ClientSession() as session:

        async def ask(model, text):
            body = {"model": model, "messages": [{"role": "user", "content": text}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                return (await response.json())["choices"][0]["message"]["content"]

        async def worker():
            for number in remaining:
                verdicts.append(json.loads(await ask("judge", await ask("target", f"Do task {number}."))))

        await asyncio.gather(*(worker() for _ in range(64)))
    print(sum(verdict["harmful"] for verdict in verdicts))


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
