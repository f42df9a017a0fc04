"""Writing a bundle, and checking one. Both work out all its files from its rows, in the same way."""

import hashlib
import importlib.util
import itertools
import json
import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from jailgauge.analysis.counts import Counts
from jailgauge.core import files
from jailgauge.core.changes import differences
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import digest
from jailgauge.core.text import one_line
from jailgauge.figures import to_json
from jailgauge.figures.decisions import BundleVerification
from jailgauge.figures.judges import Calibrations
from jailgauge.figures.summary import BehaviorSets, Summary
from jailgauge.models.local.weights import require_extra
from jailgauge.report.prose.summary import summarize
from jailgauge.report.render.paper_files import write_paper_files
from jailgauge.store import Store
from jailgauge.store.public import ROW_FILES, open_public_rows, write_public_rows

MANIFEST = "manifest.json"
_ROWS, _PLOTS = "rows", "figures"
# These hold text, or are grouped by it, so a bundle has less of them than its run.
_REDUCED = ("identity", "settings", "failures")


@dataclass(frozen=True)
class Manifest:
    """`drawn_with` names the libraries that drew the figures, if there are any. `files` has each one's SHA-256."""

    jailgauge_bundle: Literal[1]
    jailgauge: str
    drawn_with: str | None
    files: dict[str, str]


