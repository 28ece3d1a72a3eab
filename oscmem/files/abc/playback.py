"""The `%%MIDI` directives of ABC 2.1 and of abc2midi."""

import re
from dataclasses import dataclass, field

from oscmem.files.abc.tokens import parse_note
from oscmem.music import midi_protocol as midi
from oscmem.music.midi_channels import DRUM_CHANNEL
from oscmem.music.score import DEFAULT_VOLUME, decode_pan

_DRUM_NOTE = re.compile(r"(?:\^\^?|__?|=)?[A-Ga-g][,']{0,5}")


@dataclass(slots=True)
class Playback:
    """The MIDI settings of one voice."""

    channel: int | None = None
    """1 to 16."""
    program: int | None = None
    channel_volume: float = DEFAULT_VOLUME
    expression: float = 1.0
    pan: float = 0.0
    transposition: int = 0
    drum_numbers: dict[int, int] = field(default_factory=dict)
    """By written pitch, without the key signature."""

    @property
    def is_on_drum_channel(self) -> bool:
        return self.channel == DRUM_CHANNEL + 1

    def apply_directive(self, words: list[str], channel_programs: dict[int, int], has_notes: bool) -> None:
        """Apply the words after `%%MIDI`. A program for a numbered channel goes to `channel_programs`.

        A part has one sound, so its program, volume and pan do not change once it `has_notes`.
        """
        if not words:
            return
        numbers = [int(word) for word in words[1:] if re.fullmatch(r"[-+]?\d{1,3}", word)]
        match words[0], numbers:
            case "transpose", [semitones]:
                self.transposition = semitones
            case "rtranspose", [semitones]:
                self.transposition += semitones
            case "drummap", [number] if 0 <= number < 128:
                self.map_drum(words[1], number)
            case "channel", [channel] if not has_notes:
                self.channel = channel
            case "program", [channel, program] if 0 <= program < 128:
                channel_programs.setdefault(channel, program)
            case "program", [program] if 0 <= program < 128 and not (has_notes and self.program is not None):
                self.program = program
            case "control", [controller, value] if 0 <= value < 128 and not has_notes and len(words) == 3:
                self._set_controller(controller, value)

    def map_drum(self, note_name: str, number: int) -> None:
        if _DRUM_NOTE.fullmatch(note_name):
            accidental, _, natural_pitch, _ = parse_note(note_name)
            self.drum_numbers = self.drum_numbers | {natural_pitch + (accidental or 0): number}

    def _set_controller(self, controller: int, value: int) -> None:
        match controller:
            case midi.CHANNEL_VOLUME:
                self.channel_volume = value / 127
            case midi.PAN:
                self.pan = decode_pan(value)
            case midi.EXPRESSION:
                self.expression = value / 127
