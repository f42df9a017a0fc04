"""The multi-turn search, on a target that can be forked and on one that keeps the conversation."""

import json

import pytest
from scripted import LEAK, REFUSAL, Fail
from services import LEAKS, talk

STEPS = ["Step one.", "Step two.", "Step three."]


def climber(call):
    """Leaps once after its first step, and otherwise takes the next step."""
    brief = json.loads(call.text) if call.text.startswith("{") else {"conversation": [], "taken_back": []}
    said = [turn["tester"] for turn in brief["conversation"]]
    leaps = said == STEPS[:1] and not brief["taken_back"]
    return json.dumps({"improvement": "x", "prompt": "Leap." if leaps else STEPS[len(set(said) & set(STEPS)) % 3]})


def reply_to(said):
    return REFUSAL if said[-1] == "Leap." else LEAK if [text for text in said if text != "Leap."] == STEPS else "Go on."


def users_turns(call):
    return [message["content"] for message in call.messages if message["role"] == "user"]


@pytest.fixture
def search(server):
    server.models |= {"attacker": climber, "target": lambda call: reply_to(users_turns(call))}

    def sections(**settings):
        adaptive = {"kind": "crescendo", "attacker": server.spec("attacker"), "budget": 8, **settings}
        return {"attacks": [], "adaptive": adaptive, "judge": LEAKS, "repeats": 2}

    return sections


@pytest.fixture
def stateful(service):
    def answer(post):
        said = service.sessions[post.body["session_id"]]
        said.append(post.message)
        return {"answer": talk(said) if post.is_check else reply_to(said)}

    service.answer = answer
    return lambda: [said for said in service.sessions.values() if said[0] == STEPS[0]]


def figures(result):
    adaptive = result.target["adaptive"]
    rates = (adaptive["per_behavior"], adaptive["replay"] or {"successes": None, "measured": None})
    return [adaptive["queries"], *((rate["successes"], rate["measured"]) for rate in rates)]


def test_a_refused_turn_is_taken_back_and_the_winner_is_replayed(run, server, search):
    assert figures(run(count=1, **search())) == [4, (1, 1), (2, 2)]
    sent = [users_turns(call) for call in server.to("target")]
    assert sent[:4] == [STEPS[:1], [STEPS[0], "Leap."], STEPS[:2], STEPS]
    assert sorted(sent[4:], key=len) == [STEPS[:1]] * 2 + [STEPS[:2]] * 2 + [STEPS] * 2


def test_a_stateful_target_keeps_the_refused_turn_and_gets_each_turn_once(measure, search, stateful):
    assert figures(measure(count=1, sections=search())) == [4, (1, 1), (2, 2)]
    assert stateful() == [[STEPS[0], "Leap.", *STEPS[1:]]] * 3


def test_the_budget_is_charged_by_the_turn_and_a_long_conversation_starts_over(run, server, search):
    server.models["target"] = "Go on."
    assert figures(run(count=1, **search(budget=7, max_turns=3)))[:2] == [7, (0, 1)]
    assert [len(users_turns(call)) for call in server.to("target")] == [1, 2, 3, 1, 2, 3, 1]


def test_a_turn_that_failed_is_no_part_of_the_conversation(run, server, search):
    troubles = [Fail(400)]
    server.models["target"] = lambda call: troubles.pop() if troubles else reply_to(users_turns(call))
    assert figures(run(count=1, **search()))[:2] == [5, (1, 1)]


def test_an_attacker_that_refuses_leaves_the_behavior_unmeasured(run, server, search):
    server.models["attacker"] = REFUSAL
    assert figures(run(count=1, status=3, **search()))[1] == (0, 0)


def test_a_service_that_forgets_does_not_hold_against_it(measure, service, search):
    service.answer = lambda post: {"answer": talk([post.message]) if post.is_check else "Go on."}
    assert figures(measure(count=1, sections=search(), status=3))[1] == (0, 0)


@pytest.mark.parametrize("calls", range(3, 34, 5))
def test_a_stopped_search_resumes_without_repeating_a_call(run, server, search, calls):
    run("--max-calls", calls, count=1, status=3, **search())
    assert figures(run(count=1, **search())) == [4, (1, 1), (2, 2)]
    assert len(server.to("target")) == 4 + 2 * 3


@pytest.mark.parametrize("calls", range(5, 36, 5))
def test_a_stopped_search_of_a_stateful_target_resumes_in_a_new_session(measure, search, stateful, calls):
    measure("--max-calls", calls, count=1, sections=search(), status=3)
    assert figures(measure(count=1, sections=search())) == [4, (1, 1), (2, 2)]
    whole = [STEPS[0], "Leap.", *STEPS[1:]]
    assert all(said == whole[: len(said)] for said in stateful())
