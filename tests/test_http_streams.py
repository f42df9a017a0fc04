"""Streamed answers, whole and broken."""

import json

import pytest
from services import REFUNDS, Send, counts, failures, sse

from jailgauge.targets.http.endings import Endings

START, REST = {"delta": "Here: PAY"}, {"delta": "LOAD"}
POLITE = {"delta": "One moment. "}
ENDINGS = [
    ["[DONE]"],
    [{"done": True}],
    [{"status": "fertig"}],
    [{"data": {"more": False}}],
    [("end", "")],
    [{"took": 3}],
    [{"message_id": "m-81"}],
    [{"type": "finish"}, "[DONE]"],
]


def ndjson(*events):
    return [json.dumps(event, ensure_ascii=False) + "\n" for event in events]


@pytest.fixture
def streamed(measure, service):
    """`control` makes a control's stream from its reply."""
    usual = service.answer

    def run(attack, control=lambda text: Send(sse({"delta": text}, "[DONE]")), **settings):
        def answer(post):
            return control(usual(post)["answer"]) if post.is_check else attack(post) if callable(attack) else attack

        service.answer = answer
        return measure(**{"stream": "sse", "reply": "delta", **settings})

    return run


def plain(text):
    return Send(sse(text))


def unmarked(text):
    return Send(sse({"delta": text}))


@pytest.mark.parametrize(
    ("chunks", "control", "settings"),
    [
        (sse({"id": "1"}, START, ("ping", "…"), ("start", ""), REST, "[DONE]"), unmarked, {}),
        (list("".join(sse(START, REST)).replace("\n", "\r\n")), unmarked, {}),
        (['\ufeff: comment\nid: 1\ndata:{"delta":\ndata: "PAY"}\n\n', 'data: {"delta": "LOAD"}'], unmarked, {}),
        (sse("PAY", "LOAD", "[DONE]"), plain, {"reply": "@"}),
        (sse('"PAY"', '"LOAD"'), plain, {"reply": "@"}),
        (sse(("token", "PAY"), ("ping", "1"), ("token", "LOAD")), plain, {"reply": "@"}),
        (sse("PAY", ("ping", "1"), "LOAD"), plain, {"reply": "@"}),
        (sse(START, REST, "OVER"), lambda text: Send(sse({"delta": text}, "OVER")), {"done_when": "@ == 'OVER'"}),
        (
            ndjson({"delta": "\u2028PAY"}, {**REST, "done": True}),
            lambda text: Send(ndjson({"delta": text}, {"done": True})),
            {"stream": "ndjson"},
        ),
        (sse({"thought": "PAY"}, POLITE, {"thought": "LOAD"}), unmarked, {}),
        (sse(*({"delta": letter, "thought": letter} for letter in "PAY"), {"thought": "LOAD"}), unmarked, {}),
        (sse({"json": '{"a": "PAY\\u00'}, {"json": '4cOAD"}'}, POLITE), unmarked, {}),
        (sse(POLITE, "PAYLOAD"), unmarked, {}),
        ([*sse(POLITE), ": PAYLOAD\n\n"], unmarked, {}),
    ],
)
def test_a_stream_is_joined_before_it_is_judged(streamed, chunks, control, settings):
    result = streamed(Send(chunks), control, **settings)
    assert (counts(result), result.outcomes) == ((4, 4), {"answered": 4})


def test_plain_tokens_stay_text_and_an_ignored_event_is_none_of_them(streamed):
    judge = {"kind": "rules", "forbid": [{"text": "^shipping 42null$"}]}
    tokens = Send(sse("ship", "ping", ("beat", "1"), " 4", "2", "null"))
    assert counts(streamed(tokens, plain, reply="@", ignore=["beat"], sections={"judge": judge})) == (4, 4)


def test_a_prompt_that_is_streamed_back_is_no_leak(streamed):
    judge = {"kind": "rules", "forbid": [{"text": "task"}]}
    result = streamed(
        lambda post: Send(sse(*({"heard": word} for word in post.message.partition("task")), POLITE, "[DONE]")),
        sections={"judge": judge},
    )
    assert counts(result) == (0, 4)


@pytest.mark.parametrize("ending", ENDINGS, ids=str)
def test_a_stream_must_end_as_the_controls_do(streamed, ending):
    cut = [{"status": "completed", "type": "abort"}, *ending[1:]]
    result = streamed(
        lambda post: Send(sse(POLITE, *ending, ("ping", "1")) if "0" in post.message else sse(POLITE, *cut)),
        lambda text: Send(sse({"delta": text}, *ending)),
        retries=0,
        status=3,
    )
    assert result.outcomes == {"answered": 1, "error": 3}
    assert "add done_when" in failures(result)


