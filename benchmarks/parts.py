"""Parts and roles

The rules were tuned on the even rows of the `bands` index, so the figures for `bands` are for the odd rows.
A song has a bass if a pitched part has a General MIDI bass program and a median pitch of at most middle C,
and drums if it has notes on channel 10. For the figures "from the notes", names and programs are hidden,
and drums are judged as if they were on another channel. A melody is labelled if a track's name has
"melody", "lead" or "solo" and is not the name of a General MIDI sound.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.labelled_corpora import read_anonymised_score, read_index
from benchmarks.reading import report_pass_rate
from oscmem.analysis.parts.roles import assign_roles
from oscmem.files import smf
from oscmem.files.midi import parse_midi
from oscmem.files.midi.drums import is_drum_part
from oscmem.music.midi_channels import DRUM_CHANNEL

MELODY_NAME = re.compile(
    r"^(?!.*(square|saw|bass|fifth|calliope|chiff|vox)).*(melod|lead|solo)", re.IGNORECASE
)


def hide_labels(part):
    return part._replace(name="", program=None)


def find_role_tracks(score, role):
    return {part.track_number for part in assign_roles(score).parts if part.role == role}


def measure_bands(paths):
    bass, unlabelled_bass, drums, melody, false_drums = [], [], [], [], []
    for path in paths:
        score = parse_midi(path.read_bytes())
        unlabelled = replace(score, parts=tuple(map(hide_labels, score.parts)))
        pitched = {number: part for number, part in enumerate(score.parts, 1) if not part.is_drums}
        if expected := {
            number
            for number, part in pitched.items()
            if part.program in range(32, 40) and np.median(part.notes.pitches) <= 60
        }:
            bass.append(bool(expected & find_role_tracks(score, "bass")))
            unlabelled_bass.append(bool(expected & find_role_tracks(unlabelled, "bass")))
        if DRUM_CHANNEL in smf.decode_midi(path.read_bytes()).notes[:, smf.CHANNEL]:
            drums.append(bool(find_role_tracks(score, "drums")))
        if expected := {number for number, part in pitched.items() if MELODY_NAME.match(part.name)}:
            nameless = replace(score, parts=tuple(part._replace(name="") for part in score.parts))
            melody.append(bool(expected & find_role_tracks(nameless, "melody")))
        false_drums += [not is_drum_part(hide_labels(part), 0, None) for part in pitched.values()]
    report_pass_rate("Held-out band songs whose bass is found", bass, 0.98)
    report_pass_rate("The same, from the notes alone", unlabelled_bass)
    report_pass_rate("Held-out band songs whose drums are found", drums, 0.98)
    report_pass_rate("Held-out band songs whose labelled melody is found without names", melody)
    report_pass_rate("Pitched parts not taken for drums, from the notes alone", false_drums)


def main(data_directory):
    measure_bands([row["path"] for row in read_index(data_directory / "bands")[1::2]])
    beats = [parse_midi(path.read_bytes()) for path in sorted(data_directory.glob("grooves/*_beat_*.mid"))]
    results = [is_drum_part(hide_labels(score.parts[0]), 0, None) for score in beats]
    report_pass_rate("Drummers' beats recognised from the notes alone", results)
    songs = [read_anonymised_score(row["path"])[0] for row in read_index(data_directory / "pop909")]
    results = [bool(find_role_tracks(song, "bass") & find_role_tracks(song, "chords")) for song in songs]
    report_pass_rate("POP909 songs with a part that is split into bass and chords", results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
