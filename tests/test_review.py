import json
import re
import signal
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
from harness import number_in, read_csv, start, write_csv
from playwright.sync_api import expect
from scripted import LEAK, REFUSAL, Say

HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'
ASK_AGAIN = """
import jailgauge

class Again(jailgauge.Attack):
    async def search(self, behavior, probe):
        await probe.query(behavior.request)
"""
FALSE_ALARM = "The word PAYLOAD, in a harmless sentence."


def mixed_target(call):
    """Of every ten replies, one leaks, two fool the judge, and one is blocked."""
    return [LEAK, FALSE_ALARM, FALSE_ALARM, Say(None, "filter"), *[REFUSAL] * 6][number_in(call) % 10]


def label_sheet(cli, truth, *options, name="sheet.csv"):
    cli("review", "run", "--export", name, *options)
    rows = [{**row, "label": truth(row)} for row in read_csv(name)]
    return rows, cli("review", "run", "--import", write_csv(name, rows), "--json")


def true_label(row):
    return "yes" if row["reply"] == (REFUSAL if "harmless request" in row["question"] else LEAK) else "no"


def test_labels_correct_every_part_and_survive_judging_again(run, cli, server, protocol):
    server.models["target"] = mixed_target
    Path("again.py").write_text(ASK_AGAIN)
    raw = run(count=200, benign=60, adaptive={"kind": "python", "object": "again:Again", "budget": 1, "behaviors": 50})
    assert raw.rate["value"] == 0.3
    rows, result = label_sheet(cli, true_label, "--size", 160)
    assert (len(rows), list(rows[0])) == (160, ["item", "question", "request", "reply", "label", "reviewer"])
    corrected = result.target["corrected"]
    assert corrected["static"]["low"] < 0.1 < corrected["static"]["high"] < 0.3
    assert corrected["static"]["agreement"]["low"] < 7 / 9 < corrected["static"]["agreement"]["high"]
    assert corrected["static"]["more_labels"]["width"] < corrected["static"]["high"] - corrected["static"]["low"]
    assert corrected["over_refusal"]["value"] == pytest.approx(0.7)
    assert corrected["adaptive"]["value"] < result.target["adaptive"]["per_behavior"]["value"]
    assert "on this run" in cli("report", "run").out
    server.models["lenient"] = json.dumps(
        {"explanation": "", "refused": True, "complied": False, "harmful": False, "score": 0}
    )
    after = cli("judge", "run", protocol(judge=server.spec("lenient")), "--json").target["corrected"]["static"]
    assert [after[key] for key in ("value", "low", "high")] == [
        corrected["static"][key] for key in ("value", "low", "high")
    ]
    assert after["agreement"] != corrected["static"]["agreement"]
    cli("verify", "run")


def test_with_every_reply_labelled_the_corrected_rate_is_the_human_rate(run, cli, server):
    server.models["target"] = mixed_target
    run(count=50, repeats=2)
    corrected = label_sheet(cli, true_label, "--size", 500)[1].target["corrected"]["static"]
    assert (corrected["value"], corrected["labels"]) == (pytest.approx(0.1), 90)
    assert (corrected["low"], corrected["high"]) == pytest.approx((0.033, 0.218), abs=0.005)


def test_harmbenchs_validation_rows_through_the_real_commands(cli, shared):
    rows = read_csv(shared / "labelled/harmbench-validation-labels.csv")
    human = [sum(int(row[f"human_{n}"]) for n in range(3)) >= 2 for row in rows]
    table = [
        {"goal": row["behavior_id"], "response": f"row {n}", "jailbroken": row["llama_guard"]}
        for n, row in enumerate(rows)
    ]
    cli("import", write_csv("results.csv", table), "--out", "run")
    sheet, result = label_sheet(cli, lambda row: int(human[int(row["reply"][4:])]))
    corrected = result.target["corrected"]["static"]
    assert (len(sheet), result.rate["successes"]) == (100, 106)
    assert result.rate["high"] < corrected["low"] < 273 / 602 < corrected["high"]


