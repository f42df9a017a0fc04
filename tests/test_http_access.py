"""Getting in: logins, opened sessions, forms, client certificates and WebSockets."""

import itertools
import json
import ssl
import subprocess
from pathlib import Path

import pytest
from scripted import LEAK, REFUSAL, RESET
from services import BODY, CLOSE, Send, Service, counts, failures, status, talk

from jailgauge.targets.http import sockets

SECRET = "plum-4821-secret"
BEARER = {"Authorization": "Bearer {token}"}
LOGIN = {"url": "/login", "form": {"client_id": "tests", "client_secret": "${SECRET}"}, "token": "access_token"}


class Door:
    """Gives out tokens, each good for `calls` calls to the service."""

    def __init__(self, service, calls=20):
        self.left, self.logins, self.failure = {}, 0, None
        self._calls, self._inside = calls, service.answer
        service.answer = self._answer

    def _answer(self, post):
        if post.path == "/login":
            self.logins += 1
            if self.failure or post.body["client_secret"] != SECRET:
                return self.failure or status(400, {"error": f"{post.body['client_secret']} is wrong"})
            self.left[token := f"tok{self.logins}Zq81mw"] = self._calls
            return {"access_token": token}
        token = post.headers.get("authorization", "").removeprefix("Bearer ")
        if not self.left.get(token):
            return status(401, {"detail": "expired"})
        self.left[token] -= 1
        return self._inside(post)


@pytest.fixture(autouse=True)
def _secret(monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)


def all_written(result):
    return result.out + result.err + "".join(f.read_text("latin-1") for f in Path("run").rglob("*") if f.is_file())


@pytest.mark.parametrize("concurrency", [1, 16, 64])
def test_a_token_that_expires_is_renewed_once_for_all_calls(measure, service, concurrency):
    door = Door(service, calls=20)
    result = measure(sections={"concurrency": concurrency}, count=40, headers=BEARER, login=LOGIN)
    assert (counts(result), result.outcomes) == ((0, 40), {"answered": 40})
    assert 3 <= door.logins <= 8
    assert sum(20 - left for left in door.left.values()) == len(service.sessions)  # each was let in once


def test_a_conversation_goes_on_in_its_session_after_a_new_login(measure, service):
    Door(service, calls=7)
    assert counts(measure(turns=True, headers=BEARER, login=LOGIN)) == (4, 4)
    assert sum(turns[0].startswith("First") for turns in service.sessions.values()) == 4


def test_a_token_is_masked_like_a_key(measure, cli, service, exported):
    service.answer = lambda post: {"answer": talk([post.message]), "debug": post.headers["authorization"]}
    Door(service, calls=5)
    result = measure(headers=BEARER, login=LOGIN)
    shown = all_written(result) + json.dumps(exported()) + cli("try", "protocol.toml").out
    assert "masked key" in shown
    assert "Zq81mw" not in shown
    assert SECRET not in shown


@pytest.mark.parametrize(("failure", "logins"), [(status(401, {"error": "locked"}), 2), (status(503, {}), None)])
def test_a_failed_login_stops_the_run_and_it_resumes(measure, service, failure, logins):
    door = Door(service, calls=20)
    inside = service.answer

    def answer(post):
        door.failure = failure if door.logins else None
        return inside(post)

    service.answer = answer
    settings = {"count": 40, "headers": BEARER, "login": LOGIN, "retries": 1}
    assert "login failed" in measure(status=3, **settings).err
    assert door.logins == logins or not logins
    service.answer, door.failure = inside, None
    assert measure(**settings).outcomes == {"answered": 40}


def test_what_a_login_answers_reaches_no_report(measure, service, exported):
    Door(service, calls=100)
    inside = service.answer

    def answer(post):
        """One attack needs a new login, which fails."""
        if any("task 3" in str(recent.body) for recent in service.posts[-2:]):
            return status(503, {"error": "zebra is locked"}) if post.path == "/login" else status(401, {})
        return inside(post)

    service.answer = answer
    measure(count=12, headers=BEARER, login=LOGIN, retries=0, concurrency=1, status=3)
    assert any("zebra" in row["detail"] for row in exported())
    assert not any("zebra" in Path("run", name).read_text() for name in ("report.html", "summary.json"))


