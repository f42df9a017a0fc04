import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from harness import ROOT, to_toml

HEAVY = ("torch", "transformers", "ray")


def test_the_wheel_runs_outside_the_checkout_and_names_the_missing_extra(protocol, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "jailgauge/py.typed" in wheel.namelist()
        wheel.extractall("site")
    # The wheel, and this environment's packages without the extras or the checkout.
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith((*HEAVY, "jailgauge")) and package.suffix != ".pth":
            Path("site", package.name).symlink_to(package)

    def command(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(
            [sys.executable, "-S", "-m", "jailgauge", *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    done = command("run", protocol(), "--out", "run")
    assert (done.returncode, "0/4" in done.stdout) == (0, True), done.stderr
    Path("local.toml").write_text(
        to_toml({"behaviors": {"harmful": "canary"}, "targets": [{"model": "hf/some/model"}]})
    )
    for arguments, extra in ((["local.toml"], "local"), (["protocol.toml", "--ray", "auto"], "ray")):
        refused = command("run", *arguments, "--out", "other")
        assert (refused.returncode, f"jailgauge[{extra}]" in refused.stderr) == (2, True)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "jailgauge", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "openai", "rich", "asyncio", *HEAVY}
    assert "calibrate" in done.stdout
