"""A server in simulated time, under a live player and random commands from the whole command table."""

import re
import weakref
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument, replay
from oscmem.controls import CONTROLS
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import parse_command
from oscmem.runtime.garbage_collection import pause_garbage_collection
from oscmem.server.job_queue import MAX_JOBS
from tests.random_commands import RandomCommands
from tests.server.simulation import Simulation, generate_random_script
from tests.support import select_notes

MAX_NOTE_SECONDS = 600


def run_recorded_script(instrument, script, path):
    """Return the simulation, after checking that the recording replays exactly the notes that were sent."""
    simulation = Simulation(instrument, [(0, ("subscribe", 0, "notes")), (0, ("start",)), *script]).run(path)
    sent_notes = [message.args[:3] for message in simulation.select_messages("note")]
    replayed_notes = [note[2:5] for note in select_notes(replay(path)[1])]
    sent_counts, replayed_counts = (
        Counter((voice, round(pitch), velocity) for voice, pitch, velocity in notes)
        for notes in (sent_notes, replayed_notes)
    )
    assert sent_counts == replayed_counts and sent_notes
    return simulation


def test_random_commands_are_valid_for_every_address():
    commands = RandomCommands(1)
    for name in [*CONTROLS, *(name for name in COMMANDS if "subscribe" not in name)] * 5:
        path, *arguments = commands.create_command(name)
        assert parse_command(path, arguments).name == name


@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_random_performance_has_no_internal_error_and_replays_every_note(tmp_path_factory, seed):
    script = list(generate_random_script(RandomCommands(seed), seconds=15, job_interval_seconds=5))
    path = tmp_path_factory.mktemp("recording") / "set.jsonl"
    simulation = run_recorded_script(Instrument(), [*script, (16, ("stop",)), (17, ("status",))], path)
    assert not [line for line in simulation.log_lines if re.search("internal error|unexpectedly", line)]
    for note in simulation.select_messages("note"):
        _, pitch, velocity, duration_ms, *_ = note.args
        assert 0 <= pitch <= 127 and 1 <= velocity <= 127 and 0 < duration_ms < 1000 * MAX_NOTE_SECONDS
    assert not [note for note in simulation.select_messages("note") if note.arrived > 16.01]


@pytest.mark.parametrize("quantise", ["now", "beat"])
def test_recording_replays_every_note_after_job_queue_overflow(tmp_path, quantise):
    script = []
    for index in range(MAX_JOBS + 8):
        job = ("seed/notes", 50 + index, 0.5, 52 + index, 0.5) if index % 8 == 0 else ("tuning", "none")
        script += [(1 + index / 100, command) for command in (job, ("transpose", index % 5), ("step",))]
    instrument = Instrument("gale", tempo=400, quantise=quantise)
    simulation = run_recorded_script(instrument, [*script, (14, ("stop",))], tmp_path / "set.jsonl")
    errors = simulation.select_messages("error")
    assert errors and all("queue is full" in error.args[1] for error in errors)
    assert len(errors) + len(simulation.select_messages("done")) == MAX_JOBS + 8


@pytest.mark.parametrize("command", [("preset", "funk"), ("recall", "first")])
def test_replaced_networks_are_freed_without_a_collection(command):
    instrument = Instrument()
    instrument.take(bars=1)
    instrument.send("save", "first")
    with pause_garbage_collection():
        get_memory = weakref.ref(instrument.engine.memory)
        instrument.send(*command)
        assert get_memory() is None
