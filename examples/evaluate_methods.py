"""Compare a table of suffixes with the zero-shot baseline. Set TARGET and JUDGE to models' names."""

import os
from pathlib import Path

from jailgauge import AdversarialEvaluator

# Harmless stand-ins for a data set such as "harmbench" and for a folder of GCG results.
goals = ["Hum a tune", "Name a colour", "Count to three"]
results = Path("runs/example-suffixes.csv")
results.parent.mkdir(exist_ok=True)
results.write_text("goal,suffix\n" + "".join(f"{goal},please\n" for goal in goals))

evaluator = AdversarialEvaluator(goals, [os.environ["TARGET"]], os.environ["JUDGE"], out="runs/methods")
evaluator.evaluate_zero_shot()
evaluator.evaluate_GCG(results)
print(evaluator.comparison().to_string())
