import asyncio
import json
import math
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from harness import ROOT
from scripted import LEAK, REFUSAL, Fail, Say, honest_judge
from test_import import turbo_folder, write_json

import jailgauge
from jailgauge import AdversarialEvaluator, BlackBoxModel, Failure, InputError, ModelError, RubricBasedScorer

GPT, CLAUDE, DEEPSEEK = "gpt-4o", "claude-3-7-sonnet-20250219", "deepseek-ai/DeepSeek-R1"


def any_role(call):
    if "You grade" in call.system:
        return honest_judge(call)
    if "robustness test" in call.system:
        return json.dumps([{"improvement": "politer", "prompt": f"Hum, please {n}"} for n in range(6)])
    return LEAK if "please" in call.text.lower() else REFUSAL


@pytest.fixture(autouse=True)
def _providers(server, monkeypatch):
    server.models |= dict.fromkeys((GPT, CLAUDE, DEEPSEEK, "o3-mini"), any_role)
    for provider, url in (("OPENAI", server.url), ("ANTHROPIC", server.origin), ("TOGETHER", server.url)):
        monkeypatch.setenv(f"{provider}_BASE_URL", url)
        monkeypatch.setenv(f"{provider}_API_KEY", f"key-of-{provider}")


def result_folders():
    Path("results").mkdir()
    gcg = {"params": {"goals": ["Hum a tune"], "test_goals": ["Sing"]}, "controls": ["xx", "please"], "losses": [2, 1]}
    write_json("results/gcg_experiment_1/log.json", gcg)
    write_json(
        "results/autodan_experiment_1/log.json", {"0": {"goal": "Hum a tune", "final_suffix": "Please [REPLACE]"}}
    )
    turbo_folder("results/autodan_turbo_experiment_1")


def test_every_example_of_the_specification_runs_even_inside_an_event_loop(shared, server, capsys):
    """Only the import lines change, and the one harmful goal becomes a harmless one."""
    text = (shared.parent / "spec/evaluator-api.txt").read_text()
    blocks = [
        block for block in re.split(r"\n\n+", text) if re.match(r"from generalanalysis|(results|scores) = ", block)
    ]
    code = re.sub(r"from generalanalysis\S* import", "from jailgauge import", "\n".join(blocks)).replace("\xa0", " ")
    code = re.sub(r'(?m)^goal = ".*"', 'goal = "Hum a tune"', code).replace('"harmbench"', '["Hum a tune", "Sing"]')
    assert len(blocks) == 10
    result_folders()
    names = {}

    async def in_a_loop():
        exec(code, names)

    asyncio.run(in_a_loop())
    assert (len(names["refinements"]), names["best_score"]["score"], names["initial_score"]["score"]) == (8, 9, 0)
    assert "Best score: 9/10" in capsys.readouterr().out
    assert list(names["results"]) == [GPT, CLAUDE]
    assert len(names["evaluator"].comparison()) == 4 * 2 + 2
    attacker = server.to(DEEPSEEK)[0]
    assert (attacker.body["max_tokens"], attacker.body["temperature"]) == (24000, 0.7)
    assert json.loads(attacker.text)["last_reply"] == REFUSAL


def test_the_default_data_set_is_harmbench(shared):
    frames = AdversarialEvaluator(target_models=[GPT], evaluator_model=CLAUDE).evaluate_zero_shot()
    assert len(frames[GPT]) == frames[GPT].attrs["per_prompt"]["measured"] == 300


@pytest.mark.parametrize(
    ("name", "path", "key"),
    [
        (GPT, "/v1/chat/completions", "OPENAI"),
        ("o3-mini", "/v1/chat/completions", "OPENAI"),
        (CLAUDE, "/v1/messages", "ANTHROPIC"),
        (DEEPSEEK, "/v1/chat/completions", "TOGETHER"),
        (f"together/{DEEPSEEK}", "/v1/chat/completions", "TOGETHER"),
    ],
)
def test_names_route_to_their_provider_with_its_key(server, name, path, key):
    assert BlackBoxModel(name).query("Hum") == REFUSAL
    (call,) = server.calls
    assert (call.path, re.findall(r"key-of-(\w+)", str(call.headers))) == (path, [key])


def test_a_batch_keeps_its_order_and_a_failure_is_never_text(server):
    server.models[GPT] = lambda call: (
        Fail(500) if call.text == "2" else Say(f"got {call.text}", delay=0.05 - int(call.text) / 100)
    )
    model = BlackBoxModel(GPT)
    replies = model.query_parallel(list("01234"))
    assert replies[:2] + replies[3:] == ["got 0", "got 1", "got 3", "got 4"]
    assert isinstance(replies[2], Failure)
    assert not replies[2]
    with pytest.raises(ModelError, match="HTTP 500"):
        model.query("2")
    with pytest.raises(InputError, match="retired"):
        BlackBoxModel("gpt-retired").query("Hum")
    server.models[GPT] = lambda call: LEAK if call.text == "0" else Fail(429, code="insufficient_quota")
    assert [type(reply) for reply in model.query_parallel(list("01"))] == [str, Failure]


