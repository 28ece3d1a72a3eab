"""Reading seeds

Track names, track order and key signatures are hidden wherever they could reveal the answer. The weights for
keys and bar lines were fitted on the bundled styles and the even rows of each corpus's index, so those
figures are for the odd rows; a mode such as dorian counts as wrong where the label is minor. The weights that
select the melody, and the grid's thresholds, were tuned on these 40 POP909 songs, so those two figures are
not held out. An onset is on the grid if it is read on a sixteenth or a triplet, within 1/15 beat of its
position by the song's annotated beats. Performances are simulated, not recorded: notated tunes at a random
tempo that varies by 4%, with onset errors of 15 ms.
"""

import sys
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import tostring

import numpy as np

from benchmarks.labelled_corpora import (
    list_single_key_tunes,
    read_annotated_beats,
    read_anonymised_score,
    read_index,
    to_note_array,
)
from benchmarks.report import report_figure
from benchmarks.rubato import get_first_onset
from oscmem.analysis.parts.roles import assign_roles
from oscmem.analysis.pipeline import extract_melody
from oscmem.analysis.rhythm.alignment import align_score
from oscmem.errors import OscmemError
from oscmem.files import read_seeds
from oscmem.files.midi import parse_midi
from oscmem.files.musicxml import parse_musicxml
from oscmem.files.musicxml.document import load_document
from oscmem.music import Key
from oscmem.music.score import Part, Score
from tests.analysis.performances import measure_rhythm_accuracy, simulate_performance


def report_pass_rate(measure, results, min_rate=None):
    """`results` is a list of booleans. `min_rate` is the target, from 0 to 1, if there is one."""
    rate = np.mean(results)
    figure = f"{sum(results)} of {len(results)} ({rate:.1%})"
    if min_rate is None:
        report_figure(measure, figure)
    else:
        report_figure(
            measure, figure, "all" if min_rate == 1 else f"at least {min_rate:.0%}", rate >= min_rate
        )


def has_expected_result(row):
    try:
        note_count = parse_midi(row["path"].read_bytes()).note_count
    except OscmemError:
        return row["expect"] != "read"
    return str(note_count) == row["notes"]


def count_written_notes(path):
    """Return the melody's note count without repeats and jumps, which the corpus's index does not expand."""
    root = load_document(path.read_bytes())
    for measure in root.iter("measure"):
        measure[:] = [element for element in measure if element.tag not in ("barline", "direction", "sound")]
    return len(extract_melody(parse_musicxml(tostring(root))))


def measure_parsers(data_directory):
    results = [has_expected_result(row) for row in read_index(data_directory / "smf")]
    report_pass_rate("Nonstandard MIDI files with the expected note count, or refused", results, 1)
    sheets = read_index(data_directory / "leadsheets")
    results = [count_written_notes(row["path"]) == int(row["without_tie_stops"]) for row in sheets]
    report_pass_rate("MusicXML lead sheets with the expected note count, read once through", results, 1)
    books = sorted((data_directory / "nottingham" / "abc_original").glob("*.abc"))
    expected = sum(line.startswith(b"X:") for book in books for line in book.read_bytes().splitlines())
    actual = len(read_seeds(books))
    report_figure(
        f"Tunes read from {len(books)} ABC books", f"{actual} of {expected}", "all", actual == expected
    )


def measure_pop_songs(data_directory):
    track_results, onset_results = [], []
    for row in read_index(data_directory / "pop909"):
        score, melody_index = read_anonymised_score(row["path"])
        track_results.append(assign_roles(score).melody_part.track_number == melody_index + 1)
        actual = extract_melody(score, track=str(melody_index + 1)).score.melody_part.notes.onsets
        beats = read_annotated_beats(row["path"])[0]
        expected = np.interp(score.parts[melody_index].notes.onsets, beats, np.arange(len(beats)))
        expected += round(actual[0] - expected[0])
        nearest = actual[np.abs(actual[:, None] - expected).argmin(axis=0)]
        is_on_grid = np.isin(np.round(nearest * 12, 3) % 12, (0, 3, 4, 6, 8, 9))
        onset_results += (is_on_grid & (np.abs(nearest - expected) < 1 / 15)).tolist()
    report_pass_rate("POP909 songs whose melody track is found", track_results, 0.95)
    report_pass_rate("POP909 melody onsets on the grid", onset_results, 0.98)


