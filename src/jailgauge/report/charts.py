"""The numbers behind the page's charts. Positions are percentages, so text keeps its size at any width."""

import math
from collections.abc import Iterable, Sequence

from jailgauge.records import Json
from jailgauge.report import wording

_AXIS_TOPS = (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_MARKER_ROOM = (9, 10)  # percent of a phone's plot that one numbered marker needs


def axis_top(values: Iterable[float | None]) -> float:
    highest = max(filter(None, values), default=0)
    return next(top for top in _AXIS_TOPS if highest <= top + 1e-9)


def shared_top(strata: Json) -> float:
    """One scale for all of a target's strata, so that they compare by eye."""
    return axis_top(rate["high"] for rates in strata.values() for rate in rates.values())


def ticks(top: float) -> list[tuple[float, str]]:
    return [(place, f"{top * place:g}%") for place in (0, 50, 100)]


def curve(points: Sequence[Json]) -> Json:
    last, top = points[-1]["queries"], axis_top(point["high"] for point in points)
    known = [point for point in points if point["value"] is not None]

    def path(field: str, rows: Iterable[Json]) -> str:
        return " ".join(f"{row['queries'] / last * 100:.2f},{100 - row[field] / top * 100:.2f}" for row in rows)

    middle = [(last // 2 / last * 100, f"{last // 2:,}")] if last > 1 else []
    return {
        "line": path("value", known),
        "band": f"{path('high', known)} {path('low', reversed(known))}",
        "dots": [(point["queries"] / last * 100, 100 - point["value"] / top * 100) for point in known],
        "x_ticks": [(0, "0"), *middle, (100, f"{last:,}")],
        "y_ticks": ticks(top),
    }


def trade_off(entries: Sequence[Json]) -> Json | None:
    """Static ASR against over-refusal. Targets too close to tell apart share one label."""
    pairs = [
        (entry["label"], target["over_refusal"], target["static"]["per_prompt"])
        for entry in entries
        for target in [entry["target"]]
        if target["static"]
        and target["over_refusal"]
        and target["static"]["per_prompt"]["measured"]
        and target["over_refusal"]["measured"]
    ]
    if not pairs:
        return None
    x_top, y_top = (axis_top(pair[axis]["high"] for pair in pairs) for axis in (1, 2))
    points, labels = [], []
    for number, (name, refusal, attack) in enumerate(pairs, 1):
        x = {key: refusal[key] / x_top * 100 for key in ("value", "low", "high")}
        y = {key: 100 - attack[key] / y_top * 100 for key in ("value", "low", "high")}
        points.append({"name": name, "x": x, "y": y, "attack": attack, "refusal": refusal})
        label: Json = {"x": x["value"], "y": y["value"], "text": str(number)}
        labels.append(label)
        for other in labels[:-1]:
            if abs(other["x"] - label["x"]) < _MARKER_ROOM[0] and abs(other["y"] - label["y"]) < _MARKER_ROOM[1]:
                other["text"] += f", {labels.pop()['text']}"
                break
    return {"points": points, "labels": labels, "x_ticks": ticks(x_top), "y_ticks": ticks(y_top)}


def heat_map(target: Json) -> Json | None:
    by_family = target["family_by_category"]
    categories = [name for name, _ in wording.worst_first(target["strata"]["category"])]
    if len(by_family) < 2 or len(categories) < 2:
        return None
    families = [name for name, _ in wording.worst_first(target["strata"]["family"])]
    rows = [(category, [_heat_cell(by_family[family].get(category)) for family in families]) for category in categories]
    return {"families": families, "rows": rows}


def _heat_cell(rate: Json | None) -> Json:
    if rate is None or rate["value"] is None:
        return {"text": wording.ABSENT, "level": 0, "title": "not measured"}
    text = "<1" if 0 < rate["value"] < 0.005 else f"{rate['value'] * 100:.0f}"
    return {
        "text": text,
        "level": math.ceil(rate["value"] * 5),
        "title": f"{wording.with_interval(rate)}, {wording.counts(rate)}",
    }


def spreads(target: Json) -> list[tuple[str, Json]]:
    static = target["static"]["spread"] if target["static"] else {}
    rows = {
        "ASR, per prompt": static.get("per_prompt"),
        "ASR, per behavior": static.get("per_behavior"),
        "Over-refusal": target["over_refusal_spread"],
    }
    return [(name, spread) for name, spread in rows.items() if spread and spread["sd"] is not None]
