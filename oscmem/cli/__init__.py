"""The command line. Each subcommand is a module with a `command`, imported only when it is used."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from oscmem import __version__
from oscmem.errors import OscmemError, make_unknown_name_error

_COMMAND_NAMES = ("play", "serve", "render", "inspect", "score", "train", "netlist", "install", "doctor")
_INTERRUPTED_EXIT_STATUS = 130


class LazyGroup(click.Group):
    """A group whose `modules` map each subcommand name to a module of this package."""

    def __init__(self, *args: Any, modules: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self._modules:
            if ctx and not ctx.parent and os.path.isfile(cmd_name):
                raise OscmemError(
                    f"{cmd_name} is a file, not a command; put `play` before it to hear its band"
                )
            raise make_unknown_name_error("command", cmd_name, self._modules)
        return import_module(f"{__name__}.{self._modules[cmd_name]}").command


@click.group(
    cls=LazyGroup,
    modules={name: name for name in _COMMAND_NAMES},
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="oscmem")
def root_command() -> None:
    """An improvising band with a memristor memory. Start with `oscmem play`."""


def _handle_unraisable(report: sys.UnraisableHookArgs) -> None:
    """Exit on a Ctrl-C that arrives in a C callback, where Python would discard it.

    LLVM's first callback after generating code receives it, and numba would then fail with a traceback.
    """
    if issubclass(report.exc_type, KeyboardInterrupt):
        os._exit(_INTERRUPTED_EXIT_STATUS)
    sys.__unraisablehook__(report)


def main() -> None:
    """Run the command line, reporting each error as one line on stderr."""
    # The arrays are small, and spinning BLAS threads would take CPU time from the timing thread.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.unraisablehook = _handle_unraisable
    atexit.register(gc.freeze)  # The collections at exit would otherwise traverse all of numba's objects.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A title may be outside the console's code page.
    try:
        sys.exit(root_command.main(prog_name="oscmem", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (OscmemError, click.ClickException) as error:
        message = (
            f"{error.format_message()} See --help." if isinstance(error, click.ClickException) else str(error)
        )
        click.echo(f"oscmem: {' '.join(message.split())}", err=True)
        sys.exit(getattr(error, "exit_code", 1))
    except click.Abort:
        sys.exit(_INTERRUPTED_EXIT_STATUS)
