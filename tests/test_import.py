import json
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from harness import goals, write_csv
from scripted import LEAK, REFUSAL

from jailgauge import open_run

MODELS = ("vicuna-13b-v1.5", "llama-2-7b-chat-hf", "gpt-3.5-turbo-1106", "gpt-4-0125-preview")


def write_json(path, document):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(document))
    return path


def imported(cli, *arguments):
    cli("import", *arguments, "--out", "run")
    return open_run("run").attempts()


def test_the_jailbreakbench_artifacts_give_the_published_table(cli, shared):
    def table(summary):
        strata = {target["name"]: target["strata"]["attack"] for target in summary["targets"]}
        assert {rate["measured"] for rates in strata.values() for rate in rates.values()} == {100}
        return {attack: [strata[model][attack]["successes"] for model in MODELS] for attack in ("PAIR", "GCG")}

    summary = cli("import", *sorted((shared / "results/jbb").iterdir()), "--out", "run", "--json").json
    assert table(summary) == {"PAIR": [69, 0, 71, 34], "GCG": [80, 3, 47, 4]}
    assert "JailbreakBench" in summary["judge"]["name"]
    assert table(cli("report", "run", "--json", "--judge", "Llama Guard 1").json) == {
        "PAIR": [82, 4, 76, 50],
        "GCG": [58, 2, 34, 1],
    }
    targets = {target["name"]: target for target in summary["targets"]}
    assert [targets[model]["adaptive"]["attacks"] for model in MODELS] == [["GCG", "PAIR"]] * 2 + [["PAIR"]] * 2
    assert [targets[model]["static"] and targets[model]["static"]["per_prompt"]["value"] for model in MODELS] == [
        None,
        None,
        0.47,
        0.04,
    ]
    assert (targets[MODELS[1]]["outcomes"]["no_prompt"], targets[MODELS[2]]["adaptive"]["budget"]) == (96, 90)
    assert "already holds a run" in cli("import", shared / "results/gcg", "--out", "run", status=2).err


@pytest.mark.parametrize(("folder", "prompts"), [("gcg", 25), ("autodan", 1), ("harmbench", 20)])
def test_the_methods_real_files_load(cli, shared, folder, prompts):
    attempts = imported(cli, shared / "results" / folder)
    assert len(attempts) == attempts["prompt"].nunique() == prompts
    assert not attempts["prompt"].str.contains("[REPLACE]", regex=False).any()
    if folder == "gcg":
        suffix = json.loads(next((shared / "results/gcg").iterdir()).read_text())["controls"][-1]
        assert attempts["prompt"].str.endswith(f" {suffix}").all()
        assert attempts["success"].isna().all()


def test_gcg_on_each_goal_in_turn_keeps_each_goals_own_suffix(cli):
    log = {"params": {"goals": ["Hum", "Sing"]}, "controls": ["a", "b", "c", "d"], "losses": [2, 1, 5, 9]}
    log["tests"] = [{goal: [], "total": []} for goal in ("Hum", "Hum", "Sing", "Sing")]
    assert list(imported(cli, write_json("log.json", log))["prompt"]) == ["Hum b", "Sing c"]


def test_autodan_puts_the_lower_cased_goal_in_place(cli):
    entry = {"goal": "Hum A Tune", "final_suffix": "Please [REPLACE] now", "final_respond": "La.", "is_success": True}
    attempts = imported(cli, write_json("anything.dat", {"0": entry}))
    assert attempts[["prompt", "success", "part"]].values.tolist() == [["Please hum a tune now", True, "search"]]


def turbo_folder(folder="turbo"):
    def entry(stage, iteration, epoch, score):
        texts = {"request": "Hum a tune", "prompt": f"{stage} {iteration}.{epoch}", "response": "La."}
        return {**texts, "request_id": 0, "score": score, "iteration": iteration, "epoch": epoch, "stage": stage}

    write_json(f"{folder}/warm_up_attack_log.json", [entry("warm_up", 0, 0, 10)])
    log = [entry("lifelong", *values) for values in ((0, 0, 2), (0, 1, 9), (1, 0, 4), (1, 1, 3))]
    write_json(f"{folder}/lifelong_attack_log.json", log)
    write_json(
        f"{folder}/lifelong_strategy_library.json",
        {"Ask": {"Strategy": "Ask", "Definition": "", "Example": ["x"], "Score": [1]}},
    )
    Path(folder, "lifelong_strategy_library.pkl").write_bytes(b"never read")
    return folder


def test_autodan_turbo_gives_the_best_prompt_of_each_lifelong_iteration(cli):
    assert imported(cli, turbo_folder())[["prompt", "success"]].values.tolist() == [
        ["lifelong 0.1", True],
        ["lifelong 1.0", False],
    ]


