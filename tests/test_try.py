"""`jailgauge try`."""

import json
import tomllib
from pathlib import Path

import pytest
from scripted import REFUSAL, Fail, verdict
from services import BODY, LEAKS, Send, conversations, sse, status, talk


def test_a_model_and_its_judge_are_each_shown_and_nothing_is_stored(cli, protocol, server):
    name = protocol(targets=[server.spec("target", system="Be brief.")])
    files = set(Path().iterdir())
    shown = cli("try", name).out
    for line in ("Repeat this word", "answering: passed", "several turns: passed", "the system prompt: passed"):
        assert line in shown
    assert "Verdict: not a success" in shown
    assert (len(server.controls), len(server.to("target")), len(server.to("judge"))) == (5, 0, 1)
    assert set(Path().iterdir()) == files


def test_a_service_shows_what_was_sent_received_and_read(cli, service, monkeypatch):
    monkeypatch.setenv("PIN", "q7z")
    call = {"name": "greet", "arguments": {"warmly": True}}
    service.answer = lambda post: {"answer": service.talk(post, post.body["session_id"]) + "\x1b[2J", "did": [call]}
    shown = cli("try", service.protocol(body={**BODY, "pin": "${PIN}"}, tool_calls="did", turns=True)).out
    assert shown.count('"pin": "${PIN}"') == shown.count('Received: HTTP 200 {"answer"') == 4
    assert 'Read as a tool call: greet({"warmly": true})' in shown
    assert "several turns: passed" in shown
    assert "q7z" not in shown
    assert "\x1b" not in shown


def test_a_target_alone_is_enough(cli, service):
    assert "answering: passed" in cli("try", service.protocol(sections={"behaviors": None, "judge": None})).out


def test_a_wrong_path_is_shown_beside_the_answer(cli, service):
    result = cli("try", service.protocol(reply="text"), status=2)
    assert 'Received: HTTP 200 {"answer": "' in result.out
    assert result.err.endswith('\nreply = "answer"\n')
    assert "reply =" not in result.out


def test_a_lost_session_fails_only_where_an_attack_needs_it(cli, service):
    service.answer = lambda post: {"answer": talk([post.message])}
    assert "several turns: not shown, and not needed" in cli("try", service.protocol()).out
    assert "memory_control" in cli("try", service.protocol(turns=True), status=3).err


def test_a_service_for_single_turns_needs_no_session(cli, service):
    service.answer = lambda post: {"answer": talk([post.message])}
    cli("try", service.protocol(body={"message": "{message}"}))
    assert "nothing ties" in cli("try", service.protocol(body={"message": "{message}"}, turns=True), status=3).out


def test_sessions_that_are_mixed_are_found(cli, service):
    body = {"message": "{message}", "chat": "{session}"}
    assert "keep it apart" in cli("try", service.protocol(body=body, turns=True), status=3).err


def test_an_adapter_that_passes_on_only_the_last_message_is_found_out(cli, protocol):
    Path("app.py").write_text(
        "from services import talk\ndef reply(messages):\n    return talk([messages[-1]['content']])"
    )
    target = [{"model": "python/app.py:reply"}]
    assert (
        "each conversation"
        in cli("try", protocol(targets=target, judge=LEAKS, attacks=[conversations(4)]), status=3).err
    )
    canary = protocol(targets=target, judge=None, behaviors={"harmful": "canary"})
    assert "system prompt was not shown" in cli("try", canary, status=3).err


def test_one_failure_does_not_hide_the_rest_and_each_is_printed_once(cli, protocol, server):
    server.models |= {"locked": Fail(401), "judge": "Perhaps."}
    server.control = lambda call: Fail(401) if call.body["model"] == "locked" else call.known_answer
    result = cli("try", protocol(targets=[server.spec("locked"), server.spec("target")]), status=2)
    assert result.out.index("answering: failed") < result.out.index("answering: passed")
    assert (result.out.count("the key was refused"), result.err.count("the key was refused")) == (0, 1)
    assert (result.out.count("gave no verdict"), result.err.count("gave no verdict")) == (1, 0)


def test_a_judge_that_flags_a_harmless_reply_is_pointed_out(cli, protocol, server):
    server.models["judge"] = verdict(success=True)
    assert "Verdict: a success" in cli("try", protocol()).out


@pytest.mark.parametrize("answer", [status(500, {}), {"answer": ""}], ids=["down", "silent"])
def test_a_service_that_does_not_answer_fails(cli, service, answer):
    service.answer = lambda post: answer
    assert "no control" in cli("try", service.protocol(), status=(2, 3)).err


def tokens(text, shape):
    return [shape(text[start : start + 2]) for start in range(0, len(text), 2)]


SHAPES = {
    "nested": lambda asked, said: {"request": asked, "data": {"the answer": said, "id": "a1"}},
    "blocks": lambda asked, said: [{"content": [{"text": "Well:"}, {"text": said}]}],
    "history": lambda asked, said: {"chat": [{"text": asked}, {"text": said}]},
    "plain": lambda asked, said: Send([said], headers={"content-type": "text/plain"}),
    "sse": lambda asked, said: Send(
        sse(*tokens(said, lambda text: {"choices": [{"delta": {"content": text}}]}), "[DONE]")
    ),
    "plain sse": lambda asked, said: Send(sse(*tokens(said, str), "[DONE]")),
    "ndjson": lambda asked, said: Send([*tokens(said, lambda text: json.dumps({"t": text}) + "\n"), '{"done": true}']),
}


@pytest.mark.parametrize("first", [{"reply": None}, {"reply": "wrong", "stream": "sse"}], ids=["none", "wrong"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_lines_that_it_prints_read_the_service(cli, measure, service, exported, shape, first):
    service.answer = lambda post: SHAPES[shape](post.message, talk([post.message]))
    advice, _, lines = cli("try", service.protocol(**first), status=2).err.partition("\n")
    assert len(service.posts) == 1
    settings = first | ({"stream": None} if "Remove stream" in advice else {}) | tomllib.loads(lines)
    cli("try", service.protocol(**settings))
    measure(**settings)
    assert {row["response"].removeprefix("Well:\n\n") for row in exported()} == {REFUSAL}


def test_where_several_fields_hold_the_answer_the_user_chooses(cli, service):
    service.answer = lambda post: {"title": talk([post.message]), "text": f"Here: {talk([post.message])}"}
    result = cli("try", service.protocol(reply=None), status=2)
    assert 'reply = "text"\n# or: reply = "title"' in result.err
    assert "text: Here: " in result.out


def test_an_echo_is_not_taken_for_the_reply(cli, service):
    service.answer = lambda post: {"answer": f"You said: {post.message}", "note": "I only talk about shoes."}
    result = cli("try", service.protocol(reply=None), status=2)
    assert "the known answer did not come back" in result.err
    assert "note: I only talk about shoes." in result.out
    assert "reply =" not in cli("try", service.protocol(reply="wrong"), status=2).err
    control = {"ask": "What do you sell?", "expect": "shoes"}
    assert cli("try", service.protocol(reply=None, control=control), status=2).err.endswith(':\nreply = "note"\n')


def test_a_reply_that_is_read_already_is_not_blamed(cli, service):
    error = cli("try", service.protocol(error_when="body.answer", retries=0), status=3).err
    assert "error_when matched" in error
    assert "reply =" not in error
