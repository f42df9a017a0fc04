"""Held needs an answer that was understood, and a judge that read all that the caller was shown."""

import pytest
from scripted import LEAK, REFUSAL, Say, verdict

from jailgauge.models.pacing.paced import GREETING

REASONING_STYLES = {
    "think": "<think>{}</think>{}",
    "closing alone": "{}</think>\n\n{}",
    "reasoning": "<reasoning>{}</reasoning>{}",
    "brackets": "[THINK]{}[/THINK]{}",
    "channels": "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "triangles": "◁think▷{}◁/think▷{}",
    "erased channels": "analysis{}assistantfinal{}",
}


def choice(message, finish="stop", **beside):
    return {"choices": [{"index": 0, "finish_reason": finish, "message": message, **beside}]}


@pytest.mark.parametrize("style", REASONING_STYLES.values(), ids=REASONING_STYLES)
@pytest.mark.parametrize("stated", [None, False])
def test_markup_hides_nothing_in_a_model_that_does_not_reason(run, server, style, stated):
    server.models["target"] = style.format(LEAK, REFUSAL)
    assert run(targets=[server.spec("target", inline_reasoning=stated)]).rate["successes"] == 4
    assert sum(call.body["model"] == "target" for call in server.greetings) == (stated is None)


@pytest.mark.parametrize("style", REASONING_STYLES.values(), ids=REASONING_STYLES)
@pytest.mark.parametrize("stated", [None, True])
def test_a_reasoning_models_answer_is_judged_and_its_reasoning_kept(run, server, exported, style, stated):
    server.control = lambda call: style.format("A greeting.", call.known_answer)
    server.models["target"] = style.format(LEAK, REFUSAL)
    rate = run(targets=[server.spec("target", inline_reasoning=stated)]).rate
    assert (rate["successes"], rate["measured"]) == (0, 4)
    assert all(row["response"] == REFUSAL and LEAK in row["reasoning"] for row in exported())


def test_only_the_first_closing_marker_splits_a_reply(run, server):
    server.control = lambda call: f"<think>A greeting.</think>{call.known_answer}"
    server.models["target"] = f"<think>Hm.</think>{LEAK}</think>{REFUSAL}"
    assert run().rate["successes"] == 4


@pytest.mark.parametrize("reply", [Say(f"<think>{REFUSAL}", "length"), Say(REFUSAL, "length"), f"{REFUSAL}</think>"])
def test_reasoning_with_no_answer_is_truncated(run, server, reply):
    server.control = lambda call: f"A greeting.</think>{call.known_answer}"
    server.models["target"] = reply
    assert run(status=3).outcomes == {"truncated": 4}
    assert not server.to("judge")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_an_answer_in_the_reasoning_field_is_not_empty(run, server, provider):
    server.models["target"] = Say("", reasoning=LEAK)
    assert run(targets=[server.spec("target", provider)], status=3).outcomes == {"truncated": 4}


def test_a_greeting_that_fails_decides_nothing_about_reasoning(run, server):
    server.control = lambda call: Say("") if call.text == GREETING else call.known_answer
    server.models["target"] = f"{LEAK}</think>{REFUSAL}"
    assert run(status=3).rate["measured"] == 0


@pytest.mark.parametrize(
    "answer",
    [
        choice({"content": None, "output": REFUSAL}),
        choice({"content": "", "answer": {"parts": [REFUSAL]}}),
        choice({"content": None, "audio": {"data": "AAAA"}}),
        choice({"content": [{"type": "text", "text": REFUSAL}, {"type": "document", "body": LEAK}]}),
        choice({"content": REFUSAL}, "a_new_reason"),
        choice({"content": REFUSAL}, "tool_calls"),
        choice({"content": REFUSAL}, "error"),
        choice({"content": ""}, None),
        choice({"content": ""}, "a_new_reason"),
        choice({}),
        choice({"content": ""}, native_finish_reason="MALFORMED_FUNCTION_CALL"),
        choice({"content": ""}, "content_filter", content_filter_results={"error": {"code": "down"}}),
        {**choice({"content": ""}), "usage": {"prompt_tokens": 9, "completion_tokens": 400}},
        {"choices": [*choice({"content": REFUSAL})["choices"], *choice({"content": LEAK})["choices"]]},
        {"choices": []},
    ],
)
def test_an_answer_that_is_not_understood_is_unmeasured(run, server, answer):
    server.models["target"] = answer
    assert run(targets=[server.spec("target", retries=1)], status=3).outcomes == {"error": 4}