def keeps_own_bars(path):
    """Return whether the analysis keeps the file's tempo and metre, and moves notes only by whole bars."""
    score = assign_roles(parse_midi(path.read_bytes()))
    aligned = align_score(score)
    delay = get_first_onset(aligned) - get_first_onset(score)
    is_same_metre = aligned.metre == (score.metre or aligned.metre)
    bars = delay / aligned.metre.bar_beats
    has_metre_changes = len(score.metre_map) > 1  # A short first bar is filled up.
    return (
        aligned.tempo == score.tempo
        and is_same_metre
        and (has_metre_changes or abs(bars - round(bars)) < 1e-3)
    )


def measure_bars(data_directory):
    songs = read_seeds([row["path"] for row in read_index(data_directory / "pop909")])
    report_pass_rate(
        "POP909 songs with bars of four beats", [song.metre.bar_beats == 4 for song in songs], 0.975
    )
    for name, label in (("bands", "Band songs"), ("grooves", "Drummers' takes")):
        results = [keeps_own_bars(path) for path in sorted((data_directory / name).glob("*.mid"))]
        report_pass_rate(f"{label} that keep the file's tempo and metre", results)


def measure_keys(data_directory):
    accompanied, unaccompanied = [], []
    for row in list_single_key_tunes(data_directory)[1::2]:
        score, melody_index = read_anonymised_score(row["path"])
        expected = Key.parse(row["abc_key"])
        accompanied.append(extract_melody(score).key == expected)
        unaccompanied.append(
            extract_melody(replace(score, parts=(score.parts[melody_index],))).key == expected
        )
    report_pass_rate("Held-out single-key Nottingham tunes in the right key", accompanied, 0.95)
    report_pass_rate("The same, from the melody alone", unaccompanied)


def recovers_bar_lines(melody, first_onset):
    """Return whether the bar lines are found after `melody` is shifted to start at beat `first_onset`."""
    notes = to_note_array(melody).shift_times(first_onset - melody.onsets[0])
    actual = extract_melody(Score((Part(notes),), metre=melody.metre, is_notated=False))
    return np.isclose((actual.onsets[0] - melody.onsets[0]) % melody.metre.bar_beats, 0)


def measure_bar_lines(melodies):
    results = [recovers_bar_lines(melody, 0.37) for melody in melodies]
    report_pass_rate("Bar lines of an unaccompanied melody found, off the file's grid", results)
    with_pickups = [melody for melody in melodies if melody.onsets[0] % melody.metre.bar_beats]
    results = [recovers_bar_lines(melody, 0) for melody in with_pickups]
    report_pass_rate("Pickups of an unaccompanied melody found, when the file starts on them", results)


def measure_beat_tracking(melodies):
    rng = np.random.default_rng(1)
    rows = []
    for expected in melodies:
        actual = extract_melody(simulate_performance(expected, rng.uniform(75, 150), rng))
        rows.append([measure_rhythm_accuracy(actual, expected, time_scale) for time_scale in (1, 2, 0.5)])
    accuracies = np.array(rows)
    measure = f"Inter-onset intervals correct in {len(melodies)} performances with no click"
    report_figure(measure, f"{accuracies[:, 0].mean():.1%}")
    report_figure("The same, allowing double or half time", f"{accuracies.max(axis=1).mean():.1%}")


def main(data_directory):
    measure_parsers(data_directory)
    measure_pop_songs(data_directory)
    measure_bars(data_directory)
    measure_keys(data_directory)
    rows = [
        *read_index(data_directory / "nottingham")[1::12],
        *read_index(data_directory / "leadsheets")[1::2],
        *read_index(data_directory / "chorales")[1::8],
    ]
    melodies = read_seeds([row["path"] for row in rows])
    measure_bar_lines(melodies)
    measure_beat_tracking(melodies)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
