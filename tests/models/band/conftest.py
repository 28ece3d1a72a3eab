import pytest

from tests.models.band.songs import write_song


@pytest.fixture(scope="session")
def song_path(tmp_path_factory):
    return write_song(tmp_path_factory.mktemp("band") / "funk.mid")
