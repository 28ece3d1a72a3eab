"""`voices: auto`, `tempo: auto`, and the melody's learned expression."""

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.events import Value
from oscmem.instrument.line_up import AutomaticControls
from oscmem.osc.protocol import parse_command
from tests.support import select_notes

TICKS = 480
TUNE = (72, 74, 76, 79, 77, 76, 74, 71, 72, 76, 79, 81, 79, 77, 76, 74)
ROOTS = (36, 41, 43, 36)
BAR_COUNT = 16


def write_song(path, bpm, tracks):
    """`tracks` has (name, channel, program, volume, pan, notes); a note is (beat, beats, pitch, velocity)."""
    file = mido.MidiFile(ticks_per_beat=TICKS)
    file.add_track().extend(
        [mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm)), mido.MetaMessage("time_signature")]
    )
    for name, channel, program, volume, pan, notes in tracks:
        track, previous_tick = file.add_track(name), 0
        track.append(mido.Message("program_change", channel=channel, program=program))
        for control, value in ((7, volume), (10, pan)):
            track.append(mido.Message("control_change", channel=channel, control=control, value=value))
        edges = [(beat, velocity, pitch) for beat, _, pitch, velocity in notes]
        for beat, velocity, pitch in sorted(
            edges + [(beat + beats, 0, pitch) for beat, beats, pitch, _ in notes]
        ):
            tick = round(beat * TICKS)
            message = mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
            track.append(message.copy(time=tick - previous_tick))
            previous_tick = tick
    file.save(path)
    return path


def make_lead():
    """Eighths. Those off the beat are early, loud and short."""
    notes = [
        (index / 2 - 0.04 * (index % 2), 0.25 if index % 2 else 0.45, TUNE[index % 16], 70 + 40 * (index % 2))
        for index in range(8 * BAR_COUNT)
    ]
    return "Melody", 0, 56, 100, 64, notes


