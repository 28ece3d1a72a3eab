"""The state that `/recall`, `/preset` and `/seed/add` keep and reset."""

import pytest

from oscmem import Instrument
from oscmem.events import ChordChange
from tests.support import select_notes


def get_chord_symbols(events):
    return {event.symbol for event in events if type(event) is ChordChange}


@pytest.mark.parametrize("stepped_voice", [1, 2])
@pytest.mark.parametrize("is_playing_at_recall", [False, True])
def test_snapshot_saved_after_steps_resumes_all_voices_at_the_stepped_position(
    stepped_voice, is_playing_at_recall
):
    instrument = Instrument()
    for _ in range(200):
        instrument.send("step", stepped_voice)
    last_beat = select_notes(instrument.advance(0))[-1].beat
    instrument.send("save", "stepped")
    if is_playing_at_recall:
        instrument.take(bars=1)
    instrument.send("recall", "stepped")
    instrument.send("start")
    events = instrument.advance(instrument.time + 10)
    assert {note.voice for note in select_notes(events)} == set(range(1, instrument.get("voices") + 1))
    assert min(note.beat for note in select_notes(events)) >= last_beat
    assert len(get_chord_symbols(events)) > 1


@pytest.mark.parametrize("is_playing", [False, True])
def test_preset_releases_a_held_chord(is_playing):
    instrument = Instrument()
    if is_playing:
        instrument.take(bars=1)
    instrument.send("chord", "F#7")
    instrument.advance(instrument.time + 0.2)
    instrument.send("preset", "chorale")
    symbols = get_chord_symbols(instrument.take(bars=8))
    assert len(symbols) > 2 and "F#7" not in symbols


@pytest.mark.parametrize("is_playing", [False, True])
@pytest.mark.parametrize("command", [("recall", "session"), ("preset", "gale")])
def test_recall_and_preset_keep_the_session_controls(command, is_playing):
    instrument = Instrument("gale")
    instrument.send("save", "session")
    session_controls = {"quantise": "beat", "volume": 0.2, "follow": 0.4}
    for name, value in (session_controls | {"transpose": 3}).items():
        instrument.send(name, value)
    if is_playing:
        instrument.take(bars=1)
    instrument.send(*command)
    instrument.advance(instrument.time + 2)
    assert {name: instrument.get(name) for name in session_controls} == session_controls
    assert instrument.get("transpose") == 0


def test_recall_into_a_new_instrument_restores_the_session_controls():
    Instrument("gale", volume=0.2, quantise="bar").send("save", "session")
    instrument = Instrument("gale", quantise="beat")
    instrument.send("recall", "session")
    assert (instrument.get("volume"), instrument.get("quantise")) == (0.2, "beat")


@pytest.mark.parametrize("added_seed", ["C4 E4 G4 A4 G4 A4 C5", "chorale"])
@pytest.mark.parametrize(
    ("preset", "voice", "network"),
    [
        ("solo", 1, "pitch"),
        ("solo", 3, "rhythm"),
        ("gale", 2, "pitch"),
        ("gale", 1, "rhythm"),
        ("circuit", 2, "pitch"),
        ("default", 2, "pitch"),
    ],
)
def test_seed_add_keeps_junction_cuts_and_boosts(preset, voice, network, added_seed):
    instrument = Instrument(preset, "folk", voices=3)
    labels = instrument.picture(network, voice).labels
    first, second = labels[len(labels) // 2], labels[len(labels) // 2 + 2]
    levels = {(first, second): 0, (second, first): 1, (first, first): 0.6}
    for junction, level in levels.items():
        instrument.send(f"voice/{voice}/junction", network, *junction, level)

    def get_conductances():
        return [instrument.send(f"voice/{voice}/junction", network, *junction) for junction in levels]

    expected = get_conductances()
    instrument.send("save", "edited")
    instrument.send("recall", "edited")
    for _ in range(2):
        instrument.send("seed/add", *added_seed.split())
        assert get_conductances() == pytest.approx(expected, abs=0.02)


def test_seed_add_keeps_a_cut_that_a_key_change_has_transposed():
    instrument = Instrument("solo", "folk", key="C")
    instrument.send("junction", "pitch", 67, 69, 0)
    instrument.send("key", "D")
    instrument.send("seed/add", "folk")
    assert instrument.send("junction", "pitch", 69, 71) == 0 < instrument.send("junction", "pitch", 67, 69)


@pytest.mark.parametrize("command", [("reset",), ("wipe",), ("seed", "folk"), ("preset", "solo")])
def test_seed_add_does_not_restore_a_cut_that_was_cleared(command):
    instrument = Instrument("solo", "folk", key="C")
    instrument.send("junction", "pitch", 67, 69, 0)
    instrument.send(*command)
    instrument.send("seed/add", "folk")
    assert instrument.send("junction", "pitch", 67, 69) > 0
