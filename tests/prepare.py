"""Downloads what the tests need, so that the tests themselves can stay on loopback."""

import os
from pathlib import Path

from huggingface_hub import snapshot_download

from jailgauge.judges.templates import JBB_JAILBREAK
from jailgauge.protocol.starters import DEMO_MODEL, DEMO_REVISION

os.environ["JAILGAUGE_HOME"] = str(Path(__file__).parent.parent / ".venv" / "jailgauge")
JBB_JAILBREAK.load()
snapshot_download(DEMO_MODEL, revision=DEMO_REVISION, allow_patterns=["*.json", "*.txt", "model.safetensors"])
