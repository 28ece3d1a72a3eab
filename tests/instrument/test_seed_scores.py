"""Seeds with several parts or with no melody, from the file to the style and to `inspect`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from oscmem import Instrument, read_seeds
from oscmem.cli.inspect import command as inspect_command
from oscmem.engine.stored_scores import MAX_SONGS
from oscmem.errors import OscmemError
from oscmem.instrument.seeding import load_style
from oscmem.music import Key, Metre
from oscmem.scoring import score
from tests.analysis.test_roles import BASS, CHORDS
from tests.files.builders import SAMPLE_NOTES, encode_midi, encode_track
from tests.files.test_midi_parts import ROCK_BEAT


@pytest.fixture
def seeds(tmp_path):
    drums = encode_track(ROCK_BEAT, 9, "Kit")
    bass = bytes([0, 0xC1, 33]) + encode_track(BASS, 1, "Low")
    contents = {
        "song.mid": encode_midi(encode_track(SAMPLE_NOTES), bass, encode_track(CHORDS, 2), drums),
        "drums.mid": encode_midi(drums),
        "chart.abc": b'X:1\nM:3/4\nL:1/4\nQ:1/4=90\nK:Dm\n"Dm"z3|"Gm6"z3|"A7b9"z3|"Dm"z3|\n',
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    return {name.split(".")[0]: str(tmp_path / name) for name in contents}


def load_seeds(seeds, base=None):
    return load_style(seeds, [], pytest.fail, base)


def test_style_keeps_parts_and_whole_chords(seeds):
    expected_song, expected_chart = (melody.score for melody in read_seeds([seeds["song"], seeds["chart"]]))
    song, chart = load_seeds([seeds["song"], seeds["chart"]]).get_scores()
    assert chart.chords == expected_chart.chords
    for actual, expected in zip(song.parts, expected_song.parts, strict=True):
        assert (actual.name, actual.role, actual.program) == (expected.name, expected.role, expected.program)
        assert np.array_equal(actual.notes, expected.notes)


def test_style_keeps_a_bounded_sample_and_the_added_seed(seeds):
    base = load_seeds([seeds["song"]] * 10 + [seeds["drums"]])
    scores = load_seeds([seeds["song"] + "#off=Kit"], base).get_scores()
    assert [len(kept.parts) for kept in scores] == [4] * (MAX_SONGS - 1) + [3, 1]


def test_chart_alone_gets_bundled_tunes_until_a_melody_is_added(seeds):
    style = load_seeds([seeds["chart"]])
    assert (style.key, style.metre, style.has_fallback_melodies) == (Key(2, "minor"), Metre(3, 4), True)
    assert len(load_seeds([seeds["song"]], style).get_melodies()) == 1


def test_drums_alone_play(seeds):
    events = Instrument(seeds=[seeds["drums"]], preset="solo").take(bars=2)
    assert any(hasattr(event, "pitch") for event in events)


def test_scoring_skips_tunes_without_melody(seeds):
    assert len(score([seeds["song"]], read_seeds(list(seeds.values())), "gale").tunes) == 1
    with pytest.raises(OscmemError, match="only drums or chords"):
        score([seeds["song"]], read_seeds(seeds["drums"]), "gale")


def test_inspect_lists_parts_and_bar_lines(seeds):
    arguments = [seeds["drums"], seeds["chart"], seeds["song"], "--json"]
    drums, chart, song = json.loads(CliRunner().invoke(inspect_command, arguments).stdout)["melodies"]
    assert (drums["notes"], [part["role"] for part in drums["parts"]]) == ([], ["drums"])
    assert (chart["parts"], chart["bar_onsets"], chart["chords"][2]) == ([], [0, 3, 6, 9], [6, "A7b9"])
    assert (
        song["parts"][1].items() >= {"name": "Low", "role": "bass", "program": 33, "note_count": 16}.items()
    )


def test_inspect_summarises_drums_alone(seeds):
    output = CliRunner().invoke(inspect_command, [seeds["drums"]], catch_exceptions=False).stdout
    assert "8 bars, no melody" in output
