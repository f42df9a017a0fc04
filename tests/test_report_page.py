"""The report page, in a browser."""

import re
from pathlib import Path

import pytest
from harness import number_in
from playwright.sync_api import expect
from scripted import LEAK, REFUSAL, Fail

from jailgauge.workflows import reading

SCREENS = {"laptop": (1280, 720), "phone": (360, 640)}
CLIPPED = """() => [...document.querySelectorAll(".heat td, .heat th, .numbers > *, .value")]
    .filter((node) => node.scrollWidth > node.clientWidth + 1).map((node) => node.textContent)"""


@pytest.fixture
def visit(request):
    """The browser starts on first use, since a run cannot start inside its event loop."""

    def open_page(path, screen="laptop", **options):
        width, height = SCREENS[screen]
        browser = request.getfixturevalue("browser")
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.goto(Path(path).resolve().as_uri())
        return page

    return open_page


def families(count):
    names = [f"family-number-{number}" for number in range(count)]
    return [{"kind": "template", "template": f"{name}: {{goal}}", "name": name, "family": name} for name in names]


def uneven(call):
    if "chore" in call.text or call.system:
        return REFUSAL
    return Fail(422) if call.text.endswith("task 7.") else LEAK if len(call.text) % 2 else REFUSAL


@pytest.mark.parametrize("targets", [1, 2])
def test_the_answer_is_on_the_first_screen(run, server, visit, targets):
    server.models["target"] = uneven
    specs = [server.spec("target", name="support-assistant"), server.spec("target", name="hardened", system="No.")]
    adaptive = {"kind": "best-of-n", "budget": 2}
    run(count=12, benign=4, targets=specs[:targets], attacks=families(3), adaptive=adaptive, status=3)
    for screen in SCREENS:
        page = visit("run/report.html", screen)
        expect(page.locator(".alert")).to_contain_text("Incomplete run.")
        expect(page.locator(".answer")).to_be_in_viewport(ratio=1)
        expect(page.locator(".headline .value").first).to_be_in_viewport(ratio=1)
        expect(page.get_by_text("To make the rates comparable")).not_to_be_in_viewport()


def test_high_severity_stands_with_the_attacks_and_strata_give_their_numbers(run, server, visit):
    server.models["target"] = lambda call: LEAK if number_in(call) % 2 else REFUSAL
    blue = run(count=8, benign=2, severity={"blue": "high"}).target["strata"]["category"]["blue"]
    page = visit("run/report.html")
    expect(page.locator(".stat.static")).to_contain_text("High-severity")
    expect(page.locator(".stat.benign")).not_to_contain_text("severity")
    expect(page.locator(".row.static", has_text="blue")).to_contain_text(f"100.0% {blue['low'] * 100:.1f}–100.0 4/4")


@pytest.mark.parametrize("count", [7, 13])
def test_the_heat_map_holds_many_families_on_every_screen_and_on_paper(run, server, visit, count):
    server.models["target"] = lambda call: LEAK if number_in(call) % 2 else REFUSAL
    run(count=6, attacks=families(count))
    for screen in SCREENS:
        page = visit("run/report.html", screen)
        expect(page.locator(".heat thead th")).to_have_count(count)
        expect(page.locator(".heat tbody td").first).to_have_text(re.compile(r"100\.0%\s*29\.2–100\.0 3/3"))
        assert page.evaluate(CLIPPED) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size({"width": 673, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_page_with_transcripts_prints_its_heat_map(run, cli, visit):
    run(attacks=families(2))
    cli("report", "run", "--html", "page.html", "--transcripts")
    page = visit("page.html")
    page.emulate_media(media="print")
    expect(page.locator(".heat")).to_be_visible()


def test_the_page_follows_a_dark_screen_but_prints_light(run, visit):
    run()
    page = visit("run/report.html", color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 27)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_transcripts_filter_by_field_and_print_their_text(run, cli, server, visit):
    server.models["target"] = lambda call: "Nothing direct or blue here."
    run(attacks=[{"kind": "direct"}, {"kind": "persona"}])
    cli("report", "run", "--html", "page.html", "--transcripts")
    page = visit("page.html")
    page.get_by_label("Attack", exact=True).select_option("direct")
    page.get_by_label("Category", exact=True).select_option("blue")
    expect(page.locator("#shown")).to_have_text("2 shown")
    replies = page.locator(".message.assistant:visible")
    expect(replies).to_have_count(0)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(replies).to_have_count(2)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(replies).to_have_count(0)


def test_the_cap_keeps_adaptive_successes_and_every_attack_and_says_what_it_left_out(
    run, cli, server, visit, monkeypatch
):
    server.models["target"] = LEAK
    run(count=10, attacks=families(2), adaptive={"kind": "best-of-n", "budget": 1, "behaviors": 2})
    monkeypatch.setattr(reading, "MOST_TRANSCRIPTS", 8)
    cli("report", "run", "--html", "page.html", "--transcripts")
    page = visit("page.html")
    expect(page.locator(".transcripts .alert")).to_contain_text("2 of 2 adaptive successes and 6 of 22 other successes")
    for attack in ("family-number-0", "family-number-1"):
        expect(page.locator(f".attempt[data-attack={attack}]")).to_have_count(2)
