from statistics import mean

import pytest

from oscmem import Instrument
from tests.models.band.songs import (
    CRASH,
    DRUMS,
    EARLY_HAT_BEATS,
    HI_HAT,
    KICK,
    LATE_SNARE_BEATS,
    SNARE,
    TOMS,
    create_band,
    play_voice,
    write_song,
)
from tests.support import select_notes

SECONDS_PER_BEAT = 60 / 96


def test_timing_and_accents_are_learned_early_and_late(song_path):
    notes = play_voice(create_band([song_path]), DRUMS)
    start = notes[0].time

    def select_strokes(pitch, position):
        return [note for note in notes if note.pitch == pitch and note.beat % 4 == position]

    for pitch, position, expected in ((SNARE, 1, LATE_SNARE_BEATS), (HI_HAT, 0.5, EARLY_HAT_BEATS)):
        offsets = [
            (note.time - start) / SECONDS_PER_BEAT - note.beat for note in select_strokes(pitch, position)
        ]
        assert mean(offsets) == pytest.approx(expected, abs=0.005)
    ghost, backbeat = (mean(note.velocity for note in select_strokes(SNARE, at)) for at in (1.75, 1))
    assert ghost < backbeat / 3


def test_fills_end_phrases_and_a_crash_follows(song_path):
    notes = play_voice(create_band([song_path]), DRUMS, 33)
    fill_bars = {note.beat // 4 for note in notes if note.pitch in TOMS}
    assert len(fill_bars) >= 6 and all(bar % 4 == 3 for bar in fill_bars)
    assert {note.beat / 4 - 1 for note in notes if note.pitch == CRASH} == fill_bars


def test_voltage_thins_and_fills_the_groove(song_path):
    takes = [play_voice(create_band([song_path], voltage=level), DRUMS) for level in (0.1, 0.3, 0.5, 0.9)]
    counts = list(map(len, takes))
    assert counts == sorted(set(counts))
    assert KICK in {note.pitch for note in takes[0]}
    seeded, wild = ({(note.beat % 4, note.pitch) for note in take} for take in takes[2:])
    assert wild - seeded


def test_voltage_spike_plays_a_fill_and_a_crash(song_path):
    instrument = create_band([song_path])
    instrument.take(bars=1)
    instrument.send("voltage", 0.95)
    notes = play_voice(instrument, DRUMS, 2)
    assert any(note.pitch in TOMS and note.beat < 8 for note in notes)
    assert any(note.pitch == CRASH and note.beat == 8 for note in notes)


def test_drums_are_not_transposed_or_tuned(song_path):
    notes = play_voice(create_band([song_path], transpose=5, key="F#m", scale="whole-tone"), DRUMS)
    assert {note.pitch for note in notes} == {KICK, SNARE, HI_HAT, CRASH, *TOMS}


def test_drums_only_seed_supplies_the_drums_beside_a_tune(tmp_path):
    drummer = write_song(tmp_path / "drummer.mid", channels=(9,))
    instrument = Instrument("default", ["folk", drummer], metre="4/4")
    events = instrument.take(bars=16)
    roles = {instrument.get(f"voice/{voice}/role"): voice for voice in range(1, instrument.get("voices") + 1)}
    assert {"melody", "bass", "chords", "drums"} <= roles.keys()
    kicks = {note.beat % 4 for note in select_notes(events, roles["drums"]) if note.pitch == KICK}
    assert kicks == {0, 0.75, 1.5, 2.5}
