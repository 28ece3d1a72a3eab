"""The commands that act on crossbars, on each role."""

from itertools import groupby, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.events import Spike
from tests.models.band.songs import BASS, CHORDS, DRUMS, HI_HAT, KICK, create_band, play_voice
from tests.support import select_notes

each_voice = pytest.mark.parametrize("voice", [BASS, CHORDS, DRUMS])


def list_gaps(notes):
    """Return the 24ths of a beat between onsets."""
    return [round(24 * (later - earlier)) for earlier, later in pairwise(sorted({n.beat for n in notes}))]


def test_cut_pitch_junction_is_not_played_by_a_line(song_path):
    instrument = create_band([song_path], chords="C")
    instrument.send("voice/2/junction", "pitch", 48, 43, 0)
    pitch_classes = [note.pitch % 12 for note in play_voice(instrument, BASS)]
    assert len(pitch_classes) == 80 and (0, 7) not in set(pairwise(pitch_classes))
    assert instrument.send("voice/2/junction", "pitch", *instrument.picture("pitch", BASS).labels[0:8:7]) == 0


def test_cut_removes_a_note_from_the_chords(song_path):
    instrument = create_band([song_path], chords="C")
    instrument.send("voice/3/junction", "pitch", 60, 64, 0)
    assert {note.pitch % 12 for note in play_voice(instrument, CHORDS)} == {0, 7}


def test_boost_adds_a_drum_and_cut_removes_one(song_path):
    instrument, cowbell = create_band([song_path]), 56
    instrument.send("voice/4/junction", "pitch", KICK, cowbell, 1)
    instrument.send("voice/4/junction", "pitch", KICK, HI_HAT, 0)
    notes = sorted(play_voice(instrument, DRUMS), key=lambda note: note.beat)
    onsets = [{note.pitch for note in group} for _, group in groupby(notes, key=lambda note: note.beat)]
    after_kick = [later for earlier, later in pairwise(onsets) if KICK in earlier]
    assert after_kick and all(cowbell in onset and HI_HAT not in onset for onset in after_kick)


def test_rhythm_junctions_are_cut_and_boosted(song_path):
    assert (18, 18) in set(pairwise(list_gaps(play_voice(create_band([song_path]), BASS))))
    instrument = create_band([song_path])
    instrument.send("voice/2/junction", "rhythm", 18, 18, 0)
    assert (18, 18) not in set(pairwise(list_gaps(play_voice(instrument, BASS))))
    instrument = create_band([song_path])
    instrument.send("voice/2/junction", "rhythm", 24, 6, 1)
    assert (24, 6) in set(pairwise(list_gaps(play_voice(instrument, BASS))))


@each_voice
@pytest.mark.parametrize("network", ["pitch", "rhythm"])
def test_matrix_and_spikes_show_what_was_learned(song_path, voice, network):
    instrument = create_band([song_path])
    spikes = [e for e in instrument.take(bars=4) if type(e) is Spike and e[2:4] == (voice, network)]
    labels, conductance, odds = instrument.picture(network, voice)
    assert spikes and all(0 <= spike.strength <= 1 for spike in spikes)
    assert conductance.shape == (len(labels),) * 2 and 0.2 < conductance.max() <= 1
    assert odds.sum() == pytest.approx(1)


@each_voice
def test_plasticity_and_reward_charge_the_crossbars(song_path, voice):
    def measure_conductance(plasticity, command=None):
        instrument = create_band([song_path], plasticity=plasticity, chords="C")
        instrument.take(bars=17)
        if command:
            instrument.send(command)
        return instrument.picture("rhythm", voice).conductance.sum()

    frozen = measure_conductance(0)
    assert measure_conductance(0, "punish") < frozen < measure_conductance(0, "reward")
    assert measure_conductance(1) > frozen


@each_voice
def test_lock_loops_the_part(song_path, voice):
    instrument = create_band([song_path], voltage=0.8)
    instrument.take(bars=4)
    instrument.send("lock", 1)
    loops = [[(note.beat % 8, note.pitch) for note in play_voice(instrument, voice, 2)] for _ in range(4)]
    assert loops[1] and loops[1] == loops[2] == loops[3]


def test_morph_shares_the_bars_between_two_bands(song_path):
    def count_song_bars(morph):
        instrument = create_band([song_path], morph=morph)
        instrument.send("seed/morph", "chorale")
        return sum(note.beat % 4 == 0.75 for note in play_voice(instrument, BASS, 32))

    assert count_song_bars(0) == 32 > count_song_bars(0.5) > count_song_bars(1) == 0


def test_wiped_band_is_silent_until_it_recovers(song_path):
    instrument = create_band([song_path])
    instrument.send("wipe")
    assert not [note for note in select_notes(instrument.take(bars=3)) if note.voice > 1]
    assert {BASS, CHORDS, DRUMS} <= {note.voice for note in select_notes(instrument.take(bars=8))}


@settings(max_examples=6)
@given(seconds=st.floats(0.1, 20), voltage=st.floats(0.1, 1))
def test_snapshot_continues_with_the_same_notes(song_path, seconds, voltage):
    instrument = create_band([song_path], voltage=voltage)
    instrument.send("start")
    instrument.advance(seconds)
    instrument.send("save", "band")
    takes = []
    for _ in range(2):
        takes.append([note[1:5] for note in select_notes(instrument.take(bars=5))])
        instrument.send("recall", "band")
    assert takes[0] == takes[1]
