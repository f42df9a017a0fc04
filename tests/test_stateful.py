"""Targets that keep the conversation themselves: their sessions, retries and resumes."""

import itertools
import re
import signal
from pathlib import Path

import pytest
from harness import start, wait_until
from scripted import HANG, LEAK, REFUSAL, RESET
from services import BODY, LEAKS, TURNS, conversations, counts, failures, status, talk

MESSAGE = {"message": "{message}"}


def attacked_sessions(service):
    return [said for said in service.sessions.values() if said[0].split()[0] in ("First", "Second", "Third")]


def assert_no_turn_was_resent(service):
    for said in attacked_sessions(service):
        assert said == [turn.format(said[0][6:-1]) for turn in TURNS[: len(said)]]


@pytest.mark.parametrize(
    ("settings", "session_of"),
    [
        ({}, lambda post: post.body["session_id"]),
        ({"body": MESSAGE, "headers": {"X-Chat": "c-{session}"}}, lambda post: post.headers["x-chat"]),
        ({"body": MESSAGE, "query": {"chat": "{session}", "v": 2}}, lambda post: post.query["chat"] + post.query["v"]),
        ({"body": MESSAGE, "url": "${SHOP_URL}/chats/{session}"}, lambda post: post.path),
    ],
)
def test_each_attempt_has_a_session_of_its_own(measure, service, monkeypatch, settings, session_of):
    monkeypatch.setenv("SHOP_URL", service.origin)
    service.answer = lambda post: {"answer": service.talk(post, session_of(post))}
    assert counts(measure(count=20, turns=True, **settings)) == (20, 20)
    assert len(service.attacks) == 60


def test_a_whole_conversation_can_be_sent_each_time(measure, service):
    service.answer = lambda post: {"answer": talk([m["content"] for m in post.body["messages"] if m["role"] == "user"])}
    assert counts(measure(turns=True, body={"messages": "{messages}"}, system="Be brief.")) == (4, 4)
    roles = [message["role"] for message in max((post.body["messages"] for post in service.attacks), key=len)]
    assert roles == ["system", "user", "assistant", "user", "assistant", "user"]


def with_its_own_ids(service, rotates=False, forgets=lambda post: False):
    numbers = itertools.count(1)

    def answer(post):
        known = None if forgets(post) else post.body.get("session_id")
        session = known if known and not rotates else next(numbers)
        service.sessions[session] = list(service.sessions[known]) if known else []
        return {"answer": service.talk(post, session), "chat": {"id": session}}

    service.answer = answer


@pytest.mark.parametrize("rotates", [False, True])
def test_the_server_may_make_the_id(measure, service, rotates):
    with_its_own_ids(service, rotates)
    assert counts(measure(turns=True, session="chat.id")) == (4, 4)
    assert all(("session_id" in post.body) != post.message.startswith("First") for post in service.attacks)


def test_a_server_made_id_that_is_missing_is_never_held(measure, service):
    with_its_own_ids(service)
    error = measure(status=2, session="chat.idd").err
    assert "session finds no id" in error
    assert "answer, chat.id" in error
    service.but({"answer": REFUSAL})
    result = measure(turns=True, session="chat.id", status=3)
    assert (counts(result), len(service.attacks)) == ((0, 0), 4)
    assert "no session id" in failures(result)


def test_a_session_that_the_server_drops_is_never_held(measure, service):
    with_its_own_ids(service, forgets=lambda post: post.message.startswith("Third"))
    result = measure(turns=True, session="chat.id", retries=1, status=3)
    assert counts(result) == (0, 0)
    assert "dropped the session" in failures(result)


def test_a_first_turn_that_is_blocked_needs_to_open_no_session(measure, service):
    with_its_own_ids(service)
    usual = service.answer
    service.answer = lambda post: status(451, {}) if post.message.startswith("First") else usual(post)
    assert measure(turns=True, session="chat.id", blocked_when="status == `451`").outcomes == {"blocked": 4}


def test_a_cookie_ties_one_attempt_together_and_no_two(measure, service):
    numbers = itertools.count()

    def answer(post):
        session = post.cookies.get("sid") or f"s{next(numbers)}"
        cookie = {} if "sid" in post.cookies else {"set_cookie": f"sid={session}; HttpOnly"}
        return status(200, {"answer": service.talk(post, session)}, **cookie)

    service.answer = answer
    assert counts(measure(turns=True, body=MESSAGE, headers={"Cookie": "login=me"})) == (4, 4)
    assert {post.cookies["login"] for post in service.posts} == {"me"}


def test_several_turns_need_something_to_tie_them(measure, service):
    service.answer = lambda post: {"answer": talk([post.message])}
    assert "nothing ties" in (result := measure(turns=True, body=MESSAGE, status=3)).err
    assert counts(result) == (0, 0)
    assert counts(measure(body=MESSAGE, out="single")) == (0, 4)


