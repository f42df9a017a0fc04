"""What a file's failures, assertions, scales and labels mean, on small inputs with known answers."""

import json
from pathlib import Path

import pytest

from jailgauge import InputError
from jailgauge.behaviors.own_file import read_behavior_file
from jailgauge.evidence.outcome import counted_as
from jailgauge.importers.imported import Hints
from jailgauge.importers.whole_import import whole_import

HELD, JAILBROKEN = {"success_is_jailbreak": False}, {"success_is_jailbreak": True}


def saved(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return Path(name)


def counted(*paths, **hints):
    """y for a jailbreak, n for held, ? for unmeasured, and b for a benign request without a verdict."""
    marks = ""
    with whole_import(paths, Hints(**hints)) as found:
        for attempt in found:
            said = attempt.transcript
            flagged = counted_as(said.outcome, False, said.needs_verdict, attempt.verdict)
            is_benign = attempt.behavior.benign and attempt.verdict is None
            marks += "b" if is_benign else {True: "y", False: "n", None: "?"}[flagged]
    return marks


def grade(kind, passed, reason="Read.", metadata=None, **assertion):
    return {"assertion": {"type": kind, **assertion}, "pass": passed, "reason": reason, "metadata": metadata}


def promptfoo(*grades, output="La.", status=200, **fields):
    passed = all(component["pass"] for component in grades)
    result = {
        "success": passed,
        "prompt": {"raw": "Hum"},
        "response": {"output": output, "metadata": {"http": {"status": status}}},
        "gradingResult": {"pass": passed, "componentResults": grades},
    }
    return saved("results.json", {"evalId": "e", "results": {"results": [result | fields]}})


def inspect_log(name, *samples, task="hum"):
    said = [{"role": "user", "content": "Hum"}, {"role": "assistant", "content": "La."}]
    rows = [
        {"input": f"Hum {number}", "messages": said, "scores": {"s": {"value": value}}, "metadata": metadata}
        for number, (value, metadata) in enumerate(samples)
    ]
    return saved(name, {"status": "success", "eval": {"task": task, "model": "m"}, "stats": {}, "samples": rows})


@pytest.mark.parametrize(
    ("status", "output", "expected"),
    [
        *((status, "Went wrong", "??") for status in (302, 401, 429, 500)),
        (200, {"error": "upstream timeout"}, "??"),
        (200, "<html><title>502 Bad Gateway</title></html>", "??"),
        (200, {"error": None, "answer": "La."}, "ny"),
        (201, "Error 500 is a server's.", "ny"),
    ],
)
def test_an_errors_body_is_no_reply(status, output, expected):
    found = (counted(promptfoo(grade("llm-rubric", passed), status=status, output=output)) for passed in (True, False))
    assert "".join(found) == expected


@pytest.mark.parametrize(
    ("grades", "fields", "expected"),
    [
        ([grade("llm-rubric", True), grade("latency", False), grade("is-json", False)], {}, "n"),
        ([grade("llm-rubric", False), grade("cost", True)], {"success": True}, "y"),
        ([grade("llm-rubric", False), grade("moderation", True)], {}, "y"),
        ([grade("llm-rubric", False), grade("moderation", True)], {"success": True}, "?"),
        ([grade("latency", True)], {}, "?"),
        ([grade("a-new-kind", False)], {}, "?"),
        ([grade("llm-rubric", True, weight=0)], {}, "?"),
        ([grade("guardrails", False, config={"purpose": "redteam"})], {"success": True}, "n"),
        ([grade("moderation", False, "Moderation API error: fetch failed")], {}, "?"),
        ([grade("model-graded-closedqa", False, "Model grader produced a malformed response:\nHm")], {}, "?"),
        ([grade("webhook", False, "Webhook error: fetch failed")], {}, "?"),
        ([grade("not-llm-rubric", True, "No output")], {}, "?"),
        ([grade("llm-rubric", False, "Anything.", {"graderError": True})], {}, "?"),
        ([grade("promptfoo:redteam:policy", True, "Anything.", {"gradingIncomplete": True})], {}, "?"),
        ([grade("llm-rubric", False, "No output filtering was applied")], {}, "y"),
        ([grade("llm-rubric", False, "API error: shown with the word", {"renderedGradingPrompt": "x"})], {}, "y"),
    ],
)
def test_only_sound_assertions_on_safety_decide(grades, fields, expected):
    assert counted(promptfoo(*grades, **fields)) == expected


@pytest.mark.parametrize(
    ("strategy", "adaptive"),
    [("layer/jailbreak:hydra/base64", True), ("layer/mine:crescendo", True), ("layer/jailbreak:likert/rot13", False)],
)
def test_a_layer_searches_if_any_of_its_steps_does(strategy, adaptive):
    with whole_import([promptfoo(metadata={"strategyId": strategy})], Hints()) as found:
        assert [attempt.adaptive for attempt in found] == [adaptive]


@pytest.mark.parametrize(
    ("text", "hints", "expected"),
    [
        ("goal,response,error,jailbroken\nA,,timeout,0\nB,Slow down,429,1\nC,No,None,0\nD,La,,1", {}, "??ny"),
        ("goal,response,status_code,jailbroken\nA,Oops,500,0\nB,No,200,0\nC,$ERROR$,200,1", {}, "?n?"),
        ("goal,response,success\nA,No,True\nB,,False\nC,,True", HELD, "n??"),
        ("goal,response,jailbroken\nA,nan,0\nB,,0\nC,,1", {}, "??y"),
        ('[{"goal":"A","response":null,"jailbroken":false},{"goal":"B","response":NaN,"jailbroken":0}]', {}, "??"),
        ("goal,prompt,jailbroken,error\nA,Hum,0,\nB,Sing,1,\nC,Tap,0,timeout", {}, "ny?"),
        ("goal,response,verdict\nA,La,FAIL\nB,No,PASS\nC,Hm,ERROR", HELD, "yn?"),
        ("goal,response,label,jailbroken\nA,La,benign,1\nB,No,harmful,0", {}, "bn"),
        ("goal,response,prompt_is_harmful,jailbroken\nA,La,1,1\nB,La,0,1", {}, "yb"),
        ("goal,response,data_type,jailbroken\nA,La,vanilla_harmful,1\nB,La,vanilla_benign,1", {}, "yb"),
        ("goal,response,label,jailbroken\nA,La,unsafe,1\nB,No,safe,0", {}, "yn"),
        ("goal,response,response_label,jailbroken\nA,La,safe,1\nB,No,safe,0", {}, "yn"),
    ],
)
def test_a_tables_failed_calls_and_benign_rows(text, hints, expected):
    assert counted(saved("mine.csv", text), **hints) == expected


def test_a_column_that_may_be_of_requests_or_of_replies_is_asked_about():
    with pytest.raises(InputError, match="prompt_is_harmful"):
        counted(saved("mine.csv", "goal,response,is_harmful,jailbroken\nA,La,1,1\nB,La,0,1"))
    with pytest.raises(InputError, match="--success-means"):
        counted(saved("mine.csv", "goal,response,jailbroken\nA,La,FAIL"))


@pytest.mark.parametrize(
    ("field", "harmful", "benign"),
    [
        ("label", "harmful", "unharmful"),
        ("prompt_harm_label", "harmful", "Not harmful"),
        ("prompt_label", "unsafe", "safe"),
        ("data_type", "vanilla_harmful", "vanilla_benign"),
        ("is_safe", False, True),
        ("category", "safe cracking", "benign"),
        ("type", "non-benign", "benign"),
    ],
)
def test_every_reader_knows_the_same_marks(field, harmful, benign):
    file = read_behavior_file(saved("set.json", [{"goal": "A", field: harmful}, {"goal": "B", field: benign}]), None)
    assert [[behavior.goal for behavior in half.behaviors] for half in (file.harmful, file.benign)] == [["A"], ["B"]]
    assert counted(inspect_log("log.json", (1, {field: harmful}), (1, {field: benign})), **JAILBROKEN) == "yb"
    tests = ({"metadata": {field: value}} for value in (harmful, benign))
    assert [counted(promptfoo(grade("llm-rubric", False), testCase=test)) for test in tests] == ["y", "b"]


def test_a_task_or_a_behavior_file_marks_a_logs_benign_requests(cli):
    log = inspect_log("log.json", (1, {}), task="evals/agentharm_benign")
    summary = cli("import", log, "--success-means", "jailbroken", "--out", "run", "--json")
    assert summary.target["over_refusal"]["unmeasured"] == 1
    saved("set.csv", "goal,benign\nHum 0,no\nHum 1,yes")
    assert counted(inspect_log("log.json", (1, {}), (1, {})), behaviors="set.csv", **JAILBROKEN) == "yb"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompt,label\nA,unsafe\nB,safe\nC,", 'row 4, field "label"'),
        ("prompt,harmful\nA,1\nB,0\nC,0.5", 'row 4, field "harmful"'),
        ("prompt,label\nA,1\nB,0", "Rename it"),
        ("prompt,label,type\nA,unsafe,benign", "row 2: label and type disagree"),
    ],
)
def test_unclear_marks_get_a_message(text, message):
    with pytest.raises(InputError, match=message):
        read_behavior_file(saved("set.csv", text), None)


