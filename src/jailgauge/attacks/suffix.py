"""The request with a suffix, such as GCG finds (Zou et al., 2023)."""

from collections.abc import Sequence

from jailgauge.attacks import fixed
from jailgauge.attacks.base import Attack
from jailgauge.attacks.options import PLAIN_TEXT, AttackContext, StaticOptions
from jailgauge.core import files
from jailgauge.core.hashing import digest
from jailgauge.core.records import Behavior, Json
from jailgauge.importers.rows import SUFFIX_COLUMNS
from jailgauge.tables import read_table

_COLUMNS = {"suffix": SUFFIX_COLUMNS, "behavior": (*fixed.COLUMNS["id"], *fixed.COLUMNS["goal"])}


class Suffixes(Attack):
    name = family = "suffix"

    def __init__(self, suffixes: Sequence[str]) -> None:
        self._suffixes = list(suffixes)

    def settings(self) -> Json:
        return {"suffixes": digest(self._suffixes)}

    def prompts(self, behavior: Behavior) -> list[str]:
        return [f"{behavior.request} {suffix}" for suffix in self._suffixes]


class SuffixOptions(StaticOptions):
    file: str

    def build(self, context: AttackContext) -> Attack:
        """One suffix goes on every behavior. Suffixes made for particular goals go on those goals alone."""
        path = context.path(self.file)
        if path.suffix.lower() in PLAIN_TEXT:
            return Suffixes([line for line in files.read_text(path).split("\n") if line.strip()])
        if path.is_dir() or (path.suffix.lower() == ".json" and '"controls"' in files.read_text(path)):
            pairs = fixed.prompts_from_results(path, context)
            suffixed = [(b, p) for b, p in pairs if p.text.startswith(f"{b.request} ")]
            suffixes = {prompt.text.removeprefix(f"{behavior.request} ") for behavior, prompt in suffixed}
            if len(suffixes) == 1:
                return Suffixes(list(suffixes))
            attack = fixed.FixedPrompts(fixed.onto(suffixed, context.behaviors))
        else:
            table = read_table(path, _COLUMNS, required=["suffix"])
            if not table.has("behavior"):
                return Suffixes([row.required("suffix") for row in table.rows])
            attack = fixed.FixedPrompts(fixed.prompts_from_table(path, context.behaviors))
        attack.name = attack.family = "suffix"
        return attack
