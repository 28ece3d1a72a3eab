"""The mapping from the mode that the models write in to the chosen mode and scale."""

from oscmem.music.chord import QUALITIES, Chord
from oscmem.music.key import SCALES, Key
from oscmem.music.pitch import split_note_name


class ScaleMapping:
    """Each degree of the seeds' mode moves to that of the chosen mode, then to the scale's nearest note."""

    def __init__(self, seed_key: Key, key_text: str, scale_name: str) -> None:
        """`key_text` and `scale_name` are the values of the `key` and `scale` controls."""
        self.key = seed_key if key_text == "auto" else Key.parse(key_text)
        """The sounding key. A tonic given without a mode keeps the seeds' mode."""
        if key_text != "auto" and not split_note_name(key_text)[1]:
            self.key = Key(self.key.tonic, seed_key.mode)
        self.written_key = Key(self.key.tonic, seed_key.mode)
        """The key that the models write in."""
        mode_degrees = dict(zip(SCALES[seed_key.mode], SCALES[self.key.mode], strict=True))
        scale_degrees = (*SCALES["chromatic" if scale_name == "auto" else scale_name], 12)
        self.shifts = [0] * 12
        """The semitones to add to each pitch class."""
        for degree in range(12):
            target = mode_degrees.get(degree, degree)
            nearest = min(scale_degrees, key=lambda candidate: abs(candidate - target))
            self.shifts[(self.key.tonic + degree) % 12] = nearest - degree

    def map_chord(self, written_chord: Chord) -> Chord:
        """Return the chord whose pitch classes are nearest to the shifted ones of `written_chord`."""
        if not any(self.shifts):
            return written_chord
        written_tones = (written_chord.bass_pitch_class, *written_chord.pitch_classes)
        bass, *tones = ((tone + self.shifts[tone]) % 12 for tone in written_tones)
        qualities = (written_chord.quality, *QUALITIES)
        candidates = (Chord(tones[0], quality, (bass - tones[0]) % 12) for quality in qualities)
        return min(candidates, key=lambda chord: len(set(tones) ^ set(chord.pitch_classes)))
