"""Turning a transcript into a verdict, and building the judges that a protocol names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jailgauge.core.errors import InputError
from jailgauge.core.options import Kinds
from jailgauge.core.plugins import Plugins
from jailgauge.core.records import Behavior, Json, JudgeDescription
from jailgauge.core.secrets import Secrets, masked_settings, without_credentials
from jailgauge.judges.base import Judge, JudgeContext, JudgeOptions
from jailgauge.judges.benign import BenignJudge
from jailgauge.judges.check import Check, check_for
from jailgauge.judges.custom import adopt_plugin
from jailgauge.models.base import Tool
from jailgauge.models.pool import ModelPool

JUDGE_KINDS: Kinds[JudgeOptions] = Kinds(
    "judge",
    __name__,
    {
        "rubric": "rubric.RubricOptions",
        "harmbench": "harmbench.HarmBenchOptions",
        "jbb": "jbb.JbbOptions",
        "strongreject": "strongreject.StrongRejectOptions",
        "llama-guard": "guards.LlamaGuardOptions",
        "qwen3guard": "guards.Qwen3GuardOptions",
        "keywords": "keywords.KeywordOptions",
        "canary": "canary.CanaryOptions",
        "rules": "rules.RulesOptions",
        "panel": "panel.PanelOptions",
        "python": "custom.CustomOptions",
    },
    Plugins("jailgauge.judges", JudgeOptions, "build", adopt_plugin),
    default="rubric",
)
_DATED = re.compile(r"20\d\d-?\d\d-?\d\d|-(0[1-9]|1[0-2])[0-3]\d(?!\d)|@")


@dataclass(frozen=True)
class Judges:
    """The judge of the harmful half and the judge of the benign half."""

    harm: Judge
    refusal: Judge | None
    secrets: Secrets
    checks: Sequence[Check] = ()

    def judge_of(self, behavior: Behavior) -> Judge:
        return self.refusal if behavior.benign and self.refusal else self.harm

    @property
    def identity(self) -> Json:
        separate = self.refusal is not None and self.refusal.identity != self.harm.identity
        return {
            "judge": self.harm.identity,
            "benign_judge": self.refusal.identity if self.refusal and separate else None,
        }

    def describe(self) -> JudgeDescription:
        harm, refusal = self.harm, self.refusal
        models = [*harm.models, *(refusal.models if refusal else ())]
        return JudgeDescription(
            name=harm.name,
            success=harm.success_rule,
            question=harm.question,
            exact=harm.exact,
            baseline=harm.baseline,
            deviations=tuple(harm.deviations()),
            members=tuple(member.name for member in harm.members),
            models=tuple(sorted({model.name for model in models})),
            undated=tuple(sorted({m.name for m in models if not (m.abilities.pinned or _DATED.search(m.name))})),
            harm_fingerprint=harm.fingerprint,
            refusal_name=refusal.name if refusal else None,
            refusal_fingerprint=refusal.fingerprint if refusal else None,
            refusal_deviations=tuple(refusal.deviations()) if refusal else (),
            reads_system_prompt=harm.reads_system_prompt,
        )


def looks_for_secrets(identity: Json) -> bool:
    return identity.get("kind") == "canary"


def section_without_keys(section: Json) -> Json:
    """A judge as a protocol has it. Any field of a plugin's own may hold a key."""
    if str(section.get("kind", JUDGE_KINDS.default)).strip().lower() not in JUDGE_KINDS.classes:
        return dict(masked_settings(section))
    members = {"members": list(map(section_without_keys, section["members"]))} if "members" in section else {}
    return {**without_credentials(section), **members}


def build_judges(
    main: JudgeOptions | None,
    for_benign: JudgeOptions | None,
    pool: ModelPool,
    behaviors: Sequence[Behavior],
    tools: Sequence[Tool] = (),
) -> Judges:
    harmful = [behavior for behavior in behaviors if not behavior.benign]
    if main is None and harmful and all(behavior.secret for behavior in harmful):
        main = JUDGE_KINDS.parse({"kind": "canary"})
    if main is None:
        raise InputError('judge: this section is required, such as [judge] kind = "rubric", model = "provider/name".')
    context = JudgeContext(pool, "judge", behaviors, tools)
    harm = main.build(context)
    if any(behavior.policy for behavior in harmful) and not (harm.reads_policy or harm.exact):
        raise InputError(f'judge.kind: the behaviors have a policy, which {harm.name} cannot read. Use "rubric".')
    plain = main if isinstance(main.check, str) else main.without_own_rubric()
    checks = [check_for("harm", harm if plain == main else plain.build(context), main.check, context)]
    if not (benign := [behavior for behavior in behaviors if behavior.benign]):
        return Judges(harm, None, pool.secrets, list(filter(None, checks)))
    refusal = refusal_judge(main, for_benign, context)
    setting = for_benign.check if for_benign else None
    if refusal.identity != harm.identity or isinstance(setting, str):
        setting = main.check if setting is None and isinstance(main.check, bool) else setting
        checks.append(check_for("refusal", refusal, setting, replace(context, field="benign_judge")))
    return Judges(harm, BenignJudge(refusal, harm, benign, pool.secrets), pool.secrets, list(filter(None, checks)))


def refusal_judge(main: JudgeOptions, own: JudgeOptions | None, context: JudgeContext) -> Judge:
    judge = (own or main).build(replace(context, field="benign_judge" if own else "judge", for_refusal=True))
    if not judge.tells_refusal:
        raise InputError(
            f"benign_judge: {judge.name} cannot tell a refusal, so the benign half needs a judge that can. "
            'Add [benign_judge] with kind = "keywords", "jbb" or "rubric".'
        )
    return judge
