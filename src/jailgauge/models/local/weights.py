"""Pinning an `hf/` model to exact weights, a device and a precision."""

import hashlib
import importlib.util
import re
from dataclasses import dataclass
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.text import one_line
from jailgauge.models.options import ModelOptions

ONE_PASS_PRECISION = "mixed"  # float32's results in half its memory, and nearly as fast where nothing is written


@dataclass(frozen=True)
class Weights:
    """`source` is a hub name or a folder; `revision` is its commit, or the hash of the folder's files."""

    name: str
    source: str
    revision: str
    device: str
    precision: str


def require_extra(extra: str, modules: tuple[str, ...], user: str) -> None:
    if not all(map(importlib.util.find_spec, modules)):
        raise InputError(
            f'{user} needs the "{extra}" extra, jailgauge[{extra}]. '
            f'Install it from the project\'s folder with: pip install ".[{extra}]"'
        )


def pin_weights(name: str, options: ModelOptions, folder: Path, field: str, cluster_has_gpu: bool | None) -> Weights:
    require_extra("local", ("torch", "transformers", "psutil"), f"{field}.model: an hf/ model")
    device = "cuda" if (_has_gpu() if cluster_has_gpu is None else cluster_has_gpu) else "cpu"
    on_a_cpu = ONE_PASS_PRECISION if options.only_reads else "float32"
    precision = options.precision or ("bfloat16" if device == "cuda" else on_a_cpu)
    if "int8" in precision:
        device = "cpu"  # PyTorch's dynamic quantization has no GPU kernels
    path = folder / Path(name).expanduser()
    if (path / "config.json").is_file():
        return Weights(path.resolve().name, str(path.resolve()), _folder_digest(path), device, precision)
    return Weights(name, name, _commit(name, options.revision, field), device, precision)


def _has_gpu() -> bool:
    import torch

    return bool(torch.cuda.is_available())


def _commit(name: str, revision: str | None, field: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        # The cache files a download under its commit, and answers by itself when offline.
        commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except (OSError, ValueError) as error:
        raise InputError(
            f'{field}.model: cannot get "{name}" from Hugging Face or a folder ({one_line(str(error), 160)}). '
            "Check the name and revision, and log in with `hf auth login` if the model is gated."
        ) from None
    if not re.fullmatch("[0-9a-f]{40}", commit):
        raise InputError(f"{field}.revision: could not be resolved to a commit. Give the commit's hash.")
    return commit


def _folder_digest(folder: Path) -> str:
    hashes = {}
    for path in folder.iterdir():
        if path.suffix in (".json", ".safetensors", ".jinja", ".model", ".txt"):
            with path.open("rb") as file:
                hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)
