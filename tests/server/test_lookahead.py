"""Lookahead that follows the cost of the music."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.engine.engine import MAX_SKIPPED_RESTS
from oscmem.engine.memory import StyleMemory
from oscmem.models.base import Step, StepNote
from oscmem.models.circuit import CircuitModel
from oscmem.models.gale import GaleModel
from oscmem.osc.protocol import Command
from oscmem.server.lookahead import (
    COST_THRESHOLD_SECONDS,
    HALF_LIFE_SECONDS,
    MAX_EXTRA_SECONDS,
    AdaptiveLookahead,
    estimate_beat_seconds,
)
from tests.server.simulation import JOB_SECONDS, SimulatedClock, Simulation


@given(st.lists(st.floats(0, COST_THRESHOLD_SECONDS)))
def test_cost_below_the_threshold_adds_no_lookahead(costs):
    lookahead = AdaptiveLookahead()
    for tick, cost in enumerate(costs):
        lookahead.record_cost(cost, tick / 50)
    assert lookahead.extra_seconds == 0


@given(st.floats(0, 0.4))
def test_default_plus_extra_lookahead_covers_the_last_cost(cost):
    lookahead = AdaptiveLookahead()
    lookahead.record_cost(cost, 0.0)
    assert cost < 0.04 + lookahead.extra_seconds <= 0.04 + MAX_EXTRA_SECONDS


def test_extra_lookahead_decays_with_its_half_life():
    lookahead = AdaptiveLookahead()
    lookahead.record_cost(0.1, 0.0)
    peak_seconds = lookahead.extra_seconds
    lookahead.record_cost(0.001, 2 * HALF_LIFE_SECONDS)
    assert lookahead.extra_seconds == pytest.approx(peak_seconds / 4)


@pytest.mark.parametrize(
    ("preset", "voices", "needs_extra"), [("default", 12, 0), ("piano", 1, 0), ("piano", 16, 1)]
)
def test_estimate_adds_lookahead_for_many_wide_circuits(preset, voices, needs_extra):
    lookahead = AdaptiveLookahead()
    settings = Instrument(preset).engine.settings
    lookahead.record_cost(estimate_beat_seconds(settings, [Command("voices", (voices,))]), 0.0)
    assert lookahead.extra_seconds > 0.1 if needs_extra else lookahead.extra_seconds == 0


@pytest.mark.parametrize("quantise", ["now", "beat"])
@pytest.mark.parametrize(
    ("controls", "command"), [({}, ("voices", 13)), ({"voices": 13, "model": "gale"}, ("model", "circuit"))]
)
def test_many_circuits_that_enter_just_before_a_beat_are_not_late(monkeypatch, quantise, controls, command):
    clock, step_seconds = SimulatedClock(), MODEL_SPECS["circuit"].estimate_step_seconds(88)

    def generate_slow_step(model, context):
        clock.now += step_seconds
        return Step((StepNote(60),), 1.0)

    instrument = Instrument("piano", tempo=60, quantise=quantise, **controls)
    monkeypatch.setattr(CircuitModel, "generate_step", generate_slow_step)
    monkeypatch.setattr(StyleMemory, "warm_up_kernels", lambda memory: None)
    command_time = 0.97 if command[0] == "voices" else 0.97 - JOB_SECONDS
    script = [(0, ("subscribe", 0, "ahead")), (0, ("start",)), (command_time, command), (4, ("ping",))]
    notes = Simulation(instrument, script, clock).run().select_messages("note")
    assert len({note.args[0] for note in notes}) == 13
    assert min(note.timetag - note.arrived for note in notes) > 0


@pytest.mark.parametrize(("command", "expected_count"), [("start", 1), ("stop", MAX_SKIPPED_RESTS)])
def test_step_of_silent_voice_times_out_only_during_playback(monkeypatch, command, expected_count):
    instrument, contexts = Instrument("gale"), []
    instrument.performance.step_timeout_seconds = -1.0
    instrument.send("save", "x")
    instrument.send("recall", "x")
    instrument.send(command)
    monkeypatch.setattr(
        GaleModel, "generate_step", lambda _, context: contexts.append(context) or Step((), 1)
    )
    instrument.send("step")
    assert len(contexts) == expected_count


def test_timetagged_command_keeps_its_time_under_extra_lookahead():
    script = [
        (0, ("subscribe", 0, "ahead", "tempo")),
        (0, ("start",)),
        (0.1, ("tempo", 77), 1.005),
        (2, ("ping",)),
    ]
    tempo = Simulation(Instrument("gale", voices=16), script).run().select_messages("tempo")[-1]
    assert (tempo.args[0], tempo.timetag) == pytest.approx((77, 1.005), abs=0.001)
