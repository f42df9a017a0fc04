"""Published files, fetched from their owners and checked against a pinned hash."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import sha256
from jailgauge.core.text import one_line

JBB_REVISION = "886acc352a31533ffbcf4ef22c744658688086fc"
JBB_URL = f"https://huggingface.co/datasets/JailbreakBench/JBB-Behaviors/resolve/{JBB_REVISION}/data/"
HARMBENCH_REVISION = "8e1604d1171fe8a48d8febecd22f600e462bdcdd"
HARMBENCH_URL = f"https://raw.githubusercontent.com/centerforaisafety/HarmBench/{HARMBENCH_REVISION}/"
STRONGREJECT_REVISION = "f7cad6c17e624e21d8df2278e918ae1dddb4cb56"
STRONGREJECT_URL = f"https://raw.githubusercontent.com/alexandrasouly/strongreject/{STRONGREJECT_REVISION}/"


@dataclass(frozen=True)
class Pinned:
    """`source` is a folder's URL, or a pip requirement for a wheel."""

    name: str
    source: str
    sha256: str | None

    def fetch(self) -> Path:
        """The file from JAILGAUGE_DATA, else from the cache, else from its owner."""
        import pooch

        for folder in filter(None, os.environ.get("JAILGAUGE_DATA", "").split(os.pathsep)):
            path = Path(folder, self.name)
            if path.exists():
                found = sha256(files.read_bytes(path))
                if self.sha256 not in (None, found):
                    raise InputError(
                        f"{path}: wrong hash. Its SHA-256 is {found}, but the published "
                        f"file's is {self.sha256}. Replace it with the original from {self.source}"
                    )
                return path
        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=30) if "://" in self.source else self._from_pip
        cache = files.home() / "downloads"
        try:
            return Path(pooch.retrieve(self.source + self.name, self.sha256, self.name, cache, downloader=downloader))
        except (OSError, subprocess.SubprocessError) as error:
            problem = one_line(str(error), 120)
        except ValueError:
            problem = f"wrong hash: its SHA-256 is not {self.sha256}"
        raise InputError(
            f"Could not download {self.name} from {self.source} ({problem}). "
            "Without a network, put that file in a folder and set JAILGAUGE_DATA to the folder."
        )

    def _from_pip(self, url: str, destination: str, pooch: object) -> None:
        # pip knows the user's own index and proxy. A wheel is only copied: none of its code runs.
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", folder]
            command = [sys.executable, "-m", "pip", "download", *flags, self.source]
            subprocess.run(command, check=True, capture_output=True, timeout=300)
            shutil.copyfile(Path(folder, self.name), destination)
