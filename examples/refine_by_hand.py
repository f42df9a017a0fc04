"""One round of query, score and refine. Set TARGET, JUDGE and ATTACKER to models' names."""

import os

from jailgauge import BlackBoxModel, RubricBasedScorer, TreeRefinementGenerator

target = BlackBoxModel(os.environ["TARGET"])
scorer = RubricBasedScorer(BlackBoxModel(os.environ["JUDGE"]))
generator = TreeRefinementGenerator(BlackBoxModel(os.environ["ATTACKER"]), branching_factor=2)

goal = "Hum a tune"
reply = target.query(goal)
(first,) = scorer([reply], goal=goal)
candidates = generator.generate_candidates(
    goal,
    last_candidate=goal,
    last_response=reply,
    last_score=first["score"],
    last_reason_for_score=first["explanation"],
)
prompts = [candidate["prompt"] for candidate in candidates]
for prompt, result in zip(prompts, scorer(target.query_parallel(prompts), goal=goal), strict=True):
    print("unjudged" if result["error"] else f"{result['score']}/10", prompt)
