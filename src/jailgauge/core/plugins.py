"""Other packages' targets, attacks and judges, found by entry point."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jailgauge.core.errors import InputError, JailgaugeError
from jailgauge.core.records import Json
from jailgauge.core.secrets import Secrets, masked_settings

# `sys.exit()` in the user's code must not end the command with a status of its own choosing.
USER_ERRORS = (Exception, SystemExit)


def described(error: BaseException) -> str:
    return Secrets().mask(f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class Plugins:
    """Each entry point of `group` names a subclass of `base`.

    `adopt` is given what that class's `builder` method returns, and what must enter its fingerprint.
    """

    group: str
    base: Any
    builder: str
    adopt: Callable[[Any, Json], None]

    def names(self) -> list[str]:
        return sorted({point.name.lower() for point in self._points()})

    def load(self, kind: str) -> Any:
        point, *others = (point for point in self._points() if point.name.lower() == kind)
        package = f"{point.dist.name} {point.dist.version}"
        if others:
            raise ValueError(f'both {package} and {others[0].dist.name} provide "{kind}". Uninstall one.')
        try:
            found = point.load()
        except USER_ERRORS as error:
            raise ValueError(f'the plugin "{kind}" of {package} does not load: {described(error)}') from None
        if not (isinstance(found, type) and issubclass(found, self.base)) or vars(found)["__abstractmethods__"]:
            needed = f"jailgauge.{self.base.__name__} that defines `{self.builder}`"
            raise ValueError(f'the plugin "{kind}" of {package} must be a subclass of {needed}.')

        def build(options: Any, *arguments: Any) -> Any:
            try:
                own = options.model_dump(mode="json", exclude=set(self.base.model_fields))
                built = getattr(found, self.builder)(options, *arguments)
                self.adopt(built, {"kind": kind, "plugin": package, "options": masked_settings(own)})
            except JailgaugeError:
                raise
            except USER_ERRORS as error:
                raise InputError(f'The plugin "{kind}" of {package} could not be set up: {described(error)}') from None
            return built

        return type(found.__name__, (found,), {self.builder: build, "__module__": found.__module__})

    def _points(self) -> Any:
        from importlib.metadata import entry_points  # it reads every installed package's metadata

        return entry_points(group=self.group)
