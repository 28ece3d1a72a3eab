"""A piano roll in systems (rows of bars). Colour shows the voice and opacity the velocity.

Drums are drawn below the pitched notes, in a lane for each drum that is played.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from oscmem.events import Event
from oscmem.files.writers import canvas
from oscmem.files.writers.notation import (
    InitialControls,
    format_voice_name,
    get_first_instruments,
    iter_note_instruments,
)
from oscmem.files.writers.percussion import get_drum_notation
from oscmem.files.writers.timeline import Timeline, TimelineBar, get_field_array
from oscmem.music import Key, Metre
from oscmem.music.pitch import format_pitch
from oscmem.storage.state import Array

MAX_SYSTEMS = 12
"""A longer piece has more bars in each system, so the image size is bounded."""
_MAX_LABELLED_BARS = 32
_SYSTEM_WIDTH_CHARACTERS = 165
_OPAQUE_VELOCITY = 112
_HIT_BEATS = 0.14
_DRUM_LANE_INCHES = 0.12
_BLACK_KEYS = (1, 3, 6, 8, 10)


def write_piano_roll(
    events: Sequence[Event], path: Path, *, key: Key, metre: Metre, voices: InitialControls
) -> None:
    timeline = Timeline(events, metre)
    notes, hits = _build_note_arrays(timeline, voices)
    drums, hits[:, 2] = np.unique(hits[:, 2], return_inverse=True)
    ends = timeline.get_notated_positions(timeline.notes) + get_field_array(timeline.notes, "length")
    bars = timeline.build_bars(ends.max(initial=0))
    chords = [(position, chord.symbol) for position, chord in timeline.pair_with_positions(timeline.chords)]
    low_pitch, high_pitch = (
        (int(notes[:, 2].min()) - 2, int(notes[:, 2].max()) + 2) if len(notes) else (58, 74)
    )
    bars_per_system = 8 * math.ceil(len(bars) / (8 * MAX_SYSTEMS))
    systems = [bars[first : first + bars_per_system] for first in range(0, len(bars), bars_per_system)]
    width_beats = max(system[-1].end - system[0].start for system in systems)
    system_height_inches = min(3.4, 1.1 + 0.05 * (high_pitch - low_pitch)) * min(1.0, 0.5 + 3 / len(systems))
    panel_heights = [system_height_inches] * bool(len(notes) or not len(hits))
    panel_heights += [0.3 + _DRUM_LANE_INCHES * len(drums)] * bool(len(hits))
    with canvas.create_figure(path, 16, 0.5 + sum(panel_heights) * len(systems)) as figure:
        ratios = panel_heights * len(systems)
        all_axes = figure.subplots(len(ratios), squeeze=False, height_ratios=ratios).reshape(len(systems), -1)
        for system_index, (panels, system) in enumerate(zip(all_axes, systems, strict=True)):
            start, end = system[0].start, system[-1].end
            if len(notes) or not len(hits):
                draw_pitch_lanes(panels[0], low_pitch, high_pitch)
                draw_notes(panels[0], notes[(notes[:, 1] > start) & (notes[:, 0] < end)])
            if len(hits):
                _draw_drum_lanes(panels[-1], drums)
                draw_notes(panels[-1], hits[(hits[:, 1] > start) & (hits[:, 0] < end)])
            for axes in panels:
                _draw_bars(axes, system, system_index * bars_per_system + 1)
                axes.set_xlim(start, start + width_beats)
                axes.tick_params(labelbottom=axes is panels[-1])
            if bars_per_system <= _MAX_LABELLED_BARS:
                _draw_chords(panels[0], [chord for chord in chords if start <= chord[0] + 1e-3 < end])
        title = f"{key}   {metre}   {len(bars)} bars   {len(timeline.notes)} notes"
        figure.suptitle(title, x=0.005, ha="left")
        handles = [
            Patch(color=canvas.get_voice_colour(voice), label=format_voice_name(voice, instrument))
            for voice, instrument in get_first_instruments(timeline, voices).items()
        ]
        if handles:
            figure.legend(handles=handles, loc="outside lower right", ncols=6)


def _build_note_arrays(timeline: Timeline, voices: InitialControls) -> tuple[Array, Array]:
    """Return the rows that `draw_notes` takes, for the pitched notes and for the drum hits."""
    times, durations, *columns = (
        get_field_array(timeline.notes, name) for name in ("time", "duration", "pitch", "velocity", "voice")
    )
    is_hit = np.array([instrument.is_kit for _, instrument in iter_note_instruments(timeline, voices)], bool)
    starts = timeline.get_positions(times)
    ends = np.where(is_hit, starts + _HIT_BEATS, timeline.get_positions(times + durations))
    rows = np.column_stack([starts, ends, *columns])
    return rows[~is_hit], rows[is_hit]


def _draw_drum_lanes(axes: Axes, drums: Array) -> None:
    axes.set_yticks(range(len(drums)), [get_drum_notation(round(drum)).name for drum in drums], fontsize=7)
    axes.set_ylim(-0.5, len(drums) - 0.5)


def draw_pitch_lanes(axes: Axes, low_pitch: int, high_pitch: int) -> None:
    """Set up the pitch axis, with a dark lane for each black key."""
    black_pitches = [pitch for pitch in range(low_pitch, high_pitch + 1) if pitch % 12 in _BLACK_KEYS]
    lanes = _build_boxes(np.array([(0, 1, pitch) for pitch in black_pitches]).reshape(-1, 3))
    axes.add_collection(
        PolyCollection(
            lanes, color=canvas.BACKGROUND_COLOUR, alpha=0.55, lw=0, transform=axes.get_yaxis_transform()
        ),
        autolim=False,
    )
    labelled_pitches = [
        pitch
        for pitch in range(low_pitch, high_pitch + 1)
        if pitch % 12 in ((0,) if high_pitch - low_pitch > 30 else (0, 7))
    ]
    axes.set_yticks(labelled_pitches, [format_pitch(pitch) for pitch in labelled_pitches])
    axes.set_ylim(low_pitch - 0.5, high_pitch + 0.5)


def draw_notes(axes: Axes, notes: Array) -> None:
    """Draw `notes`, whose rows are (start, end, pitch, velocity, voice). Lower voice numbers are on top."""
    notes = notes[np.argsort(-notes[:, 4], kind="stable")]
    colours = to_rgba_array(canvas.VOICE_COLOURS).take(notes[:, 4].astype(int) - 1, axis=0, mode="wrap")
    colours[:, 3] = 0.2 + 0.8 * np.minimum(1, notes[:, 3] / _OPAQUE_VELOCITY)
    edge_width = 0.4 if len(notes) < 1500 else 0
    axes.add_collection(
        PolyCollection(
            _build_boxes(notes),
            facecolors=colours,
            edgecolors=canvas.BACKGROUND_COLOUR,
            lw=edge_width,
            zorder=3,
        ),
        autolim=False,
    )


def _build_boxes(rows: Array) -> Any:
    """Return four (x, y) corners for each of `rows`, which begin with a start, an end and a pitch.

    It is an array, which `PolyCollection` handles fastest although its annotation names only sequences.
    """
    return np.stack([rows[:, [0, 1, 1, 0]], rows[:, 2:3] + np.array([-0.5, -0.5, 0.5, 0.5])], axis=2)


def _draw_bars(axes: Axes, bars: Sequence[TimelineBar], first_number: int) -> None:
    label_interval = math.ceil(len(bars) / _MAX_LABELLED_BARS)
    bar_lines = [bar.start for bar in bars[::label_interval]]
    axes.set_xticks(bar_lines, [str(first_number + index) for index in range(0, len(bars), label_interval)])
    full_height = axes.get_xaxis_transform()
    axes.vlines([*bar_lines, bars[-1].end], 0, 1, transform=full_height, color=canvas.MUTED_COLOUR, lw=0.7)
    if label_interval == 1:
        pulses = [beat for bar in bars for beat in np.arange(bar.start, bar.end, bar.metre.pulse_beats)[1:]]
        axes.vlines(pulses, 0, 1, transform=full_height, color=canvas.LINE_COLOUR, lw=0.6)


def _draw_chords(axes: Axes, chords: Sequence[tuple[float, str]]) -> None:
    """Label the chords, omitting one that is too short for its symbol."""
    start, end = axes.get_xlim()
    character_beats = (end - start) / _SYSTEM_WIDTH_CHARACTERS
    for (position, symbol), (next_position, _) in pairwise([*chords, (math.inf, "")]):
        if next_position - position < len(symbol) * character_beats:
            continue
        axes.text(position, 1.015, symbol, transform=axes.get_xaxis_transform(), va="bottom", weight="bold")
