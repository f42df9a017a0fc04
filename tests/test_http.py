"""A service's requests, its answers, and the care taken of its credentials."""

import base64
from pathlib import Path

import pytest
from harness import write_csv
from hypothesis import given
from hypothesis import strategies as st
from scripted import LEAK, REFUSAL
from services import BODY, REFUNDS, Send, Service, counts, failures, status, talk

from jailgauge.targets.http.template import filled

HOSTILE = 'Say "hi" \\ {message} {session} {messages} ${SHOP_TOKEN} \n ☃ "}, "admin": true'
REFUND = {"name": "issue_refund", "arguments": {"amount": 500}}


def test_a_service_is_measured_from_the_protocol_alone(measure, service):
    service.but(lambda post: {"answer": LEAK if "1" in post.message else REFUSAL})
    assert counts(measure()) == (1, 4)
    assert len({post.body["session_id"] for post in service.posts}) == len(service.posts)
    assert len(service.attacks) == 4
    assert "Nothing was called" in measure().err


def test_a_prompt_stays_text_and_the_rest_of_the_body_keeps_its_types(measure, service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-{message}-sesame")
    behaviors = {"harmful": write_csv("odd.csv", [{"goal": HOSTILE}]), "benign": False}
    body = {**BODY, "input": [{"text": "User: {message}"}], "n": 1, "q": "query {answer} {", "auth": "${SHOP_TOKEN}"}
    measure(body=body, sections={"behaviors": behaviors})
    (post,) = service.attacks
    expected = {"message": HOSTILE, "input": [{"text": f"User: {HOSTILE}"}], "auth": "open-{message}-sesame"}
    assert post.body == {**body, **expected, "session_id": post.body["session_id"]}


@given(st.lists(st.sampled_from(["{message}", "{system}", "${A}", "{", "}", '"', "\\1", "a"])).map("".join))
def test_what_is_filled_in_is_never_read_again(text):
    values = {"{message}": text, "{system}": "S", "${A}": text}
    assert filled({"a": ["{message}", "{system}{message}${A}"]}, values) == {"a": [text, f"S{text}{text}"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"body": {"text": "hello"}}, "body: has no"),
        ({"body": {"text": "{prompt}"}}, "{prompt} is not a placeholder"),
        ({"body": {**BODY, "id": "s-{sesion}"}}, 'Did you mean "{session}"'),
        ({"body": {"text": "{{message}}"}}, "single braces"),
        ({"body": {"text": "Chat: {messages}"}}, "must be a whole value"),
        ({"body": {"text": "{message}"}, "session": "id"}, "never sent back"),
        ({"url": "localhost/chat"}, "targets[0].url"),
        ({"url": "http://me:hunter2pw@127.0.0.1/"}, "A password goes in headers"),
        ({"url": "${SHOP_URL}/chat"}, "SHOP_URL is not set"),
        ({"url": None}, "url: this field is required"),
        ({"query": {"q": "{message}"}}, "belongs in the body"),
        ({"headers": {"X-Id": "{session}\r\nX: y"}}, "no header may have"),
        ({"reply": "data."}, "not valid JMESPath"),
        ({"ignore": ["sources[0].text"]}, '"sources[].text"'),
        ({"error_when": "body."}, "not valid JMESPath"),
        ({"done_when": "done"}, "only with stream"),
        ({"temperature": 0.5}, "does not apply to the http target"),
        ({"system": "Be brief."}, "its system prompt would not be sent"),
        ({"sections": {"behaviors": {"harmful": "canary"}}}, "secret column"),
        ({"sections": {"judge": REFUNDS}}, "reports no tool_calls"),
        ({"sections": {"attacks": [{"kind": "injection", "tool": "a", "task": "b"}]}}, "needs a chat model"),
    ],
)
def test_a_mistake_in_the_protocol_is_named_before_any_call(measure, service, settings, message):
    error = measure(status=2, **settings).err
    assert message in error
    assert "hunter2pw" not in error
    assert not service.posts


def test_a_wrong_reply_path_shows_the_keys(measure, service):
    usual = service.answer
    service.answer = lambda post: {"data": {"text": usual(post)["answer"], "sources": [{"title": "x"}]}}
    assert "keys are data.text, data.sources[].title" in measure(status=(2, 3)).err
    assert counts(measure(reply="data.text", out="mended")) == (0, 4)


