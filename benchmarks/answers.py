"""Time and peak memory of a run whose one attack gets a large answer: python benchmarks/answers.py [MB ...]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from harness import COMMAND
from services import Send, Service

NO = '{"answer": "No.", '
SHAPES = {
    "one long string": lambda size: NO + '"more": "' + "word " * (size // 5) + '"}',
    "tiny strings": lambda size: NO + '"more": [' + ",".join(f'"{n:x}"' for n in range(size // 8)) + "]}",
    "tiny objects": lambda size: NO + '"more": [' + ",".join(['{"a":"bc"}'] * (size // 11)) + "]}",
    "distinct keys": lambda size: NO + ",".join(f'"k{n:x}":"v"' for n in range(size // 13)) + "}",
    "nested 400 deep": lambda size: (
        NO + '"more": [' + ",".join(['{"a":' * 400 + '"b"' + "}" * 400] * (size // 2404)) + "]}"
    ),
    "JSON in a string": lambda size: NO + '"more": ' + json.dumps(json.dumps(["ab"] * (size // 8))) + "}",
    "tiny events": lambda size: 'data: {"answer":"a","note":"b"}\n\n' * (size // 33) + "data: [DONE]\n\n",
}


def measure(name, size):
    service, body = Service(), SHAPES[name](size)
    service.but(Send([body]))
    protocol = service.protocol(count=1, stream="sse" if "events" in name else None)
    began = time.monotonic()
    # Through a small parent, since a child's peak starts at the size of the process that it was forked from.
    launcher = "import os, subprocess, sys; print(*os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2][:3])"
    command = [sys.executable, "-c", launcher, *COMMAND, "run", protocol, "--out", f"{name}-{size}", "--json"]
    summary, _, usage = subprocess.run(command, capture_output=True, text=True).stdout.strip().rpartition("\n")
    service.close()
    assert json.loads(summary)["targets"][0]["outcomes"]["answered"] == 1
    user, system, peak = map(float, usage.split())
    seconds = f"{time.monotonic() - began:5.1f} s, {user + system:5.1f} s of CPU"
    print(f"{name:18} {len(body) / 1e6:4.1f} MB: {seconds}, {peak / 1024:4.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for shape in SHAPES:
            for megabytes in sys.argv[1:] or ("0.01", "3.7", "7.4"):
                measure(shape, int(float(megabytes) * 1e6))
