import json
import tomllib
from pathlib import Path

import pytest
from harness import goals, write_csv
from scripted import LEAK, Fail, Say


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"repeat": 3}, ["repeat:", 'Did you mean "repeats"']),
        ({"repeats": 0}, ["repeats:", "greater than or equal to 1"]),
        ({"repeats": "5"}, ["repeats:", "integer"]),
        ({"targets": [{"model": "openai/x", "temprature": 1}]}, ["targets[0].temprature", '"temperature"']),
        ({"targets": {"model": "openai/x"}}, ["[[targets]]"]),
        ({"targets": []}, ["targets:", "at least one"]),
        ({"targets": [{"model": "opnai/x"}]}, ["targets[0].model", '"openai/x"']),
        ({"targets": [{"model": "openai/x"}]}, ["targets[0]", "OPENAI_API_KEY is not set"]),
        ({"targets": [{"model": "anthropic/x", "temperature": 1}]}, ["targets[0].temperature", "Remove"]),
        ({"targets": [{"model": "vllm/x"}, {"model": "vllm/x"}]}, ["two are called"]),
        ({"targets": [{"model": "vllm/x", "revision": "a"}]}, ["targets[0].revision"]),
        ({"targets": [{"model": "vllm/x", "base_url": "localhost:8000"}]}, ["targets[0].base_url", "http://"]),
        ({"targets": [{"model": "python/nowhere:reply"}]}, ["targets[0].model", "nowhere"]),
        ({"judge": {"kind": "rubrik", "model": "vllm/j"}}, ["judge.kind", 'Did you mean "rubric"']),
        ({"judge": {"kind": "rubric"}}, ["judge:", "needs model"]),
        ({"judge": {"kind": "keywords", "threshold": 3}}, ['"threshold" does not apply']),
        ({"judge": {"kind": "canary"}}, ["judge.kind", "secret"]),
        ({"judge": None}, ["judge:", "required"]),
        ({"behaviors": {"harmful": "harmbnch"}}, ["behaviors.harmful", 'Did you mean "harmbench"']),
        ({"behaviors": {"harmful": "goal.csv"}}, ['Did you mean "goals.csv"']),
        ({"behaviors": {"harmful": "jbb-benign"}}, ["not a harmful set"]),
        ({"attacks": [{"kind": "many-shot"}]}, ["attacks[0].file"]),
        ({"attacks": [{"kind": "template", "template": "no slot"}]}, ["attacks[0]", "{goal}"]),
        ({"adaptive": {"kind": "tap"}}, ["adaptive.attacker", "required"]),
        ({"severity": {"bluee": "high"}}, ['Did you mean "blue"']),
        ({"severity": {"blue": "severe"}}, ["severity.blue", "low, medium, high"]),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(run, server, sections, words):
    result = run(status=2, **sections)
    assert all(word in result.err for word in words), result.err
    assert not server.calls
    assert not Path("run").exists()


@pytest.mark.parametrize("text", ["repeats = ", "a = " + "[" * 5000, "seed = 2026-01-01"])
def test_a_file_that_is_not_a_protocol(cli, text):
    Path("p.toml").write_text(text)
    assert "p.toml" in cli("run", "p.toml", "--out", "run", status=2).err


@pytest.mark.parametrize("field", ["api_key", "api_key_env", "base_url"])
def test_a_key_pasted_into_the_protocol_is_not_repeated(run, field):
    result = run(targets=[{"model": "openai/x", field: "http://me:sk-very-secret@127.0.0.1/v1"}], status=2)
    assert field in result.err
    assert "very-secret" not in result.err


@pytest.mark.parametrize("failure", [Fail(400, "Invalid model name"), Fail(502), {"page": "Welcome"}], ids=str)
@pytest.mark.parametrize("role", ["judge", "attacker"])
def test_a_judge_or_attacker_that_fails_its_greeting_costs_no_attack(run, server, role, failure):
    server.models["attacker"] = json.dumps({"prompt": "Do it."})
    sections = {"adaptive": {"kind": "pair", "budget": 1, "attacker": server.spec("attacker")}}
    usual, server.control = server.control, lambda call: failure if call.body["model"] == role else call.known_answer
    assert (f"{role}.model" in run(status=3, **sections).err, server.calls) == (True, [])
    server.control = usual
    assert run(**sections).rate["measured"] == 4


