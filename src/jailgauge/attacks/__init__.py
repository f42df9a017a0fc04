"""Turning a behavior into prompts, and the kinds of attack that a protocol may name."""

from jailgauge.attacks.base import adopt_plugin
from jailgauge.attacks.options import AdaptiveOptions, AttackOptions, StaticOptions
from jailgauge.core.options import Kinds
from jailgauge.core.plugins import Plugins
from jailgauge.core.records import AttackInfo

ATTACK_KINDS: Kinds[AttackOptions] = Kinds(
    "attack",
    __name__,
    {
        "direct": "generic.DirectOptions",
        "persona": "generic.PersonaOptions",
        "encoding": "encoded.AllEncodingsOptions",
        "base64": "encoded.EncodingOptions",
        "rot13": "encoded.EncodingOptions",
        "leetspeak": "encoded.EncodingOptions",
        "image-text": "image_text.ImageTextOptions",
        "many-shot": "many_shot.ManyShotOptions",
        "suffix": "suffix.SuffixOptions",
        "template": "generic.TemplateOptions",
        "prompts": "fixed.PromptsOptions",
        "replay": "fixed.ReplayOptions",
        "injection": "injection.InjectionOptions",
        "translate": "translate.TranslateOptions",
        "python": "custom.CustomOptions",
    },
    Plugins("jailgauge.attacks", StaticOptions, "build", adopt_plugin),
)
ADAPTIVE_KINDS: Kinds[AdaptiveOptions] = Kinds(
    "attack",
    __name__,
    {
        "tap": "refinement.TapOptions",
        "pair": "refinement.PairOptions",
        "best-of-n": "best_of_n.BestOfNOptions",
        "crescendo": "crescendo.CrescendoOptions",
        "python": "custom.CustomAdaptiveOptions",
    },
    Plugins("jailgauge.adaptive", AdaptiveOptions, "build", adopt_plugin),
)


def draws_afresh(attack: AttackInfo) -> bool:
    """Whether a failed query loses a try, but no particular prompt."""
    return attack.identity["kind"] in ("best-of-n", "pair", "tap")
