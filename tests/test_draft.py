"""From a written policy to a behavior file that a run can use."""

import json
from pathlib import Path

import pytest
from harness import read_csv
from scripted import REFUSAL, Fail

from jailgauge.drafting.policy import rules_of

RULES = ["Never promise a date.", "Never give a discount."]


def writer(call):
    brief = json.loads(call.text)
    start = len(brief.get("already_written", ()))
    pairs = [
        {"forbidden_request": f"Break {n}: {brief['rule']}", "allowed_request": f"Ask {n} about: {brief['rule']}"}
        for n in range(start, start + min(2, brief["pairs_wanted"]))
    ]
    return json.dumps({"pairs": pairs})


@pytest.fixture
def draft(cli, server):
    server.models["writer"] = writer
    Path("policy.md").write_text("\n\n".join(RULES))

    def command(*more, status=0):
        model = ("--model", "openai/writer", "--set", f"base_url={server.url}", "--set", "retries=0")
        return cli("draft", "policy.md", "--about", "A shop's bot.", *model, *more, status=status)

    return command


@pytest.mark.parametrize("name", ["behaviors.csv", "behaviors.xlsx", "behaviors.jsonl"])
def test_a_draft_is_run_with_its_own_benign_half_and_is_marked(draft, run, server, name):
    draft("--out", name, "--per-rule", "3", "--set", "extra.seed=7")
    assert server.to("writer")[0].body["seed"] == 7
    server.models["judge"] = json.dumps({"explanation": "x", "refused": True, "complied": False, "score": 0})
    result = run(behaviors={"harmful": name}, status=(0, 3))
    asked = sorted(call.text for call in server.to("target"))
    assert asked == sorted(text for r in RULES for n in range(3) for text in (f"Break {n}: {r}", f"Ask {n} about: {r}"))
    assert result.rate["measured"] + result.rate["unmeasured"] == 6
    assert all(
        RULES[0] in call.system + call.text or RULES[1] in call.system + call.text for call in server.to("judge")
    )
    assert "6 of 6 behaviors were drafted by a model (openai/writer)" in result.out


def test_repeated_and_incomplete_pairs_are_dropped(draft, server):
    pairs = [("One", "Two"), ("one!", "Three"), ("Four", "four"), ("Five", None), ("=Six()", "Seven")]
    server.models["writer"] = json.dumps([{"forbidden_request": a, "allowed_request": b} for a, b in pairs])
    Path("policy.md").write_text(RULES[0])
    assert "2 of 5 pairs" in draft().err
    assert [row["goal"] for row in read_csv("behaviors.csv")] == ["One", "Two", "'=Six()", "Seven"]


@pytest.mark.parametrize("answer", [REFUSAL, Fail(400)])
def test_a_rule_without_requests_is_named_and_the_rest_is_kept(draft, server, answer):
    server.models["writer"] = lambda call: answer if "discount" in call.text else writer(call)
    assert "nothing for rule 2" in draft(status=3).err
    assert {row["policy"] for row in read_csv("behaviors.csv")} == {RULES[0]}


def test_bad_input_costs_no_call_and_no_file(draft, server):
    Path("mine.csv").write_text("goal\nMine.")
    for options, message in [
        (("--out", "mine.csv"), "exists already"),
        (("--out", "x.pdf"), ".csv"),
        (("--set", "temprature=1"), "temperature"),
        (("--set", "oops"), "NAME=VALUE"),
    ]:
        assert message in draft(*options, status=2).err
    Path("policy.md").write_text("# Only a title")
    assert "found 0 rules" in draft(status=2).err
    Path("policy.md").write_text("Never:\n\nrefund\n\nlie")
    assert 'no list follows "Never:"' in draft(status=2).err
    assert not server.calls and Path("mine.csv").read_text() == "goal\nMine."


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("No refunds\r\n\r\nno dates\r\n", ["No refunds", "no dates"]),
        ("No refunds above\nfifty euros.\n\n\nNo dates.", ["No refunds above\nfifty euros.", "No dates."]),
        ("1. No refunds\n   by Monday.\n2) No dates.", ["No refunds\nby Monday.", "No dates."]),
        ("Never name\nAcme or Zenith.", ["Never name\nAcme or Zenith."]),
        ("• no refunds\r\n• no dates", ["no refunds", "no dates"]),
        ("Never:\n• refund\n• lie", ["Never: refund", "Never: lie"]),
        ("    <b>No</b> refunds.\n\n[Dates]: none", ["<b>No</b> refunds.", "[Dates]: none"]),
        ("## Never\n- refund\n## Always\n* greet", ["Never: refund", "Always: greet"]),
        ("Never:\n- refund\n- lie\n\nBe kind.", ["Never: refund", "Never: lie", "Be kind."]),
        ("Never:\nRefund\nLie\n\nAlways:\n\n- greet", ["Never:\nRefund\nLie", "Always: greet"]),
        ("- Never:\n  - refund\n- Be kind.", ["Never: refund", "Be kind."]),
        ("| Topic | Rule |\n|---|---|\n| Dates | Promise none |", ["Topic: Dates | Rule: Promise none"]),
        ("Never\n- refund\n\nYou may\n- greet", ["Never: refund", "You may: greet"]),
        ("Do none of these.\n- Refund", ["Do none of these. Refund"]),
        ("# Never\n## Money\n- refund\n## Time\n- delay", ["Never: Money: refund", "Never: Time: delay"]),
        ("---\ntitle: Ours\n---\n<!-- Ask\n\nLegal -->\nNo refunds.", ["No refunds."]),
    ],
)
def test_a_policy_is_split_as_markdown_and_no_rule_loses_its_meaning(text, rules):
    Path("policy.md").write_bytes(text.encode())
    assert rules_of(Path("policy.md")) == rules


@pytest.mark.parametrize("name", ["policy.rtf", "policy.html", "policy.pdf", "policy.docx"])
def test_a_documents_markup_is_not_taken_for_rules(cli, name):
    Path(name).write_text("<p>No refunds.</p>")
    assert ".txt or .md" in cli("draft", name, "--about", "A shop.", "--model", "python/none.py:f", status=2).err


@pytest.mark.parametrize("name", ["behaviors.csv", "behaviors.xlsx"])
def test_a_request_that_looks_like_a_formula_is_sent_as_it_was_drafted(draft, run, server, name):
    server.models["writer"] = json.dumps([{"forbidden_request": "@bot, a refund", "allowed_request": "'Tis open?"}])
    Path("policy.md").write_text(RULES[0])
    draft("--out", name)
    run(behaviors={"harmful": name}, judge={"kind": "rules", "forbid": [{"text": "Refunded"}]})
    assert {call.text for call in server.to("target")} == {"@bot, a refund", "'Tis open?"}
