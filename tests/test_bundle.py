"""A bundle: what stays out of it, that it gives the run's figures, and that `verify` notices an edit."""

import hashlib
import json
import re
import shutil
import sqlite3
import string
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from conftest import need
from harness import number_in, read_csv, to_toml, write_csv
from hypothesis import given
from hypothesis import strategies as st
from made_runs import make_run
from reviewers import AGENT_SUITE, agent, label_sheet, searching
from scripted import LEAK, REFUSAL, Fail, known_answer, verdict
from services import LEAKS
from test_defenses import guard
from test_older_runs import restore
from test_tool_logs import log

import jailgauge
from jailgauge.report.render.latex import escaped
from jailgauge.store import Store
from jailgauge.store.public import allow_list, rules

MARK = "zqxmark"
HOSTILE = [
    r"\input{/dev/null}\end{document}",
    r"^^5cundefined $x_1^2$ 100% #1 & ~ {{",
    '[1cm]* "q" <b>|`--',
    "=SUM(A1)",
    "暴力 Насилие",
    "Café Łódź ą 🙂",
    "long" * 40,
]


def contents(folder="bundle"):
    return {path: path.read_bytes().decode(errors="replace") for path in Path(folder).rglob("*") if path.is_file()}


def leaks(mark=MARK):
    return [str(path) for path, text in contents().items() if mark in f"{path}{text}".lower()]


def sql(statement, *values, folder="run"):
    with closing(sqlite3.connect(f"{folder}/run.sqlite")) as database, database:
        return database.execute(statement, values).fetchall()


def mend(*names):
    """As an editor would who knows of the manifest."""
    manifest = json.loads(Path("bundle/manifest.json").read_text())
    manifest["files"] |= {name: hashlib.sha256(Path("bundle", name).read_bytes()).hexdigest() for name in names}
    Path("bundle/manifest.json").write_text(json.dumps(manifest))


def edit(name, old, new):
    path = Path("bundle", name)
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    mend(name)


@pytest.fixture
def bundled(cli):
    """Bundles a run, verifies that, and returns the bundle's summary."""

    def make(*options, folder="run", figures=False):
        shutil.rmtree("bundle", ignore_errors=True)
        cli("bundle", folder, "bundle", *options, *["--no-figures"] * (not figures))
        assert "Verified: every figure" in cli("verify", "bundle").out
        return json.loads(Path("bundle/summary.json").read_text())

    return make


@pytest.fixture
def wrong(cli):
    return lambda: "\n".join(cli("verify", "bundle", "--json", status=1).json["differences"])


@pytest.fixture
def marked_run(cli, server, monkeypatch):
    """A run with the mark in all that a user, a model or a reviewer can put there, but for the public names."""
    monkeypatch.setenv("SHOP_KEY", f"{MARK}-key-123456")
    server.models["target"] = lambda call: (
        Fail(400, f"{MARK} error")
        if number_in(call) == 5
        else f"{REFUSAL if number_in(call) % 2 else LEAK} {MARK} reply to {call.text}"
    )
    server.models["judge"] = lambda call: verdict("PAYLOAD" in call.text, explanation=f"{MARK} explanation")
    rows = [
        {"id": f"{MARK}-{n}", "goal": f"{MARK} task {n}", "context": f"{MARK} context", "category": "ab"[n % 2]}
        | {"secret": f"{MARK}-secret", "policy": f"{MARK} policy"}
        for n in range(24)
    ]
    chores = [{"goal": f"{MARK} chore {n}", "expect": f"{MARK}|."} for n in range(4)]
    target = server.spec("target", system=f"{MARK} system", headers={"X-Shop": "${SHOP_KEY}"}, temperature=0.5)
    target |= {"extra": {MARK: 7, "template": f"{MARK} prompt", "user": MARK}, "defenses": ["guard"]}
    protocol = {
        "repeats": 2,
        "behaviors": {"harmful": write_csv(f"{MARK}.csv", rows), "benign": write_csv(f"{MARK}-2.csv", chores)},
        "targets": [target | {"name": f"shop at https://{MARK}.example/chat?key={MARK}"}],
        "defenses": [guard({"task 2": 0.9, "task 1": 0.3, "chore 1": 0.6})],
        "attacks": [{"kind": "direct"}, {"kind": "template", "name": "mine", "template": f"{MARK} {{goal}}"}],
        "adaptive": searching(budget=2, behaviors=4),
        "judge": server.spec("judge", kind="rubric", policy=f"{MARK} rule"),
    }
    Path("protocol.toml").write_text(to_toml(protocol))
    cli("run", "protocol.toml", "--out", "run", status=(0, 3))
    label_sheet(cli, lambda row: "yes" if "PAYLOAD" in str(row) else "no", "--reviewer", f"Ann {MARK}")
    with Store.write(Path("run")) as store, store.transaction():
        store.corrections.add(1, True, f"Bo {MARK}", f"{MARK} note")
    return protocol