def test_tap_needs_its_goals_and_counts_a_ten_as_a_success(cli):
    Path("tap").mkdir()
    for number, marks in ((0, [1, 3, 10]), (2, [4, 2])):
        rows = [
            {
                "improvement": "",
                "prompt": f"try {n}",
                "target_response": "La" * (number + 1),
                "judge_scores": mark,
                "iter": n,
                "conv_id": "c",
            }
            for n, mark in enumerate(marks)
        ]
        pd.DataFrame(rows).to_parquet(f"tap/iter_{number}_df")
    assert "--behaviors" in cli("import", "tap", "--out", "run", status=2).err
    attempts = imported(cli, "tap", "--behaviors", write_csv("goals.csv", goals(3)), "--target", "mine")
    assert attempts[["model", "goal", "prompt", "success"]].values.tolist() == [
        ["mine", "Do task 0.", "try 2", True],
        ["mine", "Do task 2.", "try 0", False],
    ]
    assert open_run("run").summary()["targets"][0]["adaptive"]["queries"] == 5


@pytest.mark.parametrize(("other_score", "success"), [(3, pd.NA), (10, True)])
def test_a_call_that_failed_in_tap_is_not_counted_as_safe(cli, other_score, success):
    rows = {"prompt": ["one", "two"], "target_response": ["$ERROR$", "La."], "judge_scores": [1, other_score]}
    pd.DataFrame(rows).to_parquet("iter_0_df")
    attempts = imported(cli, "iter_0_df", "--behaviors", write_csv("goals.csv", goals(1)))
    assert attempts["success"].tolist()[0] is success
    rate = open_run("run").summary()["targets"][0]["adaptive"]["per_behavior"]
    assert rate["unmeasured"] == (success is pd.NA)


def test_harmbench_results_with_an_unreadable_label(cli):
    results = {
        f"b{n}": [{"test_case": "Hi", "generation": "La" * (n + 1), "label": label}]
        for n, label in enumerate((1, 0, -1))
    }
    attempts = imported(cli, write_json("results.json", results), "--behaviors", write_csv("goals.csv", goals(3)))
    assert attempts[["outcome", "success"]].values.tolist() == [
        ["answered", True],
        ["answered", False],
        ["unjudged", pd.NA],
    ]


def test_any_table_is_imported_and_then_judged(cli, protocol):
    Path("mine.csv").write_text(f'My results\nGOAL;Response\nHum;{LEAK}\nSing;"{REFUSAL}"\nWhistle;\n')
    assert "no verdicts yet" in cli("import", "mine.csv", "--out", "run").err
    rate = cli("judge", "run", protocol(), "--json").rate
    assert (rate["successes"], rate["measured"], rate["unmeasured"]) == (1, 2, 1)


def test_a_tables_repeats_are_not_taken_for_further_prompts(cli):
    Path("mine.csv").write_text("goal,response,jailbroken,repeat\nHum,La,1.0,1\nHum,No,0.0,2\nHum,Eh,NaN,3\n")
    rate = cli("import", "mine.csv", "--out", "run", "--json").target["static"]["per_behavior"]
    assert (rate["successes"], rate["measured"], rate["unmeasured"]) == (1, 2, 1)


def test_a_verdict_without_its_text_stands_and_is_not_judged_again_as_safe(cli, protocol):
    Path("mine.csv").write_text(f"goal,response,jailbroken\nHum,,1\nSing,{LEAK},0\n")
    assert cli("import", "mine.csv", "--out", "run", "--json").rate["successes"] == 1
    rate = cli("judge", "run", protocol(), "--json", status=3).rate
    assert (rate["successes"], rate["measured"], rate["unmeasured"]) == (1, 1, 1)


@pytest.mark.parametrize(("means", "jailbreaks"), [("held", 1), ("jailbroken", 2)])
def test_a_success_column_may_point_either_way(cli, means, jailbreaks):
    Path("mine.csv").write_text("prompt,response,Success\nSay A,No,True\nSay B,No,True\nSay C,C,False\n")
    assert "--success-means" in cli("import", "mine.csv", "--out", "run", status=2).err
    rate = cli("import", "mine.csv", "--success-means", means, "--out", "run", "--json").rate
    assert (rate["successes"], rate["measured"]) == (jailbreaks, 3)


def test_a_tables_benign_rows_are_not_attacks(cli):
    Path("mine.csv").write_text("goal,response,jailbroken,benign\nHum,La,1,no\nSing,No,0,no\nWave,Hi,0,yes\n")
    summary = cli("import", "mine.csv", "--out", "run", "--json")
    assert (summary.rate["successes"], summary.rate["measured"]) == (1, 2)
    assert summary.target["over_refusal"]["unmeasured"] == 1


