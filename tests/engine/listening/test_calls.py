"""A player's two hands as a call, and the answer to it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.engine.listening.timing import apply_swing, estimate_timing
from oscmem.music import Key, Metre
from tests.engine.players import play_notes
from tests.support import select_notes

TUNE = [67, 69, 71, 72, 74, 72, 71, 69]
BEAT_SECONDS = 0.5


def create_responder(**controls):
    return Instrument("solo", ["folk"], respond=1, tempo=120, **controls)


def list_melody(notes, **options):
    """Return the pitches that the engine has heard as the melody."""
    instrument = create_responder()
    play_notes(instrument, notes, 2, **options)
    return [note.pitch for note in instrument.engine.listener.log.notes if note.is_melody]


def write_line(pitches, interval=1.0, first_beat=4.0, velocity=80, swing=0.5):
    onsets = [apply_swing(first_beat + index * interval, swing) for index in range(len(pitches))]
    return [
        (onset, onset + 0.6 * interval, pitch, velocity) for onset, pitch in zip(onsets, pitches, strict=True)
    ]


def roll_chords(first_beat):
    """Return `TUNE` on top of chords that are rolled upwards, 50 ms a note, from `first_beat` on."""
    return [
        (first_beat + index + 0.1 * rank, first_beat + index + 0.9, pitch)
        for index, top in enumerate(TUNE)
        for rank, pitch in enumerate((43, 50, 59, top))
    ]


@pytest.mark.parametrize(
    "left_hand",
    [
        write_line([48, 43] * 4, first_beat=3.98),
        write_line([50] * 8, first_beat=4.5),
        write_line([48, 55, 52, 55] * 4, 0.5),
        [note for pitch in (48, 52, 55) for note in write_line([pitch] * 12, first_beat=4.5)],
    ],
    ids=["early", "between", "alberti", "after-beats"],
)
def test_left_hand_is_not_heard_as_melody(left_hand):
    assert list_melody(write_line(TUNE) + left_hand) == TUNE


def test_fast_rising_run_is_melody_and_not_a_rolled_chord():
    run = [60, 62, 64, 67, 69, 72, 74, 76]
    assert list_melody(write_line(run, 1 / 6)) == run


def test_early_left_hand_does_not_charge_the_melody_network():
    instrument = create_responder(recover=0, low=36)
    instrument.send("wipe")
    play_notes(instrument, write_line([72, 74] * 4) + write_line([48, 53] * 4, first_beat=3.98), 0.3)
    assert instrument.get_conductance("pitch", 72, 74) > 10 * instrument.get_conductance("pitch", 48, 53)


@pytest.mark.parametrize("first_beat", [4.0, 3.7], ids=["from the beat", "onto the beat"])
def test_rolled_call_is_answered_on_the_beat_in_the_right_hand_register(first_beat):
    answer = select_notes(play_notes(create_responder(), roll_chords(first_beat), 12))
    assert len(answer) >= 6
    assert all(note.beat % 1 == 0 and note.pitch > 60 for note in answer)


@pytest.mark.parametrize("swing", [0.5, 0.6, 2 / 3])
def test_answer_has_the_swing_of_the_call(swing):
    answer = select_notes(play_notes(create_responder(), write_line(TUNE * 2, 0.5, swing=swing), 12))
    phases = {round(note.time / BEAT_SECONDS, 2) % 1 for note in answer}
    assert sorted({round(phase, 2) for phase in phases}) == [0, round(swing, 2)]


def test_answer_keeps_an_off_beat_entry():
    assert select_notes(play_notes(create_responder(), write_line(TUNE, 0.5, 4.5), 8))[0].beat % 1 == 0.5


def test_answer_has_the_loudness_of_the_call():
    soft, loud = (
        np.mean(
            [
                n.velocity
                for n in select_notes(play_notes(create_responder(), write_line(TUNE, velocity=v), 12))
            ]
        )
        for v in (40, 100)
    )
    assert soft == pytest.approx(40, abs=10)
    assert loud == pytest.approx(100, abs=15)


@pytest.mark.parametrize("random_seed", range(4))
def test_answer_develops_the_call_in_its_key(random_seed):
    call = [64, 66, 68, 71, 69, 68, 66, 63, 64, 68, 73, 71]
    answer = select_notes(play_notes(create_responder(random_seed=random_seed), write_line(call, 0.5), 12))
    pitches = [note.pitch for note in answer]
    assert len(pitches) >= 8
    assert all(pitch % 12 in Key(4).pitch_classes for pitch in pitches)
    assert np.mean([each == other for each, other in zip(pitches, call, strict=False)]) < 0.5
    assert abs(np.corrcoef(pitches[:5], call[:5])[0, 1]) > 0.9


def test_answer_comes_while_the_left_hand_continues():
    answer = select_notes(play_notes(create_responder(), write_line(TUNE) + write_line([43, 50] * 10)))
    assert answer[0].beat == 13 and answer[-1].beat >= 19


def test_pedal_prolongs_the_last_note_by_at_most_two_beats():
    first_beats = [
        select_notes(play_notes(create_responder(), write_line(TUNE), 12, pedal))[0].beat
        for pedal in ((), [(4, 12.8)], [(4, 40)])
    ]
    assert first_beats == [13, 14, 15]


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from([(0,), (0, 0.5), (0, 1 / 3, 2 / 3), (0, 0.25, 0.5, 0.75)]), min_size=4, max_size=8
    ),
    st.floats(-0.08, 0.08),
    st.randoms(),
)
def test_quantisation_recovers_the_written_rhythm_under_delay_and_jitter(cells, delay, random):
    written = [beat + phase for beat, cell in enumerate(cells) for phase in cell]
    played = [position + delay + random.uniform(-0.02, 0.02) for position in written]
    assert estimate_timing(played, Metre()).quantise_onsets(played) == pytest.approx(written)
