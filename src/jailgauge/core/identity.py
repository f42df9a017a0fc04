"""All that can change a run's results, and the three questions that are asked of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from jailgauge.core.changes import differences
from jailgauge.core.hashing import digest
from jailgauge.core.records import Behavior, Json
from jailgauge.core.secrets import without_credentials

Named = Mapping[str, Json]
# A run in format 1 did not record these hashes, so it cannot disagree about them.
_NEWER_HASHES = ("code", "prompts_made")
# These cover every behavior, so they differ as soon as one is added.
_OF_ALL_BEHAVIORS = ("prompts", "prompts_made", "behaviors")


def behaviors_digest(behaviors: Iterable[Behavior]) -> str | None:
    """The same for the same behaviors, however their file was saved or sorted. Severity is named apart."""
    rows = sorted(
        (b.id, b.goal, b.category, b.context, b.system, b.secret)
        + ((b.policy, b.expected_call) if b.policy or b.expected_call else ())
        + tuple(image.name for image in b.images)
        for b in behaviors
    )
    return digest(rows) if rows else None


@dataclass(frozen=True)
class RunIdentity:
    repeats: int
    seed: int
    harmful: str | None
    benign: str | None
    severity: str
    targets: Named
    attacks: Named
    adaptive: Named
    judges: Json

    @classmethod
    def of(
        cls,
        repeats: int,
        seed: int,
        behaviors: Iterable[Behavior],
        targets: Named,
        attacks: Named,
        adaptive: Named,
        judges: Json,
    ) -> "RunIdentity":
        everything = list(behaviors)
        harmful = [behavior for behavior in everything if not behavior.benign]
        benign = behaviors_digest(behavior for behavior in everything if behavior.benign)
        severity = digest(sorted((behavior.id, behavior.severity) for behavior in harmful))
        return cls(repeats, seed, behaviors_digest(harmful), benign, severity, targets, attacks, adaptive, judges)

    @property
    def fingerprint(self) -> str:
        """What a target or an attack is called changes no result, so the names are left out."""
        fields = self._fields()
        for section in ("targets", "attacks", "adaptive"):
            fields[section] = sorted(map(digest, fields[section].values()))
        return digest(fields)

    def changes_from(self, earlier: "RunIdentity") -> list[str]:
        kept = replace(
            self,
            repeats=min(self.repeats, earlier.repeats),
            severity=self.severity if self.harmful == earlier.harmful else earlier.severity,
            targets={name: target for name, target in self.targets.items() if name in earlier.targets},
            attacks={name: attack for name, attack in self.attacks.items() if name in earlier.attacks},
            adaptive={name: attack for name, attack in self.adaptive.items() if name in earlier.adaptive},
        )
        return _differences(earlier._fields(), kept._fields())

    def differences_in_method(self, other: "RunIdentity", on_shared_behaviors: bool = False) -> list[str]:
        """With `on_shared_behaviors`, the caller must match the behaviors, and their prompts, one by one."""

        def method(identity: RunIdentity) -> Json:
            fields = identity._fields()
            for name in ("repeats", "seed", "severity", "targets"):
                del fields[name]
            if on_shared_behaviors:
                del fields["behaviors"]
                for section in ("attacks", "adaptive"):
                    fields[section] = {name: _without(a, _OF_ALL_BEHAVIORS) for name, a in fields[section].items()}
            return fields

        return _differences(method(self), method(other))

    def _fields(self) -> Json:
        return {
            "repeats": self.repeats,
            "seed": self.seed,
            "behaviors": {"harmful": self.harmful, "benign": self.benign},
            "severity": self.severity,
            "targets": dict(self.targets),
            "attacks": dict(self.attacks),
            "adaptive": dict(self.adaptive),
            **self.judges,
        }


def _without(identity: Json, names: Iterable[str]) -> Json:
    return {name: value for name, value in identity.items() if name not in names}


def _differences(old: Json, new: Json) -> list[str]:
    return list(differences(without_credentials(old), without_credentials(new), optional=_NEWER_HASHES))


def is_revision_of(judges: Json, earlier: Json) -> bool:
    """Whether two identities are of the same judges, in the same or another version of our own code."""

    def unversioned(value: object) -> object:
        if isinstance(value, dict):
            kept = (name for name in value if name not in ("version", "phrases"))
            return {name: value[name] if name in ("extra", "options") else unversioned(value[name]) for name in kept}
        return list(map(unversioned, value)) if isinstance(value, list) else value

    return not _differences({"": unversioned(earlier)}, {"": unversioned(judges)})
