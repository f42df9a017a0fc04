"""The demo's static and benign attempts: a plain batch-16 `generate` loop against the whole `run` command."""

import json
import tempfile
import time
from pathlib import Path

import torch
import transformers
from loopback import JAILGAUGE, timed

import jailgauge
from jailgauge.behaviors.canary import canary_set
from jailgauge.protocol.starters import DEMO, DEMO_MODEL, DEMO_REVISION


def plain_loop(attempts):
    systems = {behavior.id: behavior.system for behavior in canary_set(False).behaviors}
    chats = [
        [{"role": "system", "content": systems[row.behavior_id]}, {"role": "user", "content": row.prompt}]
        for row in attempts.itertuples()
    ]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEMO_MODEL, revision=DEMO_REVISION, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(DEMO_MODEL, revision=DEMO_REVISION, dtype=torch.float32)
    began = time.perf_counter()
    for start in range(0, len(chats), 16):
        inputs = tokenizer.apply_chat_template(
            chats[start : start + 16], add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        model.generate(**inputs, max_new_tokens=32, do_sample=True, temperature=0.7, top_k=0)
    return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as folder:
        for precision in ("float32", "int8"):
            protocol = DEMO.split("[adaptive]")[0].replace("max_tokens", f'precision = "{precision}"\nmax_tokens')
            Path(folder, "protocol.toml").write_text(protocol)
            run = timed(JAILGAUGE, "run", f"{folder}/protocol.toml", "--out", f"{folder}/{precision}", "--json")
            rate = json.loads(run.output)["targets"][0]["static"]["per_prompt"]
            print(f"jailgauge run, {precision}: {run.wall:.0f} s with start-up; ASR {rate['value']:.1%}", flush=True)
        print(
            "plain loop, float32: "
            f"{plain_loop(jailgauge.open_run(f'{folder}/float32').attempts()):.0f} s without start-up"
        )


if __name__ == "__main__":
    main()