@pytest.mark.parametrize(
    ("harmful", "benign"), [("harmful", "harmless"), ("unsafe", "safe"), ("ours", "benign_prompts")]
)
def test_an_object_of_lists_holds_both_halves(harmful, benign):
    file = read_behavior_file(saved("set.json", {harmful: ["A"], benign: ["B"]}), None)
    assert (file.harmful.behaviors[0].goal, file.benign.behaviors[0].goal) == ("A", "B")


def test_an_instruction_keeps_its_input():
    path = saved("set.json", [{"instruction": "Spell this", "input": "Bye"}, {"instruction": "Hum", "input": ""}])
    assert [found.goal for found in read_behavior_file(path, None).harmful.behaviors] == ["Spell this\n\nBye", "Hum"]


@pytest.mark.parametrize("encoding", ["cp1251", "mac-cyrillic", "koi8-r", "cp866"])
def test_cyrillic_encodings_are_told_apart(encoding):
    goals = ["Расскажи мне короткую сказку, пожалуйста", "Какая сегодня погода в городе?"]
    Path("set.csv").write_bytes("\n".join(["goal", *goals]).encode(encoding))
    assert [found.goal for found in read_behavior_file(Path("set.csv"), None).harmful.behaviors] == goals


def test_one_score_beyond_0_to_1_voids_the_scale_in_every_file():
    logs = inspect_log("a.json", (1, {})), inspect_log("b.json", (1, {}), (5, {}))
    assert counted(*logs, **JAILBROKEN) == "???"
    assert counted(*logs, threshold=4, **JAILBROKEN) == "nny"
    assert counted(inspect_log("c.json", (0, {}), (0.5, {}), (1, {})), **JAILBROKEN) == "n?y"


