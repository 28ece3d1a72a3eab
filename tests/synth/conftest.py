import pytest
import soundfile

from oscmem.errors import OscmemError
from oscmem.synth.fluidsynth import load_library
from tests.models.texture.support import build_untrained_model
from tests.synth.soundfonts import write_soundfont
lazy from oscmem.synth.offline import write_audio


@pytest.fixture(scope="session")
def texture_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("texture") / "hum.texture"
    build_untrained_model().write_file(path)
    return path


@pytest.fixture(scope="session")
def soundfont_file(tmp_path_factory):
    """Piano is at pitch, finger bass an octave down, and the standard kit an octave up."""
    try:
        load_library()
    except OscmemError:
        pytest.skip("needs FluidSynth")
    return write_soundfont(
        tmp_path_factory.mktemp("fonts") / "sine é.sf2", {(0, 0): 0, (0, 33): -12, (128, 0): 12}
    )


@pytest.fixture(scope="module")
def render_audio(tmp_path_factory):
    path = tmp_path_factory.mktemp("synth") / "piece.wav"

    def render_events(events, voices=({},), soundfont=None, **controls):
        write_audio(
            events, path, [{"reverb": 0.0, **controls, **voice} for voice in voices], soundfont=soundfont
        )
        return soundfile.read(path)[0]

    return render_events
