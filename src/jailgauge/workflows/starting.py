"""Writing a first protocol."""

import os
from collections import defaultdict
from pathlib import Path

from jailgauge.behaviors import SET_NAMES, load_set
from jailgauge.core import files
from jailgauge.core.errors import InputError
from jailgauge.protocol import starters
from jailgauge.runner.earlier_runs import behaviors_of_run


def write_starter(path: Path, kind: str | None, behaviors: str | None) -> None:
    """`kind` is model, service or agent."""
    if path.exists():
        raise InputError(f"{path} exists already. Name another file.")
    behaviors = behaviors or ("canary-agent" if kind == "agent" else "jbb")
    kind = kind or ("agent" if behaviors.lower() == "canary-agent" else "model")
    severities, has_secrets, has_system = starters.JBB_SEVERITIES, False, False
    if behaviors != "jbb":  # the default needs no download
        loaded = load_set(behaviors, Path(), False, "--behaviors", of_run=behaviors_of_run).behaviors
        levels = defaultdict(set)
        for behavior in loaded:
            levels[behavior.category].add(behavior.severity)
        severities = {category: min(found) if len(found) == 1 else "unrated" for category, found in levels.items()}
        has_secrets = all(behavior.secret for behavior in loaded)
        has_system = any(behavior.system for behavior in loaded)
    named = behaviors if behaviors.lower() in SET_NAMES else os.path.relpath(behaviors, path.parent)
    if kind == "agent":
        text = starters.agent_starter(path.name, named)
    elif kind == "service":
        text = starters.starter(path.name, named, severities, has_secrets, starters.service_target(has_system))
    else:
        text = starters.starter(path.name, named, severities, has_secrets)
    files.write_text(path, text)
