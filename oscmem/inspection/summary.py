"""The terminal report of `oscmem inspect`."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import rich.bar
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from oscmem.analysis.parts.doubling import select_accompaniment
from oscmem.inspection.formatting import (
    format_corpus_size,
    format_count,
    format_interval_fit,
    format_odds,
    format_pitch_in_key,
    sanitise_text,
)
from oscmem.inspection.study import Study
from oscmem.music import Key, Melody
from oscmem.music.pitch import PITCH_CLASS_NAMES
from oscmem.music.score import Score
from oscmem.storage.state import Array

MAX_LISTED_TUNES = 12
_HISTOGRAM_WIDTH = 14


def render_summary(study: Study, all_tunes: bool = False) -> RenderableType:
    """Only the first `MAX_LISTED_TUNES` tunes are listed, unless `all_tunes` is true."""
    sections: list[tuple[str, RenderableType]] = [
        (f"Read: {format_corpus_size(study)}", Group(*_render_tunes(study, all_tunes))),
    ]
    if study.pitches:
        sections += [
            ("Gale's network", _render_network(study)),
            ("Pitches (moved to the white keys) and intervals", _render_histograms(study)),
            ("Motifs", Group(*_render_motifs(study))),
        ]
    return Group(
        *(Group(Text(title, "bold"), Padding(body, (0, 0, 1, 2), expand=False)) for title, body in sections)
    )


def _render_tunes(study: Study, all_tunes: bool) -> Iterator[RenderableType]:
    listed = study.melodies if all_tunes else study.melodies[:MAX_LISTED_TUNES]
    for melody in listed:
        title, source = sanitise_text(melody.title), sanitise_text(melody.source, 1000)
        yield Text.assemble((title, "cyan"), "  ", (source, "dim"))
        yield Padding(Text(_describe_melody(melody)), (0, 2), expand=False)
        if melody.score and any(part.role != "melody" for part in melody.score.parts):
            yield Padding(_render_parts(melody.score), (0, 2), expand=False)
        for reason in melody.reasons:
            yield Padding(Text(sanitise_text(reason, 400), "dim"), (0, 2), expand=False)
    if len(listed) < len(study.melodies):
        yield Text(f"and {len(study.melodies) - len(listed):,} more; --all lists them")
        for attribute in ("key", "metre"):
            counts = Counter(str(getattr(melody, attribute)) for melody in study.melodies).most_common(5)
            yield Text(
                f"Commonest {attribute}s: " + ", ".join(f"{value} ({count})" for value, count in counts)
            )


def _describe_melody(melody: Melody) -> str:
    notes_text, bar_count = "no melody", len(melody.score.bar_onsets) if melody.score else 0
    if len(melody):
        last_bar_count = math.ceil((melody.onsets[-1] + melody.durations[-1]) / melody.metre.bar_beats - 1e-6)
        bar_count = bar_count or last_bar_count
        notes_text = f"{format_count(len(melody), 'note')} {_format_range(melody.pitches, melody.key)}"
    fields = [
        *([str(melody.key)] if len(melody) or melody.chords else []),
        str(melody.metre),
        *([f"{melody.tempo:.0f} bpm"] if melody.tempo else []),
        format_count(bar_count, "bar"),
        notes_text,
        format_count(len(melody.chords), "chord"),
    ]
    return ", ".join(fields)


def _format_range(pitches: Array, key: Key) -> str:
    lowest, highest = (format_pitch_in_key(int(pitch), key) for pitch in (pitches.min(), pitches.max()))
    return f"from {lowest} to {highest}"


def _render_parts(score: Score) -> Table:
    table = Table("track", "name", "role", "program", "notes", "", box=None, pad_edge=False)
    for part, learned_part in zip(score.parts, select_accompaniment(score), strict=True):
        remark = "" if part.is_drums else _format_range(part.notes.pitches, score.key)
        if learned_part is None and part.role != "melody":
            remark += "; follows the melody, so the band omits it"
        program = "" if part.program is None else str(part.program)
        cells = (
            str(part.track_number),
            sanitise_text(part.name, 24),
            part.role,
            program,
            f"{part.notes.size:,}",
        )
        table.add_row(*map(Text, (*cells, remark)))
    return table


def _render_network(study: Study) -> Text:
    pitch, rhythm = study.pitch_network, study.rhythm_network
    return Text(
        f"Reducibility: {study.reducibility} of {len(pitch)} notes in use\n"
        f"Symmetry: {study.symmetry:.1%} of junctions equal their reverse\n"
        f"Charged: {np.count_nonzero(pitch)} of {pitch.size} pitch junctions, "
        f"{np.count_nonzero(rhythm)} of {rhythm.size} rhythm junctions"
    )


def _render_histograms(study: Study) -> RenderableType:
    counts = np.bincount(np.array([*study.pitches]) % 12, [*study.pitches.values()], minlength=12)
    pitch_classes, intervals, fit = counts / counts.sum(), study.interval_distribution, study.interval_fit
    table = Table("note", "", "share", "    semitones", "", "share", "fit", box=None, pad_edge=False)
    for column in table.columns[2:]:
        column.justify = "right"
    for index, fitted in enumerate(fit.compute_probabilities(np.arange(13))):
        pitch_cells = (
            [PITCH_CLASS_NAMES[index], *_render_bin(pitch_classes, index)] if index < 12 else [""] * 3
        )
        table.add_row(*pitch_cells, str(index), *_render_bin(intervals, index), f"{fitted:.0%}")
    return Group(table, Text(f"Intervals fall off as {format_interval_fit(fit)}."))


def _render_bin(distribution: Array, index: int) -> list[RenderableType]:
    """Return two table cells for `distribution[index]`: a bar and a percentage."""
    bar = rich.bar.Bar(
        distribution.max() or 1, 0, distribution[index], width=_HISTOGRAM_WIDTH, color="yellow"
    )
    return [bar, f"{distribution[index]:.0%}"]


def _render_motifs(study: Study) -> Iterator[RenderableType]:
    if not study.hooks:
        yield Text("None recurs more often than chance.")
    for rank, hook in enumerate(study.hooks, 1):
        motif = hook.motif
        tune_count = len({melody_index for melody_index, _ in motif.places})
        melody = study.melodies[motif.melody]
        bar_number = int(melody.onsets[motif.start] // melody.metre.bar_beats) + 1
        note_names = " ".join(format_pitch_in_key(pitch, melody.key) for pitch in motif.pitches)
        yield Text(f"{rank}. {note_names}", "cyan")
        lines = (
            "beats: " + " ".join(str(Fraction(beats).limit_denominator(24)) for beats in motif.durations),
            f"as in {sanitise_text(melody.title, 60)}, bar {bar_number}",
            f"{len(motif.places)} times in {format_count(tune_count, 'tune')}, "
            f"against {hook.by_chance} at best in {hook.shuffles} shuffles",
            f"Markov odds: {format_odds(hook.markov_odds)}",
        )
        yield Padding(Text("\n".join(lines)), (0, 3), expand=False)
