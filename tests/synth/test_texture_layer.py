import numpy as np
import pytest
import soundfile

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem.events import Spike
from oscmem.synth.offline import SAMPLE_RATE, write_audio
from tests.synth.support import make_note, measure_level_db


@pytest.fixture
def render_texture(tmp_path, texture_file):
    """Return a function that renders the texture with the voices muted."""

    def render_events(events, **controls):
        write_audio(events, tmp_path / "x.wav", [{"level": 0.0, "reverb": 0.0, **controls}], texture_file)
        return soundfile.read(tmp_path / "x.wav")[0][:, 0]

    return render_events


def test_texture_level_grows_with_spike_strength(render_texture):
    levels = [
        measure_level_db(
            render_texture([make_note(0), Spike(0.5, 0, 1, network, 0, 1, strength)])[SAMPLE_RATE // 2 :][
                : SAMPLE_RATE // 5
            ]
        )
        for network, strength in (("clock", 1.0), ("pitch", 0.4), ("pitch", 1.0))
    ]
    assert all(np.diff(levels) > 2)


def test_texture_is_silent_before_first_note_and_decays_after_last(render_texture):
    samples = render_texture([make_note(0.5)])
    assert (
        not samples[: SAMPLE_RATE // 3].any()
        and measure_level_db(samples[SAMPLE_RATE // 2 : SAMPLE_RATE]) > -50
    )
    assert measure_level_db(samples[round(4.4 * SAMPLE_RATE) :]) < -90


def test_texture_is_deterministic_and_follows_fader_and_voltage(render_texture):
    reference = render_texture([make_note(0)])
    assert np.allclose(render_texture([make_note(0)], texture_level=0.35), reference / 4, atol=1e-6)
    assert not np.allclose(render_texture([make_note(0)], voltage=0.9), reference, atol=1e-3)
