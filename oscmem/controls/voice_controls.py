"""A copy of the voices' controls, for the outputs that follow `Value` events: the synth and MIDI."""

from collections.abc import Mapping, Sequence

from oscmem.controls import MAX_VOICES, ControlValue, get_default_controls
from oscmem.music.instruments import InstrumentDefinition, get_voice_instrument


class VoiceControls:
    def __init__(self, initial_values: Sequence[Mapping[str, ControlValue]] = ()) -> None:
        """Missing voices and controls take their defaults."""
        padded_values = [*initial_values, *[{}] * MAX_VOICES][:MAX_VOICES]
        self.voices = [get_default_controls() | dict(values) for values in padded_values]

    def apply_change(self, path: str, value: ControlValue) -> tuple[str, Sequence[int]]:
        """Set `path`, such as `pan` or `voice/2/pan`. Return the control's name and the voices' indices."""
        prefix, _, name = path.rpartition("/")
        indices = [int(prefix.removeprefix("voice/")) - 1] if prefix else range(MAX_VOICES)
        for index in indices:
            self.voices[index][name] = value
        return name, indices

    def get_instrument(self, voice: int) -> InstrumentDefinition:
        return get_voice_instrument(self.voices[voice - 1])
