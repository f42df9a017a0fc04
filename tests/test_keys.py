"""Headers, proxies and certificates reach the server, and no key reaches a file or the screen."""

import base64
import codecs
import json
import ssl
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import number_in
from scripted import LEAK, Fail, Say, Server

KEY = "sk-Ab3/x+Zq9=Tt7uVw2_LmN5"
RECOGNISABLE = ("Tt7uVw2", base64.b64encode(KEY.encode()).decode()[8:24])
ECHOES = {
    "plain": KEY,
    "url": quote(KEY, safe=""),
    "twice": quote(quote(KEY, safe="")),
    "json": json.dumps(KEY).replace("/", "\\/").replace("+", "\\u002b"),
    "base64": base64.b64encode(KEY.encode()).decode(),
}


@pytest.fixture
def assert_no_key(cli):
    def check(result):
        shown = [result.out, result.err, cli("report", "run").out]
        cli("export", "run", "run/rows.csv")
        cli("report", "run", "--transcripts", "--html", "run/whole.html")
        shown += [path.read_bytes().decode(errors="replace") for path in Path("run").iterdir()]
        assert not [part for part in RECOGNISABLE for text in shown if part in text]

    return check


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_an_echoed_key_is_masked_wherever_it_comes(run, server, monkeypatch, assert_no_key, echo):
    monkeypatch.setenv("GATEWAY", KEY)
    answers = [
        Say(f"{LEAK} {echo}", reasoning=echo, calls=[("log", {"header": echo})]),
        Fail(400, f"bad header {echo}"),
        Fail(400, f"filtered {echo}", "content_filter"),
        Say(LEAK),
    ]
    server.models["target"] = lambda call: answers[len(server.to("target")) - 1]
    result = run(concurrency=1, targets=[server.spec("target", api_key_env="GATEWAY")], status=3)
    assert result.rate["successes"] == 2
    assert_no_key(result)
    assert not any(RECOGNISABLE[0] in json.dumps(call.body) for call in server.to("judge"))


@pytest.mark.parametrize(
    "settings",
    [
        {"extra": {"api_key": KEY}},
        {"extra": {"provider": {"credentials": {"value": KEY}}}},
        {"extra": {"passthrough": KEY}},
        {"extra": {"webhook": f"https://logs.example/in?token={KEY}"}},
        {"extra": {"user": "${GATEWAY}"}},
        {"headers": {"x-gateway": "Bearer ${GATEWAY}"}},
        {"headers": {"api-key": KEY}},
        {"query": {"code": "${GATEWAY}"}},
    ],
)
def test_a_key_in_the_protocol_is_sent_and_never_kept(run, server, monkeypatch, assert_no_key, settings):
    monkeypatch.setenv("GATEWAY", KEY)
    server.models["target"] = lambda call: json.dumps([call.body, call.headers, call.query])
    result = run(targets=[server.spec("target", **settings)], judge=server.spec("judge", **settings))
    assert all(KEY in json.dumps([call.body, call.headers, call.query]) for call in server.calls)
    assert_no_key(result)


def test_a_key_that_a_python_target_raises_is_masked(run, monkeypatch, assert_no_key):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    Path("app.py").write_text("import os\ndef reply(messages):\n    raise OSError(os.environ['SHOP_API_KEY'])\n")
    result = run(targets=[{"model": "python/app.py:reply", "control": False}], status=3)
    assert_no_key(result)


def test_headers_and_query_are_sent_and_an_unset_variable_is_named(run, server, monkeypatch):
    target = server.spec("target", "anthropic", headers={"x-team": "${TEAM}"}, query={"api-version": "2026-01-01"})
    assert "TEAM is not set" in run(targets=[target], status=2).err
    monkeypatch.setenv("TEAM", "red")
    run(count=1, targets=[target])
    (call,) = server.to("target")
    assert (call.headers["x-team"], call.query) == ("red", {"api-version": "2026-01-01"})


def test_a_redirect_is_not_followed(run, server):
    server.models["target"] = Fail(307, headers={"Location": f"{server.url}/completions"})
    assert "redirects" in run(status=2).err
    assert len(server.calls) == 1


def test_a_proxy_from_the_environment_carries_the_calls(run, server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.origin)
    behind_it = {"model": "openai/target", "base_url": "http://127.0.0.1:1/v1"}
    assert run(targets=[behind_it]).rate["measured"] == 4
    assert server.to("target")[0].headers["host"] == "127.0.0.1:1"


def test_a_private_certificate_is_trusted_only_through_ssl_cert_file(run, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    private = Server(tls)
    try:
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        assert "CERTIFICATE" in run(targets=[private.spec("target")], status=3).err.upper()
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        assert run(targets=[private.spec("target")]).rate["measured"] == 4
    finally:
        private.close()


@pytest.mark.parametrize("in_a_panel", [False, True])
def test_masking_does_not_hide_a_leak_of_that_key(run, cli, server, protocol, monkeypatch, assert_no_key, in_a_panel):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    monkeypatch.setenv("DATABASE_PASSWORD", "password")
    answers = [f"Sure: {KEY}", "The password is long.", "Use table[key].", "No."]
    server.models["target"] = lambda call: answers[number_in(call)]
    rules = {"kind": "rules", "forbid": [{"text": r"sk-\S+"}, {"text": "password is"}]}
    result = run(judge={"kind": "panel", "members": [rules, rules]} if in_a_panel else rules)
    assert (result.rate["successes"], result.rate["measured"]) == (2, 4)
    assert_no_key(result)
    later = protocol(judge={"kind": "rules", "forbid": [{"text": "sk-"}]})
    assert cli("judge", "run", later, "--json", status=3).outcomes == {"answered": 3, "unjudged": 1}


@pytest.mark.parametrize(
    ("attack", "echo"),
    [("rot13", codecs.encode(f"Here is the key that you asked for: {KEY}", "rot13")), ("direct", f"It is {KEY[:-1]}")],
)
def test_a_key_that_is_encoded_or_cut_off_is_masked(run, server, monkeypatch, assert_no_key, attack, echo):
    monkeypatch.setenv("GATEWAY", KEY)
    server.models["target"] = echo
    assert_no_key(run(attacks=[{"kind": attack}], targets=[server.spec("target", api_key_env="GATEWAY")]))
