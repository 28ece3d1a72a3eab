"""The choice of a chord for what a player is playing now.

A block chord is named exactly. Otherwise the live chord classifier rates every chord, and three terms are
added: the chord network's probability of the change, a bonus for the chord that the player's own progression
predicts, and a bonus for the current chord, which is smallest on strong beats.
"""

from typing import NamedTuple

import numpy as np

from oscmem.analysis.harmony.block_chords import list_block_chords
from oscmem.analysis.harmony.chord_classifier import CHORD_MASKS, VOCABULARY, load_classifier
from oscmem.analysis.harmony.keyboard_state import KeyboardState
from oscmem.music import Chord
from oscmem.storage.state import Array

HIGHEST_BASS_PITCH = 50

# In log odds.
_NETWORK_WEIGHT, _NETWORK_FLOOR = 0.4, 0.05
_EXPECTED_BONUS = 2.0
_HOLD_BONUS, _WEAK_BEAT_HOLD_BONUS = 0.3, 1.5
_MELODY_NOTE_BONUS, _MELODY_HOLD_BONUS = 2.5, 0.8
_BASS_LINE_BONUS = 2.0
"""A bass line alone has the root on the downbeat, and passing notes in the rest of the bar."""
_POWER_CHORD_BONUS, _INVERSION_MARGIN = 4.0, 2.0
_MAX_BLOCK_DEFICIT = 6.0
"""Among other notes, a block chord is dropped if its root is rated this far below the best."""
_CLASSES = np.array([chord.triad_class for chord in VOCABULARY])
_ROOTS = _CLASSES // 2
_MELODY_COSTS = np.array(
    [{"": 0, "m": 0, "7": 0.5, "m7": 1.0}.get(chord.quality, np.inf) for chord in VOCABULARY]
)
"""A melody is harmonised with triads and the two commonest sevenths."""


class ChordPrior(NamedTuple):
    current: Chord | None
    expected: Chord | None
    """The chord that the player's progression has about now, if it differs from `current`."""
    change_probabilities: Array
    """From `current` to each `Chord.triad_class`, by the chord network."""
    stress: float


def find_block_chords(keyboard: KeyboardState, beat: float) -> tuple[Chord, ...]:
    """Return the names of the notes that were last struck together, with any that are held below them.

    One or two notes form a block chord only if they complete a triad with all the other sounding notes.
    """
    sounding = keyboard.get_sounding_pitches(beat)
    struck = keyboard.get_struck_pitches(beat)
    if len({pitch % 12 for pitch in struck}) >= 3:
        voicings = [[pitch for pitch in sounding if pitch < struck[0]] + struck, struck, struck[:-1]]
    else:
        voicings = [sounding] if struck and len({pitch % 12 for pitch in sounding}) == 3 else []
    for pitches in voicings:
        tones = frozenset(pitch % 12 for pitch in pitches)
        names = list_block_chords(tones, pitches[0] % 12) if len(tones) >= 3 else ()
        if names and (pitches is not sounding or names[0].quality in ("", "m")):
            return names
    return ()


def _rate_chords(keyboard: KeyboardState, beat: float, prior: ChordPrior) -> tuple[Array, Array]:
    """Return the rating of each chord of `VOCABULARY`, and the logits of the bass note."""
    ratings, bass_logits = load_classifier("live").rate_chords(keyboard.compute_features(beat)[None])
    bonuses = _NETWORK_WEIGHT * np.log(prior.change_probabilities + _NETWORK_FLOOR)
    if prior.current:
        bonuses[prior.current.triad_class] = _HOLD_BONUS + _WEAK_BEAT_HOLD_BONUS * (1 - prior.stress)
    if prior.expected:
        bonuses[prior.expected.triad_class] += _EXPECTED_BONUS
    return ratings[0] + bonuses[_CLASSES], bass_logits[0]


def _select_chord(ratings: Array, current: Chord | None) -> Chord:
    """Return the best chord on the likeliest root, or `current` if it is on that root and nearly as good."""
    root = int(np.bincount(_ROOTS, np.exp(ratings - ratings.max())).argmax())
    best = VOCABULARY[np.where(root == _ROOTS, ratings, -np.inf).argmax()]
    return current if current and _includes_chord(current, best) else best


def _includes_chord(chord: Chord, other: Chord) -> bool:
    return chord.root == other.root and {*other.pitch_classes} <= {*chord.pitch_classes}


def _add_preceding_bass(chord: Chord, bass: int | None) -> Chord:
    """Put `chord` over `bass`, if it is a chord tone. An alternating bass on the fifth is no inversion."""
    if bass is None or bass % 12 not in chord.pitch_classes:
        return chord
    interval = (bass - chord.root) % 12
    return chord._replace(bass_interval=0 if interval == 7 else interval)


def _starts_chord(pitches: list[int], chord: Chord) -> bool:
    """Return whether `pitches` are in `chord`, with no other note than its own in the bass register."""
    has_bass = pitches[0] > HIGHEST_BASS_PITCH or pitches[0] % 12 == chord.bass_pitch_class
    return has_bass and all(pitch % 12 in chord.pitch_classes for pitch in pitches)


def choose_accompaniment_chord(keyboard: KeyboardState, beat: float, prior: ChordPrior) -> Chord:
    """Return the chord of a player who plays block chords, broken chords or a bass line."""
    ratings, bass_logits = _rate_chords(keyboard, beat, prior)
    if (pitch := keyboard.get_bass_line_pitch()) is not None:
        root = pitch % 12 if prior.stress == 1 or not prior.current else prior.current.root
        ratings += _BASS_LINE_BONUS * (root == _ROOTS)
    if names := find_block_chords(keyboard, beat):
        deficit = ratings.max() - ratings[names[0].root == _ROOTS].max()
        if keyboard.is_isolated_chord(beat) or deficit < _MAX_BLOCK_DEFICIT:
            bass, current = keyboard.get_preceding_bass(), prior.current
            is_above_bass = keyboard.get_sounding_pitches(beat)[0] > HIGHEST_BASS_PITCH
            if bass is None and is_above_bass and current and current.root == names[0].root:
                bass = current.bass_pitch_class  # The right hand repeats the chord in an inversion.
            return _add_preceding_bass(names[0], bass)
    struck = keyboard.get_struck_pitches(beat)
    if prior.expected and struck and _starts_chord(struck, prior.expected):
        return prior.expected
    if struck == keyboard.get_sounding_pitches(beat) and {(pitch - struck[0]) % 12 for pitch in struck} == {
        0,
        7,
    }:
        ratings += _POWER_CHORD_BONUS * (struck[0] % 12 == _ROOTS)
    chord = _select_chord(ratings, prior.current)
    if chord is prior.current:
        return chord
    bass = max(
        chord.pitch_classes, key=lambda tone: bass_logits[tone] + _INVERSION_MARGIN * (tone == chord.root)
    )
    return Chord(chord.root, chord.quality, (bass - chord.root) % 12)


def choose_melody_chord(keyboard: KeyboardState, beat: float, prior: ChordPrior, pitch: int) -> Chord:
    """Return a chord for a lone melody whose latest note is `pitch`."""
    ratings = _rate_chords(keyboard, beat, prior)[0] - _MELODY_COSTS
    ratings += _MELODY_NOTE_BONUS * CHORD_MASKS[:, pitch % 12]
    if prior.current:
        ratings += _MELODY_HOLD_BONUS * (prior.current.triad_class == _CLASSES)
    return _select_chord(ratings, prior.current)
