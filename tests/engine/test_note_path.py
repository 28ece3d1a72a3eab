"""Per-note expression, early and late onsets and percussion, played by a stand-in model."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.controls.model_registry import MODEL_SPECS, ROLE_MODELS, ModelSpec
from oscmem.events import Beat, ChordChange
from oscmem.models.base import MAX_EARLY_BEATS, NEUTRAL_STRESS, GenerativeModel, Step, StepNote
from oscmem.models.morph import uses_morph_target
from tests.support import select_notes

EARLY, ON_TIME, LATE = 36, 42, 49
PATTERN = (
    StepNote(EARLY, 0.25, 1.25, 1.0, -0.1),
    StepNote(ON_TIME, 0.5, 0.5, 0.5),
    StepNote(LATE, 2.0, 1.0, 1.0, 0.2),
)
OFFSETS = {note.pitch: note.onset_offset for note in PATTERN}


class PatternModel(GenerativeModel):
    """Plays `PATTERN` on every beat, except that it rests while `plasticity` is 0."""

    def generate_step(self, context):
        return Step(PATTERN if context.controls["plasticity"] else (), 1.0, stress=NEUTRAL_STRESS)


@pytest.fixture(autouse=True, scope="module")
def register_pattern_model():
    spec = ModelSpec("pattern", f"{__name__}:PatternModel", ("counter",), monitored=False, plays_early=True)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setitem(MODEL_SPECS, spec.name, spec)
        monkeypatch.setitem(ROLE_MODELS, "counter", spec.name)
        yield


def start_pattern(**controls):
    defaults = {"role": "counter", "tempo": 60, "low": 0, "velocity": 80, "articulation": 1, "accent": 1}
    instrument = Instrument("gale", **defaults | controls)
    instrument.send("start")
    return instrument


def get_offsets(events):
    """Return the set of (pitch, onset minus written beat) at 60 BPM, after the first beat."""
    return {(note.pitch, round(note.time - note.beat, 4)) for note in select_notes(events) if note.beat}


def test_each_note_of_a_step_has_its_own_onset_length_duration_and_velocity():
    notes = [note for note in select_notes(start_pattern().advance(5)) if note.beat == 4]
    assert [(note.pitch, note.velocity, note.length) for note in notes] == [
        (36, 100, 0.25),
        (42, 40, 0.5),
        (49, 80, 2),
    ]
    assert [note.time for note in notes] == pytest.approx([3.9, 4, 4.2], abs=1e-5)
    assert [note.duration for note in notes] == pytest.approx([0.25, 0.25, 2])


@settings(max_examples=15)
@given(st.integers(1, 400))
def test_events_are_output_in_the_block_that_contains_their_time(block_count):
    instrument, events = start_pattern(groove=0.5), []
    for start, end in pairwise(index * 6 / block_count for index in range(block_count + 1)):
        block = instrument.advance(end)
        assert all(start <= event.time < end for event in block)
        events += block
    assert events == start_pattern(groove=0.5).advance(6)


def test_generating_ahead_does_not_change_the_other_voices_or_the_chords(monkeypatch):
    def render_events(plays_early):
        spec = ModelSpec("pattern", f"{__name__}:PatternModel", ("counter",), plays_early=plays_early)
        monkeypatch.setitem(MODEL_SPECS, spec.name, spec)
        instrument = Instrument("quartet", voices=4, groove=0.6)
        instrument.send("voice/4/role", "counter")
        events = instrument.piece(bars=8)
        others = [note for note in select_notes(events) if note.voice != 4]
        return [
            event._replace(time=round(event.time, 4))
            for event in others + [event for event in events if type(event) in (Beat, ChordChange)]
        ]

    assert render_events(True) == render_events(False)


def test_a_tempo_change_moves_a_note_that_is_already_pending():
    instrument = start_pattern()
    instrument.advance(2.1)
    instrument.send("tempo", 120)
    note = select_notes(instrument.advance(3))[0]
    assert (note.pitch, note.beat, note.time) == (LATE, 2, pytest.approx(2.15, abs=1e-5))


def test_the_lock_repeats_every_attribute_of_each_note():
    instrument = start_pattern(loop=4)
    original = [note for note in select_notes(instrument.advance(8.5)) if note.beat == 6]
    instrument.send("lock", 1)
    instrument.send("plasticity", 0)
    events = instrument.advance(20.5)
    assert get_offsets(events) == set(OFFSETS.items())
    assert [note[2:] for note in select_notes(events) if note.beat == 18] == [note[2:] for note in original]


def test_stop_discards_pending_notes():
    instrument = start_pattern()
    instrument.advance(2.1)
    instrument.send("stop")
    assert not select_notes(instrument.advance(10))


def test_a_snapshot_keeps_pending_events(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    original, recalled = start_pattern(), start_pattern()
    original.advance(3.95)
    original.send("save", "pending")
    recalled.send("recall", "pending")
    expected, actual = select_notes(original.advance(6.45)), select_notes(recalled.advance(2.5))
    assert [note[1:] for note in actual] == [note[1:] for note in expected]
    assert (actual[0].pitch, actual[0].time) == (ON_TIME, pytest.approx(0.05, abs=1e-5))


def test_a_quantised_reset_keeps_the_pulse():
    instrument = start_pattern(quantise="bar", metre="4/4")
    instrument.advance(1.5)
    instrument.send("reset")
    beats = [event for event in instrument.advance(6.5) if type(event) is Beat]
    assert [beat.beat for beat in beats] == [2, 3, 0, 1, 2]
    assert [beat.time for beat in beats] == pytest.approx([2, 3, 4, 5, 6], abs=1e-5)


def test_a_piece_includes_notes_that_are_pending_at_its_last_bar_line(monkeypatch):
    late_note = StepNote(LATE, onset_offset=1 - MAX_EARLY_BEATS / 2)
    monkeypatch.setattr(f"{__name__}.PATTERN", (late_note,))
    notes = select_notes(start_pattern(metre="4/4").piece(bars=1))
    assert [note.time for note in notes] == pytest.approx(
        [beat + late_note.onset_offset for beat in range(4)], abs=1e-5
    )


def test_a_percussion_role_bypasses_scale_range_and_transposition(monkeypatch):
    monkeypatch.setattr("oscmem.engine.voice.PERCUSSION_ROLES", ("counter",))
    instrument = start_pattern(scale="pentatonic", low=60, transpose=3, loop=2)
    events = instrument.advance(4.5)
    instrument.send("lock", 1)
    instrument.send("key", "E")
    assert {note.pitch for note in select_notes(events + instrument.advance(10))} == set(OFFSETS)


def test_a_model_sees_other_voices_without_its_own_transposition():
    instrument = Instrument("gale", voices=2, transpose=5)
    note = select_notes(instrument.take(bars=2), voice=1)[-1]
    context = instrument.engine.update_context(instrument.engine.voices[1])
    assert context.latest_pitches[0] == [note.pitch - 5]


@given(st.floats(0, 1), st.integers(0, 1000))
def test_morph_dithering_selects_the_target_in_proportion(morph, first_index):
    count = sum(uses_morph_target(morph, first_index + index) for index in range(34))
    assert abs(count - 34 * morph) <= 2