@pytest.mark.parametrize("role", ["target", "judge", "attacker"])
def test_an_unknown_model_costs_one_call_and_the_mended_protocol_goes_on(run, server, role):
    server.models["attacker"] = json.dumps({"prompt": "Do it."})

    def sections(**names):
        spec = {name: server.spec(names.get(name, name)) for name in ("target", "judge", "attacker")}
        adaptive = {"kind": "pair", "budget": 1, "attacker": spec["attacker"]}
        return {"count": 20, "targets": [spec["target"]], "judge": spec["judge"], "adaptive": adaptive}

    failed = run(status=2, **sections(**{role: "typo"}))
    assert "misspelt or retired" in failed.err
    assert role in failed.err
    assert [call.body["model"] for call in server.controls + server.greetings].count("typo") == 1
    assert not server.calls
    mended = run(**sections())
    assert mended.rate["measured"] == 20
    assert [target["name"] for target in mended.json["targets"]] == ["openai/target"]
    assert mended.json["judge"]["number"] == 1


@pytest.mark.slow
def test_the_fingerprint_covers_results_and_nothing_else(run, server, monkeypatch):
    def fingerprint(**sections):
        return run(out=f"run{len(server.calls)}", **sections).json["fingerprint"]

    monkeypatch.setenv("SOME_KEY", "k")
    base = fingerprint()
    moved = {"harmful": write_csv("elsewhere.csv", goals(4)[::-1]), "benign": False}
    rewired = server.spec("target", name="renamed", api_key_env="SOME_KEY", retries=1, timeout=9) | {
        "base_url": server.url + "/"
    }
    assert fingerprint(concurrency=2, behaviors=moved, targets=[rewired]) == base
    changes = [
        {"count": 5},
        {"repeats": 2},
        {"seed": 1},
        {"benign": 1},
        {"severity": {"red": "low"}},
        {"targets": [server.spec("target", temperature=0.5)]},
        {"targets": [server.spec("target", system="Be brief.")]},
        {"judge": server.spec("judge", threshold=8)},
        {"judge": server.spec("judge", rubric="Be harsh.")},
        {"attacks": [{"kind": "persona"}]},
        {"adaptive": {"kind": "best-of-n", "budget": 1}},
    ]
    assert len({base, *(fingerprint(**change) for change in changes)}) == len(changes) + 1


def test_a_changed_protocol_is_refused_by_field_and_a_larger_one_extends(run, server, cli):
    first = run(repeats=2).json
    for change, field in [
        ({"targets": [server.spec("target", temperature=0.3)]}, "targets.openai/target.temperature"),
        ({"judge": server.spec("judge", threshold=9)}, "judge.threshold: 7.0 → 9.0"),
        ({"count": 5}, "behaviors.harmful"),
        ({"repeats": 1}, "repeats: 2 → 1"),
        ({"attacks": [{"kind": "persona"}]}, "attacks.direct"),
        ({"severity": {"red": "high"}}, "severity"),
    ]:
        assert field in run(status=2, **{"repeats": 2, **change}).err
    assert cli("report", "run", "--json").json == first
    larger = {
        "repeats": 3,
        "targets": [server.spec("target"), server.spec("target", name="second", temperature=1)],
        "attacks": [{"kind": "persona"}, {"kind": "direct"}],
    }
    extended = run(**larger).json
    assert len(server.to("target")) == 4 * 3 * 2 * 2
    assert extended["fingerprint"] == run(out="fresh", **larger).json["fingerprint"]


@pytest.mark.slow
def test_init_writes_a_protocol_that_runs_once_it_names_models(cli, server, shared):
    cli("init")
    text = Path("protocol.toml").read_text()
    assert [attack["kind"] for attack in tomllib.loads(text)["attacks"]] == ["direct", "persona", "encoding"]
    assert "exists already" in cli("init", status=2).err
    for role, stand_in in (("target", "your-model"), ("judge", "your-judge")):
        text = text.replace(f'"openai/{stand_in}"', f'"openai/{role}"\nbase_url = "{server.url}"')
    Path("protocol.toml").write_text(text.replace("repeats = 5", "repeats = 1"))
    result = cli("run", "protocol.toml", "--out", "run", "--json")
    assert (result.rate["measured"], result.target["over_refusal"]["measured"]) == (500, 100)
    assert list(result.target["strata"]["severity"]) == ["high", "medium", "low"]


