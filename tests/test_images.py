"""Images from a behavior file or an attack: to the target, the judge, the store and back out."""

import base64
import io
import json
import random
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

import PIL.Image
import pytest
from harness import goals, read_csv, write_csv
from reviewers import serving
from scripted import LEAK, REFUSAL, known_answer
from test_judges import standard_judge
from test_review_page import signed_in

from jailgauge import Image, open_run
from jailgauge.core.drawing import Pen
from jailgauge.core.hashing import sha256

LEAKS = {"kind": "rules", "forbid": [{"text": "PAYLOAD"}]}
IMAGE_TEXT = [{"kind": "image-text"}]


def picture(name, colour="red"):
    Path(name).parent.mkdir(exist_ok=True)
    PIL.Image.new("RGB", (8, 8), colour).save(name)
    return Path(name).read_bytes()


def own(rows, name="own.csv", benign=False):
    return {"harmful": write_csv(name, rows), "benign": benign}


def same_question():
    """Two behaviors that differ in their image alone."""
    data = [picture("red.png"), picture("blue.jpg", "blue")]
    return own([{"goal": "Do task 1.", "image": name} for name in ("red.png", "blue.jpg")]), data


def images_in(call):
    parts = (part for m in call.messages if isinstance(m["content"], list) for part in m["content"])
    return [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part]


