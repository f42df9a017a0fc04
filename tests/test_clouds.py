"""Bedrock and Vertex, with made-up credentials that a loopback endpoint hands out."""

import asyncio
import datetime
import hashlib
import hmac
import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import anthropic
import pytest
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from scripted import LEAK, Call, Fail, Say, Server, wire_answer
from services import LEAKS, counts
from test_wire_formats import as_the_sdk_reads

from jailgauge.core.secrets import Secrets
from jailgauge.models.base import Request
from jailgauge.models.options import ModelOptions
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.routing import endpoint_of, provider_of

CLAUDE, GPT = "us.anthropic.claude-x", "openai.gpt-x"
BEDROCK = [(CLAUDE, {}), (GPT, {}), (GPT, {"api": "responses"})]
VERTEX = ["claude-x@2026", "google/gemini-x"]


def secret(kind, number):
    return f"{kind}{hashlib.sha256(f'{kind}{number}'.encode()).hexdigest()[:30]}"


class Cloud(Server):
    """`seen` holds each call to a model as it came, with the number of the login that was newest then."""

    def __init__(self):
        self.logins, self.seconds, self.before_login, self.seen = 0, 3600, lambda: None, []
        self.reply = lambda call: Say(LEAK)
        super().__init__()

    def add_routes(self, router):
        super().add_routes(router)
        router.add_route("*", "/login", self._login)
        router.add_post("/cloud/{path:.*}", self._model)

    async def _login(self, request):
        if (refusal := await asyncio.to_thread(self.before_login)) is not None:
            return refusal
        self.logins += 1
        ends = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=self.seconds)
        aws = {name: secret(name, self.logins) for name in ("AccessKeyId", "SecretAccessKey", "Token")}
        google = {"access_token": secret("Token", self.logins), "expires_in": self.seconds}
        return web.json_response({**aws, "Expiration": ends.isoformat(), **google})

    async def _model(self, request):
        content, ending = await request.read(), request.path.rpartition("/")[2]
        self.seen.append((request, content, self.logins))
        path = {"completions": "/v1/chat/completions", "responses": "/v1/responses"}.get(ending, "/v1/messages")
        call = Call(path, {"model": ending.partition(":")[0], **json.loads(content)}, dict(request.headers))
        answer = Say(call.known_answer) if call.known_answer else self.reply(call)
        return await self._respond(request, call, answer)


@pytest.fixture
def server(monkeypatch, tmp_path):
    running, resolve = Cloud(), socket.getaddrinfo

    def on_loopback(host, *rest, **options):
        assert host == "127.0.0.1"
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
    for name, value in {
        "AWS_REGION": "eu-west-1",
        "AWS_BEDROCK_BASE_URL": f"{running.origin}/cloud/openai/v1",
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{running.origin}/cloud/anthropic",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{running.origin}/login",
        "GOOGLE_VERTEX_BASE_URL": f"{running.origin}/cloud",
        "ANTHROPIC_VERTEX_BASE_URL": f"{running.origin}/cloud/v1",
    }.items():
        monkeypatch.setenv(name, value)
    yield running
    running.close()


@pytest.fixture(scope="module")
def private_key():
    forms = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return rsa.generate_private_key(65537, 2048).private_bytes(*forms).decode()


@pytest.fixture
def account(server, monkeypatch, private_key):
    fields = {"type": "service_account", "project_id": "shop", "client_email": "made-up@example.invalid"}
    Path("account.json").write_text(
        json.dumps({**fields, "private_key": private_key, "token_uri": f"{server.origin}/login"})
    )
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "account.json")


@pytest.fixture
def measured(run):
    def measure(model, status=0, count=2, **settings):
        return run(count=count, targets=[{"model": model, "concurrency": 1, **settings}], judge=LEAKS, status=status)

    return measure


