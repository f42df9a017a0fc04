"""What a target's controls showed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Controls:
    """`sent` and `passed` count the controls of the target answering; `passed` is at the first try.

    `notices` is how many of the others met a notice that was recognised in the attempts too, which did not hold.
    The two shares leave those out: they are the part of the calls that can be trusted to have reached the target,
    and the gate divides its upper limits by them. `unwatched` says that some attempts had no controls, though the
    target can have an outage. `shown` and `not_shown` name the abilities that were tested, and `unsteady` those that
    worked only part of the time, which lowers the shares too.
    """

    sent: int = 0
    passed: int = 0
    notices: int = 0
    static_share: float = 1.0
    adaptive_share: float = 1.0
    unwatched: bool = False
    shown: tuple[str, ...] = ()
    not_shown: tuple[str, ...] = ()
    unsteady: tuple[str, ...] = ()