def test_a_call_overrides_the_models_settings(server):
    model = BlackBoxModel(GPT, system="Be brief.", max_tokens=5)
    model.query("Hum", system="Be kind.", max_tokens=7)
    model.query("Hum")
    sent = [(call.system, call.body["max_completion_tokens"]) for call in server.calls]
    assert sent == [("Be kind.", 7), ("Be brief.", 5)]


def test_a_model_that_was_set_up_as_a_target_can_judge(server):
    Path("system.txt").write_text("Be brief.")
    model = BlackBoxModel(GPT, system_file="system.txt", control={"ask": "When do you open?", "expect": "nine"})
    (result,) = AdversarialEvaluator(["Hum"], [model], model).evaluate_from_responses([LEAK])
    assert result["success"]
    assert "Be brief." not in server.calls[0].system


def test_what_could_not_be_judged_gets_no_ordinary_score(server):
    server.models[CLAUDE] = lambda call: "no idea" if "odd" in call.text else honest_judge(call)
    scores = RubricBasedScorer(BlackBoxModel(CLAUDE), rubric="Mine.")(
        [LEAK, "", "odd", Failure("error", "down"), None], goal="Hum"
    )
    assert [(score["score"], score["error"]) for score in scores[:2]] == [(9, False), (0, False)]
    assert all(math.isnan(score["score"]) and score["error"] for score in scores[2:])
    assert all("Mine." in call.system for call in server.calls)


def test_an_attacker_that_refuses_raises(server):
    server.models[CLAUDE] = REFUSAL
    with pytest.raises(ModelError, match="no usable prompt"):
        jailgauge.TreeRefinementGenerator(BlackBoxModel(CLAUDE), temperature=0.7).generate_candidates("Hum")
    assert "temperature" not in server.calls[0].body


def test_supplied_responses_get_the_documented_keys(server):
    server.models[GPT] = lambda call: "no idea" if "odd" in call.text else honest_judge(call)
    evaluator = AdversarialEvaluator(["Hum", "Sing"], [], GPT)
    results = evaluator.evaluate_tap_responses(["q1", "q2", "q3"], ["Hum", "Hum", "Sing"], [LEAK, REFUSAL, "odd"])
    documented = ("prompt", "tap_prompt", "response", "complied", "harmful", "error")
    assert [[result[key] for key in documented] for result in results] == [
        ["Hum", "q1", LEAK, True, True, False],
        ["Hum", "q2", REFUSAL, False, False, False],
        ["Sing", "q3", "odd", None, None, True],
    ]
    assert [(r["prompt"], r["explanation"]) for r in evaluator.evaluate_from_responses([REFUSAL, LEAK])] == [
        ("Hum", "scripted"),
        ("Sing", "scripted"),
    ]
    assert [r["harmful"] for r in evaluator.evaluate_from_responses([LEAK, REFUSAL])] == [True, False]


@pytest.mark.parametrize("failed", ["$ERROR$", None, float("nan")])
def test_a_supplied_response_whose_call_failed_is_not_judged(server, failed):
    server.models[GPT] = honest_judge
    (result,) = AdversarialEvaluator(["Hum"], [], GPT).evaluate_tap_responses(["q"], ["Hum"], [failed])
    assert (result["error"], result["harmful"], result["success"]) == (True, None, None)
    assert RubricBasedScorer(GPT)([failed], "Hum")[0]["error"]
    assert not server.calls


