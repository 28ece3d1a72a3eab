"""Note tracking and echo rejection, without an audio device."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE
from oscmem.errors import OscmemError
from oscmem.microphone.meter import format_meter, handle_output_line
from tests.microphone.support import list_onsets, render_band, synthesise_voice, track_samples
from tests.synth.support import make_note


@pytest.fixture(scope="module")
def band(tmp_path_factory):
    pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)
    return render_band(Instrument("jazz", random_seed=2), 6, tmp_path_factory.mktemp("band") / "band.wav")


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(30, 88), min_size=1, max_size=5), st.integers(64, 5000))
def test_each_note_is_sent_and_released_at_any_block_size(pitches, block_size):
    notes = [(0.1 + 0.35 * index, 0.4 + 0.35 * index, pitch) for index, pitch in enumerate(pitches)]
    messages = track_samples(synthesise_voice(notes), block_size=block_size)
    assert [(pitch, velocity > 0) for _, pitch, velocity in messages] == [
        (pitch, is_on) for pitch in pitches for is_on in (True, False)
    ]
    assert [time for time, _ in list_onsets(messages)] == pytest.approx([n[0] for n in notes], abs=0.04)


@pytest.mark.parametrize(("delay_seconds", "gain"), [(0.0, 1.0), (0.2, 0.2)])
def test_band_echo_is_rejected(band, delay_seconds, gain):
    notes, samples = band
    echo = gain * np.pad(samples, (round(delay_seconds * SAMPLE_RATE), 0))
    assert len(list_onsets(track_samples(echo))) > 10
    assert track_samples(echo, notes) == []


def test_echo_that_starts_later_is_rejected_within_two_seconds(band):
    notes, samples = band
    echo = samples * (np.arange(len(samples)) > 3 * SAMPLE_RATE)
    assert all(time < 5 for time, _ in list_onsets(track_samples(echo, notes)))


def test_player_on_headphones_is_heard_in_unison_with_chords():
    band_notes = [make_note(0.5 * beat, pitch, duration=0.5) for beat in range(20) for pitch in (48, 64, 67)]
    notes = [(0.5 * beat + 0.02, 0.5 * beat + 0.5, (64, 67)[beat % 2]) for beat in range(2, 20)]
    onsets = list_onsets(track_samples(synthesise_voice(notes), band_notes))
    assert [pitch for _, pitch in onsets] == [pitch for *_, pitch in notes]


def test_player_louder_than_speakers_is_heard(band):
    band_notes, samples = band
    notes = [(2 + 0.6 * index, 2.5 + 0.6 * index, pitch) for index, pitch in enumerate([69, 71, 72, 74, 76])]
    voice = synthesise_voice(notes, len(samples) / SAMPLE_RATE, gain=0.3)
    onsets = list_onsets(track_samples(voice + 0.05 * samples, band_notes))
    assert [pitch for _, pitch in onsets] == [pitch for *_, pitch in notes]


def test_level_is_stored_until_an_error_line():
    status, log = {}, []
    handle_output_line(status, log.append, "input_level -24")
    assert format_meter(status["input_level"]) == "in [######....]  -24 dB"
    handle_output_line(status, log.append, "stopped")
    assert (status, log) == ({}, ["stopped"])
