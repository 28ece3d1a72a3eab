import numpy as np
import pytest
import soundfile

from oscmem.storage.audio import read_mono_blocks


@pytest.mark.parametrize("extension", [".wav", ".flac", ".aiff", ".ogg", ".mp3"])
def test_blocks_join_to_the_samples_of_a_single_read(tmp_path, extension):
    path = tmp_path / f"tone{extension}"
    soundfile.write(path, np.sin(np.arange(150_000) / 20) / 2, 44100)
    samples = np.concatenate(list(read_mono_blocks(path, 44100)))
    np.testing.assert_allclose(samples, soundfile.read(path)[0], atol=1e-4)
