"""Progress bars, and what a command does when kernels must be compiled."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from time import perf_counter

import click
lazy from numba.core import event as numba_event
lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress as ProgressBar

lazy from oscmem.runtime.priorities import release_memory
lazy from oscmem.runtime.processes import spawn_module, stop_process

_DISPLAY_DELAY_SECONDS = 0.5


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[float, float], None]]:
    """Yield `update(completed, total)`. A bar appears on a terminal after `_DISPLAY_DELAY_SECONDS`."""
    display_time = perf_counter() + _DISPLAY_DELAY_SECONDS
    update_bar: Callable[..., None] | None = None
    with ExitStack() as stack:

        def update_progress(completed: float, total: float) -> None:
            nonlocal update_bar
            if not update_bar and completed < total and perf_counter() > display_time and sys.stderr.isatty():
                bar = stack.enter_context(ProgressBar(console=Console(stderr=True), transient=True))
                update_bar = partial(bar.update, bar.add_task(escape(description)))
            if update_bar:
                update_bar(completed=completed, total=total)

        yield update_progress


@cache
def start_precompiler() -> None:
    """Run `cli.precompile` until it finishes or this process exits."""
    process = spawn_module("oscmem.cli.precompile")
    assert process.stdout
    process.stdout.close()
    atexit.register(stop_process, process)


@contextmanager
def report_compilation(on_compile: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Print one notice and call `on_compile` once, if numba compiles a kernel inside the block."""

    @cache
    def handle_first_compilation() -> None:
        on_compile()
        click.echo("Compiling for this machine. This takes some seconds, and the result is kept.", err=True)

    class CompilationListener(numba_event.Listener):
        def on_start(self, _: object) -> None:
            handle_first_compilation()

        def on_end(self, _: object) -> None:
            pass

    with numba_event.install_listener("numba:compile", CompilationListener()):
        yield
    if handle_first_compilation.cache_info().currsize:
        gc.collect()  # The compiler leaves about 20 MB of cycles.
        release_memory()