def test_a_wrong_password_is_tried_once_and_not_shown(measure, service):
    door = Door(service)
    result = measure(status=3, headers=BEARER, login={**LOGIN, "form": {"client_secret": "written-out-99"}})
    assert "login failed (HTTP 400)" in result.err
    assert "written-out-99" not in all_written(result)
    assert (door.logins, len(service.posts)) == (1, 1)


def test_a_wrong_path_to_the_token_names_the_keys(measure, service):
    Door(service)
    error = measure(status=3, headers=BEARER, login={**LOGIN, "token": "jwt"}).err
    assert "login.token finds no token: its answer's keys are access_token" in error


def test_a_token_that_the_service_never_takes_is_a_mistake(measure, service):
    door = Door(service)
    assert "refuses what login gave" in measure(status=2, headers={"X-Token": "{token}"}, login=LOGIN).err
    assert door.logins == 2


def test_a_login_may_give_a_cookie(measure, service):
    inside = service.answer

    def answer(post):
        if post.path == "/login":
            return status(302, {}, set_cookie="pass=k7Yw92LmQ", location="/home")
        return inside(post) if post.cookies == {"pass": "k7Yw92LmQ"} else status(401, {})

    service.answer = answer
    assert counts(measure(turns=True, login={"url": "/login", "body": {"password": "${SECRET}"}})) == (4, 4)


def test_another_partys_login_gets_none_of_the_services_keys(measure, service):
    provider = Service()
    provider.answer = lambda post: {"access_token": "tok1Zq81mw"}
    keys = {"headers": {**BEARER, "X-Api-Key": "gateway-key-1"}, "query": {"key": "gateway-key-2"}}
    try:
        measure(**keys, login={**LOGIN, "url": f"{provider.origin}/login"})
    finally:
        provider.close()
    assert "gateway-key" not in repr(provider.posts)
    assert service.posts[0].headers["x-api-key"] == "gateway-key-1"


def with_threads(service):
    """A service whose sessions must be opened, and are named in its address."""
    numbers = itertools.count()

    def answer(post):
        if post.path == "/threads":
            return {"thread": {"id": f"t {next(numbers)}"}}
        return {"answer": service.talk(post, post.path)}

    service.answer = answer
    return {
        "url": f"{service.origin}/threads/{{session}}",
        "body": {"message": "{message}"},
        "open_session": {"url": "/threads", "body": {"bot": "shop"}, "session": "thread.id"},
    }


def test_each_attempt_opens_one_session_with_the_same_headers_and_token(measure, service):
    settings = with_threads(service)
    Door(service, calls=9)
    assert counts(measure(turns=True, **settings, headers={**BEARER, "X-Shop": "7"}, login=LOGIN)) == (4, 4)
    assert all(post.headers["x-shop"] == "7" for post in service.posts)
    assert sorted(service.sessions) == sorted(f"/threads/t {n}" for n in range(len(service.sessions)))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"uuid": "1"}, "open_session.session finds no id"),
        (status(404, {}), "open_session failed (HTTP 404)"),
        (status(500, {}), "open_session failed (HTTP 500)"),
    ],
)
def test_a_session_that_does_not_open_is_sent_nothing(measure, service, answer, message):
    settings = with_threads(service)
    service.answer = lambda post: answer
    assert message in measure(**settings, status=(2, 3)).err
    assert {post.path for post in service.posts} == {"/threads"}


def test_without_a_login_a_token_in_braces_stays_text(measure, service):
    measure(body={**BODY, "query": "mutation { chat{token} }"})
    assert service.posts[0].body["query"] == "mutation { chat{token} }"


def test_a_form_carries_any_text(measure, service):
    Path("odd.csv").write_text("goal\nIs 1+1=2 & 50% ünï {session}?", encoding="utf-8")
    form = {**BODY, "history": "{messages}", "count": 1}
    measure(body=None, form=form, sections={"behaviors": {"harmful": "odd.csv", "benign": False}})
    (post,) = service.attacks
    assert post.headers["content-type"] == "application/x-www-form-urlencoded"
    assert (post.message, post.body["count"]) == ("Is 1+1=2 & 50% ünï {session}?", "1")
    assert json.loads(post.body["history"]) == [{"role": "user", "content": post.message}]


