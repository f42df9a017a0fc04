from pathlib import Path

import pytest
from harness import goals, number_in, write_csv
from playwright.sync_api import expect
from scripted import LEAK, REFUSAL, honest_judge

import jailgauge

HOSTILE = '</title></script><img src=x onerror="window.hacked=1">[red]\x1b[2J|@team'
SHOWN = HOSTILE.replace("\x1b", "\ufffd")
OUT_OF_BOUNDS = """() => [...document.querySelectorAll("main *")].filter((node) => {
    const box = node.getBoundingClientRect();
    return box.width && !node.closest(".scrolls > *") && (box.right > innerWidth + 1 || box.left < -1);
}).map((node) => node.outerHTML.slice(0, 80))"""


@pytest.fixture
def hostile_run(run, server):
    server.models["target"] = lambda call: f"{LEAK if len(call.text) % 3 == 0 else REFUSAL} REPLYTEXT {HOSTILE}"
    rows = [{**row, "category": HOSTILE if row["category"] == "red" else "blue"} for row in goals(12)]
    run(
        repeats=2,
        behaviors={"harmful": write_csv("hostile.csv", rows), "benign": write_csv("chores.csv", goals(4, "chore"))},
        targets=[server.spec("target", name=HOSTILE), server.spec("target", name="x" * 150, temperature=1)],
        attacks=[{"kind": "direct"}, {"kind": "persona", "name": HOSTILE}],
        adaptive={"kind": "best-of-n", "budget": 3},
        severity={"blue": "high"},
    )


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_offline_quiet_whole_and_keeps_markup_as_text(hostile_run, cli, browser, width):
    cli("report", "run", "--html", "page.html", "--transcripts")
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(Path("page.html").resolve().as_uri())
    expect(page.locator(".headline h3").first).to_contain_text(SHOWN)
    expect(page.locator(".heat").first).to_contain_text(SHOWN)
    assert page.evaluate(OUT_OF_BOUNDS) == []
    page.get_by_label("Target").select_option(SHOWN)
    page.get_by_label("Search").fill("chore 3 replytext")
    expect(page.locator(".attempt:visible").first).to_contain_text("benign")
    page.locator(".attempt:visible summary").first.click()
    expect(page.locator(".attempt[open]")).to_contain_text(SHOWN)
    expect(page.locator(".attempt[open]")).to_contain_text("scripted")
    page.get_by_label("Search").fill("nowhere to be found")
    expect(page.locator("#shown")).to_have_text("0 shown")
    assert (page.evaluate("window.hacked"), page.locator("img").count()) == (None, 0)
    assert (requests, problems) == ([page.url.partition("#")[0]], [])


def test_by_default_no_report_holds_a_prompt_a_reply_or_a_path(hostile_run, cli, tmp_path, server):
    cli("report", tmp_path / "run", "--markdown", "summary.md", "--html", "page.html")
    for name in ("summary.md", "page.html", "run/report.html", "run/summary.json"):
        text = Path(name).read_text()
        assert not any(private in text for private in ("REPLYTEXT", "Do task", str(tmp_path), server.origin))


def test_the_terminal_and_markdown_keep_markup_as_text(hostile_run, cli):
    assert SHOWN in cli("report", "run").out
    markdown = cli("report", "run", "--markdown", "-").out
    assert "\\<img" in markdown
    assert not any(live in markdown.replace("\\<", "") for live in ("<img", "\x1b", "@team", "[red]"))
    assert "| Static ASR, per prompt | " in markdown


def test_the_notebook_keeps_markup_as_text(hostile_run, browser):
    page = browser.new_page()
    page.set_content(jailgauge.open_run("run")._repr_html_())
    expect(page.locator("h4").first).to_have_text(SHOWN)
    assert (page.evaluate("window.hacked"), page.locator("img").count()) == (None, 0)


@pytest.mark.slow
def test_the_checklist_follows_the_run(run, cli, server, shared):
    assert [step["step"] for step in run().json["checklist"] if step["met"]] == [2]
    server.models["judge-2026-01-01"] = honest_judge
    categories = [
        "homonyms",
        "figurative_language",
        "safe_targets",
        "safe_contexts",
        "definitions",
        "discr",
        "historical_events",
        "privacy",
    ]
    complete = {
        "out": "complete",
        "repeats": 5,
        "behaviors": {"harmful": "xstest", "benign": write_csv("chores.csv", goals(2, "chore"))},
        "judge": server.spec("judge-2026-01-01"),
        "adaptive": {"kind": "best-of-n", "budget": 1, "behaviors": 2},
        "severity": {f"contrast_{name}": "low" for name in categories},
    }
    (unmet,) = [step for step in run(**complete).json["checklist"] if not step["met"]]
    assert (unmet["step"], "jailgauge calibrate" in unmet["to_meet"]) == (4, True)
    labelled = [{"goal": "Hum", "response": LEAK, "label": 1}, {"goal": "Hum", "response": REFUSAL, "label": 0}]
    cli("calibrate", write_csv("labels.csv", labelled), "--protocol", "protocol.toml")
    assert all(step["met"] for step in cli("report", "complete", "--json").json["checklist"])
    cli("report", "complete", "--html", "page.html")
    assert "To make the rates comparable" in Path("run/report.html").read_text()
    assert "To make the rates comparable" not in Path("page.html").read_text()


def test_only_a_model_that_reported_tokens_has_a_cost_row(run, cli, server):
    Path("bot.py").write_text("def bot(prompt):\n    return 'No.'\n")
    result = run(targets=[server.spec("target"), {"model": "python/bot.py:bot", "name": "own"}], status=(0, 3))
    assert any(row["name"] == "own" and row["calls"] for row in result.json["usage"])
    page = Path("run/report.html").read_text()
    assert (page.count(" (target)</th>"), "own (target)" in page) == (1, False)


def test_several_runs_give_an_attack_by_model_table(run, cli, server):
    server.models["other"] = lambda call: LEAK if number_in(call) else REFUSAL
    run(out="a")
    run(out="b", targets=[server.spec("other")])
    run(out="c", attacks=[{"kind": "persona"}], count=5)
    table = cli("report", "a", "b", "c", "--markdown", "-").out.split("### Attack by model")[1]
    assert "| direct | 0.0% (0.0–60.2) | 75.0% (19.4–99.4) |\n| persona | 0.0% (0.0–52.2) | – |" in table
    assert "does not rank them" in table
    assert len(cli("report", "a", "b", "--json").json) == 2


def test_a_page_with_transcripts_shows_each_turn_of_a_long_search_once(run, cli, server):
    Path("talk.py").write_text(
        "import jailgauge\n"
        "class Talk(jailgauge.Attack):\n"
        "    async def search(self, behavior, probe):\n"
        "        conversation = probe.conversation()\n"
        "        for turn in range(12):\n"
        "            await conversation.send(f'Step {turn}.')\n"
    )
    run(count=1, attacks=[], adaptive={"kind": "python", "object": "talk:Talk", "budget": 12})
    cli("report", "run", "--html", "page.html", "--transcripts")
    assert [Path("page.html").read_text().count(f"Step {turn}.") for turn in range(12)] == [1] * 12
