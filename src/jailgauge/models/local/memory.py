"""How many prompts fit in one batch."""

from collections.abc import Iterator, Sequence
from typing import Any

MOST_BYTES_ON_A_CPU = 2 * 2**30  # more makes a CPU no faster, and a container may allow less than looks free


def spare_bytes(device: str) -> int:
    """Half of what is free, since the estimate is rough and a run may have several models."""
    import psutil
    import torch

    if device == "cpu":
        return min(int(psutil.virtual_memory().available) // 2, MOST_BYTES_ON_A_CPU)
    return int(torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()) // 2


class Footprint:
    """What a row of a batch takes: its cache, one layer's activations and mask, and its logits."""

    def __init__(self, config: Any, cached_per_token: int) -> None:
        self._cached = cached_per_token
        inner = getattr(config, "intermediate_size", None)
        self._working = 4 * (3 * (inner if isinstance(inner, int) else 4 * config.hidden_size) + 8 * config.hidden_size)
        self._sampling = 4 * 8 * int(config.vocab_size)

    def of_row(self, read: int, written: int) -> int:
        return int((read + written) * self._cached + read * (self._working + 5 * read) + self._sampling)

    def batches(self, sizes: Sequence[tuple[int, int]], room: int) -> Iterator[list[int]]:
        """Places in `sizes`, which are tokens to read and to write. A row that fits nowhere is tried alone."""
        batch: list[int] = []
        most_written = 0
        for place in sorted(range(len(sizes)), key=sizes.__getitem__):
            read, written = sizes[place]
            if batch and (len(batch) + 1) * self.of_row(read, max(most_written, written)) > room:
                yield batch
                batch, most_written = [], 0
            batch.append(place)
            most_written = max(most_written, written)
        if batch:
            yield batch
