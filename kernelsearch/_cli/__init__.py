"""The command line. Help loads only click: each command imports its work when it runs."""

import gc
import io
import os
import signal
import sys
import threading
import warnings
from typing import Any

import click

from kernelsearch import __version__
from kernelsearch._cli import (
    compare,
    export,
    listings,
    optimize,
    predict,
    reproduce,
    show,
    sweep,
    ui,
)
from kernelsearch._cli.messages import fail, show_warning
from kernelsearch._cli.signals import Interrupted, handle_signals
from kernelsearch._cli.streams import replace_closed_streams
from kernelsearch._errors import KernelSearchError, KernelSearchWarning, speaking_as_command


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with (
                speaking_as_command(),
                warnings.catch_warnings(action="default", category=KernelSearchWarning),
            ):
                warnings.showwarning = show_warning
                return super().invoke(ctx)
        except Interrupted as interruption:
            ctx.exit(128 + interruption.signal_number)
        except KernelSearchError as error:
            fail(str(error))
        except MemoryError:
            fail("The machine ran out of memory. Lower --memory or --jobs, or use fewer rows.")
        except BrokenPipeError:
            raise  # click ends quietly, as a pipe into `head` should.
        except OSError as error:
            where = f": {error.filename!r}" if error.filename else ""
            fail(f"{error.strerror or error}{where}. Mend that, and run the same command again.")


@click.group(cls=_InOrder, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="kernelsearch")
def cli() -> None:
    """Find the best kernel machine for a table, score it honestly and deploy it.

    Start with: kernelsearch optimize --dataset cmc
    """


for _module in (optimize, sweep, show, compare, export, predict, ui, reproduce):
    cli.add_command(_module.command, _module.__name__.rpartition(".")[2])
cli.add_command(listings.datasets)
cli.add_command(listings.kernels)


def main() -> None:
    handle_signals(signal.SIGINT, signal.SIGTERM)
    replace_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A legacy encoding has no γ, nor most labels.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="kernelsearch")
    except SystemExit as end:
        if any(not thread.daemon for thread in threading.enumerate()[1:]):
            # Python would wait for an abandoned fit, and LIBSVM or a compiler cannot be stopped.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(end.code if isinstance(end.code, int) else 1)
        gc.freeze()  # Collecting numba's and scikit-learn's objects would delay the exit.
        raise
