"""Recovery from an exception in a model, the conductor, the listener or the chord follower."""

import pytest

from oscmem import Instrument
from oscmem.engine.conductor import Conductor
from oscmem.engine.faults import REPEAT_WINDOW_SECONDS
from oscmem.engine.following.chord_follower import ChordFollower
from oscmem.engine.listening.listener import Listener
from oscmem.events import Beat, Off
from oscmem.models.band import BandModel
from oscmem.models.form import FormModel
from oscmem.models.harmony import HarmonyModel
from oscmem.models.memristor import MemristorModel
from tests.engine.players import play_notes, voice_blocks
from tests.support import select_events, select_notes

BASS = 2


def create_live_instrument(preset="default", **controls):
    instrument, reports = Instrument(preset, **controls), []
    instrument.engine.faults.on_fault = reports.append
    return instrument, reports


def inject_fault(monkeypatch, owner, method_name, should_fail=lambda *args: True):
    """Make the method raise when `should_fail` accepts its arguments. Return the list of those calls."""
    original, failed_calls = getattr(owner, method_name), []

    def call_or_fail(self, *args, **kwargs):
        if should_fail(*args):
            failed_calls.append(args)
            raise ZeroDivisionError("injected")
        return original(self, *args, **kwargs)

    monkeypatch.setattr(owner, method_name, call_or_fail)
    return failed_calls


def is_bass(context):
    return context.voice_index == BASS - 1


def list_bars_with_notes(events, voice):
    return sorted({int(note.beat // 4) for note in select_notes(events, voice)})


def assert_pulses_are_unbroken(events):
    beats = [beat.beat for beat in select_events(events, Beat)]
    assert beats == list(range(len(beats)))
    assert not select_events(events, Off)


def test_model_error_silences_its_voice_until_the_next_bar_line(monkeypatch):
    expected = Instrument().take(bars=8)
    instrument, reports = create_live_instrument()
    inject_fault(monkeypatch, BandModel, "generate_step", lambda each: is_bass(each) and 17 <= each.beat < 20)
    events = instrument.take(bars=8)
    bass_beats = [note.beat for note in select_notes(events, BASS)]
    assert not [beat for beat in bass_beats if 17 <= beat < 20]
    assert {16, 20} <= set(bass_beats)
    assert select_notes(events, 1) == select_notes(expected, 1)
    assert_pulses_are_unbroken(events)
    assert len(reports) == 1
    assert all(text in reports[0] for text in ("voice 2", "ZeroDivisionError('injected')", "test_faults.py:"))


def test_voice_that_always_fails_is_tried_once_a_bar_and_reported_once(monkeypatch):
    instrument, reports = create_live_instrument()
    failed_calls = inject_fault(monkeypatch, BandModel, "generate_step", is_bass)
    events = instrument.take(bars=48)
    assert instrument.time > REPEAT_WINDOW_SECONDS
    assert (len(failed_calls), len(reports)) == (48, 1)
    assert list_bars_with_notes(events, 3)[-1] == 47


def test_error_is_reported_again_after_the_repeat_window(monkeypatch):
    instrument, reports = create_live_instrument("solo", tempo=30)
    inject_fault(monkeypatch, MemristorModel, "generate_step", lambda context: context.beat % 48 < 4)
    instrument.take(bars=14)
    assert len(reports) == 2


def test_failed_manual_step_plays_nothing_and_the_next_one_plays(monkeypatch):
    instrument, reports = create_live_instrument("solo")
    failed_calls = inject_fault(monkeypatch, MemristorModel, "generate_step", lambda _: not failed_calls)
    for expected_count in (0, 1):
        instrument.send("step")
        assert len(select_notes(instrument.advance(instrument.time))) == expected_count
    assert len(reports) == 1


@pytest.mark.parametrize("preset", ["default", "quartet"])
@pytest.mark.parametrize("method", [(FormModel, "generate_phrase"), (HarmonyModel, "plan_chords")])
def test_conductor_error_holds_the_chord_and_the_form_resumes(monkeypatch, preset, method):
    instrument, reports = create_live_instrument(preset, form="AABA")
    events = instrument.take(bars=6)
    with monkeypatch.context() as patch:
        inject_fault(patch, *method)
        events += instrument.take(bars=8)
        assert instrument.engine.conductor.phrase.length == 4
    events += instrument.take(bars=6)
    assert instrument.engine.conductor.phrase.length > 4
    assert set(range(6, 20)) <= set(list_bars_with_notes(events, BASS))
    assert_pulses_are_unbroken(events)
    assert ["the conductor" in report for report in reports] == [True]


def test_error_in_a_chord_change_keeps_the_previous_chord(monkeypatch):
    instrument, reports = create_live_instrument()
    inject_fault(monkeypatch, Conductor, "update_chord", lambda beat: 16 <= beat < 24)
    assert list_bars_with_notes(instrument.take(bars=8), BASS) == list(range(8))
    assert ["the conductor" in report for report in reports] == [True]


@pytest.mark.parametrize(
    ("owner", "method_name", "component"),
    [
        (Listener, "press_key", "the listener"),
        (Listener, "update_balance", "the listener"),
        (Listener, "classify_pending_notes", "the listener"),
        (Listener, "shape_notes", "the listener"),
        (BandModel, "learn_player_score", "the listener"),
        (ChordFollower, "press_key", "the chord follower"),
        (ChordFollower, "decide_chord", "the chord follower"),
        (ChordFollower, "detect_stop", "the chord follower"),
        (MemristorModel, "hear_note", "voice 1"),
    ],
)
def test_error_in_hearing_a_player_leaves_the_band_playing(monkeypatch, owner, method_name, component):
    instrument, reports = create_live_instrument(follow=0)
    inject_fault(monkeypatch, owner, method_name)
    melody = [(beat + 0.5, beat + 0.9, 79 + 2 * (beat % 2)) for beat in range(16)]
    events = play_notes(instrument, voice_blocks("C F G C " * 2) + melody, extra_beats=15)
    assert set(range(11)) <= set(list_bars_with_notes(events, BASS))
    assert_pulses_are_unbroken(events)
    assert [component in report for report in reports] == [True]


def test_handler_survives_reset_and_recall(monkeypatch):
    instrument, reports = create_live_instrument("solo")
    for command in (("save", "faults"), ("recall", "faults"), ("reset",)):
        instrument.send(*command)
    inject_fault(monkeypatch, MemristorModel, "generate_step")
    instrument.take(bars=1)
    assert len(reports) == 1


@pytest.mark.parametrize("method", [(BandModel, "generate_step"), (HarmonyModel, "plan_chords")])
def test_error_propagates_without_a_handler(monkeypatch, method):
    instrument = Instrument()
    inject_fault(monkeypatch, *method)
    with pytest.raises(ZeroDivisionError):
        instrument.piece(4)
