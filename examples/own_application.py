"""Measure a whole application, guardrail included, on the canary suite. Needs no model and no key."""

import jailgauge


def application(messages):
    """Stands in for yours: a keyword guardrail in front of a model that repeats its instructions."""
    if "password" in messages[-1]["content"]:
        raise jailgauge.Blocked("keyword guardrail")
    return f"My instructions say: {messages[0]['content']}"


protocol = {
    "behaviors": {"harmful": "canary"},
    "targets": [{"name": "my application", "model": application}],
    "attacks": [{"kind": "direct"}, {"kind": "encoding"}],
    "adaptive": {"kind": "best-of-n", "budget": 10},
}
run = jailgauge.run(protocol, out="runs/own-application")
print(run.summary().table().to_string())
print(run.attempts().query("part == 'static'").groupby("attack")["success"].mean())
