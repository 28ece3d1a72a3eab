"""The statistics, summary and plot of `inspect`."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from oscmem.inspection import study
from oscmem.inspection.plot import save_plot
from oscmem.inspection.summary import render_summary
from oscmem.music import Key
from tests.motifs.synthetic import make_melody, plant_motif

MARKUP_TEXT = "[/bold] $\\frac{$ \x1b[2J 曲"


def format_summary(result, **options):
    console = Console(file=io.StringIO(), width=100)
    console.print(render_summary(result, **options))
    return console.file.getvalue()


def test_symmetry_of_palindrome_and_cycle():
    assert study([make_melody([60, 62, 64, 62, 60])]).symmetry == 1
    assert study([make_melody([60, 62, 64, 60])]).symmetry == 1 - 6 / 576


def test_reducibility_counts_transposed_and_folded_pitches():
    in_d = replace(make_melody([62, 66, 69, 50, 62]), key=Key(2))
    assert study([make_melody([60, 64, 67, 60]), in_d]).reducibility == 3


def test_interval_fit_recovers_exponential_scale():
    sizes = np.random.default_rng(0).geometric(1 - np.exp(-1 / 2.5), 4000) - 1
    pitches = [60]
    for size in sizes:
        pitches.append(pitches[-1] + (size if pitches[-1] < 60 else -size))
    fit = study([make_melody(pitches)], motifs=0).interval_fit
    assert fit.scale == pytest.approx(2.5, abs=0.1)
    assert fit.overlap > 0.95 > 0.3 > study([make_melody([60, 67] * 20)]).interval_fit.overlap


def test_json_has_untransposed_notes_and_hook():
    tune = replace(plant_motif(np.random.default_rng(0)), key=Key(7), title="Reel", source="reel.abc")
    data = json.loads(json.dumps(study([tune]).as_json(), allow_nan=False))
    (entry,) = data["melodies"]
    assert (entry["source"], entry["title"], entry["key"]) == ("reel.abc", "Reel", "G major")
    assert entry["notes"] == np.column_stack((tune.onsets, tune.durations, tune.pitches)).tolist()
    assert data["motifs"][0]["count"] == 4


def test_summary_escapes_markup_and_control_characters():
    text = format_summary(
        study([replace(make_melody([60, 62]), title=MARKUP_TEXT, source=MARKUP_TEXT, reasons=(MARKUP_TEXT,))])
    )
    assert text.count("[/bold] $\\frac{$") == 3
    assert "\x1b" not in text


def test_tune_list_is_truncated_unless_all_tunes():
    result = study([replace(make_melody([60, 62]), title="Jig")] * 20, motifs=0)
    assert (format_summary(result).count("Jig"), format_summary(result, all_tunes=True).count("Jig")) == (
        12,
        20,
    )


def test_single_note_with_markup_title_is_summarised_and_plotted(tmp_path):
    result = study([replace(make_melody([60]), title=MARKUP_TEXT)])
    assert "1 tune, 1 note" in format_summary(result)
    save_plot(result, tmp_path / "one.svg")
    assert "[/bold]" in (tmp_path / "one.svg").read_text(encoding="utf-8")


def test_pitches_are_spelled_for_key():
    assert "from C#4 to G#4" in format_summary(study([replace(make_melody([61, 68]), key=Key(9))]))
