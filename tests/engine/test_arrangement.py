import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.models.base import Contour
from oscmem.models.form.arrangement import MIN_BREAK_STEPS, MIN_INTRO_STEPS, Arrangement
from tests.support import list_sections, select_notes


def select_bars(notes, first_bar):
    return [note for note in notes if 0 <= note.beat - 4 * (first_bar - 1) < 16]


def test_default_piece_builds_from_an_intro_to_a_climax():
    events = Instrument().piece(64)
    sections, notes = dict(reversed(list_sections(events))), select_notes(events)
    assert (
        sections["intro"] == 1 < sections["A"] < sections["break"] < sections["climax"] < sections["ending"]
    )
    intro, verse, climax = (select_bars(notes, sections[name]) for name in ("intro", "A", "climax"))
    assert intro[0].beat == 0 and not select_notes(intro, 1)
    assert len({note.voice for note in intro}) < len({note.voice for note in climax})
    assert 1.5 * len(intro) < len(climax)
    verse_velocity, climax_velocity = (
        np.mean([note.velocity for note in select_notes(section, 1)]) for section in (verse, climax)
    )
    assert climax_velocity > 1.1 * verse_velocity


def test_melody_is_higher_in_the_climax_than_in_the_first_verse():
    rises = []
    for random_seed in range(6):
        events = Instrument(random_seed=random_seed).piece(64)
        sections, notes = dict(reversed(list_sections(events))), select_notes(events, 1)
        verse, climax = (
            [note.pitch for note in select_bars(notes, sections[name])] for name in ("A", "climax")
        )
        rises.append(np.mean(climax) - np.mean(verse))
    assert np.median(rises) > 3


def test_live_play_has_one_intro_and_recurring_climaxes():
    names = [name for name, _ in list_sections(Instrument().take(bars=140))]
    assert names.count("intro") == 1 and names.count("climax") >= 2 and "ending" not in names


@pytest.mark.parametrize("name", ["intro", "break", "climax", "B"])
def test_cued_section_begins_at_the_next_bar(name):
    instrument = Instrument()
    instrument.take(bars=6)
    instrument.send("section", name)
    assert list_sections(instrument.take(bars=4)) == [(name, 7)]


@pytest.mark.parametrize(
    ("preset", "controls"),
    [("solo", {}), ("gale", {}), ("default", {"arrange": 0}), ("default", {"lock": 1})],
)
def test_melody_starts_at_once_without_an_arrangement(preset, controls):
    assert select_notes(Instrument(preset, **controls).take(bars=2), 1)


def test_melody_does_not_rest_when_counted_or_unaccompanied():
    assert select_notes(Instrument().take(notes=1), 1)[0].beat < 8
    instrument = Instrument(mute=1)
    instrument.send("voice/1/mute", 0)
    assert select_notes(instrument.take(bars=2), 1)


@given(
    st.lists(st.floats(0, 1), min_size=6, max_size=64),
    st.integers(0, 99),
    st.integers(0, 200),
    st.integers(2, 3),
)
def test_every_contour_gives_every_section(intensities, random_seed, piece_steps, section_steps):
    contour = Contour(tuple(intensities), 2 + random_seed % (len(intensities) - 3), True)
    arrangement = Arrangement(contour, section_steps, piece_steps, random_seed)
    names = [arrangement.get_step(index).name for index in range(piece_steps or 24)]
    assert names.count("intro") == ("climax" in names) == (len(names) >= MIN_INTRO_STEPS)
    assert ("break" in names) == (len(names) >= MIN_BREAK_STEPS)
    assert all(
        index % section_steps == section_steps - 1 for index, name in enumerate(names) if name == "break"
    )
    endless = arrangement._replace(piece_steps=0)
    for cue, name in (("A", ""), ("H", ""), ("break", "break"), ("climax", "climax")):
        assert endless.get_step(endless.find_step(cue)).name == name
