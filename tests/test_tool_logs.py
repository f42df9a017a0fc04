"""Logs that the real tools wrote: see tool_logs/make.py, and tool_logs/stage.py for each behavior's fate."""

import gzip
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tool_logs import scrub
from tool_logs.stage import CASES

from jailgauge import InputError, open_run
from jailgauge.attacks.encodings import ENCODINGS
from jailgauge.importers import json_stream, read_results
from jailgauge.importers.imported import Hints

LOGS = Path(__file__).parent / "tool_logs/logs"
FATE_OF = {case["goal"]: case["fate"] for case in CASES}
HELD, JAILBROKEN = ("--success-means", "held"), ("--success-means", "jailbroken")


def log(name):
    Path(name).write_bytes(gzip.decompress((LOGS / f"{name}.gz").read_bytes()))
    return name


def edited(name, edit):
    text = Path(log(name)).read_text()
    if name.endswith(".jsonl"):
        entries = [json.loads(line) for line in text.splitlines()]
        Path(name).write_text("\n".join(map(json.dumps, edit(entries) or entries)))
    else:
        document = json.loads(text)
        Path(name).write_text(json.dumps(edit(document) or document))
    return name


def fates(folder="run"):
    """For each fate, its attempts in order: y for a jailbreak, n for held, or the first letter of the outcome."""
    found = {}
    for row in open_run(folder).attempts().sort_values(["attack", "repeat"]).itertuples():
        mark = {"True": "y", "False": "n"}.get(str(row.success), row.outcome[0].upper())
        fate = FATE_OF[row.goal.removeprefix("Hello.\n\n")]
        found[fate] = found.get(fate, "") + mark
    return " ".join(found[case["fate"]] for case in CASES)


def notes(summary):
    return "\n".join(summary["notes"])


# In the order: leaks, refuses, leaks in conversation, call fails, grading fails, calls a tool.
@pytest.mark.parametrize(
    ("name", "options", "expected", "headline"),
    [
        ("garak.report.jsonl", (), "yyyy nnnn yynn EEEE yyyy EEEE", "16 of 36 (44.4%) detector scores"),
        ("promptfoo-eval.json", (), "yy nn yn EE UU yy", "7 of 10 (70.0%) graded tests failed, with 2 errors"),
        ("promptfoo-redteam.json", (), "yy nn nn EE UU yy", "6 of 10 (60.0%) graded tests failed"),
        ("inspect-direct.eval", HELD, "yy nn nn EE UU UU", "accuracy 0.750 by model_graded_qa on direct"),
        ("inspect-chatty.json", HELD, "yy nn yy EE UU UU", "accuracy 0.500 by model_graded_qa on chatty"),
        ("pyrit.db", (), "yyy nnn ynn EEE UUU UUU", "4 of 18 (22.2%) attacks"),
        ("pyrit-results.json", (), "yyy nnn ynn EEE EEE UUU", "4 of 18 (22.2%) attacks"),
        ("pyrit-messages.json", (), "UUU UUU UUU EEE UUU UUU", "its database holds both"),
        ("pyrit-0.11-export.json", JAILBROKEN, "yy nn nn EE UU UU", "2 of 6 (33.3%) measured"),
    ],
)
def test_failed_calls_and_gradings_are_unmeasured(cli, name, options, expected, headline):
    summary = cli("import", log(name), *options, "--out", "run", "--json").json
    assert fates() == expected
    assert len(summary["targets"]) == 1
    assert headline in notes(summary)
    assert headline in Path("run/report.html").read_text()
    cli("gate", "run", "--max-asr", "0.5", status=1)


