"""How loud each group of a song's bars is, and which groups serve as its intro and its break."""

import numpy as np

from oscmem.models.band.song import Song
from oscmem.models.base import Contour
from oscmem.storage.state import Array

MIN_GROUP_COUNT = 6
MIN_RANGE_DECIBELS = 3.0
"""A song with fewer groups, or a smaller range between them, has no arrangement to learn."""
_MAX_NOTE_BEATS, _DRUM_NOTE_BEATS = 2.0, 0.25
"""The longest time for which a pitched note counts towards the level, and the time of a drum stroke."""
_DIP_REACH = 2
"""A break is compared with this many groups on each side."""
_MIN_PULSE_SHARE = 0.75
"""A group with onsets on fewer of its pulses is stop-time or a pad, and needs the melody."""


def estimate_bar_energies(song: Song) -> Array:
    """Return each bar's energy. As in General MIDI, amplitude goes with velocity and volume squared."""
    tables, parts = song.tables, song.tables["note_part"]
    is_drum = (tables["part_role"] == "drums")[parts]
    beats = np.where(is_drum, _DRUM_NOTE_BEATS, np.minimum(tables["note_length"], _MAX_NOTE_BEATS))
    energies = (tables["note_velocity"] / 127 * tables["part_volume"][parts]) ** 4 * beats
    return np.bincount(tables["note_bar"], energies, song.bar_count)


def to_decibels(energies: Array) -> Array:
    """Rounded, so that equal bars rank in the same order on every machine."""
    return np.round(10 * np.log10(energies + 1e-9), 6)


def rank_intensities(decibels: Array) -> Array:
    """Return each group's rank from 0 to 1, so that evenly spread intensities play all groups equally."""
    return decibels.argsort(kind="stable").argsort() / max(1, len(decibels) - 1)


def find_intro_group(song: Song, group_bars: Array, decibels: Array) -> int:
    """Return the first group, or the quietest that has pitched notes in every bar if the first has not."""
    is_pitched = (song.tables["part_role"] != "drums")[song.tables["note_part"]]
    is_playing = np.isin(group_bars, song.tables["note_bar"][is_pitched]).all(axis=1)
    return 0 if is_playing[0] else int(np.where(is_playing, decibels, np.inf).argmin())


def find_contour(song: Song, group_bars: Array, decibels: Array) -> Contour | None:
    """Return the song's contour, if it has one. Its break is the deepest dip after the first third."""
    group_count = len(decibels)
    if group_count < MIN_GROUP_COUNT or np.ptp(decibels) < MIN_RANGE_DECIBELS:
        return None

    def measure_dip(index: int) -> float:
        before, after = decibels[index - _DIP_REACH : index], decibels[index + 1 : index + 1 + _DIP_REACH]
        return float(min(before.max(), after.max()) - decibels[index])

    break_index = max(range(max(_DIP_REACH, group_count // 3), group_count - 1), key=measure_dip)
    tables, metre = song.tables, song.metre
    is_in_break = np.isin(tables["note_bar"], group_bars[break_index])
    pulses = tables["note_bar"] * metre.pulse_count + tables["note_position"] // metre.pulse_beats
    pulse_share = len(np.unique(pulses[is_in_break])) / (group_bars.shape[1] * metre.pulse_count)
    return Contour(tuple(rank_intensities(decibels).tolist()), break_index, pulse_share >= _MIN_PULSE_SHARE)