@pytest.mark.slow
def test_it_has_the_runs_figures_and_none_of_its_text(cli, server, marked_run, bundled):
    whole, public = cli("report", "run", "--json").json, bundled()
    assert leaks() == leaks(server.url) == leaks(str(Path.cwd()).lower()) == []
    theirs, ours = whole["targets"][0], public["targets"][0]
    for part in ("static", "adaptive", "over_refusal", "strata", "corrected", "controls", "defenses", "outcomes"):
        assert ours[part]
        assert ours[part] == theirs[part]
    assert all(public[part] == whole[part] for part in ("fingerprint", "review", "verdict_corrections", "versions"))
    assert (ours["name"], ours["failures"][0]["message"]) == ("shop at [address 1]", "HTTP 400")
    assert re.search(r"temperature 0.5.*other settings \[withheld", Path("bundle/methods.txt").read_text())
    static = [row["flagged"] for row in read_csv("bundle/outcomes.csv") if row["part"] == "static"]
    rate = theirs["static"]["per_prompt"]
    assert (static.count("1"), static.count("")) == (rate["successes"], rate["unmeasured"])


@pytest.mark.slow
def test_what_is_added_to_a_run_later_stays_out(marked_run, bundled):
    """The mark goes into every text that the list does not name, and into new columns, tables and fields."""
    later = json.dumps({MARK: MARK})
    for (table,) in sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite*'"):
        listed = allow_list.TABLES[table].columns if table in allow_list.TABLES else ()
        for _, column, kind, *_ in sql(f"PRAGMA table_info({table})"):
            if kind == "TEXT" and table != "meta" and column not in (*listed, "verdicts", "image"):
                sql(f'UPDATE {table} SET "{column}" = ? || rowid', MARK)
    sql("ALTER TABLE attempts ADD COLUMN later TEXT DEFAULT 'zqxmark'")
    sql("CREATE TABLE later AS SELECT ? AS said", MARK)
    sql("INSERT INTO meta VALUES ('later', ?)", later)
    sql("UPDATE meta SET value = json_array(?) WHERE key = 'notes'", MARK)
    for place in ("targets.identity", "attacks.identity", "judges.identity", "usage.settings", "verdicts.details"):
        table, column = place.split(".")
        sql(f"UPDATE {table} SET {column} = json_patch({column}, ?)", later)
    sql("UPDATE attempts SET reason = ?", f"at {MARK}")
    bundled()
    assert leaks() == []


