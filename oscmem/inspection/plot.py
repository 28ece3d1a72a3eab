"""The figure of `inspect --plot`: conductance matrices, transition graph, histograms and motifs."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.image import AxesImage
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oscmem.files.writers import canvas
from oscmem.files.writers.piano_roll import draw_notes, draw_pitch_lanes
from oscmem.inspection.formatting import format_corpus_size, format_interval_fit, format_odds, sanitise_text
from oscmem.inspection.study import NETWORK_HIGH_PITCH, NETWORK_LOW_PITCH, Study
from oscmem.models import transitions
from oscmem.music import SCALES
from oscmem.music.pitch import format_pitch
from oscmem.physics.memristor import G_OFF, compute_conductance
from oscmem.storage.atomic import write_atomically
from oscmem.storage.state import Array

PITCH_LABELS = [
    format_pitch(pitch) if pitch % 12 in SCALES["major"] else ""
    for pitch in range(NETWORK_LOW_PITCH, NETWORK_HIGH_PITCH + 1)
]
RHYTHM_LABELS = [str(Fraction(beats)) for beats in transitions.DURATION_BEATS]
_PRIMARY_COLOUR, _SECONDARY_COLOUR = canvas.VOICE_COLOURS[:2]
_CONDUCTANCE_COLOURMAP = LinearSegmentedColormap.from_list(
    "conductance", [canvas.PANEL_COLOUR, "#8a4a1c", _PRIMARY_COLOUR, "#fff6df"]
)
_PLOTTED_HOOK_COUNT = 3


def save_plot(study: Study, path: Path) -> None:
    """Write the figure in the format of the extension of `path`."""
    with write_atomically(path) as temporary_path, canvas.create_figure(temporary_path, 15, 9) as figure:
        top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(5, 4)).flat
        pitch_axes, rhythm_axes, graph_axes = top.subplots(1, 3)
        image = draw_transition_counts(pitch_axes, study.pitch_network, PITCH_LABELS)
        pitch_axes.set_title(
            f"Pitch network: reducibility {study.reducibility}, symmetry {study.symmetry:.1%}"
        )
        draw_transition_counts(rhythm_axes, study.rhythm_network, RHYTHM_LABELS)
        rhythm_axes.set_title("Rhythm network, in beats")
        top.colorbar(image, ax=rhythm_axes, shrink=0.7, label="conductance (on = 1)")
        _draw_transition_graph(graph_axes, study.pitch_network)
        panels = bottom.subplot_mosaic(
            [["pitches", "intervals", str(rank)] for rank in range(_PLOTTED_HOOK_COUNT)]
        )
        _draw_pitch_histogram(panels["pitches"], study)
        _draw_interval_histogram(panels["intervals"], study)
        for rank in range(_PLOTTED_HOOK_COUNT):
            _draw_hook(panels[str(rank)], study, rank)
        titles = ", ".join(melody.title for melody in study.melodies[:40])
        heading = f"{format_corpus_size(study)}: {sanitise_text(titles, 120)}\n"
        figure.suptitle(heading, x=0.005, ha="left", size=13)


def draw_transition_counts(axes: Axes, counts: Array, labels: Sequence[str]) -> AxesImage:
    """Draw the conductances of a network that is seeded with the (from, to) `counts`."""
    return draw_conductances(axes, transitions.compute_seed_charges(counts), labels)


def draw_conductances(axes: Axes, charge: Array, labels: Sequence[str]) -> AxesImage:
    """Draw a (from, to) `charge` matrix on a square-root scale, so that weak junctions are visible."""
    max_conductance = compute_conductance(max(float(charge.max()), transitions.MAX_SEED_CHARGE))
    image = axes.imshow(
        np.vectorize(compute_conductance)(charge),
        _CONDUCTANCE_COLOURMAP,
        PowerNorm(0.5, G_OFF, max_conductance),
        origin="lower",
    )
    ticks = [index for index, label in enumerate(labels) if label]
    axes.set_xticks(ticks, filter(None, labels), size=8)
    axes.set_yticks(ticks, filter(None, labels), size=8)
    axes.set(xlabel="to", ylabel="from")
    return image


def _draw_transition_graph(axes: Axes, counts: Array) -> None:
    """Draw the pitches in use on a circle. Edges are curved, so that opposite directions do not overlap."""
    nodes = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
    angles = np.linspace(0, 2 * np.pi, len(nodes), endpoint=False)
    positions = dict(zip(nodes, np.column_stack((np.sin(angles), np.cos(angles))), strict=True))
    weights = counts / max(1, counts.max())
    for source, target in sorted(np.argwhere(counts).tolist(), key=lambda pair: counts[tuple(pair)]):
        weight = weights[source, target]
        style: dict[str, Any] = {
            "color": _PRIMARY_COLOUR,
            "alpha": 0.2 + 0.8 * weight**0.7,
            "lw": 0.5 + 3.5 * weight,
        }
        if source == target:
            axes.add_patch(Circle(1.13 * positions[source], 0.085, fill=False, **style))
            continue
        style |= {"connectionstyle": "arc3,rad=-0.25", "shrinkA": 13, "shrinkB": 13, "mutation_scale": 9}
        axes.add_patch(FancyArrowPatch(positions[source], positions[target], arrowstyle="-|>", **style))
    for node, (x, y) in positions.items():
        axes.add_patch(
            Circle((x, y), 0.095, facecolor=canvas.PANEL_COLOUR, edgecolor=canvas.MUTED_COLOUR, zorder=3)
        )
        axes.text(x, y, format_pitch(NETWORK_LOW_PITCH + node), ha="center", va="center", size=8)
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect=1, title="Note graph")
    axes.set_axis_off()


def _draw_pitch_histogram(axes: Axes, study: Study) -> None:
    pitches, counts = np.array([*study.pitches.items()]).T
    is_white_key = [pitch % 12 in SCALES["major"] for pitch in pitches]
    axes.bar(
        pitches, counts / counts.sum(), color=np.where(is_white_key, _PRIMARY_COLOUR, canvas.MUTED_COLOUR)
    )
    labelled_classes = (
        SCALES["major"] if np.ptp(pitches) < 27 else (0, 4, 7) if np.ptp(pitches) < 60 else (0,)
    )
    ticks = [pitch for pitch in range(pitches[0], pitches[-1] + 1) if pitch % 12 in labelled_classes]
    axes.set_xticks(ticks, map(format_pitch, ticks), size=8)
    axes.set_title("Pitches, moved to the white keys")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _draw_interval_histogram(axes: Axes, study: Study) -> None:
    sizes, total = np.arange(17), max(1, sum(study.intervals.values()))
    up, down = (
        np.array([study.intervals.get(sign * size, 0) for size in sizes.tolist()]) / total for sign in (1, -1)
    )
    down[0] = 0
    axes.bar(sizes, up, color=_PRIMARY_COLOUR, label="up, or the same note")
    axes.bar(sizes, down, bottom=up, color=_SECONDARY_COLOUR, label="down")
    curve_sizes, fit = np.linspace(0, sizes[-1], 100), study.interval_fit
    axes.plot(
        curve_sizes,
        fit.compute_probabilities(curve_sizes),
        color=canvas.TEXT_COLOUR,
        label=format_interval_fit(fit),
    )
    axes.set(title="Intervals", xlabel="semitones")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()


def _draw_hook(axes: Axes, study: Study, rank: int) -> None:
    if rank >= len(study.hooks):
        axes.set_title("" if rank else "No motif recurs more often than chance")
        axes.set_axis_off()
        return
    hook = study.hooks[rank]
    draw_melody(axes, hook.motif.pitches, hook.motif.durations)
    occurrences = f"{len(hook.motif.places)} times (chance: {hook.by_chance})"
    axes.set_title(f"Motif {rank + 1}: {occurrences}, Markov odds {format_odds(hook.markov_odds)}")


def draw_melody(axes: Axes, pitches: Sequence[int], beats: Sequence[float], colour: int = 1) -> None:
    """Draw consecutive notes as a piano roll. `colour` is the number of the voice whose colour is used."""
    ends = np.cumsum(beats)
    starts, ones = ends - beats, np.ones(len(ends))
    draw_pitch_lanes(axes, min(pitches) - 2, max(pitches) + 2)
    draw_notes(axes, np.column_stack((starts, ends, pitches, 127 * ones, colour * ones)))
    axes.set_xlim(0, ends[-1])