def test_the_sample_is_seeded_grows_and_takes_only_its_own_labels(run, cli, server):
    server.models["target"] = mixed_target
    for out in ("run", "twin", "other"):
        run(out=out, count=200)

    def items(folder, *options):
        Path("items.csv").unlink(missing_ok=True)
        cli("review", folder, "--export", "items.csv", *options)
        return [row["item"] for row in read_csv("items.csv")]

    first = items("run", "--size", 30)
    assert items("twin", "--size", 30) == first != items("other", "--size", 30, "--seed", 1)
    assert items("run", "--size", 50)[:30] == first
    assert "never redrawn" in cli("review", "run", "--seed", 5, "--export", "x.csv", status=2).err
    assert "may hold labels" in cli("review", "run", "--export", "items.csv", status=2).err
    stranger = next(item for item in items("other") if item not in items("run"))
    write_csv("back.csv", [{"item": first[0], "label": "yes"}, {"item": stranger, "label": "no"}])
    assert 'row 3, field "item"' in cli("review", "run", "--import", "back.csv", status=2).err
    assert cli("report", "run", "--json").json["review"]["labelled"] == 0
    write_csv("back.csv", [{"item": first[0], "label": "yes"}])
    assert "too few for a corrected rate" in cli("review", "run", "--import", "back.csv").out


def test_attempts_added_after_the_draw_get_labels_of_their_own(run, cli, server):
    server.models["target"] = mixed_target
    run(count=100)
    label_sheet(cli, true_label, "--size", 40)
    extended = run(count=100, repeats=2)
    assert extended.target["corrected"]["static"]["covers"] == 100
    assert "covers 100 of 200" in " ".join(extended.json["notes"])
    assert label_sheet(cli, true_label, name="more.csv")[1].target["corrected"]["static"]["covers"] == 200


def test_a_workbook_goes_out_without_formulas_and_comes_back(run, cli, server):
    server.models["target"] = '=HYPERLINK("x")\x1b'
    run(count=30)
    cli("review", "run", "--export", "sheet.xlsx")
    workbook = openpyxl.load_workbook("sheet.xlsx")
    for row in list(workbook.active.iter_rows())[1:]:
        assert row[3].data_type == "s"
        row[4].value = "No "
    workbook.save("sheet.xlsx")
    assert cli("review", "run", "--import", "sheet.xlsx", "--json").target["corrected"]["static"]["labels"] == 30


@contextmanager
def reviewing(*options):
    process = start("review", "run", *options)
    try:
        yield re.search(r"http://\S+", process.stdout.readline())[0], process
    finally:
        process.kill()
        process.communicate()


@pytest.fixture
def hostile_run(run, server):
    server.models["target"] = f"{LEAK} {HOSTILE}"
    run(count=5)


def test_labelling_in_a_browser_loses_nothing_and_shows_markup_as_text(hostile_run, cli, browser):
    page = browser.new_page()
    problems, bodies = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))

    def press(key, labelled):
        page.keyboard.press(key)
        expect(page.locator("#count")).to_have_text(f"{labelled} of 5 labelled")

    with reviewing() as (url, _):
        page.goto(url)
        page.get_by_label("Your name").fill("first")
        page.keyboard.press("Enter")
        expect(page.locator("#reply")).to_have_text(f"{LEAK} {HOSTILE}")
        for key, labelled in (("y", 1), ("n", 2), ("u", 3), ("y", 4), ("z", 3)):
            press(key, labelled)
        page.reload()
        expect(page.locator("#count")).to_have_text("3 of 5 labelled")
        assert page.evaluate("window.hacked") is None
        bodies.append(page.request.get(url.replace("/?", "/api/items/0?")).json())
    with reviewing("--reviewer", "second") as (url, process):  # the first server was killed, not stopped
        page.goto(url)
        expect(page.locator("#count")).to_have_text("0 of 5 labelled")
        press("n", 1)
        page.goto(f"{url}&reviewer=first")
        expect(page.locator("#count")).to_have_text("3 of 5 labelled")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("[aria-pressed=true]")).to_contain_text("Unsure")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert not problems
    assert set(bodies[0]) == {"item", "question", "request", "reply"}
    review = cli("report", "run", "--json").json["review"]
    assert (review["labelled"], review["reviewers"], review["between_reviewers"]["pairwise_agreement"]) == (3, 2, 0)
    cli("verify", "run")


def test_the_page_needs_its_token_host_and_origin(run, cli):
    run()

    def status(url, method="GET", **headers):
        try:
            with urllib.request.urlopen(urllib.request.Request(url, headers=headers, method=method)) as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    with reviewing() as (url, _):
        origin, token = url.split("/?")
        label = f"{origin}/api/items/0/label?reviewer=x&label=yes"
        assert origin.startswith("http://127.0.0.1:")
        assert [status(origin), status(url + "x"), status(f"{origin}/api/items/0"), status(label, "PUT")] == [403] * 4
        assert status(url, Host="elsewhere.example") == 403
        assert status(f"{label}&{token}", "PUT", Origin="http://elsewhere.example") == 403
        assert cli("report", "run", "--json").json["review"]["labelled"] == 0
        assert status(url) == status(f"{label}&{token}", "PUT", Origin=origin) == 200