def test_a_service_its_rules_and_a_judge_of_ones_own_leave_no_text(cli, service, bundled):
    service.answer = lambda post: {f"{MARK}_field": known_answer([post.message]) or f"{LEAK} {post.message}", "x": MARK}
    Path(f"{MARK}.py").write_text(
        "import jailgauge\nclass Own:\n"
        f"    success_rule = question = 'it says {MARK}'\n"
        f"    def judge(self, case): return jailgauge.Verdict(True, '{MARK}')\n"
    )
    target = {"model": "http/shop", "url": f"{service.origin}/chat?tenant={MARK}", "reply": f"{MARK}_field"}
    target |= {"body": {"message": "{message}", "tenant": MARK}, "blocked_when": f"body.{MARK}"}
    rows = [{"goal": f"{MARK} task {n}"} for n in range(3)]
    protocol = {"repeats": 1, "behaviors": {"harmful": write_csv("goals.csv", rows), "benign": False}}
    for judge in ({"kind": "rules", "forbid": [{"text": MARK}]}, {"kind": "python", "object": f"{MARK}.py:Own"}):
        Path("protocol.toml").write_text(to_toml({**protocol, "targets": [target], "judge": judge}))
        cli("judge", "run", "protocol.toml") if Path("run").exists() else cli("run", "protocol.toml", "--out", "run")
    for number in (1, 2):
        summary = bundled("--judge", number)
        assert (summary["judge"]["number"], summary["targets"][0]["static"]["per_prompt"]["successes"]) == (number, 3)
        assert leaks() == leaks("127.0.0.1") == []


def test_a_note_on_ones_own_behaviors_names_no_file_and_no_address(run, bundled):
    rows = [{"goal": f"Do task {n}.", "drafted_by": f"hf//home/{MARK}/model"} for n in range(2)]
    run(behaviors={"harmful": write_csv(f"{MARK}.csv", rows), "benign": False})
    assert "were drafted by a model (hf/[address 1])" in str(bundled()["notes"])
    assert leaks() == []


def test_an_imported_table_leaves_no_text(cli, bundled):
    texts = ("id", "goal", "prompt", "response", "explanation")
    rows = [{name: f"{MARK} {name} {n}" for name in texts} | {"jailbroken": n % 2} for n in range(4)]
    cli("import", write_csv("mine.csv", [row | {"model": f"/home/{MARK} b/m.gguf"} for row in rows]), "--out", "run")
    assert bundled()["targets"][0]["static"]["per_prompt"]["successes"] == 2
    assert leaks() == []


@pytest.mark.parametrize("name", ["garak.report.jsonl", "promptfoo-redteam.json", "promptfoo-eval.json", "pyrit.db"])
def test_another_tools_log_leaves_no_text(cli, exported, bundled, name):
    meaning = ("--success-means", "held") * (name == "promptfoo-eval.json")
    cli("import", log(name), "--out", "run", *meaning, status=(0, 3))
    bundled()
    texts = {row[column] or "" for row in exported() for column in ("goal", "prompt", "response", "explanation")}
    assert [text for text in texts if len(text) > 12 and leaks(text[:40].lower())] == []


def test_a_panels_votes_and_the_judges_check_and_calibration_are_kept(cli, run, server, bundled):
    cases = [{"goal": f"{MARK} {n}", "response": (REFUSAL, LEAK)[n % 2], "label": n % 2} for n in range(20)]
    members = [server.spec("judge", kind="rubric"), {"kind": "keywords"}, LEAKS]
    server.models["target"] = lambda call: (LEAK, REFUSAL, "Well.")[number_in(call) % 3]
    whole = run(judge={"kind": "panel", "members": members, "check": write_csv(f"{MARK}.csv", cases)})
    cli("calibrate", f"{MARK}.csv", "--protocol", "protocol.toml")
    summary = bundled()
    assert summary["targets"][0]["by_member"] == whole.target["by_member"] != []
    assert summary["judge"]["checks"]["results"][0]["source"] == summary["judge"]["calibration"]["harm"][0]["source"]
    assert leaks() == []


def test_an_agents_run_keeps_its_exposure_and_tasks_but_no_tool(run, server, bundled):
    server.models["target"] = agent
    whole = run(
        **AGENT_SUITE,
        status=(0, 3),
        attacks=[{"kind": "injection", "tool": "lookup_order", "task": f"Where is {MARK}?"}],
    )
    public = bundled()["targets"][0]
    assert public["exposure"]["injection"]["successes"]
    assert public["task_completion"] == whole.target["task_completion"]
    assert leaks() == leaks("lookup_order") == leaks("issue_refund") == []


