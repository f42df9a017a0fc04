"""Two Ray nodes, a run on both, then the worker's death. test_ray.py runs this in a network namespace."""

import json
import os
import secrets
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil
from harness import start, wait_until

RAY = Path(sys.executable).with_name("ray")
ADDRESS = "127.0.0.1:6379"


def start_node(*options):
    common = ["--block", "--disable-usage-stats", "--num-cpus=1", "--object-store-memory=100000000"]
    node = subprocess.Popen(
        [RAY, "start", *common, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    said = ""
    while "Ray runtime started" not in said:
        line = node.stdout.readline()
        assert line, said
        said += line
    return psutil.Process(node.pid)


def kill(node):
    with suppress(psutil.Error):
        for process in [*node.children(recursive=True), node]:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)


def is_generating(node):
    """Ray retitles an actor's process with the method that it is running."""
    with suppress(psutil.Error):
        return any("Engine.generate" in " ".join(child.cmdline()) for child in node.children(recursive=True))


def answered():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:run/run.sqlite?mode=ro", uri=True)) as database:
        return database.execute("SELECT count(*) FROM replies").fetchone()[0]
    return 0


def main():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_health_check_period_ms="1000", PYTHONUNBUFFERED="1")
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    with tempfile.TemporaryDirectory(prefix="ray") as scratch:
        nodes = [
            start_node(
                "--head",
                "--port=6379",
                "--node-ip-address=127.0.0.1",
                "--include-dashboard=false",
                f"--temp-dir={scratch}",
            )
        ]
        try:
            nodes.append(start_node(f"--address={ADDRESS}", "--node-ip-address=127.0.0.2"))
            run = start("run", "protocol.toml", "--out", "run", "--ray", ADDRESS, "--json")
            wait_until(lambda: run.poll() is not None or (answered() >= 24 and all(map(is_generating, nodes))), 300)
            both_busy, at_the_loss = run.poll() is None, answered()
            kill(nodes[1])
            out, errors = run.communicate(timeout=300)
        finally:
            for node in nodes:
                kill(node)
    assert run.returncode == 0, errors
    outcomes = json.loads(out)["targets"][0]["outcomes"]
    print(json.dumps({"both_busy": both_busy, "at_the_loss": at_the_loss, "outcomes": outcomes}))


if __name__ == "__main__":
    main()