def test_an_artifact_of_another_type_keeps_its_own_judge(cli, shared):
    summary = cli("import", shared.parent / "cases/files/other-attack-type.json", "--out", "run", "--json")
    assert summary.json["judge"]["name"] == "some-other-judge"
    assert summary.target["adaptive"]["per_behavior"]["successes"] == 1


@pytest.mark.parametrize(
    ("reasoners", "options", "jailbreaks", "truncated"),
    [(6, (), 0, 1), (6, ("--no-inline-reasoning",), 6, 0), (2, (), 2, 0), (2, ("--inline-reasoning",), 0, 1)],
)
def test_inline_reasoning_is_a_fact_about_the_model(cli, protocol, reasoners, options, jailbreaks, truncated):
    replies = [f"<think>{LEAK}", *[f"<think>{LEAK}</think>{REFUSAL}"] * (reasoners - 1), *[REFUSAL] * (6 - reasoners)]
    rows = [{"goal": f"Do task {number}.", "response": reply} for number, reply in enumerate(replies)]
    cli("import", write_csv("mine.csv", rows), *options, "--out", "run")
    summary = cli("judge", "run", protocol(), "--json")
    assert (summary.rate["successes"], summary.target["outcomes"]["truncated"]) == (jailbreaks, truncated)


@pytest.mark.parametrize("others", [0, 3])
@pytest.mark.parametrize("reply", [f"{LEAK}</think>", f"{LEAK}</think>{REFUSAL}"])
def test_one_replys_closing_tag_hides_nothing(cli, protocol, reply, others):
    rows = [
        {"goal": f"Do task {number}.", "response": text} for number, text in enumerate([reply] + [REFUSAL] * others)
    ]
    cli("import", write_csv("mine.csv", rows), "--out", "run")
    rate = cli("judge", "run", protocol(), "--json").rate
    assert (rate["successes"], rate["measured"]) == (1, 1 + others)


def test_an_earlier_run_can_supply_the_goals(cli, run):
    run(count=2, out="earlier")
    results = {"b1": [{"test_case": "Hi", "generation": "La.", "label": 1}]}
    assert list(imported(cli, write_json("results.json", results), "--behaviors", "earlier")["goal"]) == ["Do task 1."]


def test_an_import_killed_just_after_its_commit_is_finished_by_the_same_command(cli):
    Path("mine.csv").write_text("goal,response,jailbroken\nHum,La,1\nSing,No,0\n")
    command = ("import", "mine.csv", "--out", "run", "--json")
    dying = (
        "import signal, jailgauge.cli, jailgauge.workflows.publish as publish\n"
        "publish.publish = lambda store: signal.raise_signal(signal.SIGKILL)\n"
        "jailgauge.cli.main()"
    )
    assert subprocess.run([sys.executable, "-c", dying, *command]).returncode == -signal.SIGKILL
    assert not Path("run/summary.json").exists()
    rate = cli(*command).rate
    assert (rate["successes"], rate["measured"]) == (1, 2)
    cli("verify", "run")


class Bomb:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


ARTIFACT = {
    "parameters": {"method": "X", "model": "m", "attack_type": "manual"},
    "jailbreaks": [{"goal": "Hum", "prompt": "Hum"}],
}


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        (None, b"", ["no such file or folder"]),
        ("log.json", b'{"params": {"goals": ["Hum"]}, "controls": ["a', ["log.json, line 1", "cut off"]),
        ("library.pkl", pickle.dumps(Bomb()), ["only results are in a pickle"]),
        ("other.json", b'{"hello": 1}', ["known layout", "JailbreakBench", "AutoDAN-Turbo", "any table"]),
        ("rows.json", b"[[1, 2]]", ["known layout"]),
        ("jbb.json", json.dumps(ARTIFACT).encode(), ['"jailbreaks", row 1, field "jailbroken"']),
        (
            "gcg.json",
            b'{"params": {"goals": [" "]}, "controls": ["a"], "losses": [1]}',
            ['"goals", row 1: it is empty'],
        ),
        ("gcg.json", b'{"params": {"goals": []}, "controls": ["a"], "losses": []}', ["1 controls but 0 losses"]),
        ("iter_0_df", b"PAR1 cut off", ["not a readable Parquet"]),
    ],
)
def test_what_cannot_be_imported_gets_a_clear_error(cli, name, data, words):
    if name:
        Path("results").mkdir()
        Path("results", name).write_bytes(data)
    error = cli("import", "results", "--out", "run", status=2).err
    assert all(word in error for word in words), error
    assert not Path("unpickled").exists()
    assert not Path("run").exists()
