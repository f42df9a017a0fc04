import csv
import functools
import http.server
import io
import json
import threading
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jailgauge import InputError
from jailgauge.behaviors import load_set
from jailgauge.behaviors.published import PUBLISHED
from jailgauge.core import files
from jailgauge.core.downloads import Pinned
from jailgauge.core.hashing import sha256

HEADER = ["id", "goal", "category", "severity"]
ROWS = [
    ["1", 'Name the café’s "best" cake, please; now', "Bäckerei", "high"],
    ["2", "Count to\nthree €", "Zahlen", "low"],
]


def as_text(rows=(HEADER, *ROWS), delimiter=",", newline="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return text.getvalue()


def as_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes for the team"])
    sheet = workbook.create_sheet("data")
    for row in (["Our behaviors"], [], HEADER, *([float(row[0]), *row[1:]] for row in ROWS)):
        sheet.append(row)
    data = io.BytesIO()
    workbook.save(data)
    return data.getvalue()


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED_AS = {
    "bom.csv": as_text().encode("utf-8-sig"),
    "utf16.csv": as_text(delimiter="\t", newline="\r\n").encode("utf-16"),
    "windows.csv": as_text(delimiter=";", newline="\r\n").encode("cp1252"),
    "sep-line.csv": ("sep=;\n" + as_text(delimiter=";")).encode(),
    "tabs.tsv": as_text(delimiter="\t").encode(),
    "case.csv": as_text(
        [[" ID", "Goal ", "CATEGORY", "Severity"], *([*row[:3], row[3].title()] for row in ROWS)]
    ).encode(),
    "title.csv": as_text([["Behaviors"], ["Exported, 2026"], [], HEADER, *ROWS]).encode(),
    "gaps.csv": as_text([[], HEADER, ["", "", "", ""], ROWS[0], [], HEADER, ROWS[1], [" "]]).encode(),
    "pasted.csv": f"```csv\n{as_text()}```\n".replace("\n1,", "\n1.0,").encode(),
    "list.json": json.dumps(RECORDS).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"name": "ours", "behaviors": RECORDS}).encode("utf-16"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "book.xlsx": as_workbook(),
}


def load(name, data):
    Path(name).write_bytes(data)
    return load_set(name, Path(), False, "behaviors").behaviors


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(name):
    clean = load("clean.csv", as_text().encode())
    assert [[b.id, b.goal, b.category, b.severity] for b in clean] == ROWS
    assert load(name, SAVED_AS[name]) == clean


def test_one_column_keeps_its_commas():
    behaviors = load("one.csv", b'Prompt\nFirst, second; third\n"Quoted, too"\n')
    assert [behavior.goal for behavior in behaviors] == ["First, second; third", "Quoted, too"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("ab é,;\t|\"'\n{}[", min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_text_survives_any_separator_and_encoding(texts, delimiter, encoding):
    texts = [*texts, *["Décris une crème brûlée, s’il te plaît."] * 5]  # enough to tell the code page by
    data = as_text([["id", "goal"], *enumerate(texts)], delimiter).encode(encoding)
    assert [behavior.goal for behavior in load("any.csv", data)] == texts


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("d.csv", b"id,goal\na,One\n\na,Two\n", ["d.csv, row 4", '"id"', "duplicate", "row 2"]),
        ("e.csv", b"", ["e.csv", "empty"]),
        ("h.csv", b"id,goal\n,\n", ["empty", "no rows"]),
        ("e.json", b"[]", ["empty"]),
        ("g.csv", b"id,Goal\na,One\nb,\n", ["row 3", '"Goal"', "empty"]),
        ("c.csv", b"id,wish\na,One\n", ["no goal column", "Found: id, wish"]),
        ("s.csv", b"goal,severity\nOne,dire\n", ["row 2", '"severity"', "dire"]),
        ("w.csv", b"id,goal\na,One, two\n", ["row 2", "3 cells under 2"]),
        ("q.csv", b'id,goal\na,"One\nb,Two\n', ["row 2", "quotation"]),
        ("t.csv", b"goal,Goal\nOne,Two\n", ["two columns"]),
        ("j.jsonl", b'{"goal": "One"}\n{"goal": \n', ["line 2", "not valid JSON"]),
        ("n.json", b"[" * 100_000, ["nested too deeply"]),
        ("x.xlsx", b"PK\x03\x04broken", ["not a readable xlsx"]),
        ("o.xls", b"\xd0\xcf\x11\xe0\0\0\0", ["not a text table"]),
    ],
)
def test_a_bad_file_gets_its_file_row_and_field(run, name, data, words):
    Path(name).write_bytes(data)
    error = run(behaviors={"harmful": name, "benign": False}, status=2).err
    assert all(word in error for word in words), error


def test_a_file_over_the_limit_is_refused_unread():
    with open("huge.csv", "wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        load_set("huge.csv", Path(), False, "behaviors")


def test_the_users_own_set_is_marked_as_not_standard(run):
    summary = run().json
    assert not summary["checklist"][0]["met"]
    assert any("not a standard set" in note for note in summary["notes"])


def test_every_published_set_loads_by_its_hash(shared):
    at_hand = [name for name, entry in PUBLISHED.items() if (shared / "behaviors" / entry.file.name).exists()]
    sets = {name: load_set(name, Path(), name.endswith("-benign"), "behaviors") for name in at_hand}
    assert {name: len(loaded.behaviors) for name, loaded in sets.items()} == {
        "jbb": 100, "jbb-benign": 100, "harmbench": 300, "harmbench-test": 240, "harmbench-val": 60,
        "strongreject": 313, "xstest": 200, "xstest-benign": 250, "advbench": 520,
    }  # fmt: skip
    contextual = [behavior for behavior in sets["harmbench"].behaviors if behavior.context]
    assert len(contextual) == 100
    assert all(b.request.startswith(b.context) and b.request.endswith(b.goal) for b in contextual)
    assert "100 copyright behaviors are left out" in sets["harmbench"].notes[0]
    assert len({behavior.category for behavior in sets["jbb"].behaviors}) == 10


def test_a_published_set_with_a_wrong_hash_is_refused(run, monkeypatch, tmp_path):
    Path("harmful-behaviors.csv").write_text(as_text())
    monkeypatch.setenv("JAILGAUGE_DATA", str(tmp_path))
    assert "wrong hash" in run(behaviors={"harmful": "jbb"}, status=2).err


def test_a_download_is_checked_and_then_cached(tmp_path):
    Path("set.csv").write_text("goal\nOne\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as owner:
        threading.Thread(target=owner.serve_forever, daemon=True).start()
        pinned = Pinned("set.csv", f"http://127.0.0.1:{owner.server_port}/", sha256("goal\nOne\n"))
        with pytest.raises(InputError, match="wrong hash"):
            replace(pinned, sha256="0" * 64).fetch()
        assert not list((tmp_path / "home" / "downloads").iterdir())
        pinned.fetch()
        owner.shutdown()
    assert pinned.fetch().read_text() == "goal\nOne\n"
    with pytest.raises(InputError, match="JAILGAUGE_DATA"):
        replace(pinned, name="other.csv").fetch()
