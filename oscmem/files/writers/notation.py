"""Pitch spelling, instruments and part names, shared by the writers."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from oscmem.controls import ControlValue
from oscmem.controls.voice_controls import VoiceControls
from oscmem.events import Note
from oscmem.files.writers.timeline import Timeline
from oscmem.music.instruments import InstrumentDefinition
from oscmem.music.pitch import LETTERS_BY_FIFTHS

type InitialControls = Sequence[Mapping[str, ControlValue]]
"""The controls of each voice before the first event. Missing ones take their defaults."""


def spell_pitch(pitch: int, key_fifths: int) -> tuple[str, int, int]:
    """Return (letter, alteration, octave). With `key_fifths` 0, the black keys are Eb Bb F# C# G#."""
    flattest_fifths = key_fifths - 3
    alteration, letter_index = divmod((7 * pitch - flattest_fifths) % 12 + flattest_fifths + 1, 7)
    return LETTERS_BY_FIFTHS[letter_index], alteration, (pitch - alteration) // 12 - 1


def iter_note_instruments(
    timeline: Timeline, voices: InitialControls
) -> Iterator[tuple[Note, InstrumentDefinition]]:
    """Yield each note with the instrument that its voice has at its onset."""
    controls, changes = VoiceControls(voices), deque(timeline.values)
    instruments: dict[int, InstrumentDefinition] = {}
    for note in timeline.notes:
        while changes and changes[0].time <= note.time:
            change = changes.popleft()
            controls.apply_change(change.name, change.value)
            instruments.clear()
        if note.voice not in instruments:
            instruments[note.voice] = controls.get_instrument(note.voice)
        yield note, instruments[note.voice]


def get_first_instruments(timeline: Timeline, voices: InitialControls) -> dict[int, InstrumentDefinition]:
    """Return the instrument of the first note of each voice that has notes, in voice order."""
    instruments: dict[int, InstrumentDefinition] = {}
    voice_count = len({note.voice for note in timeline.notes})
    for note, instrument in iter_note_instruments(timeline, voices):
        instruments.setdefault(note.voice, instrument)
        if len(instruments) == voice_count:
            break
    return dict(sorted(instruments.items()))


def format_voice_name(voice: int, instrument: InstrumentDefinition) -> str:
    return f"Voice {voice} ({instrument.name})"
