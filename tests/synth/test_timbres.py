"""The General MIDI timbres and the drum kits of the built-in synth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem.events import Value
from oscmem.music.instruments import INSTRUMENTS
from oscmem.music.instruments.general_midi import PROGRAM_NAMES
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.synth import wavetables
from oscmem.synth.offline import SAMPLE_RATE
from oscmem.synth.wavetable_source import WavetableSource
from tests.synth.support import (
    make_note,
    measure_centroid_hz,
    measure_cents_error,
    measure_level_db,
    slice_seconds,
)

KICK, SNARE, CLOSED_HI_HAT, OPEN_HI_HAT, CRASH = 36, 38, 42, 46, 49


def render_note(name, pitch, velocity=100, seconds=1.0, block_size=SAMPLE_RATE):
    source, blocks = WavetableSource(SAMPLE_RATE, block_size), []
    source.start_note(source.prepare_note(make_note(0, pitch, velocity, seconds), INSTRUMENTS[name]), 0)
    for first_sample in range(0, SAMPLE_RATE, block_size):
        source.render_block(first_sample)
        blocks.append(source.buffers[0].mean(axis=0))
    return np.concatenate(blocks)[:SAMPLE_RATE]


def test_musical_programs_have_similar_loudness():
    levels = [
        max(map(measure_level_db, render_note(name, 57).reshape(4, -1)))
        for name in (*PROGRAM_NAMES[:112], "epiano")
    ]
    assert np.ptp(levels) < 9 and np.std(levels) < 2


def test_struck_instruments_decay_and_blown_ones_sustain():
    def measure_decay_db(name):
        samples = render_note(name, 60)
        return measure_level_db(slice_seconds(samples, 0.1, 0.3)) - measure_level_db(
            slice_seconds(samples, 0.8, 1)
        )

    assert min(map(measure_decay_db, ("piano", "nylon-guitar", "marimba", "pizzicato"))) > 5
    assert max(map(measure_decay_db, ("organ", "strings", "trumpet", "alto-sax", "flute"))) < 3


@settings(max_examples=40)
@given(
    st.sampled_from(["epiano", *PROGRAM_NAMES[:14], *PROGRAM_NAMES[15:47], *PROGRAM_NAMES[56:88]]),
    st.floats(48, 84),
)
def test_fractional_pitch_is_within_one_cent(name, pitch):
    assert abs(measure_cents_error(render_note(name, pitch), SAMPLE_RATE, pitch_to_hz(pitch))) < 1


@settings(max_examples=20)
@given(st.sampled_from(list(INSTRUMENTS)), st.integers(0, 127), st.integers(1, 127), st.integers(200, 3000))
def test_waveform_is_bounded_and_independent_of_block_size(name, pitch, velocity, block_size):
    expected = render_note(name, pitch, velocity, 0.3)
    assert np.allclose(render_note(name, pitch, velocity, 0.3, block_size), expected, atol=1e-5)
    assert np.abs(expected).max() < 4


@pytest.mark.parametrize("kit", ["drums", "analog-drums"])
def test_drums_are_audible_distinct_and_ordered_by_register(kit):
    hits = {number: render_note(kit, number, seconds=0.01) for number in range(27, 88)}
    assert min(measure_level_db(hit[:4410]) for hit in hits.values()) > -42
    assert len({hit.tobytes() for hit in hits.values()}) == len(hits)
    assert all(np.diff([measure_centroid_hz(hits[number]) for number in (KICK, SNARE, CLOSED_HI_HAT)]) > 0)
    assert all(np.diff([np.abs(np.fft.rfft(hits[tom])).argmax() for tom in (41, 43, 45, 47, 48, 50)]) > 0)


def test_closed_hi_hat_chokes_only_its_voices_open_hi_hat(render_audio):
    def measure_ring_db(first_pitch, second_voice):
        notes = [make_note(0, first_pitch, duration=0.05), make_note(0.1, CLOSED_HI_HAT, voice=second_voice)]
        return measure_level_db(slice_seconds(render_audio(notes, [{}, {}], instrument="drums"), 0.4, 0.6))

    assert measure_ring_db(OPEN_HI_HAT, 1) < -120
    assert min(measure_ring_db(OPEN_HI_HAT, 2), measure_ring_db(CRASH, 1)) > -60


def test_drums_role_plays_kit_whatever_its_instrument(render_audio):
    expected = render_audio([make_note(0.1, SNARE)], instrument="drums")
    assert np.array_equal(
        render_audio([Value(0, 0, "role", "drums"), make_note(0.1, SNARE)], instrument="flute"), expected
    )


def test_file_includes_whole_last_cymbal(render_audio):
    samples = render_audio([make_note(0, CRASH, 127, 0.05)], instrument="drums")
    assert measure_level_db(samples[-SAMPLE_RATE // 2 :]) < -90


def test_full_wavetable_pool_keeps_recent_tables(monkeypatch):
    monkeypatch.setattr(wavetables, "_GENERATION_SAMPLES", 5 * 2049)
    pool = wavetables.WavetablePool(SAMPLE_RATE)
    tables = [pool.get_table((float(amplitude),), 440) for amplitude in range(23)]
    peaks = [pool.samples[table.offset :][:2049].max() for table in tables[-5:]]
    assert peaks == pytest.approx(range(18, 23))