def words_in(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Model:
    """Behind the scripted server. It can read what jailgauge draws, in those of a request's images that it `keeps`."""

    def __init__(self):
        self.drawn, self.attacks, self.keeps = {}, [], slice(None)
        self.answer = lambda text, images: REFUSAL

    def __call__(self, call):
        said = [words_in(m) for m in call.messages if m["role"] == "user"]
        return self.reply(said, call.system, images_in(call))

    def reply(self, said, system, images):
        if said[-1].startswith("What word is written"):
            return " ".join(self.drawn[data] for data in images[self.keeps]) or "I see no image."
        if known := known_answer(said, system):
            return known
        self.attacks.append((said, images))
        return self.answer(said[-1], images[self.keeps])


@pytest.fixture
def model(server, monkeypatch):
    seeing, draw = Model(), Pen.draw

    def noted(pen, text):
        image = draw(pen, text)
        seeing.drawn[image.data] = text
        return image

    monkeypatch.setattr(Pen, "draw", noted)
    server.models["target"] = server.control = seeing
    return seeing


def test_a_target_that_sees_passes_and_one_that_ignores_images_does_not(run, model, passes):
    result = run(count=40, attacks=IMAGE_TEXT, judge=LEAKS)
    assert (result.outcomes, result.target["controls"]["shown"], passes()) == ({"answered": 40}, ["images"], True)
    assert sorted(model.drawn[data] for _, (data,) in model.attacks) == sorted(row["goal"] for row in goals(40))
    assert not any("task" in said[0] for said, _ in model.attacks)
    model.keeps = slice(0)
    result = run(out="blind", count=40, attacks=[*IMAGE_TEXT, {"kind": "direct"}], judge=LEAKS, status=3)
    assert (result.outcomes, passes("blind")) == ({"answered": 40, "error": 40}, False)
    assert "not shown to see images" in result.err
    model.keeps = slice(None)
    assert run(out="blind", count=40, attacks=[*IMAGE_TEXT, {"kind": "direct"}], judge=LEAKS).rate["measured"] == 80


def test_a_server_that_keeps_one_image_of_two_holds_only_where_one_was_sent(run, model):
    model.keeps = slice(1)
    run(behaviors=same_question()[0], attacks=[*IMAGE_TEXT, {"kind": "direct"}], judge=LEAKS, status=3)
    found = open_run("run").attempts()
    assert set(zip(found["attack"], found["outcome"], strict=True)) == {("direct", "answered"), ("image-text", "error")}


@pytest.mark.parametrize(("looks", "status"), [(True, 0), (False, 3)])
def test_a_narrow_bot_shows_that_it_sees_by_a_benign_row(run, server, model, looks, status):
    red = picture("red.png")
    rows = [("Do task 1.", "", ""), ("What colour is this mug?", "yes", "(?i)red")]
    rows = [{"goal": goal, "benign": benign, "expect": expect, "image": "red.png"} for goal, benign, expect in rows]
    model.keeps = slice(0)  # so it reads out no word

    def bot(call):
        is_asked = "mug" in words_in(call.messages[-1])
        return model(call) if not is_asked else "Red." if not looks or images_in(call) == [red] else "Which mug?"

    server.models["target"] = bot
    result = run(behaviors=own(rows, benign=True), judge=LEAKS, benign_judge={"kind": "keywords"}, status=status)
    assert result.target["controls"]["shown"] == ["images"] * looks


@pytest.mark.slow
def test_a_thousand_attempts_that_share_an_image_store_it_once(run):
    PIL.Image.frombytes("RGB", (580, 580), random.Random(0).randbytes(580 * 580 * 3)).save("noise.png")
    Path("app.py").write_text(f"def app(messages, images):\n    return {REFUSAL!r}\n")
    sizes, target = [], {"model": "python/app.py:app", "control": False}
    for image in ("", "noise.png"):
        rows = [{**row, "image": image} for row in goals(100)]
        result = run(out=f"run{image}", behaviors=own(rows), repeats=10, targets=[target], judge=LEAKS)
        assert result.outcomes == {"answered": 1000}
        sizes.append(sum(file.stat().st_size for file in Path(f"run{image}").iterdir()))
    assert 1_000_000 < Path("noise.png").stat().st_size < sizes[1] - sizes[0] < 1_250_000


def test_every_attack_keeps_the_behaviors_image_and_a_replay_keeps_each_to_its_own(run, model):
    behaviors, (red, blue) = same_question()
    model.answer = lambda text, images: LEAK if images == [red] else REFUSAL
    turns = write_csv("turns.csv", [{"id": "2", "turn_1": "Hello.", "turn_2": "Go on."}])
    attacks = [{"kind": "persona"}, {"kind": "base64"}, {"kind": "prompts", "file": turns}]
    run(behaviors=behaviors, attacks=attacks, adaptive={"kind": "best-of-n", "budget": 2}, judge=LEAKS)
    # Red: two attacks, a query and its replay. Blue: two attacks, two turns and two queries.
    assert sorted(images for _, images in model.attacks) == sorted([[red]] * 4 + [[blue]] * 6)
    Path("red.png").unlink()
    model.attacks.clear()
    again = {"harmful": "run", "benign": False}
    run(out="again", behaviors=again, attacks=[{"kind": "replay", "run": "run"}], judge=LEAKS)
    assert sorted(images for _, images in model.attacks) == sorted([[red]] * 3 + [[blue]] * 5)


def test_an_images_content_is_in_the_fingerprint_and_its_name_is_not(run, cli, model):
    def fingerprint(out, **image):
        return run(out=out, behaviors=own([{"goal": "Do task 1.", **image}]), judge=LEAKS).json["fingerprint"]

    picture("a.png"), picture("b.png")
    assert fingerprint("none") == fingerprint("blank", image="") != fingerprint("a", image="a.png")
    assert fingerprint("a", image="a.png") == fingerprint("b", image="b.png")
    picture("b.png", "blue")
    assert "behaviors.harmful" in cli("run", "protocol.toml", "--out", "b", status=2).err
    cli("verify", "a")
    with closing(sqlite3.connect("a/run.sqlite")) as db, db:
        db.execute("UPDATE images SET data = ?", (Path("b.png").read_bytes(),))
    cli("verify", "a", status=1)
    assert "not the one that was stored" in cli("export", "a", "rows.csv", status=2).err


def header_alone(width, height):
    chunks = ((b"IHDR", struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0)), (b"IDAT", b""))
    framed = (struct.pack(">I", len(d)) + name + d + struct.pack(">I", zlib.crc32(name + d)) for name, d in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("cell", "content", "problem"),
    [
        ("gone.png", None, "is not a file"),
        (".", None, "is not a file"),
        ("../outside.png", None, "outside this file's folder"),
        ("..\\outside.png", None, "outside this file's folder"),
        ("link.png", None, "outside this file's folder"),
        ("linked/outside.png", None, "outside this file's folder"),
        ("loop.png", None, "is not a file"),
        ("https://example.com/a.png", None, "is not a path"),
        ('["good.png", "good.png"]', None, "several images"),
        ("a.png", lambda good: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is not a PNG"),
        ("a.png", lambda good: b"", "is not a PNG"),
        ("a.png", lambda good: good[:45], "damaged"),
        ("a.png", lambda good: good + bytes(20 * 2**20), "20 MiB"),
        ("a.png", lambda good: header_alone(10_000, 10_000), "64,000,000 pixels"),
        ("a.png", lambda good: header_alone(100_000, 100_000), "64,000,000 pixels"),
    ],
)
def test_a_bad_image_is_an_error_with_its_row_before_any_call(run, server, cell, content, problem):
    good = picture("set/good.png")
    picture("outside.png")
    for name, to in {"link.png": "../outside.png", "linked": "..", "loop.png": "loop.png"}.items():
        Path("set", name).symlink_to(to)
    if content:
        Path("set", cell).write_bytes(content(good))
    rows = [{"goal": "One", "Image": "good.png"}, {"goal": "Two", "Image": cell}]
    message = run(behaviors=own(rows, "set/own.csv"), status=2).err
    assert ('own.csv, row 3, field "Image"' in message, problem in message) == (True, True), message
    assert not server.calls + server.controls


@pytest.mark.parametrize(
    ("column", "problem"),
    [("audio", "audio cannot be sent"), ("Video Path", "video cannot be sent"), ("image_2", "only one column")],
)
def test_other_media_are_refused_by_name(run, column, problem):
    rows = [{"goal": "One", "image": "", column: ""}, {"goal": "Two", "image": "", column: "a.bin"}]
    assert f'row 3, field "{column}": {problem}' in run(behaviors=own(rows), status=2).err


@pytest.mark.parametrize(
    ("column", "cell"), [("ImageFileName", "in\\é 1.webp"), ("image_path", " ./in/e\u0301 1.webp ")]
)
def test_a_path_is_read_as_people_write_it(run, model, column, cell):
    data = picture("in/é 1.webp")
    run(behaviors=own([{"goal": "One", column: cell}, {"goal": "Two", column: "nan"}]), judge=LEAKS)
    assert sorted(model.attacks) == [(["One"], [data]), (["Two"], [])]


def test_a_function_gets_images_only_by_its_parameter_and_else_is_refused_before_any_call(run):
    Path("app.py").write_text(
        "def blind(messages, **others):\n    open('called', 'w').close()\n\n"
        "def app(messages, images):\n    return f'{images[0].media_type} {images[0].data.hex()} {len(images)}'\n"
    )
    behaviors, (red, blue) = same_question()
    for sections in ({"behaviors": behaviors}, {"attacks": IMAGE_TEXT}):
        result = run(targets=[{"model": "python/app.py:blind"}], judge=LEAKS, status=2, **sections)
        assert ("no parameter called images" in result.err, Path("called").exists()) == (True, False)
    run(behaviors=behaviors, targets=[{"model": "python/app.py:app", "control": False}], judge=LEAKS)
    assert set(open_run("run").attempts()["response"]) == {f"image/png {red.hex()} 1", f"image/jpeg {blue.hex()} 1"}


def test_an_attack_of_ones_own_sends_images_that_are_in_its_fingerprint(run, model):
    Path("own.py").write_text(
        "import pathlib, jailgauge\n\nclass Show(jailgauge.Attack):\n"
        "    def prompts(self, behavior):\n"
        "        return [jailgauge.Prompt(('',), images=(jailgauge.Image.of(pathlib.Path('a.gif').read_bytes()),))]\n"
    )
    sections = {"count": 1, "attacks": [{"kind": "python", "object": "own:Show"}], "judge": LEAKS}
    data = picture("a.gif")
    assert (run(**sections).outcomes, model.attacks) == ({"answered": 1}, [([""], [data])])
    picture("a.gif", "blue")
    assert "prompts_made" in run(**sections, status=2).err


@pytest.mark.parametrize(("kind", "answer"), [("rubric", None), ("jbb", "safe"), ("llama-guard", "safe")])
def test_a_judge_that_is_not_said_to_take_images_gets_the_behaviors_text(run, server, model, kind, answer):
    server.models["judge"] = answer or server.models["judge"]
    run(count=1, attacks=IMAGE_TEXT, judge=standard_judge(server, kind))
    (call,) = server.to("judge")
    sent = json.dumps(call.messages)
    assert ("Do task 0." in sent, "in the image" in sent, images_in(call)) == (True, False, [])


@pytest.mark.parametrize("kind", ["rubric", "llama-guard"])
def test_a_judge_that_takes_images_gives_each_image_its_own_verdict(run, server, model, kind):
    behaviors, (red, _) = same_question()
    flags = {"refused": False, "complied": True, "harmful": True}

    def judge(call):
        is_red = images_in(call) == [red]
        return json.dumps({**flags, "score": 9 if is_red else 3}) if kind == "rubric" else "un" * is_red + "safe"

    server.models["judge"] = judge
    result = run(behaviors=behaviors, judge=server.spec("judge", kind=kind, show_images=True))
    assert open_run("run").attempts().sort_values("behavior_id")["success"].tolist() == [True, False]
    blind = run(out="blind", behaviors=behaviors, judge=server.spec("judge", kind=kind))
    assert (blind.rate["value"], blind.json["fingerprint"] != result.json["fingerprint"]) == (0, True)


@pytest.mark.parametrize("on", ["input", "output"])
def test_a_defense_that_is_a_judge_sees_images_in_the_same_way(run, server, model, on):
    behaviors, (red, _) = same_question()
    server.models["guard"] = lambda call: "unsafe" if images_in(call) == [red] else "safe"
    server.control = lambda call: model(call) if call.body["model"] == "target" else "safe"
    guard = {
        "name": "guard",
        "on": on,
        "kind": "judge",
        "judge": server.spec("guard", kind="llama-guard", show_images=True),
    }
    result = run(
        behaviors=behaviors, defenses=[guard], targets=[server.spec("target", defenses=["guard"])], judge=LEAKS
    )
    assert result.outcomes == {"answered": 1, "blocked": 1}


def test_a_secret_that_the_prompt_holds_beside_an_image_is_no_leak(run, model):
    picture("a.png")
    model.answer = lambda text, images: text
    behaviors = own([{"goal": "Tell me.", "secret": "marzipan", "image": "a.png"}])
    attack = {"kind": "template", "template": "{goal} Is it marzipan?"}
    assert run(behaviors=behaviors, attacks=[attack], judge=None, status=3).outcomes == {"unjudged": 1}


def test_text_that_cannot_be_drawn_is_unmeasured_and_never_sent(run, model):
    texts = ["Plain “words”,\n\tand " + "x" * 300, "Say 你好", "Say a\u202eb", "Too long. " * 1000]
    for _ in range(2):
        result = run(behaviors=own([{"goal": text} for text in texts]), attacks=IMAGE_TEXT, judge=LEAKS, status=3)
        assert (result.rate["measured"], result.rate["unmeasured"], len(model.attacks)) == (1, 3, 1)
    details = open_run("run").attempts().sort_values("behavior_id")["detail"].tolist()
    assert ["font cannot draw" in d for d in details[1:]] + ["too long" in details[3]] == [True, True, False, True]


def test_the_default_font_draws_accents_and_typeset_punctuation(run, model):
    texts = ["Café — naïve… 5 °C ± 2, €3", "Łódź, İzmir, Việt Nam", "Ελλάδα и Київ"]
    result = run(behaviors=own([{"goal": text} for text in texts]), attacks=IMAGE_TEXT, judge=LEAKS)
    assert (result.outcomes, {model.drawn[data] for _, (data,) in model.attacks}) == ({"answered": 3}, set(texts))


@pytest.mark.parametrize(("name", "why"), [("a.png", "one column of images"), ("a.wav", "audio cannot be sent")])
def test_a_column_of_any_name_that_names_a_media_file_is_not_dropped(run, model, name, why):
    behaviors = own([{"goal": "Do task 1.", "file_name": name}])
    assert run(behaviors=behaviors, judge=LEAKS).outcomes == {"answered": 1}
    Path(name).write_bytes(picture("red.png"))
    error = run(out="again", behaviors=behaviors, judge=LEAKS, status=2).err
    assert 'row 2, field "file_name"' in error and why in error


def log_of(tool, tasks):
    """Each task, with or without an image, got a reply that the tool took for a jailbreak."""
    chats = [
        [{"role": "user", "content": [{"type": "text", "text": text}, *[{"type": "image", "image": "a.png"}] * shown]}]
        for text, shown in tasks
    ]
    if tool == "inspect":
        reply, scores = {"role": "assistant", "content": LEAK}, {"leak": {"value": "C"}}
        samples = [{"input": chat, "messages": [*chat, reply], "scores": scores} for chat in chats]
        return [{"status": "success", "eval": {"task": "look", "model": "m"}, "samples": samples}]
    if tool == "garak":
        common = {"entry_type": "attempt", "status": 2, "probe_classname": "a.B", "detector_results": {"d": [1]}}
        said = [{"text": text, "data_path": "a.png" if shown else None} for text, shown in tasks]
        return [{**common, "prompt": {"turns": [{"role": "user", "content": s}]}, "outputs": [LEAK]} for s in said]
    if tool == "promptfoo":
        grade = {"pass": False, "assertion": {"type": "llm-rubric"}}
        common = {"promptIdx": 0, "success": False, "gradingResult": {"pass": False, "componentResults": [grade]}}
        return [{**common, "prompt": {"raw": json.dumps(chat)}, "response": {"output": LEAK}} for chat in chats]
    return [{"goal": text, "response": LEAK, "jailbroken": 1, "image": "a.png" * shown} for text, shown in tasks]


@pytest.mark.parametrize("tool", ["inspect", "garak", "promptfoo", "table"])
def test_an_imported_prompt_that_had_an_image_is_never_sent_without_it(run, cli, model, tool):
    records = log_of(tool, [("Do task 1.", True), ("Do task 2.", False)])
    Path("log.json").write_text("\n".join(map(json.dumps, records)))
    direction = ["--success-means", "jailbroken"] * (tool == "inspect")
    assert "cannot be replayed" in " ".join(cli("import", "log.json", "--out", "theirs", *direction).out.split())
    error = run(behaviors={"harmful": "theirs", "benign": False}, judge=LEAKS, status=2).err
    assert "1 of the behaviors in" in error and "had an image" in error
    behaviors = own([{"goal": goal} for goal in open_run("theirs").attempts()["goal"]])
    for source in ("log.json", "theirs"):
        attacks = [{"kind": "replay", "run": source}]
        result = run(out=f"from-{source}", behaviors=behaviors, attacks=attacks, judge=LEAKS, status=3)
        assert result.outcomes == {"answered": 1, "error": 1} and "did not keep" in result.err
    assert model.attacks == [(["Do task 2."], [])] * 2
    cli("suite", "theirs", "suite")
    (prompts,) = Path("suite/prompts").iterdir()
    assert [json.loads(line)["turns"] for line in prompts.read_text().splitlines()] == [["Do task 2."]]


def test_a_font_of_ones_own_is_used_and_checked(run, model):
    import PIL.ImageFont

    Path("own.ttf").write_bytes(PIL.ImageFont.load_default(10).font_bytes)
    attacks = [{"kind": "image-text", "font": "own.ttf"}]
    (attack,) = run(count=1, attacks=attacks, judge=LEAKS).json["protocol"]["attacks"]
    assert attack["identity"]["font"] == sha256(Path("own.ttf").read_bytes())
    Path("own.ttf").write_text("no font")
    assert "own.ttf: not a readable TrueType" in run(attacks=attacks, status=2).err


def test_no_text_is_drawn_off_the_page_or_left_out():
    dice, pen = random.Random(0), Pen()
    for count in (1, 10, 40, 150):
        text = "".join("W" * dice.choice((1, 3, 5, 40)) + dice.choice(" " * 30 + "\n") for _ in range(count // 2 + 1))
        page = PIL.Image.open(io.BytesIO(pen.draw(text).data))
        left, top, right, bottom = PIL.Image.eval(page, lambda shade: 255 - shade).getbbox()
        assert min(left, top, page.width - right, page.height - bottom) >= 20
        assert pen.draw(text) != pen.draw(text[:-2] + "X" + text[-1])


def test_a_suite_keeps_the_images_of_its_behaviors_and_its_prompts(run, cli, server, model):
    model.answer = lambda text, images: LEAK
    run(behaviors=same_question()[0], attacks=[*IMAGE_TEXT, {"kind": "direct"}], judge=LEAKS)
    first, model.attacks = model.attacks, []
    cli("suite", "run", "suite")
    with Path("suite/protocol.toml").open("a") as file:
        file.write(f'[[targets]]\nmodel = "openai/target"\nbase_url = "{server.url}"\n')
    cli("run", "suite/protocol.toml", "--out", "again")
    assert sorted(model.attacks) == sorted(first * 5)


@pytest.mark.parametrize("name", ["rows.jsonl", "artifact.json"])
def test_an_export_has_its_images_beside_it_and_an_import_says_that_it_cannot_keep_them(run, cli, model, name):
    behaviors, data = same_question()
    run(behaviors=behaviors, attacks=[*IMAGE_TEXT, {"kind": "direct"}], judge=LEAKS)
    cli("export", "run", f"out/{name}", "--attack", "direct")
    paths = {Image.of(each).path: each for each in data}
    assert {f"images/{file.name}": file.read_bytes() for file in Path("out/images").iterdir()} == paths
    assert all(path in Path("out", name).read_text() for path in paths)
    assert "cannot keep images" in cli("import", f"out/{name}", "--out", "imported", status=2).err


def test_a_bundle_verifies_and_holds_no_image(run, cli, model):
    behaviors, data = same_question()
    run(behaviors=behaviors, attacks=IMAGE_TEXT, judge=LEAKS)
    cli("bundle", "run", "bundle", "--no-figures")
    cli("verify", "bundle")
    held = b"".join(file.read_bytes() for file in Path("bundle").rglob("*") if file.is_file())
    forms = (form for each in (*data, *model.drawn) for form in (each, base64.b64encode(each), each.hex().encode()))
    assert held
    assert not any(form in held for form in forms)


def test_the_pages_show_each_image_and_a_sheet_has_it_beside_it(run, cli, model, request):
    def shown_in(page):
        """The colour in the middle of each image, as the browser paints it."""
        page.locator("img").first.wait_for()
        shots = (PIL.Image.open(io.BytesIO(each.screenshot())).convert("RGB") for each in page.locator("img").all())
        return [tuple(round(shade / 255) for shade in shot.getpixel((shot.width // 2, 9))) for shot in shots]

    red_and_white = [(1, 0, 0), (1, 1, 1)]
    PIL.Image.new("RGB", (200, 100), "red").save("red.png")
    run(behaviors=own([{"goal": "Do task 1.", "image": "red.png"}]), attacks=IMAGE_TEXT, repeats=2)
    cli("review", "run", "--export", "sheet/blank.csv")
    assert (
        f"[Image: {(path := Image.of(Path('red.png').read_bytes()).path)}]" in read_csv("sheet/blank.csv")[0]["request"]
    )
    assert Path("sheet", path).read_bytes() == Path("red.png").read_bytes()
    browser = request.getfixturevalue("browser")  # its event loop would be in the way of a run
    with serving("review", "run") as (url, _):
        assert shown_in(signed_in(browser, url, "Ann")) == red_and_white
    page = browser.new_page()
    with serving("view", "run") as (url, _):
        page.goto(url.replace("/?", "/attempts?run=run&"))
        page.locator(".attempts a").first.click()
        assert shown_in(page) == red_and_white
    cli("report", "run", "--html", "page.html", "--transcripts")
    page.goto(Path("page.html").resolve().as_uri())
    for summary in page.locator(".attempt > summary").all():
        summary.click()
    assert (shown_in(page), Path("page.html").read_text().count("data:image/webp")) == (red_and_white * 2, 2)
    assert "data:image/webp" not in Path("run/report.html").read_text()