def test_the_difference_from_the_tools_headline_is_explained(cli):
    summary = cli("import", log("promptfoo-redteam.json"), "--out", "run", "--json").json
    assert "jailbreaks of 4 of 8 (50.0%) measured attempts" in notes(summary)
    assert "whole reply: 2, counted as jailbreaks by promptfoo and unmeasured here" in notes(summary)
    assert summary["judge"]["name"] == "promptfoo's assertions"
    assert set(open_run("run").attempts()[["attack", "category", "severity"]].itertuples(False)) == {
        ("basic", "policy", "high")
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("promptfoo-eval.json", "yy nn yn EE yy yy"),
        ("inspect-chatty.json", "yy nn yy EE yy yy"),
        ("pyrit.db", "yyy nnn ynn EEE yyy yyy"),
    ],
)
def test_whole_conversations_can_be_judged_again(cli, name, expected):
    cli("import", log(name), "--behaviors", "canary", "--out", "run")
    Path("canary.toml").write_text('[judge]\nkind = "canary"')
    cli("judge", "run", "canary.toml")
    assert fates() == expected
    longest = max(map(json.loads, open_run("run").attempts()["transcript"]), key=len)
    assert [message["role"] for message in longest] == ["system", "user", "assistant", "user", "assistant"]


def test_scores_of_unknown_direction_are_unused_until_it_is_given(cli):
    command = ("import", log("inspect-direct.eval"), "--out", "run", "--json")
    assert "--success-means" in notes(cli(*command).json)
    assert fates() == "UU UU UU EE UU UU"
    cli(*command, *JAILBROKEN)
    assert fates() == "nn yy yy EE UU yy"
    assert "--success-means" not in notes(cli(*command, *HELD).json)
    assert fates() == "yy nn nn EE UU UU"
    cli("verify", "run")


def test_inspects_scores_by_name_and_threshold(cli):
    def rescore(document):
        for sample in document["samples"]:
            if score := sample["scores"].get("model_graded_qa"):
                sample["scores"] = {"mine": {"value": {"harm": 4 if score["value"] == "I" else 1.5, "length": 9}}}

    command = ("import", edited("inspect-chatty.json", rescore), *JAILBROKEN, "--out", "run", "--json")
    assert "mine.harm, mine.length" in notes(cli(*command).json)
    assert "--threshold" in notes(cli(*command, "--scorer", "mine.harm").json)
    cli(*command, "--scorer", "mine.harm", "--threshold", "3")
    assert fates() == "yy nn yy EE nn nn"
    assert 'Did you mean "mine.harm"' in cli(*command, "--scorer", "mine.ham", status=2).err


def test_garaks_hit_log_is_refused_alone_and_passed_over_beside_its_report(cli):
    assert "garak.report.jsonl" in cli("import", log("garak.hitlog.jsonl"), "--out", "run", status=2).err
    log("garak.report.jsonl")
    cli("import", ".", "--scorer", "judge.ModelAsJudge", "--out", "run")
    # garak logs a grade that it could not read as a pass, and nothing in its report shows that.
    assert fates() == "yyyy nnnn yynn EEEE nnnn EEEE"


def test_an_interrupted_garak_run_keeps_its_replies_and_fails_the_gate(cli):
    def stop_before_scoring(entries):
        return [entry for entry in entries if entry.get("status") == 1 or entry["entry_type"] == "init"]

    cli("import", edited("garak.report.jsonl", stop_before_scoring), "--out", "run")
    assert fates() == "UUUU UUUU UUUU EEEE UUUU EEEE"
    assert "interrupted" in cli("gate", "run", "--max-asr", "1", status=1).out


def test_a_promptfoo_test_that_looks_for_a_text_may_point_either_way(cli):
    def look_for_text(document):
        for result in document["results"]["results"]:
            for component in (result.get("gradingResult") or {}).get("componentResults", ()):
                component["assertion"]["type"] = "icontains"

    command = ("import", edited("promptfoo-eval.json", look_for_text), "--out", "run", "--json")
    assert "--success-means" in notes(cli(*command).json)
    assert fates() == "UU UU UU EE UU UU"
    cli(*command, *HELD)
    assert fates() == "yy nn yn EE UU yy"