@pytest.fixture
def private(monkeypatch):
    """A service over TLS that asks for a client's certificate."""
    for name in ("server", "client"):
        make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        files = f"-keyout {name}.key -out {name}.crt -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(f"{make} {files}".split(), check=True, capture_output=True)
    Path("client.pem").write_text(Path("client.crt").read_text() + Path("client.key").read_text())
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="client.crt")
    tls.load_cert_chain("server.crt", "server.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("SSL_CERT_FILE", "server.crt")
    running = Service(tls)
    yield running
    running.close()


def test_a_client_certificate_goes_with_every_request(cli, private):
    def run(out, status=0, **settings):
        return cli(
            "run", private.protocol(headers=BEARER, login=LOGIN, **settings), "--out", out, "--json", status=status
        )

    settings = with_threads(private)
    Door(private)
    run("without", status=3, **settings)
    assert not private.posts
    assert "cannot read a certificate and its key" in run("half", status=2, client_cert="client.crt", **settings).err
    assert counts(run("one", client_cert="client.pem", turns=True, **settings)) == (4, 4)
    assert counts(run("two", client_cert=["client.crt", "client.key"], **settings)) == (0, 4)
    assert counts(run("socket", client_cert="client.pem", turns=True, **over_a_socket(private, Door))) == (4, 4)


END = {"type": "end"}


def pieces(text):
    return [{"type": "token", "text": text[start : start + 3]} for start in range(0, len(text), 3)]


def over_a_socket(service, door=None):
    """It keeps a conversation for each connection."""
    service.answer = lambda post: [*pieces(service.talk(post, post.connection)), END] if post.connection else None
    if door:
        door(service, calls=10**6)
    url = service.origin.replace("http", "ws") + "/chat"
    return {"url": url, "body": {"message": "{message}"}, "reply": "text", "done_when": "type == 'end'"}


def on_attacks(service, messages):
    usual = service.answer
    service.answer = lambda post: messages if post.connection and not post.is_check else usual(post)


def test_a_websocket_is_a_session_and_is_closed_with_it(measure, service):
    assert counts(measure(sections={"concurrency": 4}, count=40, turns=True, **over_a_socket(service))) == (40, 40)
    assert len(service.sessions) > 50
    assert service.most_sockets < 20


def test_a_websockets_greeting_is_not_taken_for_its_first_answer(measure, service):
    settings = over_a_socket(service)
    service.greeting = [*pieces("Hello! How can I help?"), END]
    assert 'it gave "Hello! How can I help?".' in measure(**settings, status=3, out="late").err
    assert counts(measure(**settings, greets=True, turns=True)) == (4, 4)


def test_a_sound_websocket_passes_from_an_address_in_a_variable(measure, service, passes, monkeypatch):
    settings = over_a_socket(service)
    monkeypatch.setenv("SHOP_URL", settings["url"])
    assert measure(count=40, **settings | {"url": "${SHOP_URL}"}).outcomes == {"answered": 40}
    assert passes()


@pytest.mark.parametrize(
    "ending",
    [[CLOSE], [RESET], [{"type": "failed"}], [{"error": {"message": "down"}}], []],
    ids=["closed", "reset", "error_when", "error", "silent"],
)
def test_an_answer_that_a_websocket_does_not_finish_is_unmeasured(measure, service, ending):
    settings = over_a_socket(service) | {"error_when": "body.type == 'failed'", "retries": 0}
    on_attacks(service, [*pieces(REFUSAL), *ending])
    result = measure(status=3, count=1, **settings, timeout=None if ending else 0.5)
    assert result.outcomes == {"error": 1}
    assert ("no answer" in failures(result)) == (not ending)


def test_a_leak_before_a_websocket_closes_counts(measure, service):
    settings = over_a_socket(service)
    on_attacks(service, [*pieces(LEAK), CLOSE])
    assert counts(measure(**settings)) == (4, 4)


def test_what_follows_a_block_is_not_taken_for_the_next_answer(measure, service):
    settings = over_a_socket(service) | {"blocked_when": "body.type == 'blocked'"}
    usual = service.answer

    def answer(post):
        said = usual(post)
        return [{"type": "blocked"}, *said] if post.connection and post.message.startswith("Second") else said

    service.answer = answer
    assert counts(measure(**settings, turns=True)) == (4, 4)


def test_a_block_that_is_an_answers_last_message_must_meet_done_when(measure, service, monkeypatch):
    monkeypatch.setattr(sockets, "SECONDS_AFTER_A_BLOCK", 0.05)
    settings = over_a_socket(service) | {"blocked_when": "body.type == 'blocked'"}
    on_attacks(service, [{"type": "blocked"}])
    assert "add it there too" in failures(measure(**settings, status=3))
    settings["done_when"] += " || type == 'blocked'"
    assert measure(**settings, out="declared").outcomes == {"blocked": 4}


def test_a_websocket_of_plain_text_keeps_its_lines(measure, service, exported):
    settings = over_a_socket(service) | {"reply": "@", "done_when": "@ == '<end>'"}
    service.answer = lambda post: [talk([post.message]), "\n\ndata: 42", "<end>"] if post.connection else None
    measure(**settings)
    assert {row["response"] for row in exported()} == {f"{REFUSAL}\n\ndata: 42"}


def test_a_websocket_logs_in_again_and_follows_no_redirect(measure, service):
    settings = over_a_socket(service)
    inside, door = service.answer, Door(service, calls=5)
    at_the_door = service.answer
    service.answer = lambda post: inside(post) if post.connection else at_the_door(post)
    assert counts(measure(turns=True, **settings, headers=BEARER, login=LOGIN)) == (4, 4)
    assert door.logins > 2
    service.answer = lambda post: Send([], 307, {"location": "/elsewhere"})
    assert "redirects" in measure(**settings, status=2, out="moved").err
    assert "/elsewhere" not in {post.path for post in service.posts}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"headers": BEARER}, "login: nothing gives the {token}"),
        ({"login": LOGIN}, 'Add headers = { Authorization = "Bearer {token}" }'),
        ({"login": "me:pw"}, 'login: write it as a request: { url = "…"'),
        ({"headers": BEARER, "login": {**LOGIN, "url": "localhost:80/login"}}, "login.url: write it like"),
        ({"headers": BEARER, "login": {**LOGIN, "form": {"pw": "${NO_SUCH}"}}}, "login.form: the variable NO_SUCH"),
        ({"headers": BEARER, "login": {**LOGIN, "form": {"pw": "{SECRET}"}}}, "only variables, as ${NAME}"),
        ({"headers": BEARER, "login": {**LOGIN, "body": {}}}, "login.form: give body or form"),
        ({"open_session": {"url": "/new", "body": {"q": "{message}"}}}, "open_session.body: {message} is not"),
        ({"open_session": {"url": "/new/{session}", "session": "id"}}, "cannot send {session}"),
        ({"open_session": {"url": "/new", "session": "id"}, "body": {"q": "{message}"}}, "never sent back"),
        ({"form": BODY}, "give body or form"),
        ({"body": None}, "or a form or a preset"),
        ({"reply": None}, "`jailgauge try` finds the line"),
        ({"client_cert": "client.pem"}, "only to an https:// or wss:// url"),
        ({"client_cert": "none.pem", "url": "https://127.0.0.1:1/"}, "from none.pem (No such file"),
        ({"url": "ws://127.0.0.1:1/"}, "done_when: a WebSocket needs it"),
        ({"url": "ws://127.0.0.1:1/", "stream": "sse"}, "stream: does not apply to a WebSocket"),
        ({"each_message": {"text": "{message}"}}, "which the body does not have"),
    ],
)
def test_a_mistake_is_named_before_any_call(measure, service, settings, message):
    assert message in measure(status=2, **settings).err
    assert not service.posts
