"""The tuning stage: from the pitch that a model writes to the pitch that sounds."""

from collections.abc import Sequence

from oscmem.engine.settings import Settings
from oscmem.models.base import StepContext, StepNote
from oscmem.music.instruments import get_voice_instrument
from oscmem.music.pitch import fold_into_range
from oscmem.music.tuning import PitchTable, build_pitch_table


def get_pitch_table(settings: Settings, context: StepContext) -> PitchTable | None:
    """Return the table of the current tuning on the sounding tonic, or None without one or for a kit."""
    tuning = settings.tunings.get(settings.shared["tuning"])
    if tuning is None or get_voice_instrument(context.controls).is_kit:
        return None
    return build_pitch_table(tuning, (context.key.tonic + settings.shared["transpose"]) % 12)


def tune_note(
    note: StepNote, pitch_class_shifts: Sequence[int], context: StepContext, table: PitchTable
) -> float:
    """Return the sounding pitch of `note` in the tuning of `table`."""
    if note.detune is None:
        return table.note_pitches[tune_pitch(note.pitch, pitch_class_shifts, context)]
    return table.find_nearest_pitch(tune_pitch(note.pitch, (0,) * 12, context) + note.detune)


def tune_pitch(written_pitch: int, pitch_class_shifts: Sequence[int], context: StepContext) -> int:
    """Shift `written_pitch` into the mode and scale, fold it into the voice's range, then transpose it."""
    if not context.is_pitched:
        return written_pitch
    pitch = written_pitch + pitch_class_shifts[written_pitch % 12]
    transposition = context.controls["transpose"]
    if transposition or not context.low <= pitch <= context.high:
        return fold_into_range(fold_into_range(pitch, context.low, context.high) + transposition, 0, 127)
    return pitch
