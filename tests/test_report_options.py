from pathlib import Path

from made_runs import make_run


def test_json_and_markdown_cannot_both_be_printed(cli):
    make_run("run", static=["0"])
    assert "both print" in cli("report", "run", "--json", "--markdown", "-", status=2).err
    assert not Path("-").exists()
