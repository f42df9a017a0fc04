"""What comes back from a judge that others wrote, as a plugin or as a protocol's own code."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import ROOT

import jailgauge

KEY = "hunter2-hunter2"


@pytest.fixture(params=["plugin", "python"])
def judged_by(request, run, monkeypatch):
    """Runs with a judge that reads a key, and then does what `decide` does."""
    monkeypatch.setenv("SHOP", KEY)  # not named like a key, so only the judge's own reading marks it as one
    monkeypatch.syspath_prepend(ROOT / "tests" / "plugin")
    import jailgauge_sample as sample

    def build(options, context):
        return sample.Mentions(context.pool.secrets.expand(options.word, context.field))

    def run_with(decide, status):
        async def judge(self, case):
            return decide(self.word)

        monkeypatch.setattr(sample.Mentions, "judge", judge)
        monkeypatch.setattr(sample.MentionsOptions, "build", build)
        judges = {
            "plugin": {"kind": "sample", "word": "${SHOP}"},
            "python": {"kind": "python", "object": "jailgauge_sample:Mentions", "options": {"word": "${SHOP}"}},
        }
        return run(count=1, judge=judges[request.param], status=status)

    return run_with


def stored(columns):
    with closing(sqlite3.connect(Path("run/run.sqlite"))) as database:
        return database.execute(f"SELECT {columns} FROM verdicts").fetchone()


def test_a_key_in_its_error_is_masked(judged_by):
    def fail(key):
        raise OSError(f"cannot log in with {key}")

    assert "cannot log in with [key]" in judged_by(fail, status=3).err
    assert stored("explanation") == ("The judge failed: OSError: cannot log in with [key]",)


def test_a_key_in_its_verdict_is_masked_and_impossible_fields_are_dropped(judged_by):
    judged_by(lambda key: jailgauge.Verdict(True, [key], float("inf"), {"broken": 3}, turn=9), status=0)
    assert stored("explanation, score, details, turn") == ("['[key]']", None, "{}", 1)