def make_drums():
    notes = [(beat, 0.2, 38 if beat % 2 else 36, 100) for beat in range(4 * BAR_COUNT)]
    return "Drums", 9, 0, 100, 64, notes + [(index / 2, 0.2, 54, 60) for index in range(8 * BAR_COUNT)]


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    bass = [(beat, 0.9, ROOTS[beat // 4 % 4], 90) for beat in range(4 * BAR_COUNT)]
    chords = [
        (2 * index, 1.9, ROOTS[index // 2 % 4] + interval, 60)
        for index in range(2 * BAR_COUNT)
        for interval in (19, 24, 28)
    ]
    tracks = [make_lead(), ("Bass", 1, 35, 127, 64, bass), ("Organ", 2, 17, 50, 1, chords), make_drums()]
    return write_song(tmp_path_factory.mktemp("seeds") / "song.mid", 93, tracks)


def list_voice_values(instrument, name):
    return [instrument.get(f"voice/{number + 1}/{name}") for number in range(instrument.get("voices"))]


def test_default_preset_takes_line_up_and_tempo_from_song(song):
    instrument = Instrument(seeds=song)
    assert instrument.get("tempo") == 93
    assert list_voice_values(instrument, "role") == ["melody", "bass", "chords", "drums"]
    assert list_voice_values(instrument, "instrument") == [
        "trumpet",
        "fretless-bass",
        "percussive-organ",
        "drums",
    ]
    assert list_voice_values(instrument, "level") == [0.7, 0.89, 0.35, 0.7]
    assert list_voice_values(instrument, "velocity")[:3] == [90, 90, 60]
    assert instrument.get("voice/3/pan") == pytest.approx(-1, abs=0.02)


def test_given_controls_win_at_launch_and_after_seed(song):
    instrument = Instrument(seeds="chorale", voices=3, tempo=150, instrument="pluck")
    instrument.send("voice/2/pan", 0.9)
    instrument.send("seed", song)
    assert instrument.get("tempo") == 150
    assert list_voice_values(instrument, "role") == ["melody", "bass", "chords"]
    assert list_voice_values(instrument, "instrument") == ["pluck"] * 3
    assert (instrument.get("voice/2/pan"), instrument.get("voice/3/level")) == (0.9, 0.35)
    instrument.send("tempo", "auto")
    instrument.send("voices", "auto")
    assert [instrument.get(path) for path in ("tempo", "voices", "voice/1/instrument")] == [93, 4, "trumpet"]


def test_seed_during_playback_announces_new_line_up(song):
    instrument = Instrument(seeds="chorale")
    instrument.take(bars=2)
    instrument.send("seed", song)
    events = instrument.take(bars=4)
    values = {event.name: event.value for event in events if type(event) is Value}
    assert (values["tempo"], values["voice/4/role"]) == (93, "drums")
    assert {36, 38, 54} <= {note.pitch for note in select_notes(events, 4)}


def test_snapshot_keeps_which_controls_are_automatic(song, tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    Instrument(seeds="chorale", pan=0.5).send("save", "state")
    instrument = Instrument("gale")
    instrument.send("recall", "state")
    instrument.send("seed", song)
    assert (instrument.get("tempo"), list_voice_values(instrument, "pan")) == (93, [0.5] * 4)


def test_voice_list_of_preset_wins_until_voices_is_auto(song):
    instrument = Instrument("solo", song)
    assert (instrument.get("voices"), instrument.get("tempo")) == (1, 108)
    instrument.send("voices", "auto")
    assert {note.voice for note in select_notes(instrument.take(bars=8))} == {1, 2, 3, 4}


def test_host_tempo_survives_seed(song):
    instrument = Instrument(seeds="chorale")
    instrument.send("sync", 0, 140)
    instrument.send("seed", song)
    assert instrument.get("tempo") == pytest.approx(140)


def test_drums_only_seed_joins_arrangement_and_plays_alone(tmp_path):
    drummer = write_song(tmp_path / "drummer.mid", 131, [make_drums()])
    for seeds, tempo in ((["chorale", drummer], Instrument(seeds="chorale").get("tempo")), ([drummer], 131)):
        instrument = Instrument(seeds=seeds)
        events, drum_voice = instrument.take(bars=8), list_voice_values(instrument, "role").index("drums") + 1
        assert instrument.get("tempo") == tempo
        assert select_notes(events, 1) and select_notes(events, 2)
        assert {note.pitch for note in select_notes(events, drum_voice)} - {49} == {36, 38, 54}


def test_chart_without_melody_plays_in_its_key_and_tempo(tmp_path):
    chart = tmp_path / "chart.abc"
    chart.write_text(
        "X:1\nM:4/4\nL:1/4\nQ:1/4=90\nK:Eb\n" + '"Eb"z4|"Cm"z4|"Ab"z4|"Bb"z4|' * 4 + '"Eb"z4|]\n'
    )
    instrument = Instrument(seeds=chart)
    events = instrument.take(bars=16)
    assert (str(instrument.key), instrument.get("tempo")) == ("Eb major", 90)
    assert min(len(select_notes(events, voice)) for voice in (1, 2, 3)) > 12


def test_feel_selects_line_up_and_groove():
    instrument = Instrument(seeds="folk", feel="boogie")
    assert instrument.get("groove") == instrument.get("voice/2/groove") == 0.95
    instrument.send("feel", "hymn")
    assert list_voice_values(instrument, "role") == ["melody", "bass", "counter", "counter"]
    assert instrument.get("groove") == 0


@pytest.mark.parametrize(
    ("accent", "groove", "velocity_gap", "delay"), [(0.5, 0, 40, -0.04), (0, 1, 0, 0.127)]
)
def test_melody_takes_timing_accents_and_articulation_of_seed(song, accent, groove, velocity_gap, delay):
    notes = select_notes(
        Instrument(seeds=song, voices=1, tempo=60, accent=accent, groove=groove).take(bars=16)
    )
    on_beats, off_beats = ([note for note in notes if note.beat % 1 == phase] for phase in (0, 0.5))
    velocities = [np.median([note.velocity for note in each]) for each in (on_beats, off_beats)]
    assert velocities[1] - velocities[0] == pytest.approx(velocity_gap, abs=2)
    assert np.median([note.time - note.beat for note in off_beats]) == pytest.approx(delay, abs=0.01)
    assert (
        np.median([note.duration for note in off_beats])
        < 0.3
        < np.median([note.duration for note in on_beats])
    )


def test_notated_seed_without_dynamics_has_no_expression():
    assert not Instrument("solo").engine.memory.expression


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["tempo", "voices", "pan", "voice/2/pan", "voice/3/groove", "low", "auto"])))
def test_control_is_automatic_only_if_not_set_since_auto(paths):
    automatic, given_paths = AutomaticControls(), set()
    for path in ["auto", *paths]:
        automatic.record_command(
            parse_command("voices", ["auto"]) if path == "auto" else parse_command(path, [1])
        )
        given_paths = set() if path == "auto" else given_paths | {path}
    assert given_paths.isdisjoint(automatic.paths)
    assert ("voice/2/pan" in automatic.paths) == given_paths.isdisjoint({"pan", "voice/2/pan"})