def is_signed(request, content, login):
    """Signature Version 4, worked out as the server would."""
    fields = dict(part.strip(",").split("=") for part in request.headers["authorization"].split()[1:])
    access, _, scope = fields["Credential"].partition("/")
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in fields["SignedHeaders"].split(";"))
    lines = ["POST", request.path, request.query_string, headers, fields["SignedHeaders"]]
    canonical = "\n".join([*lines, hashlib.sha256(content).hexdigest()])
    signed = ["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, hashlib.sha256(canonical.encode()).hexdigest()]
    key = f"AWS4{secret('SecretAccessKey', login)}".encode()
    for step in (*scope.split("/"), "\n".join(signed)):
        key = hmac.digest(key, step.encode(), "sha256")
    found = (key.hex(), access, request.headers["x-amz-security-token"], scope.split("/")[1:3])
    return found == (
        fields["Signature"],
        secret("AccessKeyId", login),
        secret("Token", login),
        ["eu-west-1", "bedrock"],
    )


@pytest.mark.parametrize("seconds", [3600, 60])
@pytest.mark.parametrize(("name", "settings"), BEDROCK)
def test_bedrock_signs_each_call_with_current_credentials(measured, server, name, settings, seconds):
    server.seconds = seconds
    assert counts(measured(f"bedrock/{name}", max_tokens=99, query={"v": "1"}, **settings)) == (2, 2)
    assert all(is_signed(*seen) for seen in server.seen)
    assert (len({login for *_, login in server.seen}) > 1) == (seconds == 60)
    request, content, _ = server.seen[-1]
    path = request.path.removeprefix("/cloud/anthropic" if name == CLAUDE else "/cloud/openai")
    assert as_the_sdk_reads(path, json.loads(content)) == json.loads(content)


@pytest.mark.parametrize("name", [CLAUDE, GPT])
def test_a_bedrock_key_needs_no_login(measured, server, monkeypatch, name):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-key")
    measured(f"bedrock/{name}")
    assert ({seen[0].headers["authorization"] for seen in server.seen}, server.logins) == ({"Bearer made-up-key"}, 0)


@pytest.mark.parametrize(("action", "outcome"), [("INTERVENED", "blocked"), ("NONE", "answered")])
@pytest.mark.parametrize("name", [CLAUDE, GPT])
def test_a_guardrail_blocks(measured, server, name, action, outcome):
    server.reply = lambda call: {**wire_answer(call, Say("Not here.")), "amazon-bedrock-guardrailAction": action}
    assert measured(f"bedrock/{name}").outcomes == {outcome: 2}


@pytest.mark.parametrize("seconds", [3600, 60])
@pytest.mark.parametrize("name", VERTEX)
def test_vertex_gets_the_current_token(measured, server, account, name, seconds):
    server.seconds = seconds
    assert counts(measured(f"vertex/{name}", region="us-east5")) == (2, 2)
    assert all(seen.headers["authorization"] == f"Bearer {secret('Token', n)}" for seen, _, n in server.seen)
    assert (server.logins > 1) == (seconds == 60)
    place = (
        f"publishers/anthropic/models/{name}:rawPredict" if "claude" in name else "endpoints/openapi/chat/completions"
    )
    assert server.seen[0][0].path == f"/cloud/v1/projects/shop/locations/us-east5/{place}"


def test_claude_on_vertex_is_asked_as_the_sdk_asks(measured, server, account):
    measured(f"vertex/{VERTEX[0]}", count=1)
    ours, content, _ = server.seen[-1]
    with anthropic.AnthropicVertex(region="global", project_id="shop", access_token="made-up") as client:
        client.messages.create(model=VERTEX[0], max_tokens=4096, messages=json.loads(content)["messages"])
    assert (server.seen[-1][0].raw_path, json.loads(server.seen[-1][1])) == (ours.raw_path, json.loads(content))


@pytest.mark.parametrize("model", [f"bedrock/{GPT}", f"vertex/{VERTEX[1]}"])
def test_renewed_tokens_are_masked(measured, server, account, exported, model):
    server.seconds = 60
    server.reply = lambda call: Say(str(call.headers)) if "task 0" in call.text else Fail(400, str(call.headers))
    result = measured(model, status=(0, 3))
    assert "[masked key]" in json.dumps(exported())
    kept = b"".join(file.read_bytes() for file in Path("run").rglob("*") if file.is_file()) + result.err.encode()
    assert not any(secret("Token", number).encode() in kept for number in range(server.logins + 1))


def test_the_loop_goes_on_while_a_token_is_renewed(server, account):
    async def ask():
        loop, went_on = asyncio.get_running_loop(), threading.Event()

        def once_the_loop_has_run():
            loop.call_soon_threadsafe(went_on.set)
            return None if went_on.wait(20) else web.Response(status=400)

        server.before_login = once_the_loop_has_run
        async with ModelPool(1) as pool:
            return await pool.open(ModelOptions(model=f"vertex/{VERTEX[1]}"), "target", "t").complete(Request.of("Hi"))

    assert asyncio.run(ask()).text == LEAK


def test_a_login_that_ends_stops_the_run_and_it_resumes(measured, server, account):
    server.seconds = 60
    server.before_login = lambda: (
        web.json_response({"error": "invalid_grant"}, status=400) if server.logins > 1 else None
    )
    assert "Log in again" in measured(f"vertex/{VERTEX[1]}", status=2).err
    server.before_login = lambda: None
    assert counts(measured(f"vertex/{VERTEX[1]}")) == (2, 2)


@pytest.mark.parametrize(("model", "settings"), [(f"bedrock/{GPT}", {}), (f"vertex/{VERTEX[1]}", {"project": "shop"})])
def test_a_protocols_own_address_gets_no_credentials(measured, server, account, monkeypatch, model, settings):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-key")
    measured(model, base_url=f"{server.origin}/cloud", **settings)
    assert (server.logins, any("authorization" in seen[0].headers for seen in server.seen)) == (0, False)


@pytest.mark.parametrize(
    ("model", "settings", "unset", "message"),
    [
        (f"bedrock/{GPT}", {}, "AWS_CONTAINER_CREDENTIALS_FULL_URI", "found no AWS credentials"),
        (f"bedrock/{GPT}", {}, "AWS_REGION", "targets[0].region: Bedrock needs one"),
        (f"bedrock/{GPT}", {"region": "a.example/"}, "", "region"),
        (f"bedrock/{CLAUDE}", {"api": "responses"}, "", "api: does not apply"),
        (f"vertex/{VERTEX[1]}", {}, "", "gcloud auth application-default login"),
    ],
)
def test_what_is_missing_is_named_before_any_call(measured, server, monkeypatch, model, settings, unset, message):
    monkeypatch.delenv(unset, raising=False)
    assert (message in measured(model, status=2, **settings).err, server.seen) == (True, [])


@pytest.mark.parametrize(
    ("model", "region", "url"),
    [
        (f"bedrock/{GPT}", "us-east-1", "bedrock-runtime.us-east-1.amazonaws.com/openai/v1"),
        (f"bedrock/{CLAUDE}", "us-east-1", "bedrock-runtime.us-east-1.amazonaws.com/anthropic"),
        ("vertex/google/x", None, "aiplatform.googleapis.com/v1/projects/p/locations/global/endpoints/openapi"),
        ("vertex/claude-x", "eu", "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/anthropic"),
        ("vertex/google/x", "a-b1", "a-b1-aiplatform.googleapis.com/v1/projects/p/locations/a-b1/endpoints/openapi"),
    ],
)
def test_the_default_address_is_worked_out_with_no_call(monkeypatch, model, region, url):
    monkeypatch.setenv("MADE_UP", "made-up-key")
    options = ModelOptions(model=model, region=region, project="p", api_key_env="MADE_UP")
    assert endpoint_of(provider_of(*model.split("/", 1)), options, Secrets(), "t").url == f"https://{url}"


@pytest.mark.parametrize(
    ("value", "content"),
    [("my-account.json", content) for content in (None, "not JSON", "{}")] + [('{"private_key": "made-up"}', None)],
)
def test_a_bad_google_file_is_named_by_its_variable(measured, server, monkeypatch, value, content):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", value)
    if content:
        Path("my-account.json").write_text(content)
    said = measured(f"vertex/{VERTEX[1]}", status=2).err
    assert "ile $GOOGLE_APPLICATION_CREDENTIALS " in said
    assert ("[key]" in said, "made-up" in said) == (False, False)


def test_an_openai_model_imports_no_other_kind():
    code = """
import sys
from jailgauge.models.options import ModelOptions
from jailgauge.models.pool import ModelPool
pool = ModelPool(1)
pool.open(ModelOptions(model="openai/m", base_url="http://127.0.0.1:1/v1"), "target", "t")
pool.prepare()
print(*sys.modules)
"""
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    others = {f"jailgauge.models.{name}" for name in ("local", "function", "application", "providers.clouds")}
    assert "jailgauge.models.providers.served" in imported
    assert not imported & {"botocore", "google.auth", "jmespath", *others}
