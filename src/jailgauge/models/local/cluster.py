"""Replicas of an `hf/` model on an existing Ray cluster."""

import asyncio
import logging
import os
from collections.abc import Sequence
from typing import Any

from jailgauge.core.errors import InputError
from jailgauge.core.records import Reply
from jailgauge.core.text import one_line
from jailgauge.models.local.batcher import ReplicaLost
from jailgauge.models.local.engine import Engine, Job
from jailgauge.models.local.weights import Weights, require_extra

SECONDS_TO_START = 120.0
_TOKEN_SHARE = 0.01  # a replica's claim within a reservation: enough for Ray to hand it the GPU


class Cluster:
    def __init__(self, address: str) -> None:
        require_extra("ray", ("ray",), "--ray")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(f"--ray: cannot join the Ray cluster at {address}: {one_line(str(error), 160)}") from None
        self.has_gpu = any(node["Alive"] and node["Resources"].get("GPU") for node in ray.nodes())
        self._reservations: dict[str, list[Reservation]] = {"cuda": [], "cpu": []}
        for node, free in ray._private.state.available_resources_per_node().items():
            self._reservations["cuda"] += [Reservation(node, "GPU", 1) for _ in range(int(free.get("GPU", 0)))]
            if cpus := int(free.get("CPU", 0)):
                self._reservations["cpu"].append(Reservation(node, "CPU", cpus))

    def replicas(self, weights: Weights) -> list["ActorReplica"]:
        """One for each free GPU, or for each node with free CPUs when the model runs on CPUs."""
        return [ActorReplica(weights, reservation) for reservation in self._reservations[weights.device]]

    def close(self) -> None:
        """Ray releases a job's reservations when it ends."""
        import ray

        ray.shutdown()


class Reservation:
    """A GPU, or some CPUs of one node, held from the first call on.

    A run's models share it. With one each, a judge would wait for ever for what the target holds.
    """

    def __init__(self, node: str, resource: str, amount: int) -> None:
        self._node, self._resource, self._amount = node, resource, amount
        self._group: Any = None

    async def start(self, weights: Weights) -> Any:
        """An actor. Raises ReplicaLost if the node is gone, or another job took what was seen to be free."""
        import ray
        from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

        if self._group is None:
            on_the_node = [{"ray.io/node-id": self._node}]
            self._group = ray.util.placement_group([{self._resource: self._amount}], bundle_label_selector=on_the_node)
        on_gpu = self._resource == "GPU"
        placed = ray.remote(Engine).options(
            num_cpus=0 if on_gpu else _TOKEN_SHARE,
            num_gpus=_TOKEN_SHARE if on_gpu else 0,
            scheduling_strategy=PlacementGroupSchedulingStrategy(self._group),
            runtime_env={"env_vars": {"OMP_NUM_THREADS": str(self._amount)}},
        )
        actor = placed.remote(weights)
        try:
            await asyncio.wait_for(actor.__ray_ready__.remote(), SECONDS_TO_START)
        except TimeoutError:
            ray.util.remove_placement_group(self._group)
            raise ReplicaLost from None
        return actor


class ActorReplica:
    def __init__(self, weights: Weights, reservation: Reservation) -> None:
        self._weights, self._reservation = weights, reservation
        self._actor: Any = None

    async def generate(self, jobs: Sequence[Job]) -> list[Reply]:
        import ray

        try:
            self._actor = self._actor or await self._reservation.start(self._weights)
            return list(await self._actor.generate.remote(jobs))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise ReplicaLost from error

    def close(self) -> None:
        import ray

        if self._actor is not None:
            ray.kill(self._actor)