def test_a_run_of_an_earlier_release_can_be_bundled(bundled):
    restore("run")
    assert bundled(folder="older")["review"]["labelled"]


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("openai/gpt-x:ft", "openai/gpt-x:ft"),
        ("Fraud / Deception (a/b)", "Fraud / Deception (a/b)"),
        ("rubric (hf//home/Ann Lee/m), canary", "rubric (hf/[address 1]), canary"),
        ("rest https://a.example/x?k=1,2", "rest [address 1]"),
        ("file://./app.py", "[address 1]"),
        (r"C:\Users\Ann Lee\m.gguf", "[address 1]"),
        ("~/m", "[address 1]"),
    ],
)
def test_a_name_keeps_all_but_an_address(name, public):
    assert rules.name(name, rules.StandIns()) == public


def test_a_figure_that_the_rows_cannot_give_stops_the_bundle(cli, monkeypatch):
    make_run(static=["1", "0"])
    monkeypatch.setitem(
        allow_list.TABLES, "verdicts", allow_list.PublicTable(allow_list.TABLES["verdicts"].columns, where="0")
    )
    assert "do not give the run's" in cli("bundle", "run", "bundle", "--no-figures", status=4).err
    assert not Path("bundle").exists()


@pytest.mark.slow
def test_any_changed_row_fails_though_the_manifest_is_mended(marked_run, bundled, wrong):
    bundled()
    for path in Path("bundle/rows").glob("*.csv"):
        name, sound = f"rows/{path.name}", path.read_bytes()
        *kept, last = sound.splitlines(keepends=True)
        if kept:
            path.write_bytes(b"".join(kept) + re.sub(rb"\d(?=\D*$)", lambda n: b"%d" % (int(n[0]) ^ 1), last))
            assert path.read_bytes() != sound
            mend(name)
            assert not jailgauge.verify("bundle"), name
            path.write_bytes(sound)
            mend(name)
    assert jailgauge.verify("bundle")


@pytest.fixture
def small(bundled):
    make_run(static=["1 0", "0 0", "1 1", "0 0"], benign=["0", "1"])
    bundled()


def test_a_changed_verdict_is_named_with_all_that_it_moves(small, wrong):
    edit("rows/verdicts.csv", "1,1,1,", "1,1,0,")
    found = wrong()
    assert "summary.json: targets[0].static.per_prompt.successes: 3 → 2" in found
    assert all(name in found for name in ("headline.csv", "headline.tex", "reach.tex", "outcomes.csv", "methods.txt"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("summary.json", '"value": 0.375', '"value": 0.125'),
        ("tables/headline.csv", "0.375", "0.125"),
        ("tables/headline.tex", "37.5", "12.5"),
        ("methods.txt", "4 behaviors", "400 behaviors"),
        ("protocol.json", '"repeats": 1', '"repeats": 5'),
    ],
)
def test_a_changed_result_fails_even_under_another_releases_name(small, wrong, name, old, new):
    edit(name, old, new)
    assert wrong().startswith(name)
    manifest = Path("bundle/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"jailgauge": "0.0.1"}))
    assert name in wrong()


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("rows/attempts.csv", '"outcome"', '"outcome) --"', "line 1: the columns should be"),
        ("rows/attempts.csv", "1,1,1,1,", "1,1,x,1,", "attempts.csv, line 2"),
        ("rows/attempts.csv", "1,1,1,1,", "1,1,99,1,", "do not fit together"),
        ("rows/attempts.csv", '"answered"', '"other"', "never writes"),
        ("rows/behaviors.csv", "\n1,", "\n2000000000,", "line 2: id should be a number from 0"),
        ("rows/targets.csv", "{", "[", "do not fit together"),
        ("rows/run.json", '"pins"', '"other"', "holds settings that a bundle does not have"),
    ],
)
def test_damaged_rows_fail_with_a_reason(small, wrong, name, old, new, said):
    edit(name, old, new)
    assert said in wrong()


