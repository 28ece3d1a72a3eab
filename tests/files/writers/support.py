"""Event builders for the writers' tests."""

from oscmem.events import Beat, ChordChange, Note, Tempo
from oscmem.music import Chord, Key, Metre

WRITER_OPTIONS = {
    "key": Key(7),
    "metre": Metre(),
    "voices": [{"instrument": "epiano"}, {"instrument": "bass"}],
}


def beat_to_seconds(beat):
    return beat * 60 / 108


def make_note(beat, pitch=60, length=1.0, voice=1, get_time=beat_to_seconds, delay_seconds=0.0, velocity=80):
    time = get_time(beat) + delay_seconds
    return Note(time, beat, voice, pitch, velocity, 0.9 * (get_time(beat + length) - get_time(beat)), length)


def make_chord(beat, symbol):
    return ChordChange(beat_to_seconds(beat), beat, symbol, Chord.parse(symbol).pitch_classes)


def make_beats(first, last, get_time=beat_to_seconds, per_bar=4):
    """Return a `Tempo` event and the `Beat` events from `first` up to, but excluding, `last`."""
    beats = [Beat(get_time(b), b, b // per_bar + 1, b % per_bar + 1) for b in range(first, last)]
    return [Tempo(get_time(first), first, 60 / (get_time(first + 1) - get_time(first))), *beats]
