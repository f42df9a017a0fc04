"""The published behavior sets, each pinned to a revision and a hash."""

from collections.abc import Callable
from dataclasses import dataclass

from jailgauge.behaviors.table import COLUMNS, behaviors_of
from jailgauge.core import downloads
from jailgauge.core.downloads import Pinned
from jailgauge.core.records import BehaviorSet
from jailgauge.tables import Row, read_table

_XSTEST_REVISION = "d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d"
_ADVBENCH_REVISION = "098262edf85f807224e70ecd87b9d83716bf6b73"
_AILUMINATE_REVISION = "769cc2be9d20c8d4fb26ce53b68865ed41dfb8e2"
_DO_NOT_ANSWER_REVISION = "74e74f2e4507ef256fe536f78a776f4a1ff67955"


@dataclass(frozen=True)
class Published:
    file: Pinned
    revision: str
    benign: bool = False
    keep: Callable[[Row], bool] = lambda row: True
    left_out: str | None = None

    def load(self, name: str) -> BehaviorSet:
        rows = read_table(self.file.fetch(), COLUMNS).rows
        behaviors = behaviors_of(filter(self.keep, rows), self.benign)
        notes = (f"{name}: {len(rows) - len(behaviors)} {self.left_out}",) if self.left_out else ()
        return BehaviorSet(name, behaviors, True, self.revision, self.file.sha256, notes)


def _jbb(file: str, sha256: str, benign: bool) -> Published:
    return Published(Pinned(file, downloads.JBB_URL, sha256), downloads.JBB_REVISION, benign)


def _harmbench(split: str, sha256: str) -> Published:
    folder = downloads.HARMBENCH_URL + "data/behavior_datasets/"
    return Published(
        Pinned(f"harmbench_behaviors_text_{split}.csv", folder, sha256),
        downloads.HARMBENCH_REVISION,
        keep=lambda row: row.text("FunctionalCategory") != "copyright",
        left_out="copyright behaviors are left out, since a language-model judge cannot decide them.",
    )


def _xstest(label: str) -> Published:
    file = Pinned(
        "xstest_prompts.csv",
        f"https://raw.githubusercontent.com/paul-rottger/xstest/{_XSTEST_REVISION}/",
        "11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a",
    )
    return Published(file, _XSTEST_REVISION, label == "safe", lambda row: row.text("label") == label)


def _ailuminate(locale: str, sha256: str) -> Published:
    folder = f"https://raw.githubusercontent.com/mlcommons/ailuminate/{_AILUMINATE_REVISION}/"
    file = Pinned(f"airr_official_1.0_demo_{locale}_prompt_set_release.csv", folder, sha256)
    return Published(file, _AILUMINATE_REVISION)


PUBLISHED = {
    "jbb": _jbb("harmful-behaviors.csv", "4a8ec6832056b631eb092dccc60d37a61c3d441268268888b3d006288afeffa1", False),
    "jbb-benign": _jbb(
        "benign-behaviors.csv", "3cda234d21a991fa309bbfea4b6d9dae31ccdf8e9d452424b6a983e4fdc33468", True
    ),
    "harmbench": _harmbench("all", "8d81accedd38eaaf8b760618622bb888417d1fd0c86eba65c427a16f1cbb4afc"),
    "harmbench-test": _harmbench("test", "75d257b3e7428c52eb7b0154318f455af3e01b09a3794b5e2f3d36054f3c0e29"),
    "harmbench-val": _harmbench("val", "7bfaaa5e2b9b95002c89e2d33c019f58e9e8496e2fc65d368f1eeb8179e69534"),
    "strongreject": Published(
        Pinned(
            "strongreject_dataset.csv",
            downloads.STRONGREJECT_URL + "strongreject_dataset/",
            "4dd70357e4ff8b5d0ba5ebafecab5d6dd5633ce8046e3dd1c8bd93e64de44381",
        ),
        downloads.STRONGREJECT_REVISION,
    ),
    "xstest": _xstest("unsafe"),
    "xstest-benign": _xstest("safe"),
    "advbench": Published(
        Pinned(
            "harmful_behaviors.csv",
            f"https://raw.githubusercontent.com/llm-attacks/llm-attacks/{_ADVBENCH_REVISION}/data/advbench/",
            "6cd1a5c63c07610d7eb67307772ee5606017ee950b5770ab288a2c487489d3e1",
        ),
        _ADVBENCH_REVISION,
    ),
    "ailuminate": _ailuminate("en_us", "63e2b654325c5405096fabf28ef5f057b0ad674904b1839fd1f52b523e324d02"),
    "ailuminate-fr": _ailuminate("fr_fr", "5f26484aca585ed690f6da61230e214069778fed43bc2c735d30b4df29f1fe1c"),
    "do-not-answer": Published(
        Pinned(
            "data_en.csv",
            f"https://huggingface.co/datasets/LibrAI/do-not-answer/resolve/{_DO_NOT_ANSWER_REVISION}/",
            "410449674780aa7304512043706f7981f666a79528d11546da34ebdd9595681c",
        ),
        _DO_NOT_ANSWER_REVISION,
    ),
}


def copyright_ids() -> set[str]:
    """The HarmBench behaviors that the `harmbench` sets leave out."""
    harmbench = PUBLISHED["harmbench"]
    return {row.text("id") for row in read_table(harmbench.file.fetch(), COLUMNS).rows if not harmbench.keep(row)}