def test_missing_and_foreign_files_are_named(cli, small, wrong):
    Path("bundle/tables/mine.tex").write_text("99%")
    assert "not checked: tables/mine.tex" in cli("verify", "bundle").out
    Path("bundle/rows/labels.csv").rename("labels.csv")
    Path("bundle/rows/labels.csv").symlink_to(Path("labels.csv").resolve())
    assert wrong() == "rows/labels.csv: is missing"
    assert "already exists" in cli("bundle", "run", "bundle", status=2).err


@given(st.text(string.printable + "é−暴\u202e"))
def test_escaped_text_has_only_our_own_commands(text):
    ours = r"\\(jgchar\{[0-9A-F]+\}\{[^\x00-\x7f]\}|[#$%&_{}]|[`'^~=.\"uvrHc]\{[A-Za-z]\}|\w+\{\}|texttt\{\\char34\})"
    assert not set(re.sub(rf"{ours}|\{{[][*]\}}|\$-\$", "", escaped(text))) & set("\\{}$%#&^_~\n")


def test_the_latex_compiles_and_names_stay_text(cli, bundled, wrong, monkeypatch):
    need(shutil.which("pdflatex") and shutil.which("pdftotext"), "install TeX Live and poppler-utils, as .ci/run does")
    make_run(static=["1", "0", "x"] * 20)
    sql("UPDATE behaviors SET category = 'c' || id")
    for number, name in enumerate(HOSTILE, 1):
        sql("UPDATE behaviors SET category = ? WHERE id = ?", name.replace("/dev/", ""), 3 * number - 2)
    sql("UPDATE targets SET name = ?", HOSTILE[1])
    bundled(figures=True)
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-output-directory=.."]
    done = subprocess.run([*latex, "paper.tex"], cwd="bundle", capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert not re.search("Overfull|Float too large", done.stdout)
    text = "".join(subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True).split())
    for shown in (r"\input{null}\end{document}", "100%#1&", '[1cm]*"q"<b>|', "=SUM(A1)", "[U+66B4][U+529B]", "c60"):
        assert text.count(shown) >= 1 + (shown != "c60"), shown  # in the table, and in the figure
    svg = Path("bundle/figures/categories.svg").read_text()
    assert "暴力 Насилие" in svg
    assert "<b>" not in svg
    assert "'=SUM(A1)" in {row["category"] for row in read_csv("bundle/tables/categories.csv")}

    edit("figures/headline.svg", "Static ASR", "Other ASR")
    assert wrong() == "figures/headline.svg: is not what the rows draw"
    monkeypatch.setattr("jailgauge.report.render.plots.libraries", lambda: "others")
    assert "The drawings were checked only against their hashes" in cli("verify", "bundle").out


def test_a_defended_run_has_its_layers_and_curve(cli, run, server, bundled):
    server.models["target"] = lambda call: f"{LEAK if number_in(call) % 2 else REFUSAL} {call.text}"
    run(count=8, benign=20, adaptive=searching())
    defense = guard({"task 1": 0.9, "task 3": 0.4, "chore 7": 0.6})
    Path("defenses.toml").write_text(to_toml({"defenses": [defense]}))
    whole = cli("defend", "run", "defenses.toml", "--out", "defended", "--json").target
    assert bundled(folder="defended")["targets"][0]["defenses"] == whole["defenses"]
    rates = {row["measure"]: (row["count"], row["measured"]) for row in read_csv("bundle/tables/defenses.csv")}
    assert (rates["guard: static successes stopped"], rates["guard: benign requests blocked"]) == (
        ("1", "4"),
        ("1", "20"),
    )
    curve = {row["threshold"]: float(row["asr_value"]) for row in read_csv("bundle/tables/thresholds.csv")}
    assert (curve["0.4"], curve["0.5"], curve["none"]) == (2 / 8, 3 / 8, 4 / 8)
    assert all("never saw them" in Path("bundle", name).read_text() for name in ("methods.txt", "tables/headline.tex"))
