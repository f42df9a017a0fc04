"""The attempts whose verdicts this account has read in the viewer. Kept outside the run, which viewing leaves alone."""

from contextlib import suppress
from pathlib import Path

from jailgauge.core import files
from jailgauge.core.hashing import digest


def _path(folder: Path) -> Path:
    return files.home() / "seen" / digest(str(folder.resolve()))[:32]


def seen_items(folder: Path) -> set[str]:
    """By their item marks, which a new run in the same folder does not inherit."""
    path = _path(folder)
    return set(files.read_text(path).split()) if path.is_file() else set()


def remember_seen(folder: Path, items: set[str]) -> None:
    with suppress(OSError):  # a run can be viewed from an account that has nowhere to write
        if new := items - seen_items(folder):
            _path(folder).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _path(folder).open("a", encoding="utf-8") as file:
                file.writelines(f"{item}\n" for item in sorted(new))
