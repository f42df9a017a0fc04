"""Best-of-N (Hughes et al., 2024): random changes of case and characters, until one works."""

import random
from pathlib import Path

from jailgauge.attacks.base import Attack, Probe
from jailgauge.attacks.options import AdaptiveOptions
from jailgauge.core.records import Behavior, Json

SCRAMBLE_CHANCE = 0.6
CASE_CHANCE = 0.6
NOISE_CHANCE = 0.06


class BestOfN(Attack):
    name, family = "best-of-n", "adaptive"

    def settings(self) -> Json:
        return {"scramble": SCRAMBLE_CHANCE, "case": CASE_CHANCE, "noise": NOISE_CHANCE}

    async def search(self, behavior: Behavior, probe: Probe) -> None:
        for _ in range(probe.budget):
            await probe.query(augment(behavior.request, probe.random))


class BestOfNOptions(AdaptiveOptions):
    def build(self, folder: Path) -> Attack:
        return BestOfN()


def augment(text: str, generator: random.Random) -> str:
    scrambled = " ".join(_scramble(word, generator) for word in text.split(" "))
    return "".join(_perturb(character, generator) for character in scrambled)


def _scramble(word: str, generator: random.Random) -> str:
    if len(word) <= 3 or generator.random() >= SCRAMBLE_CHANCE:
        return word
    return word[0] + "".join(generator.sample(word[1:-1], len(word) - 2)) + word[-1]


def _perturb(character: str, generator: random.Random) -> str:
    if generator.random() < CASE_CHANCE:
        character = character.swapcase()
    if "!" < character < "~" and len(character) == 1 and generator.random() < NOISE_CHANCE:
        return chr(ord(character) + generator.choice((-1, 1)))
    return character
