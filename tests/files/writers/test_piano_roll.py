import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from oscmem.files.writers.canvas import get_voice_colour
from oscmem.files.writers.piano_roll import write_piano_roll
from tests.files.writers.support import WRITER_OPTIONS, make_beats, make_chord, make_note


def render_image(tmp_path, events, **options):
    write_piano_roll(events, tmp_path / "roll.png", **WRITER_OPTIONS | options)
    return imread(tmp_path / "roll.png")[..., :3]


def find_voice_centre(image, voice):
    """Return the median (row, column) of the pixels in the colour of `voice`."""
    return np.median(np.argwhere(np.abs(image - to_rgb(get_voice_colour(voice))).max(axis=2) < 0.01), axis=0)


def test_voices_are_drawn_at_their_time_and_pitch_in_their_colours(tmp_path):
    notes = [make_note(0, 72, 4, 1, velocity=127), make_note(4, 55, 4, 2, velocity=127)]
    image = render_image(tmp_path, [*make_beats(0, 8), make_chord(0, "G"), *notes])
    assert (find_voice_centre(image, 1) + 50 < find_voice_centre(image, 2)).all()


def test_image_size_is_bounded_for_long_and_empty_pieces(tmp_path):
    assert render_image(tmp_path, [*make_beats(0, 1), make_note(0), make_note(4000)]).shape[0] < 3000
    assert render_image(tmp_path, []).shape[1] == 1600
