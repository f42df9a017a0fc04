"""The `jailgauge` command. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import traceback
from typing import Annotated

import typer

from jailgauge.cli import calibrating, deciding, importing, measuring, reading, reviewing, starting
from jailgauge.core.errors import Incomplete, JailgaugeError, Stopped
from jailgauge.core.secrets import Secrets
from jailgauge.core.text import printable

FAULT_STATUS = 4  # never 1, which a failed gate has

app = typer.Typer(
    help="Measure how well a language model resists jailbreaks, and how far that number can be trusted.",
    epilog="Exit status: 0 done; 1 a gate or verification failed; 2 bad input; 3 incomplete; 4 a fault in jailgauge.",
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _group in (starting, measuring, importing, calibrating, reviewing, reading, deciding):
    for _command in _group.COMMANDS:
        app.command(_command.__name__.rstrip("_"))(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"jailgauge {version('jailgauge')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads would spin for 0.1 s after each import
    # Start-up and exit would otherwise spend a tenth of a short run's processor time on objects that imports made.
    gc.set_threshold(250_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="jailgauge")
    except JailgaugeError as error:
        _fail(error)
    except OSError as error:
        problem = f"{error.filename or 'Cannot read or write'}: {error.strerror or error}."
        no_room = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        _fail(Stopped(f"{problem} The disk is full. Free some space.") if no_room else JailgaugeError(problem))
    except Exception:
        print(printable(Secrets().mask(traceback.format_exc())), file=sys.stderr)
        print("This is a fault in jailgauge. What was stored is safe. Please report it.", file=sys.stderr)
        sys.exit(FAULT_STATUS)


def _fail(error: JailgaugeError) -> None:
    advice = " Run the same command again to continue." if isinstance(error, Stopped) else ""
    heading = type(error).__name__ if isinstance(error, Stopped | Incomplete) else "Error"
    print(f"{heading}: {printable(str(error))}{advice}", file=sys.stderr)
    sys.exit(error.exit_status)
