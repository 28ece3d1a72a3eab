"""The analysis stages in order, from a parser's `Score` to an analysed one and its `Melody`.

The stages that use numba are imported lazily, so that reading a lead sheet does not load it.
"""

from dataclasses import replace

import numpy as np

from oscmem.analysis.harmony.chord_track import name_chord_track
from oscmem.analysis.harmony.key_map import find_key_map
from oscmem.analysis.normalisation import normalise_melody
from oscmem.analysis.parts.roles import assign_roles
from oscmem.music import Melody, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Score
lazy from oscmem.analysis.harmony.chord_recognition import recognise_chords
lazy from oscmem.analysis.rhythm.alignment import align_score


def analyse_score(score: Score, track: str | None = None) -> Score:
    """Return `score` with roles, one grid, bar lines, chords and keys. `track` is as for `assign_roles`."""
    score = assign_roles(score, track)
    return _analyse_harmony(_complete_notation(score) if score.is_notated else align_score(score))


def extract_melody(score: Score, source: str = "", track: str | None = None) -> Melody:
    """Analyse `score` and return its melody, which has no notes if no part is a melody."""
    return normalise_melody(analyse_score(score, track), source)


def _complete_notation(score: Score) -> Score:
    """Remove the melody's overlaps, and supply a metre and bar lines if the parser gave none."""
    metre = score.metre or Metre()
    parts = tuple(
        part._replace(notes=part.notes.remove_overlaps()) if part.role == "melody" else part
        for part in score.parts
    )
    bar_onsets = score.bar_onsets
    if not len(bar_onsets):
        last_onset = max(
            [part.notes.onsets[-1] for part in parts] + [span.onset for span in score.chords[-1:]]
        )
        bar_onsets = np.arange(0, last_onset + BEAT_TOLERANCE, metre.bar_beats)
    reason = f"metre: {metre}, {'as written' if score.metre else 'as none is given'}"
    return replace(score, parts=parts, metre=metre, bar_onsets=bar_onsets, remarks=(*score.remarks, reason))


def _analyse_harmony(score: Score) -> Score:
    """Keep the score's chord symbols, or else recognise those of its accompaniment; then find the key."""
    metre, chords, origin = score.metre or Metre(), score.chords, "symbols"
    if not any(chord for _, chord in chords):
        is_accompanied = any(part.is_pitched and part.role != "melody" for part in score.parts)
        chords, origin = name_chord_track(score.parts, metre), "the accompaniment"
        if is_accompanied and not chords:
            chords = recognise_chords(score.parts, score.bar_onsets, metre)
    if not chords and not any(part.is_pitched or part.role == "melody" for part in score.parts):
        return replace(score, chords=())
    signatures = score.key_signature_map or (((0.0, score.key_signature),) if score.key_signature else ())
    key, key_map, key_reason = find_key_map(score.parts, chords, score.bar_onsets, metre, signatures)
    reasons = [f"chords: {len(chords)}, from {origin}"] if chords else []
    remarks = (*score.remarks, *reasons, key_reason)
    return replace(score, chords=chords, key=key, key_map=key_map, remarks=remarks)
