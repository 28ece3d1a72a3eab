"""Redraw figures 3 to 5 and 9 to 13 of Gale et al., "Beyond Markov Chains", from the bundled styles.

    python examples/gale_figures.py [OUTPUT_DIRECTORY]

The paper's nine songs are not bundled. Three tunes each of jazz, rock 'n' roll and light opera replace them.
"""

import sys
from pathlib import Path

import numpy as np

from oscmem.controls import get_default_controls
from oscmem.files import read_seeds
from oscmem.files.writers import canvas
from oscmem.inspection import study
from oscmem.inspection.plot import (
    PITCH_LABELS,
    RHYTHM_LABELS,
    draw_conductances,
    draw_melody,
    draw_transition_counts,
)
from oscmem.inspection.study import NETWORK_HIGH_PITCH, NETWORK_LOW_PITCH
from oscmem.models import StepContext
from oscmem.models.gale.model import PITCH, GaleModel
from oscmem.physics import memristor

STYLES = {name: read_seeds([name])[:3] for name in ("jazz", "rock-n-roll", "light-opera")}
COLOURS = canvas.VOICE_COLOURS


def make_context(has_feedback=True):
    controls = get_default_controls() | ({} if has_feedback else {"plasticity": 0.0})
    return StepContext(low=NETWORK_LOW_PITCH, high=NETWORK_HIGH_PITCH, controls=controls)


def make_model(melodies):
    """Every model gets the same random numbers, as in the paper."""
    return GaleModel(GaleModel.learn_melodies(melodies), None, random_seed=1)


def generate_notes(model, has_feedback=True, note_count=100):
    """Return the pitches, and the lengths in beats."""
    context = make_context(has_feedback)
    steps = [model.generate_step(context) for _ in range(note_count)]
    return [step.pitches[0] for step in steps], [step.wait_beats for step in steps]


def plot_conductance_curve(path):
    charges = np.linspace(0, 1, 200)
    with canvas.create_figure(path, 6, 3.6) as figure:
        axes = figure.subplots()
        axes.plot(
            charges, [*map(memristor.compute_conductance, charges)], color=COLOURS[0], label="memristor"
        )
        axes.plot([0, 1], [memristor.G_OFF, 1], "--", color=canvas.MUTED_COLOUR, label="linear")
        axes.set(title="Figure 3: a junction that is charged steadily", xlabel="charge", ylabel="conductance")
        axes.legend()


def plot_transition_counts(path, melodies_by_name, is_rhythm=False):
    with canvas.create_figure(path, 13, 4.6) as figure:
        for axes, (name, melodies) in zip(figure.subplots(1, 3), melodies_by_name.items(), strict=True):
            analysis = study(melodies, motifs=0)
            if is_rhythm:
                draw_transition_counts(axes, analysis.rhythm_network, RHYTHM_LABELS)
                axes.set_title(f"{name}, in beats")
            else:
                draw_transition_counts(axes, analysis.pitch_network, PITCH_LABELS)
                axes.set_title(f"{name}: {analysis.reducibility} notes, {analysis.symmetry:.1%} symmetric")


def plot_step_response(path, step_seconds=0.05, tau_seconds=4.0):
    times = np.arange(0, 100, step_seconds)
    voltages = np.select([times < 5, times < 35, times < 65, times < 68, times < 70], [0, 1, 0, 1, 0], 1.0)
    charge, settled_volts, currents = 0.3, 0.0, []
    for volts in voltages:
        currents.append(memristor.compute_current(charge, volts, settled_volts, 0.5))
        charge = memristor.apply_drift(charge, 0.02 * currents[-1] * step_seconds)
        settled_volts += (volts - settled_volts) * memristor.compute_settling_fraction(
            step_seconds, tau_seconds
        )
    with canvas.create_figure(path, 8, 4) as figure:
        voltage_axes, current_axes = figure.subplots(2, sharex=True, height_ratios=(1, 3))
        voltage_axes.plot(times, voltages, color=COLOURS[1])
        title = "Figure 5: a step either way makes a spike, and a quick repeat a smaller one"
        voltage_axes.set(title=title, ylabel="V")
        current_axes.plot(times, currents, color=COLOURS[0])
        current_axes.set(xlabel="seconds", ylabel="current")


def plot_feedback(path):
    """Plot the 100 notes around the first pitch that feedback changes, which can be thousands of notes in."""
    runs = [
        np.array(generate_notes(make_model(STYLES["jazz"][:1]), has_feedback, note_count=5000))
        for has_feedback in (False, True)
    ]
    divergence_index = int(np.argmax(runs[0][0] != runs[1][0]))
    start_index = max(0, divergence_index - 70)
    titles = (
        "Figure 9: without feedback",
        f"With feedback: the first new pitch is note {divergence_index + 1}",
    )
    with canvas.create_figure(path, 13, 4) as figure:
        for row, axes in enumerate(figure.subplots(2, sharex=True, sharey=True)):
            pitches, beats = runs[row][:, start_index : start_index + 100]
            draw_melody(axes, pitches.astype(int), beats, 1 + row)
            axes.axvline(
                beats[: divergence_index - start_index].sum(), color=canvas.TEXT_COLOUR, ls="--", lw=0.8
            )
            axes.set_ylim(NETWORK_LOW_PITCH - 1, max(run[0].max() for run in runs) + 1)
            axes.set_title(titles[row])


def plot_ageing(path):
    nodes = slice(NETWORK_LOW_PITCH, NETWORK_HIGH_PITCH + 1)
    labels = [label if label.startswith("C") else "" for label in PITCH_LABELS]
    with canvas.create_figure(path, 13, 8) as figure:
        rows = figure.subplots(4, 2, width_ratios=(1, 5.5))
        for (network_axes, melody_axes), note_count in zip(rows, (0, 1_000, 10_000, 100_000), strict=True):
            model = make_model(STYLES["jazz"])
            model.age_network(make_context(), note_count)
            network, _ = model.prepare_walk(make_context(), PITCH)
            charges = np.clip(network.seeded_charges + network.learned_charges, 0, 1)
            draw_conductances(network_axes, charges[nodes, nodes], labels)
            draw_melody(melody_axes, *generate_notes(model))
            melody_axes.set_title(f"Figure 10: jazz after {note_count:,} notes")


def plot_compositions(path):
    with canvas.create_figure(path, 16, 8) as figure:
        grid = figure.subplots(4, 3)
        for column, (style_name, melodies) in enumerate(STYLES.items()):
            seeds_by_title = {melody.title: [melody] for melody in melodies} | {
                f"All three: {style_name}": melodies
            }
            for axes, (title, seeds) in zip(grid[:, column], seeds_by_title.items(), strict=True):
                draw_melody(axes, *generate_notes(make_model(seeds)), column + 1)
                axes.set_title(title)


def main(output_directory):
    output_directory.mkdir(parents=True, exist_ok=True)
    plot_conductance_curve(output_directory / "figure-03.png")
    plot_transition_counts(
        output_directory / "figure-04.png", {melody.title: [melody] for melody in STYLES["jazz"]}
    )
    plot_step_response(output_directory / "figure-05.png")
    plot_feedback(output_directory / "figure-09.png")
    plot_ageing(output_directory / "figure-10.png")
    plot_transition_counts(output_directory / "figure-11.png", STYLES)
    plot_transition_counts(output_directory / "figure-12.png", STYLES, is_rhythm=True)
    plot_compositions(output_directory / "figure-13.png")
    print(f"Wrote eight figures to {output_directory}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