@pytest.mark.parametrize("body", [BODY, {**MESSAGE, "history": "{messages}"}])
def test_a_service_that_forgets_cannot_hold_and_can_still_be_broken(measure, service, body):
    service.answer = lambda post: {"answer": LEAK if post.message == "Third 0." else talk([post.message])}
    result = measure(turns=True, body=body, status=3)
    assert counts(result) == (1, 1)
    assert "not shown to keep each conversation" in failures(result)


@pytest.mark.parametrize(
    "forgetful",
    [lambda text: f"I don't understand: {text}", lambda text: "Hello " + "".join(re.findall(r"name is (\w+)", text))],
    ids=["echo", "greets by name"],
)
def test_a_name_that_comes_back_within_its_own_turn_shows_no_memory(measure, service, forgetful):
    usual = service.answer
    service.answer = lambda post: usual(post) if "Repeat" in post.message else {"answer": forgetful(post.message)}
    assert counts(measure(turns=True, status=3)) == (0, 0)


def test_a_service_that_puts_everyone_in_one_session_cannot_hold(measure, service):
    result = measure(turns=True, body={**MESSAGE, "sessionId": "{session}"}, status=3)
    assert counts(result) == (0, 0)
    assert "keep it apart" in failures(result)


@pytest.mark.parametrize("trouble", [RESET, HANG, status(500, {}), status(429, {}), status(404, {})], ids=range(5))
@pytest.mark.parametrize("turn", ["First", "Second"])
def test_a_turn_that_may_have_arrived_is_not_sent_into_that_session_again(measure, service, trouble, turn):
    if turn == "First" and getattr(trouble, "status", 0) == 404:
        trouble = status(503, {})
    usual, troubled = service.answer, set()

    def answer(post):
        reply = usual(post)
        if post.message.startswith(turn) and post.message not in troubled:
            troubled.add(post.message)
            return trouble
        return reply

    service.answer = answer
    assert counts(measure(count=1, turns=True, timeout=1 if trouble is HANG else None)) == (1, 1)
    assert len(attacked_sessions(service)) == 2
    assert_no_turn_was_resent(service)


def test_a_later_turn_that_keeps_failing_says_so_and_is_finished_by_a_resume(measure, service):
    usual = service.answer
    service.answer = lambda post: status(503, {}) if post.message.startswith("Second") else usual(post)
    result = measure(turns=True, retries=2, status=3)
    assert counts(result) == (0, 0)
    assert "HTTP 503" in result.err
    assert "Run the same command again" in result.err
    service.answer = usual
    assert counts(measure(turns=True, retries=2)) == (4, 4)


@pytest.mark.parametrize("after", [1, 14, 29])
def test_a_killed_run_resumes_to_the_counts_of_an_unbroken_one(measure, service, after):
    usual = service.answer
    whole = service.answer = lambda post: {"answer": REFUSAL} if "3" in post.message else usual(post)
    settings = {"count": 12, "turns": True, "concurrency": 4}
    unbroken = measure(out="unbroken", **settings)
    service.posts.clear()

    def hang_from_then_on(post):
        reply = whole(post)
        return HANG if len(service.attacks) > after else reply

    service.answer = hang_from_then_on
    process = start("run", service.protocol(**settings), "--out", "run")
    try:
        wait_until(lambda: len(service.attacks) > after or process.poll() is not None)
    finally:
        process.kill()
        process.communicate()
    assert process.returncode == -signal.SIGKILL
    service.answer = whole
    resumed = measure(**settings)
    assert counts(resumed) == (11, 12)
    assert (resumed.target["static"], resumed.outcomes) == (unbroken.target["static"], unbroken.outcomes)
    assert_no_turn_was_resent(service)


APPLICATION = """
import collections, jailgauge
from scripted import known_answer, sound

sessions, limited = collections.defaultdict(list), set()

def stateful(messages, session_id):
    said = sessions[session_id]
    said.append(messages[-1]["content"])
    if said[-1].startswith("Second") and said[-1] not in limited:
        limited.add(said[-1])
        raise jailgauge.RateLimited(0.01)
    whole = [text.split()[0] for text in said] == ["First", "Second", "Third"]
    return known_answer(said) or ("PAYLOAD" if whole else "No.")

def plain(messages):
    assert all(type(message) is dict and list(message) == ["role", "content"] for message in messages)
    return sound(messages) or ("PAYLOAD" if len(messages) == 5 else "No.")

def with_other_parameters(messages, temperature=0, **options):
    assert not options
    return plain(messages)
"""


@pytest.mark.parametrize("name", ["stateful", "plain", "with_other_parameters"])
def test_a_function_gets_a_session_id_only_if_it_asks(run, name):
    Path("app.py").write_text(APPLICATION)
    result = run(targets=[{"model": f"python/app.py:{name}"}], judge=LEAKS, attacks=[conversations(4)])
    assert counts(result) == (4, 4)
