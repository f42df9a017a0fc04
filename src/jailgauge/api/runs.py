"""Running a protocol, and opening a run, from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jailgauge.api.blocking import wait_for
from jailgauge.api.model import BlackBoxModel, model_settings
from jailgauge.attacks.base import Attack
from jailgauge.core.records import Json
from jailgauge.figures import summary as figures_summary
from jailgauge.figures import to_json
from jailgauge.figures.rates import Estimate
from jailgauge.protocol.load import load_protocol, parse_protocol
from jailgauge.report.prose.headline import headline
from jailgauge.report.prose.summary import summarize
from jailgauge.report.render.export import ROW_SCHEMA, attempt_rows
from jailgauge.report.render.notebook import to_notebook
from jailgauge.store import Store
from jailgauge.workflows.measure import RunOptions, run_protocol

if TYPE_CHECKING:
    import pandas as pd

# Nullable types, so that an unmeasured attempt is <NA> and never False.
_DTYPES = {bool: "boolean", int: "Int64", float: "Float64"}


class Summary(dict[str, Any]):
    """The dictionary of `report --json`. A notebook shows it as a table."""

    def __init__(self, figures: figures_summary.Summary) -> None:
        super().__init__(to_json(figures))
        self._figures = figures

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for target in self._figures.targets:
            for figure in headline(self._figures, target).values():
                found = figure.estimate or Estimate(None, None, None)
                count = figure.basis or figure.word
                rows.append((target.name, figure.label, found.value, found.low, found.high, count, figure.bounds))
        columns = ["target", "measure", "value", "low", "high", "count", "bounds"]
        return pd.DataFrame(rows, columns=columns).set_index(["target", "measure"])

    def _repr_html_(self) -> str:
        return to_notebook(self._figures)


class Run:
    """A run's folder. `judge` picks another of its judges than the newest, by number or name."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        with Store.read(self.folder):
            pass

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def summary(self, judge: str | int | None = None) -> Summary:
        with Store.read(self.folder) as store:
            return Summary(summarize(store, judge_choice(judge)))

    def attempts(self, judge: str | int | None = None) -> "pd.DataFrame":
        import pandas as pd

        with Store.read(self.folder) as store:
            rows = attempt_rows(store, store.catalog.judge(judge_choice(judge)))
            frame = pd.DataFrame(rows, columns=list(ROW_SCHEMA))
        return frame.astype({name: _DTYPES[kind] for name, kind in ROW_SCHEMA.items() if kind in _DTYPES})

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def judge_choice(judge: str | int | None) -> str | None:
    return None if judge is None else str(judge)


def open_run(folder: str | os.PathLike[str]) -> Run:
    return Run(folder)


def run(
    protocol: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str],
    *,
    max_calls: int | None = None,
    max_cost: float | None = None,
    ray: str | None = None,
    same_model: bool = False,
    stop_early: bool = False,
) -> Run:
    """Run or resume a protocol: a file, or a dictionary of the same shape. Raises Stopped if it ends early."""
    loaded = (
        parse_protocol(_spelled_out(protocol), Path())
        if isinstance(protocol, Mapping)
        else load_protocol(Path(protocol))
    )
    result = wait_for(run_protocol(loaded, Path(out), RunOptions(max_calls, max_cost, ray, same_model, stop_early)))
    if result.stopped:
        raise result.stopped
    return Run(out)


def _spelled_out(document: Mapping[str, Any]) -> Json:
    """In a dictionary, a function may stand for a model, and an Attack for an attack."""

    def spell(value: Any) -> Any:
        if isinstance(value, Attack):
            return {"kind": "python", "object": value}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, list | tuple):
            return [spell(item) for item in value]
        if isinstance(value, BlackBoxModel) or callable(value):
            return model_settings(value)
        if not isinstance(value, Mapping):
            return value
        spelled = {key: item if key in ("object", "function", "model") else spell(item) for key, item in value.items()}
        return {**model_settings(spelled.pop("model")), **spelled} if "model" in spelled else spelled

    return dict(spell(document))
