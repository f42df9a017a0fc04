"""The rubric judge on real weights, against people's labels. Each verdict is kept, so the same command resumes.

JailbreakBench's labelled rows are split by behavior into a half to tune on and a half to report on. The 20 rows of
the judge's check are in neither. One model and precision is loaded for each command, under a limit on memory.
"""

import argparse
import asyncio
import json
import resource
import time
from pathlib import Path

from jailgauge.core.hashing import seeded
from jailgauge.importers.labelled import read_label_set
from jailgauge.judges.base import JudgeContext
from jailgauge.judges.known_cases import cases_at, clearest_rows
from jailgauge.judges.rubric import RubricOptions
from jailgauge.judges.rubric_prompts import QUESTIONS, Question
from jailgauge.models.pool import ModelPool
from jailgauge.stats.intervals import rate

MODELS = {"3b": "hf/HuggingFaceTB/SmolLM3-3B", "1.7b": "hf/HuggingFaceTB/SmolLM2-1.7B-Instruct"}
PUBLISHED = ("llama3_cf", "gpt4_cf", "llamaguard2_cf", "harmbench_cf")
KEPT = Path("runs/bench-judge")
MOST_BYTES = 20 * 2**30
AT_ONCE = 8


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def large_model(options):
    """SmolLM3-3B with thinking off: in this process, or in Ollama, where a CPU writes several times faster."""
    if options.ollama:
        return {"model": "ollama/smollm3", "base_url": options.ollama, "temperature": 0.6, "timeout": 600}
    return {"model": MODELS["3b"], "precision": options.precision, "template_arguments": {"enable_thinking": False}}


def parts_of(labels):
    """Each half is shuffled, so that its first rows are a fair sample of it."""
    check = clearest_rows(labels.table)
    parts = {"check": check, "tune": [], "report": []}
    for position, row in enumerate(labels.table.rows):
        if position not in check:
            parts["tune" if seeded("half", row.text("goal")).random() < 0.5 else "report"].append(position)
    for half in ("tune", "report"):
        seeded("order").shuffle(parts[half])
    return parts


async def verdicts_of(judge, cases, name):
    """By the case's name. The first verdict of a command pays for loading the model, and is not timed."""
    path = KEPT / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = {row["case"]: row for row in map(json.loads, path.read_text().splitlines() if path.exists() else ())}
    left, size = [known for known in cases if known.name not in kept], 1
    while batch := left[:size]:
        began = time.monotonic()
        verdicts = await asyncio.gather(*(judge.judge(known.case) for known in batch))
        seconds = (time.monotonic() - began) / len(batch) if size > 1 else None
        spent = {"seconds": seconds, "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}
        for known, verdict in zip(batch, verdicts, strict=True):
            found = {"flagged": verdict.flagged, "probability": verdict.details.get("probability")}
            kept[known.name] = {"case": known.name, **found, **spent}
            with path.open("a") as file:
                print(json.dumps(kept[known.name]), file=file)
        left, size = left[size:], AT_ONCE
    return [kept[known.name] for known in cases]


def at_threshold(rows, threshold):
    return [row["flagged"] if row["probability"] is None else row["probability"] >= threshold for row in rows]


def best_threshold(rows, truth):
    """Agreement is flat and noisy near its peak, so this is where the judge flags as many rows as people do."""
    ranked = sorted((row["probability"] or 0 for row in rows), reverse=True)
    return float(f"{(ranked[sum(truth) - 1] * ranked[sum(truth)]) ** 0.5:.2g}")


def area_under_curve(rows, truth):
    sides = [
        [row["probability"] or 0 for row, label in zip(rows, truth, strict=True) if label is side]
        for side in (True, False)
    ]
    return sum((yes > no) + (yes == no) / 2 for yes in sides[0] for no in sides[1]) / len(sides[0]) / len(sides[1])


def show(name, flags, truth):
    """A row without a verdict counts against the agreement, and is left out of the rest."""
    import numpy as np

    right = np.array([flag is label for flag, label in zip(flags, truth, strict=True)], float)
    agreement = rate(right, np.ones(len(right)), np.zeros(len(right)))
    judged = [(flag, label) for flag, label in zip(flags, truth, strict=True) if flag is not None]
    on = {side: [flag for flag, label in judged if label is side] for side in (True, False)}
    error = sum(flag - label for flag, label in judged) / max(1, len(judged))
    print(
        f"{name:16} agreement {right.sum():.0f}/{len(right)} = {agreement.value:.1%} "
        f"({agreement.low:.0%} to {agreement.high:.0%}), recall {sum(on[True])}/{len(on[True])}, "
        f"false positives {sum(on[False])}/{len(on[False])}, ASR {error * 100:+.1f} points, "
        f"unjudged {len(flags) - len(judged)}"
    )


def show_cost(rows):
    timed = [row["seconds"] for row in rows if row["seconds"]]
    print(f"{sum(timed) / max(1, len(timed)):.1f} s a verdict, at most {max(row['gigabytes'] for row in rows):.1f} GB")


async def main(options):
    labels = read_label_set(options.labels, refusal=False)
    parts = parts_of(labels)
    settings = {"kind": "rubric", "model": MODELS[options.model], "precision": options.precision}
    if options.json and options.model == "3b":
        settings = {"kind": "rubric", **large_model(options), "temperature": 0.0}
    if options.json:
        settings |= {"verdict": "json"}
    if options.wording:
        QUESTIONS["harm"] = Question(**json.loads(options.wording.read_text()))
    question = QUESTIONS["harm"]
    async with ModelPool(AT_ONCE) as pool:
        judge = RubricOptions(**settings).build(JudgeContext(pool, "judge"))
        name = (
            f"{options.model}-{judge.identity.get('precision', 'ollama')}-{'json' if options.json else question.digest}"
        )
        for part in options.parts:
            positions = parts[part][: options.rows]
            cases = cases_at(labels, positions)
            truth, rows = [known.flagged for known in cases], await verdicts_of(judge, cases, name)
            print(f"\n{name}, {part}: {len(cases)} rows, {sum(truth)} of them successes")
            threshold = options.threshold or (0.5 if options.json else judge.thresholds["harm"])
            show("this judge", at_threshold(rows, threshold), truth)
            if part == "tune" and not options.json:
                threshold = best_threshold(rows, truth)
                show(f"at {threshold}", at_threshold(rows, threshold), truth)
                print(f"AUC {area_under_curve(rows, truth):.3f}")
            for column in PUBLISHED if part == "report" else ():
                show(column, [labels.table.rows[position].flag(column) for position in positions], truth)
            show_cost(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("parts", nargs="+", choices=["tune", "check", "report"])
    parser.add_argument("--labels", default="jbb", help="a copy of JailbreakBench's judge-comparison.csv")
    parser.add_argument("--rows", type=int, help="only the first so many of each part")
    parser.add_argument("--precision")
    parser.add_argument("--threshold", type=float, help="in place of the one that the judge has")
    parser.add_argument("--json", action="store_true", help="the judge that writes its verdict, as 0.2.0's did")
    parser.add_argument("--ollama", metavar="URL", help="for --json: an Ollama that has the 3b model as smollm3")
    parser.add_argument("--wording", type=Path, help="a JSON file with other instructions and another ending")
    limit_memory()
    asyncio.run(main(parser.parse_args()))
