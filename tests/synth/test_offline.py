"""The synth's audio output, measured in rendered files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem import Instrument, write
from oscmem.events import Off, Value
from oscmem.music.instruments import INSTRUMENTS
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.synth.offline import SAMPLE_RATE
from oscmem.synth.oscillators import SLOT_COUNT
from tests.synth.support import (
    compute_power_spectrum,
    find_onsets,
    make_note,
    measure_centroid_hz,
    measure_cents_error,
    measure_level_db,
    slice_seconds,
)

BASIC_INSTRUMENTS = ("epiano", "pluck", "mallet", "bass", "pad")
for_each_instrument = pytest.mark.parametrize(
    "instrument", [*BASIC_INSTRUMENTS, "piano", "organ", "finger-bass", "violin", "brass", "marimba"]
)


def measure_treble_db(samples, limit_hz):
    hz, power = compute_power_spectrum(samples)
    return 10 * np.log10(power[hz > limit_hz].sum() / power.sum())


@settings(max_examples=10)
@given(st.integers(0, 5000))
def test_waveform_is_independent_of_onset_sample(render_audio, start):
    first, shifted = (
        render_audio([make_note(offset / SAMPLE_RATE)], instrument="pluck")[:, 0] for offset in (0, start)
    )
    assert list(find_onsets(shifted)) == [start + 1]  # The first sample of a note is zero.
    assert np.allclose(shifted[start : start + 20000], first[:20000], atol=1e-6)


@for_each_instrument
def test_instrument_is_within_one_cent_across_keyboard(render_audio, instrument):
    pitches = (28, 45, 69, 100)
    samples = render_audio(
        [make_note(2 * i, p, duration=1) for i, p in enumerate(pitches)], instrument=instrument
    )
    for index, pitch in enumerate(pitches):
        assert (
            abs(
                measure_cents_error(
                    slice_seconds(samples[:, 0], 2 * index, 2 * index + 1), SAMPLE_RATE, pitch_to_hz(pitch)
                )
            )
            < 1
        )


@for_each_instrument
def test_higher_velocity_is_louder_and_brighter(render_audio, instrument):
    samples = render_audio(
        [make_note(1.5 * i, 57, v, 0.4) for i, v in enumerate((30, 75, 120))], instrument=instrument
    )
    notes = [slice_seconds(samples[:, 0], 1.5 * i, 1.5 * i + 0.2) for i in range(3)]
    assert all(np.diff([measure_level_db(segment) for segment in notes]) > 4)
    assert all(np.diff([measure_centroid_hz(segment) for segment in notes]) > 0)


def test_instruments_have_distinct_spectra_and_similar_levels(render_audio):
    renders = [
        slice_seconds(render_audio([make_note(0, 57, duration=1)], instrument=name)[:, 0], 0, 0.5)
        for name in BASIC_INSTRUMENTS
    ]
    assert np.ptp([measure_level_db(samples) for samples in renders]) < 5
    partials = np.array(
        [compute_power_spectrum(samples)[1][55:1375].reshape(12, 110).sum(axis=1) for samples in renders]
    )
    shapes = 10 * np.log10(partials / partials.sum(axis=1, keepdims=True) + 1e-6)
    distances = np.sqrt(((shapes[:, None] - shapes) ** 2).mean(axis=2))
    assert distances[~np.eye(len(renders), dtype=bool)].min() > 4


@pytest.mark.parametrize("instrument", [*BASIC_INSTRUMENTS, "saw-lead", "brass", "marimba"])
def test_extreme_pitches_neither_alias_nor_clip(render_audio, instrument):
    samples = render_audio(
        [make_note(0, 115, 127, 0.5), make_note(2, 127, 127), make_note(2, 0, 127)], instrument=instrument
    )
    hz, power = compute_power_spectrum(slice_seconds(samples[:, 0], 0.02, 0.3))
    assert power[hz < 0.8 * pitch_to_hz(115)].sum() < 1e-6 * power.sum()
    assert np.abs(samples).max() < 0.9


@for_each_instrument
@pytest.mark.parametrize("duration", [0.0, 0.3])
def test_note_ends_without_note_off(render_audio, instrument, duration):
    samples = render_audio([make_note(0, 48, 127, duration)], instrument=instrument)
    assert samples.any() and not slice_seconds(samples, duration + 1.5, 9).any()


@pytest.mark.parametrize(
    "events",
    [
        [],
        [Off(0.5, 0)],
        [Value(0.5, 0, "voice/1/pan", -1.0)],
        [Value(0.5, 0, "level", 0.0)],
        [Value(0.5, 0, "volume", 1.0), Value(0.5, 0, "reverb", 1.0)],
        [Value(0.5, 0, "instrument", "pluck")],
        [make_note(0.4 + 0.001 * i, 30 + i % 17, 40, 0.5) for i in range(2 * SLOT_COUNT)],
    ],
    ids=["release", "off", "pan", "level", "master", "instrument", "stealing"],
)
def test_events_cause_no_clicks(render_audio, events):
    """A low pad note has no energy above 4 kHz, so any energy there is a click."""
    samples = render_audio([make_note(0, 40, 100, 0.7), *events], instrument="pad")[:, 1]
    windows = [slice_seconds(samples, start, start + 0.02) for start in np.arange(0, 1.4, 0.01)]
    treble = [
        measure_level_db(window) + measure_treble_db(window, 4000) for window in windows if window.any()
    ]
    assert max(treble) < -85


def test_off_silences_long_notes(render_audio):
    samples = render_audio(
        [make_note(0, duration=3), Off(0.2, 0), make_note(2, duration=0.1)], instrument="pad"
    )
    assert not slice_seconds(samples, 0.3, 2).any() and slice_seconds(samples, 2, 2.1).any()


def test_limiter_prevents_clipping_at_maximum_load(render_audio):
    voices = [{"instrument": list(INSTRUMENTS)[v * 9], "pan": -1.0} for v in range(16)]
    chords = [
        make_note(0.2 * i, p, 127, 0.3, v + 1) for i in range(4) for v in range(16) for p in (36, 48, 55, 64)
    ]
    samples = render_audio(chords, voices, level=1.0, volume=1.0, reverb=1.0)
    assert 0.8 < np.abs(samples).max() < 0.9
    assert np.mean(np.abs(samples) > 0.87) < 0.005  # The limiter reduces the gain instead of clipping.


def test_pan_preserves_power_and_faders_scale_it(render_audio):
    centre, left = (render_audio([make_note(0)], pan=pan) for pan in (0.0, -1.0))
    assert not left[:, 1].any() and measure_level_db(left) == pytest.approx(
        measure_level_db(centre), abs=0.01
    )
    for fader in ("level", "volume"):
        assert measure_level_db(render_audio([make_note(0)], **{fader: 0.5})) - measure_level_db(
            centre
        ) == pytest.approx(-5.8, abs=0.1)
        assert not render_audio([make_note(0)], **{fader: 0.0}).any()


def test_value_event_affects_only_its_voice_from_its_time(render_audio):
    samples = render_audio(
        [make_note(0), Value(0.9, 0, "voice/2/pan", 1.0), make_note(1, voice=2), make_note(2)], [{}, {}]
    )
    assert [slice_seconds(samples[:, 0], t, t + 0.5).any() for t in range(3)] == [True, False, True]


def test_reverb_tail_is_stereo_and_decays_before_end_of_file(render_audio):
    tails = [slice_seconds(render_audio([make_note(0)], reverb=amount), 0.6, 99) for amount in (0.3, 1.0)]
    assert -90 < measure_level_db(tails[0][:10000]) < measure_level_db(tails[1][:10000]) - 10
    assert abs(np.corrcoef(tails[1].T)[0, 1]) < 0.9
    assert measure_level_db(tails[1][-SAMPLE_RATE // 2 :]) < -80 and not tails[1][-1].any()


def test_render_is_deterministic(render_audio):
    events = [make_note(0.1 * i, 50 + i) for i in range(8)]
    assert np.array_equal(render_audio(events, reverb=0.5), render_audio(events[::-1], reverb=0.5))


def test_empty_event_list_renders_silence(render_audio):
    samples = render_audio([])
    assert len(samples) and not samples.any()


def test_failed_render_preserves_existing_file(tmp_path):
    path, instrument = tmp_path / "piece.wav", Instrument("gale")
    path.write_text("old")
    with pytest.raises(OscmemError, match="at most 4 hours"):
        write([make_note(5 * 3600)], path, instrument)
    with pytest.raises(OscmemError, match="cannot read"):
        write([make_note(0)], path, instrument, texture=tmp_path / "none.texture")
    with pytest.raises(OscmemError, match="cannot write"):
        write([make_note(0)], path / "inside.wav", instrument)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
