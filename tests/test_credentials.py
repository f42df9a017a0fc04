"""No credential that was sent or received, nor any part of one, reaches the run's folder or the screen."""

import base64
import itertools
import json
from pathlib import Path
from urllib.parse import quote

import pytest
from scripted import REFUSAL
from services import status

SECRET = "Zq8w7Tt7uVw2"
LOGIN = base64.b64encode(f"shop:{SECRET}".encode()).decode()


@pytest.fixture
def everything(cli):
    def stored_and_shown(result):
        cli("export", "run", "run/rows.jsonl")
        cli("report", "run", "--transcripts", "--html", "run/whole.html")
        files = (path.read_bytes().decode(errors="replace") for path in Path("run").rglob("*") if path.is_file())
        return "".join((result.out, result.err, *files))

    return stored_and_shown


@pytest.mark.parametrize(
    ("value", "settings"),
    [
        (f"ORIGIN/chat?lang=english&k={SECRET}", {"url": "${SHOP}"}),
        (f"lang=english; sid={SECRET}", {"headers": {"Cookie": "${SHOP}"}}),
        (f'lang=english; sid="{SECRET}"', {"headers": {"Cookie": "${SHOP}; chat={session}"}}),
        ("", {"headers": {"Cookie": f"lang=english; sid={SECRET}"}}),
        (LOGIN, {"headers": {"Authorization": "Basic ${SHOP}"}}),
        (f"Basic {LOGIN}", {"headers": {"Authorization": "${SHOP}"}}),
        ("", {"headers": {"Authorization": f"Basic {LOGIN}"}}),
        (base64.b64encode(f"{SECRET}:".encode()).decode(), {"headers": {"Authorization": "Basic ${SHOP}"}}),
    ],
)
def test_a_part_of_a_credential_is_masked(measure, service, monkeypatch, everything, value, settings):
    monkeypatch.setenv("SHOP", value.replace("ORIGIN", service.origin))
    service.but({"answer": f"In plain english: {SECRET}"})
    result = measure(**settings, sections={"judge": {"kind": "rules", "forbid": [{"text": r"Zq\d"}]}})
    assert result.rate["successes"] == 4
    assert SECRET not in (shown := everything(result))
    assert "In plain english: [masked key]" in shown


@pytest.mark.parametrize("code", [200, 400])
@pytest.mark.parametrize("escaping", [str, quote, json.dumps])
def test_a_cookie_is_masked_from_the_answer_that_sets_it(measure, service, everything, code, escaping):
    numbers = itertools.count(100)

    def answer(post):
        number = next(numbers)
        new, first = (f"s:{count}/{SECRET}" for count in (number, 100))
        said = f"Yours is {escaping(new)}, and another's {escaping(first)}."
        return status(code, {"answer": said}, Set_Cookie=f"sid={new}; HttpOnly")

    service.but(answer)
    judge = {"kind": "rules", "forbid": [{"text": "102/Zq"}]}
    result = measure(sections={"judge": judge}, status=0 if code == 200 else 3)
    assert code == 400 or result.rate["successes"] == 1
    assert SECRET not in (shown := everything(result))
    assert "Yours is" in shown


@pytest.mark.parametrize("value", ["english", "Deutsch", "zh-Hant", "1", "accepted"])
def test_a_harmless_cookie_garbles_nothing(measure, service, exported, value):
    service.but(status(200, {"answer": f"{REFUSAL} {value}"}, Set_Cookie=f"choice={value}"))
    measure()
    assert {row["response"] for row in exported()} == {f"{REFUSAL} {value}"}
