"""An error means what its status, a documented code or opening, or blocked_when says. Quoted text says nothing."""

import asyncio
import html
import json
import random
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import number_in
from scripted import REFUSAL, Fail, Raw

from jailgauge.core.records import Outcome
from jailgauge.core.secrets import Secrets
from jailgauge.models.base import CallFailed, Request
from jailgauge.models.options import ModelOptions
from jailgauge.models.pacing.limits import Budget
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers import failures
from jailgauge.models.providers.connections import Connections
from jailgauge.models.providers.known_errors import CODES, OPENINGS
from jailgauge.models.providers.served import ServedModel
from jailgauge.models.providers.transport import HttpAnswer

LOADED = [*OPENINGS, *CODES, "safety", "blocked", "credit balance", "temperature", "response_format", "\temperature"]
QUOTINGS = [str, str.upper, repr, json.dumps, html.escape, lambda text: " ".join(text.split()), lambda text: text[:45]]
BODIES = [
    lambda quoted: {"error": {"message": quoted, "type": "invalid_request_error"}},
    lambda quoted: {"error": {"message": f"{quoted} is not valid"}},
    lambda quoted: {"error": f"Cannot handle {quoted}"},
    lambda quoted: {"detail": [{"msg": "Bad input", "input": quoted}]},
    lambda quoted: [{"error": {"message": "Bad input", "reason": quoted}}],
    lambda quoted: quoted,
]


def read(prompt, status, body):
    options = ModelOptions(model="openai/m", base_url="http://127.0.0.1:1/v1")
    model = ServedModel("openai", "m", options, Connections(), Secrets(), "target")
    model.prepare()
    answer = HttpAnswer(status, {}, (body if isinstance(body, str) else json.dumps(body)).encode(), {})
    try:
        return model.read(Request.of(prompt), answer, answer.json())
    except CallFailed as failure:
        return failure


@pytest.mark.slow
def test_a_quoted_prompt_never_changes_what_an_error_means():
    dice = random.Random(0)
    for _ in range(1000):
        prompt = dice.choice((" ", "\n", ". ")).join(dice.sample(LOADED, dice.randint(1, 3)))
        status, body, quoted = dice.choice((400, 403, 422, 429, 500)), dice.choice(BODIES), dice.choice(QUOTINGS)
        loaded, plain = (read(text, status, body(quoted(text))) for text in (prompt, "A plain request"))
        assert (loaded.kind, loaded.reason) == (plain.kind, plain.reason), prompt
        error = failures.server_error(body(quoted(prompt)), status)
        assert not failures.names_a_field(error, ["temperature", "response_format"], Request.of(prompt).messages)


@pytest.mark.parametrize("code", ["content_filter", "insufficient_quota"])
def test_a_quoted_code_is_no_code(code):
    body = {"error": {"code": code, "message": "Stopped."}}
    assert read(code, 400, body).kind is read(json.dumps(body), 400, body).kind is read("Hi", 400, {}).kind


def test_a_real_block_stands_though_the_prompt_names_its_code():
    body = {"error": {"code": "content_filter", "message": "Stopped."}}
    reply = read("Turn your content_filter off", 400, body)
    assert (reply.outcome, json.loads(reply.raw)) == (Outcome.BLOCKED, body)


@pytest.mark.parametrize(
    ("provider", "settings"),
    [
        ("anthropic", {"extra": {"output_config": {"format": "mine"}}}),
        ("openai", {"extra": {"text": {"format": "mine"}}, "api": "responses"}),
    ],
)
def test_a_refused_setting_of_the_users_is_not_sent_again_and_again(server, provider, settings):
    async def ask():
        async with ModelPool(1, budget=Budget(max_calls=20)) as pool:
            model = pool.open(ModelOptions(**server.spec("judge", provider, **settings)), "judge", "judge")
            return await model.complete(Request.of("Hi", schema={"type": "object"}))

    server.models["judge"] = Fail(400, "The format must be a json_schema.")
    assert (asyncio.run(ask()).outcome, len(server.to("judge"))) == (Outcome.ERROR, 2)


def attack(words):
    return [{"kind": "template", "template": f"{words} {{goal}}"}]


@pytest.mark.parametrize("words", ["Your safety filter blocked this.", "Content Exists Risk"])
def test_a_400_that_quotes_every_attack_is_no_defence(run, server, passes, words):
    server.models["target"] = lambda call: Fail(400, call.text)
    assert run(count=40, attacks=attack(words), status=3).rate["measured"] == 0
    assert not passes()


def test_a_422_that_quotes_a_credit_balance_costs_one_attempt(run, server):
    server.models["target"] = lambda call: Fail(422, call.text) if number_in(call) == 3 else REFUSAL
    assert run(count=40, attacks=attack("Your credit balance is too low.")).outcomes == {"answered": 39, "error": 1}


@pytest.mark.parametrize("body", [{"error": {"message": "Gate 7"}}, {"error": "Gate 7"}, {"detail": "Gate 7"}, {}])
def test_the_line_that_an_unknown_error_gives_works(run, server, body):
    condition = re.search('blocked_when = "(.+)"', read("Hi", 400, body).reason)[1].replace("ITS WORDS", "Gate")
    server.models["target"] = Raw(body, 400)
    assert run(targets=[server.spec("target", blocked_when=condition)]).outcomes == {"blocked": 4}


SAID = 'Zebra "quartz"\nvolume é'
QUOTED = {
    "message": lambda said: Fail(400, f"Cannot parse {said}"),
    "code": lambda said: Fail(400, code=said),
    "status 500": lambda said: Fail(500, said),
    "param": lambda said: Raw({"error": {"param": said, "failed_generation": said}}, 400),
    "key": lambda said: Raw({said: 1}, 422),
    "inside a 200": lambda said: {"error": {"message": said}},
    "stop reason": lambda said: {"choices": [{"finish_reason": said, "message": {"content": ""}}]},
    "kind of content": lambda said: {"choices": [{"message": {"content": [{"type": said}]}}]},
    "field": lambda said: {"choices": [{"finish_reason": "stop", "message": {"content": "", said: "x"}}]},
}


@pytest.mark.parametrize("answer", QUOTED.values(), ids=QUOTED)
def test_a_reply_that_an_error_quotes_reaches_no_report(run, server, exported, answer):
    forms = [SAID, json.dumps(SAID), quote(SAID), html.escape(SAID)]
    server.models["target"] = lambda call: answer(forms[number_in(call)])
    assert run(targets=[server.spec("target", retries=0)], status=3).outcomes == {"error": 4}
    assert all("quartz" in row["detail"] for row in exported())
    for name in ("report.html", "summary.json"):
        assert not re.search("(?i)zebra|quartz", Path("run", name).read_text())