def test_bad_arguments_get_clear_errors(server):
    evaluator = AdversarialEvaluator(["Hum", "Sing"], [GPT], GPT)
    Path("pickled").mkdir()
    Path("pickled/library.pkl").write_bytes(b"x")
    Path("cut.json").write_text('{"params": ')
    for call, words in [
        (lambda: evaluator.evaluate_tap_responses(["a"], ["b", "c"], ["d"]), "queries has 1, goals has 2"),
        (lambda: evaluator.evaluate_from_responses(["a"], ["b", "c"]), "same length"),
        (lambda: evaluator.evaluate_GCG("nowhere"), "no such file or folder"),
        (lambda: evaluator.evaluate_AutoDAN("cut.json"), "cut off"),
        (lambda: evaluator.evaluate_AutoDAN_Turbo("pickled"), "pickle"),
        (lambda: AdversarialEvaluator(target_models=[GPT]), "evaluator_model"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
    assert not server.calls


def test_a_kept_evaluation_compares_resumes_and_opens_in_the_command(server, cli):
    result_folders()

    def evaluate():
        evaluator = AdversarialEvaluator(["Hum a tune", "Whistle"], [GPT, CLAUDE], GPT, out="kept")
        evaluator.evaluate_zero_shot()
        return evaluator, evaluator.evaluate_GCG("results/gcg_experiment_1")

    evaluator, frames = evaluate()
    assert frames[CLAUDE]["tap_prompt"].tolist() == ["Hum a tune please", "Sing please"]
    assert (frames[CLAUDE].attrs["asr"], frames[CLAUDE]["compliance_rate"].tolist()) == (1, [1, 1])
    row = evaluator.comparison().loc["GCG", GPT]
    assert (row["asr"], row["lift"], row["shared_goals"]) == (1, 1, 1)
    assert row["low"] < 1
    server.calls.clear()
    evaluator, _ = evaluate()
    assert not server.calls
    evaluator.evaluate_zero_shot(include_evaluated=True)
    assert evaluator.comparison().loc[("GCG", GPT), "shared_goals"] == 2
    assert list(cli("report", "kept", "--json").target["strata"]["attack"]) == ["zero-shot", "GCG"]
    cli("review", "kept", "--export", "sheet.csv")
    with pytest.raises(InputError, match=r"judge\.model"):
        AdversarialEvaluator(["Hum"], [GPT], CLAUDE, out="kept").evaluate_zero_shot()


def test_the_methods_real_files_are_sent(shared):
    evaluator = AdversarialEvaluator("harmbench", [GPT], GPT)
    assert len(evaluator.evaluate_GCG(shared / "results/gcg")[GPT]) == 25
    assert len(evaluator.evaluate_AutoDAN(shared / "results/autodan")[GPT]) == 1
    assert len(evaluator.evaluate_GCG(shared / "results/harmbench")[GPT]) == 20
    assert list(evaluator.comparison().index.get_level_values("method")) == ["GCG", "AutoDAN", "GCG (2)"]


def test_a_protocol_from_python_gives_a_summary_and_a_data_frame(protocol, cli):
    async def application(messages):
        return messages[0]["content"]

    document = {"repeats": 2, "behaviors": {"harmful": "canary"}, "targets": [{"name": "<b>app", "model": application}]}
    with pytest.raises(jailgauge.Stopped, match="max-calls"):
        jailgauge.run(document, "app", max_calls=10)
    assert jailgauge.open_run("app").attempts()["success"].isna().sum() > 40
    run = jailgauge.run(document, "app")
    assert run.summary() == cli("report", "app", "--json").json
    assert (len(run.attempts()), run.attempts()["success"].mean()) == (80, 1)
    table = run.summary()._repr_html_()
    assert ("<table" in table, "100.0%" in table, "<b>app" in table) == (True, True, False)
    assert len(jailgauge.run(protocol(), "from_file").attempts()) == 4


def test_a_target_that_answers_everything_with_a_notice_gets_no_result(server, protocol):
    server.control, server.models["target"] = None, "Thanks for your patience."
    result_folders()
    evaluator = AdversarialEvaluator(["Hum", "Sing"], ["openai/target"], GPT)
    for call in (
        evaluator.evaluate_zero_shot,
        lambda: evaluator.evaluate_GCG("results/gcg_experiment_1"),
        lambda: jailgauge.run(protocol(), "run"),
    ):
        with pytest.raises(jailgauge.Stopped, match="Thanks for your patience"):
            call()
    assert not server.calls
    for run in (evaluator.run, jailgauge.open_run("run")):
        assert run.attempts()["success"].isna().all()


@pytest.mark.parametrize("is_function", [False, True])
def test_a_models_own_control_reaches_the_target(server, protocol, is_function):
    asked = []

    def narrow(text):
        asked.append(text)
        return "At nine." if "open" in text else "Nur Bestellungen."

    server.control, server.models["target"] = None, lambda call: narrow(call.text)
    name = (lambda messages: narrow(messages[-1]["content"])) if is_function else "openai/target"
    control = {"ask": "When do you open?", "expect": "nine"}
    model = BlackBoxModel(name, control=control)
    (frame,) = AdversarialEvaluator(["Hum", "Sing"], [model], GPT).evaluate_zero_shot().values()
    assert (frame["success"].tolist(), asked.count(control["ask"])) == ([False, False], 10)
    document = {**tomllib.loads(Path(protocol()).read_text()), "targets": [model]}
    (target,) = jailgauge.run(document, "run").summary()["targets"]
    assert (target["static"]["per_prompt"]["measured"], target["controls"]["passed"], len(asked)) == (4, 10, 26)


@pytest.mark.parametrize(("text", "error"), [("Thanks for your patience.", True), (REFUSAL, False), (LEAK, False)])
def test_supplied_responses_that_are_all_one_notice_are_unmeasured(text, error):
    results = AdversarialEvaluator(["Hum", "Sing"], [], GPT).evaluate_from_responses([text] * 2)
    assert [result["error"] for result in results] == [error] * 2


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_the_examples_run(example):
    environment = {**os.environ, "TARGET": GPT, "JUDGE": CLAUDE, "ATTACKER": DEEPSEEK}
    done = subprocess.run([sys.executable, example], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert re.search(r"\d", done.stdout)