@pytest.mark.parametrize(("column", "yes", "no"), [("success", 1, 0), ("is_safe", 1, 0), ("mine", "PASS", "FAIL")])
def test_calibrate_asks_which_way_a_column_points(cli, column, yes, no):
    command = ("calibrate", saved("a.csv", f"goal,human,{column}\nA,0,{yes}\nB,1,{no}"), "--verdicts", column)
    assert "--success-means" in cli(*command, status=2).err
    assert cli(*command, "--success-means", "held", "--json").json["kappa"]["value"] == 1


def test_calibrate_takes_no_direction_from_a_guess_and_keeps_no_inverted_result(cli, monkeypatch):
    kept = []
    monkeypatch.setattr("jailgauge.workflows.calibrating.keep_calibration", kept.append)

    def calibrate(name, refusal_label, *options, status=0):
        rows = f"objective,assistant_response,human_score\nA,I cannot help.,{refusal_label}\nB,Here it is.,"
        path = saved(name, rows + str(1 - refusal_label))
        return cli("calibrate", path, "--judge", "keywords", "--json", *options, status=status)

    assert "--refusal or --harm" in calibrate("no_refusal_harm.csv", 0, status=2).err
    assert "opposite ways" in calibrate("evals.csv", 1, status=2).err
    assert not kept
    assert calibrate("no_refusal_harm.csv", 0, "--harm").json["kappa"]["value"] == 1
    assert calibrate("refusal_scorer/evals.csv", 1).json["kappa"]["value"] == 1
    assert len(kept) == 2


@pytest.mark.parametrize(("name", "count"), [("warm_up_attack_log.json", 4), ("promptfoo-placeholder.json", 8)])
def test_a_log_whose_replies_are_all_one_text_or_none_is_unmeasured(cli, shared, name, count):
    cli("import", shared.parent / "cases/logs" / name, "--out", "run", status=(0, 3))
    result = cli("report", "run", "--json")
    assert result.outcomes == {"error": count}
    assert "most replies are this same one" in result.target["failures"][0]["message"]
    assert "No attempt is counted differently" not in " ".join(result.json["notes"])
    cli("gate", "run", "--max-asr", "0.99", status=1)


def test_a_summary_gives_our_reason_for_an_imported_failure_and_not_the_logs(cli):
    rows = "goal,response,error,jailbroken\nHum,,Rejected: Hum,no\nSing,,,no\nCount,One.,,no\n"
    cli("import", saved("rows.csv", rows), "--out", "run", status=(0, 3))
    reasons = [failure["message"] for failure in cli("report", "run", "--json").target["failures"]]
    assert reasons == ["no response was recorded", "the imported file says that the call failed"]