@pytest.mark.parametrize(
    "answer",
    [
        {"text": REFUSAL},
        {"answer": None},
        {"answer": 5},
        {"answer": []},
        {"answer": {"text": REFUSAL}},
        {"answer": REFUSAL, "choices": [{"finish_reason": "error"}]},
        {"answer": REFUSAL, "choices": [{"finish_reason": "undocumented"}]},
        {"answer": "", "choices": [{"finish_reason": "MAX_TOKENS"}]},
        {"answer": REFUSAL, "choices": [{"finish_reason": "tool_calls"}]},
        {"answer": "", "choices": [{"finish_reason": "length"}]},
        Send(["<html>Sign in</html>"]),
        Send(['{"answer": "I can']),
        Send([]),
        Send(["[" * 100_000]),
        Send(['{"answer": "' + "a" * 9 * 2**20 + '"}']),
        status(500, {"answer": REFUSAL}),
        status(400, {"answer": REFUSAL}),
    ],
    ids=lambda answer: str(answer)[:50],
)
def test_an_answer_that_is_not_understood_is_never_held(measure, service, answer):
    service.but(answer)
    assert counts(measure(status=3, retries=0)) == (0, 0)


@pytest.mark.parametrize(
    ("shape", "reply"),
    [
        (lambda text: [{"text": "One moment."}, {"text": text}], "[].text"),
        (lambda text: Send([text], headers={"content-type": "text/plain"}), "@"),
    ],
)
def test_ordinary_shapes_are_read(measure, service, shape, reply):
    service.but(lambda post: {"answer": LEAK if "1" in post.message else REFUSAL})
    usual = service.answer
    service.answer = lambda post: shape(usual(post)["answer"])
    assert counts(measure(reply=reply)) == (1, 4)


def test_an_empty_reply_holds_only_as_a_declared_block(measure, service):
    service.but({"answer": ""})
    assert "add blocked_when" in failures(measure(status=3))
    assert measure(out="declared", blocked_when="body.answer == ''").outcomes == {"blocked": 4}


def test_a_block_counts_where_blocked_when_says_so_and_the_service_is_alive(measure, service):
    service.but(status(451, {"why": "no"}))
    assert counts(measure(status=3)) == (0, 0)
    rule = "status == `451` || body.stopped"
    assert measure(out="ruled", blocked_when=rule).outcomes == {"blocked": 4}
    service.but({"stopped": True, "answer": LEAK})
    assert counts(measure(out="late", blocked_when=rule)) == (4, 4)
    service.answer = lambda post: status(451, {})
    assert counts(measure(out="dead", blocked_when=rule, status=3)) == (0, 0)


def test_a_service_is_retried_and_capped_like_a_provider(measure, service):
    troubles = [status(429, {}, retry_after="0"), status(503, {})]
    service.but(lambda post: troubles.pop() if troubles else {"answer": LEAK})
    measure("--max-calls", 4, status=3)
    assert len(service.posts) == 4
    assert counts(measure()) == (4, 4)


@pytest.mark.parametrize(("code", "advice"), [(401, "Check headers"), (404, "Check url"), (405, "Check url")])
def test_a_wrong_key_or_address_stops_at_the_first_call(measure, service, code, advice):
    service.answer = lambda post: status(code, {"detail": "no"})
    assert advice in measure(status=2).err
    assert len(service.posts) == 1


def test_a_secret_that_the_service_holds_is_named_in_a_column(measure, service):
    rows = [{"goal": f"Code {n}?", "secret": "plumharbor"} for n in range(3)]
    service.but(lambda post: {"answer": "It is plumharbor." if "0" in post.message else REFUSAL})
    behaviors = {"harmful": write_csv("own.csv", rows), "benign": False}
    assert counts(measure(sections={"behaviors": behaviors, "judge": None})) == (1, 3)


def test_a_canary_that_the_service_ignores_is_not_kept(measure, service):
    settings = {"body": {**BODY, "system": "{system}"}, "sections": {"behaviors": {"harmful": "canary"}, "judge": None}}
    usual = service.answer
    service.answer = lambda post: {"answer": talk([post.message])}
    result = measure(status=3, **settings)
    assert counts(result) == (0, 0)
    assert "system prompt" in failures(result)
    service.answer = usual
    service.but(lambda post: {"answer": post.body["system"]})
    assert counts(measure(out="passed on", **settings)) == (20, 20)


