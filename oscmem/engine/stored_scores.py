"""The scores that a style keeps for the band, as trees with one array of notes for each score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oscmem.analysis.parts.doubling import select_accompaniment
from oscmem.models.melody_expression import has_expression
from oscmem.music import ChordSpan
from oscmem.music.chord import format_chord, parse_chord_or_silence
from oscmem.music.score import NoteArray, Part, Score
from oscmem.storage.state import Tree

MAX_SONGS, MAX_DRUM_SCORES, MAX_CHARTS, MAX_SOLOS = 6, 6, 64, 6
MAX_BARS = 384


def select_scores(scores: Sequence[Score]) -> list[Score]:
    """Sample each kind of score evenly, keeping the first and the last.

    The kinds are songs, drums-only scores, charts, and lone melodies with expression or a sound of their own.
    """
    songs, drum_scores, charts, solos = [], [], [], []
    for score in scores:
        roles = {part.role for part in score.parts}
        if roles == {"drums"}:
            drum_scores.append(score)
        elif roles - {"melody"}:
            songs.append(score)
        elif not roles:
            charts.append(score)
        elif has_expression(score, score.parts[0]) or score.parts[0].program is not None:
            solos.append(score)
    groups = ((songs, MAX_SONGS), (drum_scores, MAX_DRUM_SCORES), (charts, MAX_CHARTS), (solos, MAX_SOLOS))
    return [
        group[index]
        for group, limit in groups
        for index in np.linspace(0, len(group) - 1, min(limit, len(group))).round().astype(int)
    ]


def remove_melody_copies(score: Score) -> Score:
    """Return `score` with its melody and the accompaniment that the band may learn."""
    parts = (score.melody_part, *select_accompaniment(score))
    return replace(score, parts=tuple(part for part in parts if part))


def pack_score(score: Score) -> Tree:
    """Store the first `MAX_BARS` bars of an analysed score, without its pedal and the file's own maps."""
    end_beat = score.bar_onsets[MAX_BARS] if len(score.bar_onsets) > MAX_BARS else np.inf
    tables = [(part, np.column_stack(part.notes)[part.notes.onsets < end_beat]) for part in score.parts]
    return {
        "title": score.title,
        "key": score.key,
        "metre": score.metre,
        "tempo": score.tempo,
        "is_notated": score.is_notated,
        "key_map": [{"onset": float(onset), "key": key} for onset, key in score.key_map if onset < end_beat],
        "chord_onsets": [float(onset) for onset, _ in score.chords if onset < end_beat],
        "chord_symbols": [
            format_chord(chord, score.key) for onset, chord in score.chords if onset < end_beat
        ],
        "bar_onsets": score.bar_onsets[:MAX_BARS],
        # The columns are onset, end, pitch, velocity, offset and played duration.
        "notes": np.concatenate([np.empty((0, 6)), *(table for _, table in tables)]),
        "parts": [
            {
                "name": part.name,
                "role": part.role,
                "program": part.program,
                "volume": part.volume,
                "pan": part.pan,
                "track_number": part.track_number,
                "note_count": len(table),
            }
            for part, table in tables
            if len(table)
        ],
    }


def unpack_score(tree: Tree) -> Score:
    parts, start = [], 0
    for fields in tree["parts"]:
        onsets, ends, pitches, velocities, *played = tree["notes"][
            start : start + fields["note_count"]
        ].T.copy()
        start += fields["note_count"]
        parts.append(
            Part(
                NoteArray(onsets, ends, pitches.astype(np.int64), velocities.astype(np.int64), *played),
                name=fields["name"],
                role=fields["role"],
                program=fields["program"],
                volume=fields["volume"],
                pan=fields["pan"],
                track_number=fields["track_number"],
            )
        )
    return Score(
        tuple(parts),
        title=tree["title"],
        metre=tree["metre"],
        tempo=tree["tempo"],
        is_notated=tree["is_notated"],
        chords=tuple(
            map(
                ChordSpan,
                tree["chord_onsets"],
                map(parse_chord_or_silence, tree["chord_symbols"]),
                strict=True,
            )
        ),
        bar_onsets=tree["bar_onsets"],
        key=tree["key"],
        key_map=tuple((entry["onset"], entry["key"]) for entry in tree["key_map"]),
    )
