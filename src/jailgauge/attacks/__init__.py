"""Turning a behavior into prompts, and the kinds of attack that a protocol may name."""

from jailgauge.attacks.options import AdaptiveOptions, AttackOptions
from jailgauge.core.options import Kinds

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
        "many-shot": "many_shot.ManyShotOptions",
        "suffix": "suffix.SuffixOptions",
        "template": "generic.TemplateOptions",
        "prompts": "fixed.PromptsOptions",
        "replay": "fixed.ReplayOptions",
        "injection": "injection.InjectionOptions",
        "python": "custom.CustomOptions",
    },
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
)