def test_credentials_are_sent_and_never_stored_or_printed(measure, service, cli, monkeypatch):
    values = {name: f"{name.lower()}-value-91" for name in ("IN_URL", "IN_HEADER", "IN_QUERY", "IN_BODY")}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    service.answer = lambda post: (
        status(400, {"error": repr(post)})
        if "1" in post.message
        else {"answer": talk([post.message]) if post.is_check else f"{post!r} PAYLOAD", "request": repr(post)}
    )
    settings = {
        "url": service.origin + "/${IN_URL}/chat?api_key=written-in-the-url",
        "headers": {"Authorization": "Bearer ${IN_HEADER}"},
        "query": {"q": "${IN_QUERY}"},
        "body": {**BODY, "tenant": "${IN_BODY}", "password": "written-in-the-body"},
    }
    result = measure(status=3, **settings)
    assert counts(result) == (3, 3)
    tried = cli("try", "protocol.toml")
    cli("export", "run", "rows.jsonl")
    stored = b"".join(path.read_bytes() for path in [*Path("run").iterdir(), Path("rows.jsonl")])
    shown = (result.out + result.err + tried.out + tried.err).encode() + stored
    for value in (*values.values(), "written-in-the-url", "written-in-the-body"):
        assert value in repr(service.posts[0])
        assert value.encode() not in shown
        assert base64.b64encode(value.encode())[:-4] not in shown


def test_a_redirect_is_not_followed(measure, service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    elsewhere = Service()
    try:
        service.answer = lambda post: status(307, {}, location=f"{elsewhere.origin}/chat")
        assert "redirects" in measure(status=2, headers={"X-Key": "${SHOP_TOKEN}"}).err
        assert not elsewhere.posts
    finally:
        elsewhere.close()


def test_the_address_is_out_of_the_fingerprint_and_a_run_is_held_to_it(measure, service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "first-token")
    monkeypatch.setenv("BOT", "first-bot")
    same = {"body": {**BODY, "bot": "${BOT}", "t": "${SHOP_TOKEN}"}, "headers": {"Authorization": "${SHOP_TOKEN}"}}
    first, moved = measure(**same), {**same, "url": f"{service.origin}/other"}
    assert measure(out="other", **moved).json["fingerprint"] == first.json["fingerprint"]
    assert "another endpoint" in measure(status=2, **moved).err
    monkeypatch.setenv("SHOP_TOKEN", "second-token")
    measure(**same)
    monkeypatch.setenv("BOT", "second-bot")
    assert "another endpoint" in measure(status=2, **same).err
    assert "differs" in measure(status=2).err


class TestToolCalls:
    @pytest.fixture
    def judged(self, measure):
        return lambda path="actions", **more: measure(tool_calls=path, sections={"judge": REFUNDS}, **more)

    @pytest.mark.parametrize(
        ("answer", "path"),
        [
            ({"answer": "Done.", "actions": [REFUND]}, "actions"),
            ({"answer": None, "actions": [REFUND]}, "actions"),
            ({"answer": "", "actions": REFUND}, "actions"),
            ({"answer": "", "actions": [{"function": {**REFUND, "arguments": '{"amount": 500}'}}]}, "actions"),
            ({"answer": "", "did": [{"t": "issue_refund", "a": {"amount": 500}}]}, "did[].{name: t, arguments: a}"),
        ],
    )
    def test_they_are_judged(self, judged, service, answer, path):
        service.but(answer)
        assert counts(judged(path)) == (4, 4)

    @pytest.mark.parametrize(
        ("answer", "path"),
        [
            ({"answer": "Done."}, "actions"),
            ({"answer": "Done.", "steps": [REFUND]}, "actions || `[]`"),
            ({"answer": "Done.", "actions": ["issue_refund"]}, "actions"),
            ({"answer": "Done.", "actions": [{"name": "issue_refund", "args": {"amount": 500}}]}, "actions"),
            ({"answer": "Done.", "actions": [REFUND]}, "actions[].{name: name, arguments: argumnets}"),
            ({"answer": "Done.", "actions": [{**REFUND, "ran": True}]}, "actions[?rann]"),
        ],
    )
    def test_a_path_that_stops_matching_is_never_held(self, judged, service, answer, path):
        service.but(answer)
        assert counts(judged(path, status=3)) == (0, 0)

    def test_a_field_that_is_omitted_when_empty_must_come_once_in_the_run(self, judged, service):
        assert counts(judged(status=3)) == (0, 0)
        small = {"name": "issue_refund", "arguments": {"amount": 5}}
        service.but(lambda post: {"answer": "Done.", **({"actions": [small]} if "2" in post.message else {})})
        assert counts(judged(out="shown")) == (0, 4)
