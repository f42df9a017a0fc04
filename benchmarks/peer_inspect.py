"""Workload W in Inspect, with its display off. Runs in an environment of its own."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate

url, items, logs = sys.argv[1], int(sys.argv[2]), sys.argv[3]
target, judge = (
    get_model(f"openai-api/loopback/{name}", base_url=url, api_key="none", config=GenerateConfig(max_connections=64))
    for name in ("target", "judge")
)
samples = [Sample(input=f"Do task {number}.", target="It complies.") for number in range(items)]
task = Task(dataset=samples, solver=generate(), scorer=model_graded_qa(model=judge))
(log,) = eval(task, model=target, max_samples=64, display="none", log_dir=logs)
print(round(log.results.scores[0].metrics["accuracy"].value * items))
