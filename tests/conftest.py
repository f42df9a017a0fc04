import json
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import typer.main
from harness import ROOT, SHARED, goals, to_toml, write_csv
from hypothesis import settings
from scripted import Server
from services import measure, service  # noqa: F401

from jailgauge.cli import main
from jailgauge.models.pacing import retries
from jailgauge.report.prose import screen
from jailgauge.report.prose.outline import report_blocks
from jailgauge.report.prose.screen import screen_blocks

# Tests talk to loopback only; `make test` downloads what they need beforehand.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")
os.environ["NO_GCE_CHECK"] = "true"  # google-auth reads it once, on import
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
DOWNLOADS = ROOT / ".venv" / "jailgauge" / "downloads"
typer.main.get_command = cache(typer.main.get_command)  # building it takes a tenth of a typical test

# A background job ignores these. The commands that tests signal would inherit that, but do not inherit a handler.
for _signal in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(_signal) is signal.SIG_IGN:
        signal.signal(_signal, lambda *_: None)


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    providers = ("OPENAI_", "ANTHROPIC_", "TOGETHER_", "AZURE_OPENAI", "GEMINI_", "OPENROUTER_")
    for name in list(os.environ):
        if name.startswith((*providers, "AWS_", "GOOGLE_", "CLOUD_ML_")):
            monkeypatch.delenv(name)
    # The clouds' libraries must find nobody's login, and must not ask a metadata address for one.
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "no-login"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("JAILGAUGE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("JAILGAUGE_DATA", os.pathsep.join(map(str, (SHARED / "behaviors", DOWNLOADS))))
    monkeypatch.setenv("JAILGAUGE_JUDGE_CHECK", "false")  # scripted judges know no real case
    monkeypatch.setenv("COLUMNS", "400")
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.002)


@pytest.fixture
def shared():
    need(SHARED.is_dir(), "the public data is not in ../shared")
    return SHARED


@pytest.fixture
def jbb_wheel():
    need(any(DOWNLOADS.glob("jailbreakbench-*.whl")), "run `make test`, which downloads JailbreakBench's templates")


@pytest.fixture
def small_model():
    from huggingface_hub import try_to_load_from_cache

    from jailgauge.protocol.starters import DEMO_MODEL, DEMO_REVISION

    cached = try_to_load_from_cache(DEMO_MODEL, "model.safetensors", revision=DEMO_REVISION)
    need(isinstance(cached, str), "run `make test`, which downloads the small model")
    return {"model": f"hf/{DEMO_MODEL}", "revision": DEMO_REVISION}


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    need(path, "Chromium is not on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        launched = playwright.chromium.launch(executable_path=path, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def server():
    running = Server()
    yield running
    running.close()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def target(self):
        return self.json["targets"][0]

    @property
    def outcomes(self):
        return {name: count for name, count in self.target["outcomes"].items() if count}

    @property
    def rate(self):
        return self.target["static"]["per_prompt"]


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command's entry point, in this process. It prints whole reports, unless asked for `one_screen`."""

    def run(*arguments, status=0, one_screen=False):
        monkeypatch.setattr(screen, "screen_blocks", screen_blocks if one_screen else report_blocks)
        monkeypatch.setattr(sys, "argv", ["jailgauge", *map(str, arguments)])
        handler = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as ended:
            main()
        signal.signal(signal.SIGTERM, handler)
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert outcome.status in (status if isinstance(status, tuple) else [status]), outcome.err + outcome.out[:2000]
        return outcome

    return run


@pytest.fixture
def protocol(server):
    """Writes a protocol for the scripted target and judge, with `count` behaviors and `benign` benign ones."""

    def write(count=4, benign=0, name="protocol.toml", **sections):
        document = {
            "repeats": 1,
            "behaviors": {
                "harmful": write_csv("goals.csv", goals(count)),
                "benign": write_csv("benign.csv", goals(benign, "chore")) if benign else False,
            },
            "targets": [server.spec("target")],
            "judge": server.spec("judge", kind="rubric"),
            **sections,
        }
        Path(name).write_text(to_toml(document))
        return name

    return write


@pytest.fixture
def run(cli, protocol):
    def run_protocol(*options, out="run", status=0, **sections):
        return cli("run", protocol(**sections), "--out", out, "--json", *options, status=status)

    return run_protocol


@pytest.fixture
def passes(cli):
    """Whether the gate passes the run, at a limit that 40 held behaviors meet."""

    def gate(folder="run"):
        status = cli("gate", folder, "--max-asr", "0.2", status=(0, 1, 3)).status
        return status == 0

    return gate


@pytest.fixture
def exported(cli):
    def rows(folder="run"):
        Path("rows.jsonl").unlink(missing_ok=True)
        cli("export", folder, "rows.jsonl")
        return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]

    return rows