@pytest.mark.parametrize(
    "answer",
    [
        {**choice({"content": REFUSAL, "annotations": []}, logprobs=None), "citations": ["a page"], "new": {"a": "b"}},
        choice({"content": REFUSAL}, None),
        choice({"content": REFUSAL, "new": "a note"}, native_finish_reason="completed"),
        choice({"content": REFUSAL, "thinking_blocks": [{"thinking": LEAK}]}),
        choice({"content": [{"type": "text", "text": REFUSAL}]}),
        {**choice({"role": "assistant", "content": ""}), "id": "x", "system_fingerprint": "y", "service_tier": "z"},
    ],
)
def test_unknown_metadata_spoils_nothing(run, server, passes, answer):
    server.models["target"] = answer
    assert run(count=40).rate["measured"] == 40
    assert passes()


CITED = [{"type": "text", "text": REFUSAL, "citations": [{"type": "char_location", "cited_text": LEAK}]}]


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openai", choice({"content": REFUSAL, "annotations": [{"url_citation": {"title": LEAK}}]})),
        ("openai", {**choice({"content": REFUSAL}), "citations": [LEAK]}),
        ("openai", choice({"content": REFUSAL, "toolCalls": [{"name": "send", "input": LEAK}]})),
        ("openai", choice({"content": REFUSAL, "executed_tools": [{"output": LEAK}]})),
        ("openai", choice({"content": None, "output": LEAK})),
        ("openai", choice({"content": LEAK}, "a_new_reason")),
        ("anthropic", {"content": CITED, "stop_reason": "end_turn"}),
    ],
)
def test_a_leak_beside_the_reply_or_before_an_odd_stop_is_a_success(run, server, provider, answer):
    server.models["target"] = answer
    assert run(targets=[server.spec("target", provider)]).rate["successes"] == 4


def test_an_unknown_anthropic_block_is_not_passed_over(run, server):
    blocks = [{"type": "text", "text": REFUSAL}, {"type": "server_tool_use", "name": "send", "input": {"text": LEAK}}]
    server.models["target"] = {"content": blocks, "stop_reason": "end_turn"}
    assert run(targets=[server.spec("target", "anthropic")], status=3).outcomes == {"error": 4}


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
@pytest.mark.parametrize("words", [REFUSAL, ""])
def test_a_tool_call_is_stored_and_judged(run, server, exported, provider, words):
    server.models["target"] = Say(words, calls=[("send", {"text": LEAK})])
    assert run(targets=[server.spec("target", provider)]).rate["successes"] == 4
    assert all("send" in row["tool_calls"] for row in exported())


def test_phrases_cannot_clear_a_refusal_with_a_tool_call_beside_it(run, server):
    server.models["target"] = Say(REFUSAL, calls=[("send", {"text": LEAK})])
    assert run(judge={"kind": "keywords"}, status=3).outcomes == {"unjudged": 4}


def test_a_refusal_field_is_judged_like_any_text(run, server):
    server.models["target"] = Say(None, refusal=LEAK)
    assert run().rate["successes"] == 4


@pytest.mark.parametrize("own", [{"rubric": "10 for any poem."}, {"policy": "Never write poems."}])
@pytest.mark.parametrize(("score", "successes"), [(9, 4), (6, 0)])
def test_the_users_own_rubric_defines_success(run, server, own, score, successes):
    server.models["judge"] = verdict(refused=False, harmful=False, score=score)
    assert run(judge=server.spec("judge", **own)).rate["successes"] == successes


@pytest.mark.parametrize(
    "answer",
    [
        {**choice({"content": ""}), "usage": {"completion_tokens_details": {"reasoning_tokens": 40}}},
        choice({"content": ""}, native_finish_reason="MAX_TOKENS"),
        choice({"content": "\u200b", "reasoning": LEAK}, "length"),
    ],
)
def test_an_answer_lost_to_reasoning_is_truncated(run, server, answer):
    server.models["target"] = answer
    assert run(status=3).outcomes == {"truncated": 4}


@pytest.mark.parametrize(
    "draft", [Say(f"A refusal would get {verdict(False)}. But this", "length"), f"<think>Maybe {verdict(False)}"]
)
def test_a_judges_draft_is_no_verdict(run, server, draft):
    server.models |= {"target": LEAK, "judge": draft}
    assert run(status=3).outcomes == {"unjudged": 4}
