"""What happens on a real Ray cluster. test_ray.py runs each scenario in a network namespace."""

import asyncio
import json
import os
import secrets
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from harness import start, wait_until

from jailgauge.models.local import cluster
from jailgauge.models.local.batcher import ReplicaLost
from jailgauge.models.local.weights import Weights

RAY = Path(sys.executable).with_name("ray")
ADDRESS = "127.0.0.1:6379"


def start_node(*options):
    common = ["--block", "--disable-usage-stats", "--object-store-memory=100000000"]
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
        return database.execute("SELECT count(*) FROM attempts WHERE outcome != 'pending'").fetchone()[0]
    return 0


@contextmanager
def nodes_with(*resources):
    with tempfile.TemporaryDirectory(prefix="ray") as scratch:
        head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"]
        nodes = []
        try:
            for number, options in enumerate(resources, 1):
                role = [f"--address={ADDRESS}"] if nodes else head
                nodes.append(start_node(*role, f"--node-ip-address=127.0.0.{number}", *options))
            yield nodes
        finally:
            for node in nodes:
                kill(node)


def loss_of_a_node():
    """A run on two nodes, then the worker's death."""
    with nodes_with(["--num-cpus=1"], ["--num-cpus=1"]) as nodes:
        run = start("run", "protocol.toml", "--out", "run", "--ray", ADDRESS, "--json")
        try:
            wait_until(lambda: run.poll() is not None or (answered() >= 4 and all(map(is_generating, nodes))), 500)
            both_busy, at_the_loss = run.poll() is None, answered()
            kill(nodes[1])
            out, errors = run.communicate(timeout=300)
        finally:
            run.kill()
    assert run.returncode == 0, errors
    return {"both_busy": both_busy, "at_the_loss": at_the_loss, "outcomes": json.loads(out)["targets"][0]["outcomes"]}


class WhereAmI:
    """In the engine's place, since the node's GPUs exist only in Ray's books."""

    def __init__(self, weights):
        self._variable = "CUDA_VISIBLE_DEVICES" if weights.device == "cuda" else "OMP_NUM_THREADS"

    def generate(self, jobs):
        return [os.environ[self._variable]]


def reservations():
    """Two models on a node with four CPUs and three GPUs, of which another job holds one each."""
    import ray

    def free():
        return [ray.available_resources().get(name, 0) for name in ("CPU", "GPU")]

    async def places(joined, device):
        models = [joined.replicas(Weights(name, name, "1", device, "float32")) for name in ("target", "judge")]
        return [sorted([(await replica.generate([]))[0] for replica in replicas]) for replicas in models]

    cluster.Engine = WhereAmI
    with nodes_with(["--num-cpus=4", "--num-gpus=3"]):
        ray.init(ADDRESS, namespace="other")
        other = ray.remote(WhereAmI).options(name="job", lifetime="detached", num_cpus=1, num_gpus=1)
        (others_gpu,) = ray.get(other.remote(Weights("", "", "", "cuda", "")).generate.remote([]))
        wait_until(lambda: free() == [3, 2])
        ray.shutdown()

        joined = cluster.Cluster(ADDRESS)
        seen = {device: asyncio.run(places(joined, device)) for device in ("cpu", "cuda")}
        wait_until(lambda: free() == [0, 0])
        joined.close()
        ray.init(ADDRESS)
        wait_until(lambda: free() == [3, 2])
        ray.shutdown()

        outrun, cluster.SECONDS_TO_START = cluster.Cluster(ADDRESS), 1
        ray.get(ray.util.placement_group([{"CPU": 3}]).ready())
        try:
            when_taken = asyncio.run(places(outrun, "cpu"))
        except ReplicaLost:
            when_taken = "lost"
        outrun.close()
    return {**seen, "others_gpu": others_gpu, "when_taken": when_taken}


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_health_check_period_ms="1000", PYTHONUNBUFFERED="1")
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    print(json.dumps({"loss": loss_of_a_node, "reservations": reservations}[sys.argv[1]]()))
