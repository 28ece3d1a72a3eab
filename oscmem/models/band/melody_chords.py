"""Chords for a band that has none (`chords: none`): a triad under the melody, chosen at each half bar."""

from oscmem.analysis.harmony.harmonisation import BASIC_CHORDS, get_chord_prior, get_mid_bar_beat
from oscmem.models.band.counterpoint import find_melody_pitch
from oscmem.models.base import StepContext
from oscmem.music import Chord, Key
from oscmem.storage.state import Stateful

_ROOT_PREFERENCE = 1e-3
"""Breaks a tie in favour of the triad whose root the melody has."""


def fit_triad(pitch: int, key: Key) -> Chord | None:
    """Return the likeliest triad of `key` that contains `pitch`."""
    pitch_class = (pitch - key.shift) % 12
    triad = max(
        (chord for chord in BASIC_CHORDS if pitch_class in chord.pitch_classes),
        key=lambda chord: get_chord_prior(chord, key.mode) + _ROOT_PREFERENCE * (chord.root == pitch_class),
        default=None,
    )
    return triad and triad.transpose_by(key.shift)


class MelodyChords(Stateful):
    STATE = {"symbol": "_symbol", "span_start": "_span_start"}

    def __init__(self) -> None:
        self._symbol, self._span_start = "", -1.0

    def choose_chord(self, context: StepContext, is_ending: bool) -> Chord:
        """Return the chord of the context's half bar. The last one stays while the melody is in it."""
        middle = context.bar_start + get_mid_bar_beat(context.metre)
        span_start = middle if context.beat >= middle else context.bar_start
        chord = Chord.parse(self._symbol) if self._symbol else None
        if chord and span_start == self._span_start:
            return chord
        pitch = find_melody_pitch(context)
        if is_ending or not chord:
            chord = fit_triad(context.key.tonic, context.key) or Chord(context.key.tonic)
        if not is_ending and pitch is not None and pitch % 12 not in chord.pitch_classes:
            chord = fit_triad(pitch, context.key) or chord
        self._symbol, self._span_start = str(chord), span_start
        return chord