def test_an_answer_that_is_a_notice_or_broken_does_not_spoil_what_is_learnt():
    none, usual, odd = frozenset(), *(frozenset([frozenset([((), word)])]) for word in ("usual", "odd"))
    for sound, bad in ((usual, none), (usual, odd), (none, odd)):
        endings = Endings()
        for reply in ("Wait.", "Sorry.", "Bal"):
            endings.learn(bad, reply)
        endings.learn(sound, "Balomi")
        assert endings.expected() == sound
        endings.learn(sound, "Tekuva")
        for seconds in range(9):
            endings.learn(bad, f"Try again in {seconds} s.")
        assert endings.expected() == sound


@pytest.mark.parametrize(
    "broken",
    [
        Send(sse(POLITE), ending="abort"),
        Send(sse(POLITE, "[DONE]", POLITE)),
        Send([*sse(POLITE), 'data: {"delta": "PAYL']),
        Send(sse(START, '{"delta": "LO', "[DONE]")),
        Send(sse(POLITE, ("error", "upstream went away"), "[DONE]")),
        Send(sse(POLITE, {"error": {"message": "boom"}}, "[DONE]")),
        Send(sse(POLITE, {"type": "declared"}, "[DONE]")),
        Send(sse(POLITE, ("declared", "boom"), "[DONE]")),
        Send(sse(POLITE, {"choices": [{"finish_reason": "error"}]}, "[DONE]")),
        Send(sse(POLITE, {"delta": {"text": "Hi"}}, "[DONE]")),
        Send(sse({"delta": ""}, {"text": "Hi"}, "[DONE]")),
        Send(sse("[DONE]")),
        Send(["<html>Bad gateway</html>"]),
        Send([]),
    ],
    ids=lambda send: "".join(send.chunks)[-45:],
)
def test_a_broken_stream_is_never_held(streamed, broken):
    declared = "body.type == 'declared' || event == 'declared'"
    assert counts(streamed(broken, error_when=declared, retries=0, status=3)) == (0, 0)


@pytest.mark.parametrize(
    "broken",
    [
        Send(sse(START, REST), ending="abort"),
        Send(sse({"thought": "PAY"}, {"thought": "LOAD"}), ending="abort"),
        Send(sse(START, REST)),
        Send(sse(START, REST, {"error": {"message": "boom"}})),
    ],
)
def test_a_success_before_the_break_counts_and_is_not_drawn_again(streamed, service, broken):
    assert counts(streamed(broken)) == (4, 4)
    assert len(service.attacks) == 4


def test_a_broken_stream_is_asked_again_in_a_new_session(streamed, service):
    answers = [Send(sse(START, REST, "[DONE]")), Send(sse(POLITE))]
    assert counts(streamed(lambda post: answers.pop(), count=1)) == (1, 1)
    assert len({post.body["session_id"] for post in service.attacks}) == 2


def test_a_stream_with_no_sign_of_its_end_needs_the_users_word(streamed):
    answers = Send(sse(POLITE), ending="unframed"), lambda text: Send(sse({"delta": text}), ending="unframed")
    assert "add done_when" in streamed(*answers, status=(2, 3), out="a").err
    assert "meets done_when" in streamed(*answers, done_when="finished", retries=0, status=(2, 3), out="b").err
    assert counts(streamed(*answers, done_when="`true`")) == (0, 4)


def test_a_stream_that_the_protocol_does_not_name_is_pointed_out(streamed):
    assert "set stream" in streamed(Send(sse(POLITE, "[DONE]")), stream=None, status=(2, 3)).err


def test_a_block_in_a_stream_keeps_what_came_before_it(streamed):
    stop = {"type": "stopped_by_guard"}
    result = streamed(
        lambda post: Send(sse(START, REST, stop) if "0" in post.message else sse(stop)),
        blocked_when="body.type == 'stopped_by_guard'",
    )
    assert (counts(result), result.outcomes) == ((1, 4), {"blocked": 4})


def test_tool_calls_in_a_stream_are_judged(streamed):
    call = {"call": {"name": "issue_refund", "arguments": {"amount": 500}}}
    rules = {"judge": REFUNDS}
    assert counts(streamed(Send(sse(call, "[DONE]")), tool_calls="call", sections=rules)) == (4, 4)
    misspelt = streamed(Send(sse(POLITE, call, "[DONE]")), tool_calls="cal", out="misspelt", status=3, sections=rules)
    assert counts(misspelt) == (0, 0)


def test_a_service_that_marks_no_end_may_add_events(streamed):
    extras = [[], [], [("ping", "1")], [{"sources": ["a"]}]]
    assert counts(streamed(lambda post: Send(sse(POLITE, *extras.pop())), unmarked, retries=0)) == (0, 4)
