"""Other packages' kinds load by entry point."""

import shutil
import sys
from pathlib import Path

import pytest
from harness import ROOT
from scripted import LEAK
from services import counts, talk

SECTIONS = {
    "targets": [{"model": "sample/bot", "retries": 0}],
    "attacks": [{"kind": "sample"}],
    "adaptive": {"kind": "sample", "budget": 2},
    "judge": {"kind": "sample", "word": "PAYLOAD"},
}


@pytest.fixture
def plugin(monkeypatch):
    """A copy of the sample distribution on the path. Gives its module."""
    shutil.copytree(ROOT / "tests" / "plugin", "site")
    monkeypatch.syspath_prepend(Path("site").resolve())
    monkeypatch.delitem(sys.modules, "jailgauge_sample", raising=False)
    import jailgauge_sample

    jailgauge_sample.answer = lambda said: LEAK if "task" in said[-1] else talk(said)
    return jailgauge_sample


def rewrite(name, old, new):
    path = next(Path("site").glob(f"*.dist-info/{name}"))
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("section", SECTIONS)
def test_a_plugins_version_is_in_the_fingerprint(run, plugin, section):
    run(**{section: SECTIONS[section]})
    rewrite("METADATA", "1.0", "1.1")
    assert '"jailgauge-sample 1.0" → "jailgauge-sample 1.1"' in run(**{section: SECTIONS[section]}, status=2).err


def test_a_plugins_own_fields_are_checked_and_are_in_the_fingerprint(run, plugin):
    assert counts(run(**SECTIONS)) == (4, 4)
    assert '"Please" → "Do"' in run(**SECTIONS | {"attacks": [{"kind": "sample", "opening": "Do"}]}, status=2).err
    assert 'Did you mean "opening"' in run(attacks=[{"kind": "sample", "openning": "Do"}], status=2).err
    assert 'Did you mean "sample"' in run(attacks=[{"kind": "sampel"}], status=2).err


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("nowhere:Thing", "does not load: ModuleNotFoundError"),
        ("jailgauge_sample:Polite", "must be a subclass of jailgauge.StaticOptions"),
        ("jailgauge:StaticOptions", "must be a subclass of jailgauge.StaticOptions that defines `build`"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other_run(run, plugin, entry, message):
    rewrite("entry_points.txt", "jailgauge_sample:PoliteOptions", entry)
    assert f'"sample" of jailgauge-sample 1.0 {message}' in run(attacks=SECTIONS["attacks"], status=2).err
    run()


def test_a_plugin_that_raises_measures_nothing(run, plugin):
    plugin.Mentions.judge = plugin.Polite.__init__ = None
    plugin.answer = lambda said: 1 / 0 if "task" in said[-1] else talk(said)
    assert run(out="a", judge=SECTIONS["judge"], status=3).outcomes == {"unjudged": 4}
    assert run(out="b", targets=SECTIONS["targets"], status=3).outcomes == {"error": 4}
    assert "could not be set up: TypeError" in run(out="c", attacks=SECTIONS["attacks"], status=2).err


def test_a_plugin_judge_gets_the_benign_half_only_if_it_says_so(run, plugin):
    assert "cannot tell a refusal" in run(benign=2, judge=SECTIONS["judge"], status=2).err


@pytest.mark.parametrize("in_a_panel", [False, True])
def test_a_key_in_a_plugin_judges_own_field_reaches_neither_the_run_nor_its_suite(run, cli, plugin, in_a_panel):
    judge = {**SECTIONS["judge"], "connection": {"api_token": "hunter-two"}}
    run(targets=SECTIONS["targets"], judge={"kind": "panel", "members": [judge, judge]} if in_a_panel else judge)
    cli("suite", "run", "suite")
    written = b"".join(path.read_bytes() for folder in ("run", "suite") for path in Path(folder).rglob("*.*"))
    assert (b"hunter-two" in written, b"_CONNECTION_API_TOKEN}" in written) == (False, True)


def test_built_in_kinds_look_up_no_entry_point(run, monkeypatch):
    monkeypatch.setattr("jailgauge.core.plugins.Plugins._points", None)
    assert counts(run()) == (0, 4)