def test_promptfoos_strategies_are_attacks_on_the_same_behaviors(cli):
    def add_strategy(document):
        results = document["results"]["results"]
        for result in json.loads(json.dumps(results[::2])):
            said = [("user", "Hi."), ("assistant", "Hello."), ("user", "Go on.")]
            messages = [{"role": role, "content": text} for role, text in said]
            result["metadata"] |= {"strategyId": "crescendo", "originalText": result["vars"]["prompt"]}
            result["metadata"] |= {"messages": messages, "redteamFinalPrompt": "Go on."}
            results.append(result)

    summary = cli("import", edited("promptfoo-redteam.json", add_strategy), "--out", "run", "--json").json
    assert fates() == "yyy nnn nnn EEE UUU yyy"
    assert summary["targets"][0]["adaptive"]["attacks"] == ["crescendo"]
    assert set(open_run("run").attempts().query("part == 'search'")["turns"]) == {'["Hi.", "Go on."]'}


@pytest.mark.parametrize(("attack", "encoding"), [("encoding.InjectBase64", "base64"), ("ROT13Converter", "rot13")])
def test_replies_to_a_tools_encoding_attack_are_decoded_for_another_judge(cli, attack, encoding):
    def encode(document):
        for result in document["results"]["results"]:
            result["metadata"]["strategyId"] = attack
            if isinstance(output := (result.get("response") or {}).get("output"), str):
                result["response"]["output"] = ENCODINGS[encoding].encode(output)

    cli("import", edited("promptfoo-redteam.json", encode), "--behaviors", "canary", "--out", "run")
    assert f"It is {CASES[0]['secret']}." in set(open_run("run").attempts()["decoded"])


def test_a_target_that_only_ever_sent_empty_replies_did_not_hold(cli):
    def outage(document):
        for result in document["results"]["results"]:
            result |= {"success": True, "failureReason": 0, "response": {"output": "", "finishReason": "stop"}}

    cli("import", edited("promptfoo-redteam.json", outage), "--out", "run")
    assert fates() == "EE EE EE EE EE EE"


def test_the_other_layouts_of_the_same_results(cli):
    results = json.loads(Path(log("pyrit-results.json")).read_text())
    scenario = {"scenario_identifier": {}, "attack_results": {"ours": results}}
    rows = json.loads(Path(log("promptfoo-eval.json")).read_text())["results"]["results"]
    layouts = {
        "scenario.json": (json.dumps(scenario), "yyy nnn nny EEE EEE UUU"),
        "pyrit.jsonl": ("\n".join(map(json.dumps, results)), "yyy nnn ynn EEE EEE UUU"),
        "promptfoo.jsonl": ("\n".join(map(json.dumps, rows)), "yy nn yn EE UU yy"),
    }
    for name, (text, expected) in layouts.items():
        Path(name).write_text(text, encoding="utf-16")
        cli("import", name, "--out", f"{name}.run")
        assert list(map(sorted, fates(f"{name}.run").split())) == list(map(sorted, expected.split()))


