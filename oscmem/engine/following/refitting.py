"""Correction of notes that were written ahead, when the player changes chord before they sound."""

from collections.abc import Sequence

from oscmem.engine.voice import Voice
from oscmem.events import Note
from oscmem.music import Chord
from oscmem.music.pitch import fold_into_range


def refit_note(note: Note, chord: Chord, voices: Sequence[Voice]) -> Note:
    """Move `note` to the nearest tone of `chord` in its voice's range; a bass moves to the chord's bass."""
    context = voices[note.voice - 1].context
    if not context.is_pitched:
        return note
    tones = (chord.bass_pitch_class,) if context.controls["role"] == "bass" else chord.pitch_classes
    table, transposition = context.pitch_table, context.controls["transpose"]
    number = table.find_note_number(note.pitch) if table else round(note.pitch)
    pitch = number - transposition
    step = min(((tone - pitch + 6) % 12 - 6 for tone in tones), key=abs)
    target = fold_into_range(pitch + step, context.low, context.high) + transposition
    if not (step and 0 <= target <= 127):
        return note
    return note._replace(pitch=table.note_pitches[target] if table else target)
