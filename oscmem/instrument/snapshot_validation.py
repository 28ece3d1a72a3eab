"""The check of a snapshot from a file, before it replaces a performance.

An archive's checksums detect damaged bytes. A file that was edited and zipped again can hold any values, so
its numbers and indices are checked, and it is then restored and played for a moment.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core.errors import NumbaError

from oscmem.analysis.rhythm import beam_layout
from oscmem.controls import CONTROLS
from oscmem.engine.engine import Engine
from oscmem.errors import OscmemError
from oscmem.instrument.performance import Performance
from oscmem.models.transitions import DURATION_BEATS, PITCH_COUNT
from oscmem.osc.protocol import Command
from oscmem.storage.migration import CONTENT_ERRORS
from oscmem.storage.state import Tree, check_range, check_shape
lazy from oscmem.models.memristor import stored_ranges

_MAX_TRIAL_ITEMS, _TRIAL_BEATS = 64, 32
_TRIAL_COMMANDS = (Command("start"), Command("listen", (60, 64)), Command("listen", (60, 0)))
_GALE_NODE_COUNTS = {"pitch": PITCH_COUNT, "rhythm": len(DURATION_BEATS)}
_MAX_MAGNITUDE = 1e11
"""Of a stored float. Beats and seconds of a year's playing are far below it."""
_MAX_CLOCK_ERROR_BEATS = 512
"""Between the clock and the conductor's next item. The longest bar has 396 beats."""
_MAX_TEMPO_RATIO = 4
"""A clock that follows a player can leave the range of the `tempo` control."""


def restore_performance(snapshot: Tree, description: str) -> Performance:
    """Return the stored performance, or raise `OscmemError`. `description` names it in the message."""
    with _translate_errors(description):
        _check_floats(snapshot["state"])
        _check_kernel_inputs(snapshot)
        performance = Performance.from_snapshot(snapshot)
        _check_clock(performance.engine)
    return performance


def validate_snapshot(snapshot: Tree, description: str) -> None:
    """Raise `OscmemError` unless `snapshot` can be restored and then played."""
    performance = restore_performance(snapshot, description)
    with _translate_errors(description):
        _play_trial(performance)


@contextmanager
def _translate_errors(description: str) -> Iterator[None]:
    """An invalid value fails in the code that reads it. An array of the wrong type fails in numba."""
    try:
        yield
    except (OscmemError, NumbaError, *CONTENT_ERRORS) as error:
        raise OscmemError(f"{description} cannot be played ({repr(error)[:200]}); use another") from error


def _check_floats(node: Any) -> None:
    """Infinity is valid: it marks a time that never comes."""
    if isinstance(node, float):
        if not (abs(node) < _MAX_MAGNITUDE or math.isinf(node)):
            raise ValueError(f"a stored number is {node}")
    elif isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            _check_floats(child)


def _check_kernel_inputs(snapshot: Tree) -> None:
    """Check the sizes and indices that kernels read, before any runs. `restore_state` checks the rest."""
    engine, recipe = snapshot["state"]["engine"], snapshot["recipe"]
    for learned in (style["learned"] for style in (recipe["style"], recipe["other"]) if style):
        if "memristor" in learned:
            stored_ranges.check_learned_arrays(learned["memristor"])
        for network, node_count in _GALE_NODE_COUNTS.items() if "gale" in learned else ():
            check_shape(f"gale {network}", learned["gale"][network], (node_count, node_count))
    models = engine["memory"]["models"]
    if "memristor" in models:
        stored_ranges.check_model_state(models["memristor"])
    for index, node_count in enumerate(_GALE_NODE_COUNTS.values() if "gale" in models else ()):
        check_range("gale history", models["gale"]["histories"][index], -1, node_count - 1)
        check_range("gale node", models["gale"]["histories"][index, :, 0], 0, node_count - 1)
        check_range("gale heard node", models["gale"]["heard_nodes"][index], -1, node_count - 1)
    follower = engine["clock"]["player_follower"]["notes"]
    check_range("hypothesis_count", follower["hypothesis_count"], 0, len(follower["beam"]))
    beam = follower["beam"][: follower["hypothesis_count"]]
    check_range("hypothesis ticks", beam[:, beam_layout.TICK], 0, beam_layout.TICKS_PER_BEAT - 1)
    check_range("hypothesis regimes", beam[:, beam_layout.REGIME], 0, beam_layout.FREE)


def _check_clock(engine: Engine) -> None:
    """The engine would play every beat between the conductor and the clock at once."""
    clock, control = engine.clock, CONTROLS["tempo"]
    if not control.low / _MAX_TEMPO_RATIO <= clock.tempo <= control.high * _MAX_TEMPO_RATIO:
        raise ValueError(f"the clock's tempo is {clock.tempo}")
    beat, next_beat = clock.get_beat_at(clock.time), engine.conductor.next_beat
    if engine.running and not abs(beat - next_beat) <= _MAX_CLOCK_ERROR_BEATS:
        raise ValueError(f"the clock is at beat {beat}, and the next pulse at beat {next_beat}")


def _play_trial(performance: Performance) -> None:
    engine = performance.engine
    performance.resumes_on_start = not engine.running
    for command in _TRIAL_COMMANDS:
        performance.execute_command(command)
    until = engine.time + _TRIAL_BEATS * 60 / engine.clock.tempo
    for _ in range(_MAX_TRIAL_ITEMS):
        if not engine.advance_to_next_item(until):
            break
        engine.process_item()