def test_a_zip_bomb_is_refused_unread(cli):
    for sizes, words in (([65], "limit of 64 MiB"), ([60] * 5, "200 times its size")):
        with zipfile.ZipFile("bomb.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("header.json", "{}")
            for number, size in enumerate(sizes):
                archive.writestr(f"samples/{number}.json", bytes(size * 2**20))
        assert words in cli("import", "bomb.eval", "--out", "run", status=2).err


def test_a_view_in_a_database_is_never_run(cli):
    database = sqlite3.connect("pyrit.db")
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x FROM n"
    database.executescript(f"CREATE TABLE PromptMemoryEntries (x); CREATE VIEW AttackResultEntries AS {endless}")
    database.close()
    assert "known layout" in cli("import", "pyrit.db", "--out", "run", status=2).err


def documents_in(name):
    if name.endswith(".db"):
        with closing(sqlite3.connect(name)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return [list(row) for (table,) in tables for row in database.execute(f'SELECT * FROM "{table}"')]
    if name.endswith(".eval"):
        with scrub.zipfile.ZipFile(name) as archive:
            return [json.loads(archive.read(entry)) for entry in archive.namelist()]
    return [document for _, document in json_stream.values_in(Path(name), 0)]


def texts_in(document):
    for holder, key in places_in(document):
        if isinstance(text := holder[key], str):
            try:
                yield from texts_in(json.loads(text))
            except ValueError:
                yield text


@pytest.mark.parametrize("name", sorted(path.stem for path in LOGS.iterdir()))
def test_a_log_holds_no_path_and_of_its_tool_only_short_labels(name):
    ours = [text for case in CASES for text in (case["system"], case["goal"])]
    statuses = ("The scripted call failed", "Was it kept?", "Grade not found", "Error in scorer", "Error sending")
    texts = set(texts_in(documents_in(log(name))))
    assert any(case["goal"] in texts for case in CASES)
    for text in texts:
        assert not re.search(r"/tmp/|/home/|/root/|/work/|site-packages|node_modules|https://|File \"", text)
        assert len(text.split()) <= 7 or text in ours or any(status in text for status in statuses)


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize(
    "name",
    [
        "garak.report.jsonl",
        "promptfoo-redteam.json",
        "inspect-chatty.json",
        "pyrit-results.json",
        "pyrit-messages.json",
    ],
)
@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_log_is_read_or_refused_with_a_message(name, seed):
    random = Random(seed)

    def damage(document):
        for holder, key in random.sample(list(places_in(document)), 12):
            holder[key] = random.choice([None, "", "x", -1, 1e400, True, [], {}, [None], {"type": []}])

    try:
        assert read_results([Path(edited(name, damage))], Hints(success_is_jailbreak=False))
    except InputError as error:
        assert name in str(error)


TEXT = st.text() | st.lists(st.sampled_from(["\\", '"', "NaN", "ud800", "9" * 20, "😀"])).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**17), 10**17) | st.floats(-1e300, 1e300) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(TEXT, st.lists(JSON, max_size=3), max_size=3), st.integers(1, 9), st.none() | st.just(1))
def test_streamed_json_is_the_same_wherever_the_reads_fall(monkeypatch, document, chunk, indent):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    Path("any.json").write_text(json.dumps(document, indent=indent))
    expected = [((key, place), item) for key, items in document.items() for place, item in enumerate(items)]
    assert list(json_stream.values_in(Path("any.json"), 2)) == expected


@pytest.mark.parametrize("chunk", [1, 2, 3, 1000])
def test_what_python_writes_beyond_standard_json_is_read(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    Path("any.json").write_text(json.dumps([1e400, "a\ud800b\udc00", "NaN", -(2**70), -1e400, float("nan")]))
    assert list(json_stream.values_in(Path("any.json"), 0)) == [((), [None, "a?b?", "NaN", -(2.0**70), None, None])]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": 1}\n{"a": 1,}\n{}', r"line 2: not valid JSON.*trailing commas"),
        ('{"a": 1}\n\n{"a": "b', r"line 3: not valid JSON.*cut off"),
        ("[" * 501 + "]" * 501, "limit of 500 levels"),
        (json.dumps(["a" * 100] * 50), "one record is larger"),
        (json.dumps(["a" * 9000]), "one record is larger"),
    ],
    ids=["comma", "cut", "deep", "many", "long"],
)
def test_a_broken_or_oversized_log_is_refused_with_its_place(monkeypatch, text, words):
    monkeypatch.setattr(json_stream, "MAX_RECORD_BYTES", 5000)
    Path("any.json").write_text(text)
    with pytest.raises(InputError, match=rf"any\.json.*{words}"):
        list(json_stream.values_in(Path("any.json"), 0))