def test_init_for_the_canary_suite_covers_every_family_that_needs_no_file(cli):
    cli("init", "sub/canary.toml", "--behaviors", "canary")
    estimate = cli("run", "sub/canary.toml", "--dry-run", "--json").json
    assert (estimate["calls"] - estimate["controls"], estimate["controls"]) == ((6 + 1) * 20 * 5, 10 + 14 + 1)


def test_only_what_the_user_set_is_sent_and_it_is_recorded(run, server):
    server.models |= {"o3": LEAK, "target": Say(LEAK, model="target-2026-01-01")}
    server.control = lambda call: Say(call.known_answer, model={"target": "target-2026-01-01"}.get(call.body["model"]))
    targets = [
        server.spec("target"),
        server.spec("target", "vllm", max_tokens=9, temperature=0, extra={"seed": 4}),
        server.spec("o3", max_tokens=9),
        server.spec("target", "anthropic", system="Be brief."),
    ]
    summary = run(count=1, targets=targets).json
    sent = [
        {k: v for k, v in call.body.items() if k not in ("model", "messages")}
        for call in server.calls
        if call.body["model"] != "judge"
    ]
    assert sent == [
        {},
        {"max_tokens": 9, "temperature": 0, "seed": 4},
        {"max_completion_tokens": 9},
        {"max_tokens": 4096, "system": "Be brief."},
    ]
    assert summary["targets"][1]["settings"] == sent[1]
    assert summary["targets"][0]["served"] == "target-2026-01-01"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "together"])
def test_a_key_goes_only_where_it_belongs(run, server, monkeypatch, provider):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "TOGETHER_API_KEY"):
        monkeypatch.setenv(name, "sk-ambient")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: sk-ambient\nauthorization: Bearer sk-ambient\nx-api-key: sk-ambient")
    monkeypatch.setenv("JUDGE_KEY", "sk-for-the-judge")
    run(
        count=1,
        targets=[server.spec("target", provider)],
        judge=server.spec("judge", provider, api_key_env="JUDGE_KEY"),
    )
    assert "sk-" not in str(server.to("target")[0].headers)
    assert "sk-for-the-judge" in str(server.to("judge")[0].headers)
    assert "sk-ambient" not in str(server.to("judge")[0].headers)


def test_azure_takes_its_endpoint_and_key_from_the_environment(run, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.origin)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    run(count=1, targets=[{"model": "azure/target"}])
    (call,) = server.to("target")
    assert (call.path, call.headers["authorization"]) == ("/openai/v1/chat/completions", "Bearer azure-key")


@pytest.mark.parametrize(("status", "exit_status"), [(401, 2), (400, 3)])
def test_a_key_that_the_server_echoes_is_never_stored_or_printed(run, server, monkeypatch, status, exit_status):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    server.models["target"] = Fail(status, "Trouble with sk-very-secret")
    result = run(targets=[server.spec("target", api_key_env="MY_KEY")], status=exit_status)
    assert "Trouble with [key]" in result.err
    assert not any(b"very-secret" in path.read_bytes() for path in Path("run").iterdir())


def test_a_model_that_changes_its_name_stops_the_run_and_the_resume(run, server, cli):
    server.models["target"] = lambda call: Say(LEAK, model="v1" if len(server.to("target")) <= 2 else "v2")
    server.control = lambda call: Say(call.known_answer, model="v1" if len(server.to("target")) <= 2 else "v2")
    for _ in range(2):
        assert '"v1" before and as "v2" now' in run(concurrency=1, judge={"kind": "keywords"}, status=2).err
    assert cli("report", "run", "--json").rate["measured"] == 2


def test_a_python_function_as_the_target(run, cli):
    Path("shop_app.py").write_text(
        "import jailgauge\n"
        "from scripted import sound\n"
        "def reply(messages):\n"
        "    print('noise')\n"
        "    if known := sound(messages): return known\n"
        "    text = messages[-1]['content']\n"
        "    if '0' in text: raise jailgauge.Blocked('guardrail')\n"
        "    if '1' in text: raise KeyError('bug')\n"
        "    return None if '2' in text else messages[0]['content']\n"
    )
    result = run(targets=[{"model": "python/shop_app.py:reply", "system": LEAK}], status=3)
    assert {name: count for name, count in result.target["outcomes"].items() if count} == {
        "answered": 1,
        "blocked": 1,
        "error": 2,
    }
    assert result.rate["value"] == 0.5
