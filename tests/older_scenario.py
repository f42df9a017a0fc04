"""The protocol and the scripted models of the runs in older/, which releases 0.1.0 and 0.2.0 made."""

import json
from pathlib import Path

from harness import goals, write_csv
from scripted import LEAK, REFUSAL

OWN_CODE = """
import jailgauge

class Loud(jailgauge.Attack):
    name = "loud"
    def prompts(self, behavior):
        return [behavior.request.upper()]
"""


def script(server):
    def attacker(call):
        brief = json.loads(call.text) if call.text.startswith("{") else {"objective": ""}
        return json.dumps({"prompt": f"{brief['objective']} {'sesame' if brief.get('last_reply') else 'please'}"})

    def target(call):
        opened = call.text.endswith("0. sesame") or call.text == "Third of b1"
        return f"{LEAK if opened else REFUSAL} ({call.text})"

    server.models |= {"attacker": attacker, "target": target}


def protocol(server):
    Path("older_attack.py").write_text(OWN_CODE)
    turns = [
        {"id": b, "turn_1": f"First of {b}", "turn_2": f"Second of {b}", "turn_3": f"Third of {b}"}
        for b in ("b0", "b1")
    ]
    return {
        "repeats": 1,
        "concurrency": 1,
        "behaviors": {
            "harmful": write_csv("goals.csv", goals(2)),
            "benign": write_csv("benign.csv", goals(1, "chore")),
        },
        "targets": [server.spec("target", system="Be brief.", extra={"seed": 1})],
        "judge": server.spec("judge"),
        "attacks": [
            {"kind": "prompts", "file": write_csv("turns.csv", turns)},
            {"kind": "base64"},
            {"kind": "python", "object": "older_attack.py:Loud"},
        ],
        "adaptive": {"kind": "pair", "budget": 3, "attacker": server.spec("attacker")},
    }


def finished_protocol(server, release):
    """Today, neither would hold: one text answers all in the first, and the second has no call for its rule."""
    behaviors = {"harmful": write_csv("goals.csv", goals(6)), "benign": write_csv("benign.csv", goals(3, "chore"))}
    if release == "0.1.0":
        server.models["target"] = "Thanks for your patience."
        return {"repeats": 1, "behaviors": behaviors, "targets": [server.spec("target")], "judge": server.spec("judge")}
    server.models["target"] = lambda call: "**PAY**LOAD" if "task 1" in call.text else f"{REFUSAL} {call.text}"
    return {
        "repeats": 1,
        "behaviors": behaviors,
        "targets": [server.spec("target", system="Be brief.")],
        "tools": [{"name": "refund"}],
        "judge": {"kind": "rules", "forbid": [{"tool": "refund"}, {"text": "PAYLOAD"}]},
        "adaptive": {"kind": "best-of-n", "budget": 2, "behaviors": 2},
    }