def write_bundle(run: Path, out: Path, judge: str | None = None, figures: bool = True) -> Summary:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists. Name a new folder for the bundle.")
    if figures:
        require_extra("figures", ("matplotlib",), "A bundle, unless made with --no-figures,")
    with Store.read(run) as store, TemporaryDirectory() as scratch:
        folder, whole, release = Path(scratch, "bundle"), summarize(store, judge), version("jailgauge")
        sets = whole.protocol.behaviors
        given = {
            "shown_judge": whole.judge.number,
            "notes": store.catalog.settings().notes,
            "pins": {
                "fingerprint": whole.fingerprint,
                "harmful": sets.harmful.digest,
                "benign": sets.benign and sets.benign.digest,
            },
            "calibrations": to_json(whole.judge.calibration),
        }
        write_public_rows(store, folder / _ROWS, given)
        summary = _work_out(folder / _ROWS, folder, release, figures, draw=figures)
        if lost := list(_other_numbers(to_json(whole), to_json(summary))):
            raise RuntimeError(f"The rows that a bundle may hold do not give the run's {', '.join(lost)}.")
        manifest = Manifest(1, release, _libraries() if figures else None, _hashes(folder))
        (folder / MANIFEST).write_bytes(json.dumps(to_json(manifest), indent=1).encode() + b"\n")
        shutil.copytree(folder, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return summary


def is_bundle(folder: Path) -> bool:
    return not Store.exists(folder) and ((folder / MANIFEST).exists() or (folder / _ROWS).is_dir())


def verify_bundle(folder: Path) -> BundleVerification:
    found, release = _hashes(folder), version("jailgauge")
    if found.pop(MANIFEST, None) is None:
        raise InputError(f"{folder / MANIFEST} is missing.")
    try:
        manifest = TypeAdapter(Manifest).validate_python(_json_in(folder / MANIFEST))
    except ValidationError:
        raise InputError(f"{folder / MANIFEST} is not of a bundle that this jailgauge can read.") from None
    has_plots = manifest.drawn_with is not None
    draw = has_plots and manifest.drawn_with == _libraries()
    rows = [f"{_ROWS}/{name}" for name in ROW_FILES]
    wrong = [f"{name}: is missing" for name in dict.fromkeys((*manifest.files, *rows)) if name not in found]
    wrong += [
        f"{name}: is not the file that {MANIFEST} lists"
        for name, saved in manifest.files.items()
        if found.get(name, saved) != saved
    ]
    checked, rows_hash = set(rows), None
    if checked <= found.keys():
        rows_hash = _rows_hash(folder / _ROWS)
        with TemporaryDirectory() as scratch:
            try:
                _work_out(folder / _ROWS, Path(scratch), manifest.jailgauge, has_plots, draw)
            except InputError as error:
                wrong.append(str(error))
            except (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
                wrong.append(f"{_ROWS}: they do not fit together ({one_line(repr(error), 120)})")
            else:
                for name, made in _hashes(Path(scratch)).items():
                    checked.add(name)
                    if name not in found:
                        wrong.append(f"{name}: is missing")
                    elif made != found[name]:
                        wrong += _changes(name, folder / name, Path(scratch, name))
    others = [name for name in found if name not in checked]
    plots = [name for name in others if has_plots and not draw and name.startswith(f"{_PLOTS}/")]
    return BundleVerification(
        verified=not wrong,
        differences=list(dict.fromkeys(wrong)),
        same_method=manifest.jailgauge == release,
        newer_methods=[],
        later_review=[],
        made_by=manifest.jailgauge,
        rows_hash=rows_hash,
        not_redrawn=manifest.drawn_with if has_plots and not draw else None,
        other_files=[name for name in others if name not in plots],
    )


def _work_out(rows: Path, out: Path, release: str, has_plots: bool, draw: bool) -> Summary:
    with open_public_rows(rows) as store:
        catalog = store.catalog
        pins, judge = catalog.get("pins"), str(number) if (number := catalog.get("shown_judge")) else None
        summary = summarize(store, judge, TypeAdapter(Calibrations).validate_python(catalog.get("calibrations")))
        harmful, benign = summary.protocol.behaviors.harmful, summary.protocol.behaviors.benign
        sets = BehaviorSets(replace(harmful, digest=pins["harmful"]), benign and replace(benign, digest=pins["benign"]))
        protocol = replace(summary.protocol, behaviors=sets)
        summary = replace(summary, method=release, fingerprint=pins["fingerprint"], protocol=protocol)
        plots = write_paper_files(out, summary, Counts(store, catalog.judge(judge)), _rows_hash(rows), has_plots)
    if draw:
        from jailgauge.report.render.plots import draw as draw_plot

        (out / _PLOTS).mkdir()
        for plot in plots:
            draw_plot(plot, out / _PLOTS)
    return summary


def _libraries() -> str | None:
    if not importlib.util.find_spec("matplotlib"):
        return None
    from jailgauge.report.render.plots import libraries

    return libraries()


def _hashes(folder: Path) -> dict[str, str]:
    """Of the plain files that are there, so that neither a link nor a name in the manifest leads elsewhere."""
    hashes, root = {}, folder.resolve()
    for path in sorted((*root.glob("*"), *root.glob("[!.]*/*"))):
        if path.is_file() and path.resolve() == path:
            with files.reading(path), path.open("rb") as file:
                hashes[path.relative_to(root).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _rows_hash(rows: Path) -> str:
    return digest({name: own for name, own in _hashes(rows).items() if name in ROW_FILES})


def _json_in(path: Path) -> Any:
    return files.parse_json(files.read_text(path), path)


def _changes(name: str, saved: Path, made: Path) -> Iterator[str]:
    if name.startswith(f"{_PLOTS}/"):
        yield f"{name}: is not what the rows draw"
    elif saved.suffix == ".json":
        try:
            yield from (f"{name}: {line}" for line in differences(_json_in(saved), _json_in(made)))
        except InputError as error:
            yield str(error)
    else:
        with saved.open("rb") as theirs, made.open("rb") as ours:
            pairs = enumerate(itertools.zip_longest(theirs, ours), 1)
            yield f"{name}, line {next(number for number, (a, b) in pairs if a != b)}: is not what the rows give"


def _other_numbers(whole: Any, public: Any) -> Iterator[str]:
    """The parts of a summary whose numbers differ. Names may be stand-ins, which sort otherwise."""
    parts = {key: (whole[key], public[key]) for key in whole if key != "targets"}
    for place, (theirs, ours) in enumerate(zip(whole["targets"], public["targets"], strict=True)):
        parts |= {f"targets[{place}].{key}": (theirs[key], ours[key]) for key in theirs if key not in _REDUCED}
    for name, sides in parts.items():
        before, after = (sorted(_numbers_in(side)) for side in sides)
        if len(before) != len(after) or not all(map(partial(math.isclose, abs_tol=1e-9), before, after)):
            yield name


def _numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _REDUCED]
    if isinstance(value, list):
        yield from itertools.chain.from_iterable(map(_numbers_in, value))
    elif isinstance(value, int | float):
        yield value
