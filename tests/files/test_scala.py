import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.files.scala import read_tuning
from oscmem.music.tuning import Tuning, build_pitch_table

SCALE = "! a.scl\nThree degrees\n 3\n!\n 386.5 a third\n 3 / 2 ! a fifth\n 2\n"
FIFTH_CENTS = 1200 * math.log2(1.5)


def write_file(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return str(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SCALE, "utf-8"),
        (SCALE.replace("\n", "\r\n"), "utf-8-sig"),
        (SCALE.replace("\n", "\r"), "utf-16"),
        (SCALE.replace("Three degrees", "Échelle\x85"), "latin-1"),
        (SCALE.replace("Three degrees", ""), "utf-8"),
        (SCALE.replace("Three degrees", "12"), "utf-8"),
        (SCALE.replace("\n", "\n\n"), "utf-8"),
    ],
)
def test_scale_is_read_as_editors_save_it(tmp_path, text, encoding):
    cents = read_tuning(write_file(tmp_path, "my scale.SCL", text, encoding)).cents
    assert cents == pytest.approx((386.5, FIFTH_CENTS, 1200))


@pytest.mark.parametrize("value", ["386,5", "3/0", "0/1", "-3/2", "third", "3/", "1.5/2", "7\\12", "1e3"])
def test_invalid_degree_is_reported_with_its_line(tmp_path, value):
    with pytest.raises(OscmemError, match=r"a\.scl, line 5: expected degree 1 of 3"):
        read_tuning(write_file(tmp_path, "a.scl", SCALE.replace("386.5", value)))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.scl", "", "ends before the number of degrees"),
        ("a.scl", "x\n3\n100.0\n", "ends before degree 2"),
        ("a.scl", "x\n1\n1/1\n", "must rise"),
        ("a.kbm", "2\n0\n127\n60\n61\n440\n2\n0\nx\n", "reference key 61 is unmapped"),
    ],
)
def test_unusable_file_names_the_cause(tmp_path, name, text, message):
    with pytest.raises(OscmemError, match=message):
        read_tuning(write_file(tmp_path, name, text))


def test_map_of_12_keys_per_octave_applies_key_for_key(tmp_path):
    degrees = "0 3 5 8 10 13 x 18 21 23 26 29".replace(" ", "\n")
    path = write_file(tmp_path, "a.kbm", f"12\n21\n108\n69\n69\n415.0 Hz\n31\n{degrees}\n")
    pitches = build_pitch_table(read_tuning(f"31edo {path}"), 2).note_pitches
    a = 69 + 12 * math.log2(415 / 440)
    expected = [a, a + 12 * 3 / 31, a + 12 * 13 / 31, a - 12, 20]
    assert [pitches[key] for key in (69, 70, 75, 57, 20)] == pytest.approx(expected, abs=1e-4)


def test_other_map_fixes_the_frequencies_and_keeps_the_intervals(tmp_path):
    path = write_file(tmp_path, "a.kbm", "0\n0\n127\n60\n60\n260\n0\n")
    pitches = build_pitch_table(read_tuning(f"19edo, {path}"), 0).note_pitches
    c = 69 + 12 * math.log2(260 / 440)
    assert [pitches[60], pitches[67], pitches[24]] == pytest.approx([c, c + 12 * 11 / 19, c - 36], abs=1e-4)


@given(st.lists(st.floats(-500, 3000), max_size=20), st.floats(100, 2400), st.integers(0, 11))
def test_each_note_takes_the_nearest_degree_from_the_tonic(inner_cents, period, tonic):
    pitches = build_pitch_table(Tuning((*inner_cents, period)), tonic).note_pitches
    degrees = [
        60 + tonic + (cents + count * period) / 100 for cents in (0, *inner_cents) for count in range(-60, 60)
    ]
    for key in 48, 60 + tonic, 77:
        assert abs(pitches[key] - key) == pytest.approx(
            min(abs(degree - key) for degree in degrees), abs=2e-4
        )
