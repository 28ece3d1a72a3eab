"""The current value of every control, for the whole instrument and for each voice."""

from collections.abc import Mapping, Sequence
from typing import Any

from oscmem.controls import CONTROLS, MAX_VOICES, ControlValue, get_default_controls
from oscmem.controls.model_registry import MELODY_ROLE, PULSE_MODEL, ROLE_MODELS
from oscmem.controls.stage import LINKED_CONTROLS
from oscmem.music.tuning import Tuning
from oscmem.storage.state import Stateful

DEFAULT_BASS_LOW = 28
"""The lowest pitch of a bass voice whose `low` has not been set."""


class Settings(Stateful):
    """A `voice_number` counts from 1. None selects the whole instrument."""

    STATE = {"shared": "shared", "overrides": "overrides", "tunings": "tunings", "is_low_set": "_is_low_set"}

    def __init__(self) -> None:
        self.shared: dict[str, Any] = get_default_controls()
        """The latest value set for the whole instrument."""
        self.overrides: list[dict[str, Any]] = [{} for _ in range(MAX_VOICES)]
        """For each voice, the values set for it alone since then."""
        self.tunings: dict[str, Tuning] = {}
        """By value of the `tuning` control: the current tuning, and those that the preset can select."""
        self._is_low_set = False
        """Whether `low` has been set for the whole instrument, even to its default."""
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        """Validate the stored values, and give controls that they lack their defaults."""
        if len(self.overrides) != MAX_VOICES:
            raise ValueError(f"overrides has {len(self.overrides)} voices; expected {MAX_VOICES}")
        self.shared = {
            name: control.coerce_value(self.shared.get(name, control.default))
            for name, control in CONTROLS.items()
        }
        self.voices = [
            self.shared | {name: CONTROLS[name].coerce_value(value) for name, value in overrides.items()}
            for overrides in self.overrides
        ]
        """For each voice, the effective value of every control."""
        self._update_default_lows()

    def _update_default_lows(self) -> None:
        """Give `DEFAULT_BASS_LOW` to each bass whose `low` has been set neither for it nor for all voices."""
        shared_low = self.shared["low"]
        for overrides, controls in zip(self.overrides, self.voices, strict=True):
            is_default_bass = controls["role"] == "bass" and not self._is_low_set
            controls["low"] = overrides.get("low", DEFAULT_BASS_LOW if is_default_bass else shared_low)

    def get_value(self, name: str, voice_number: int | None = None) -> Any:
        return (self.voices[voice_number - 1] if voice_number else self.shared)[name]

    def set_value(self, name: str, value: ControlValue, voice_number: int | None = None) -> tuple[str, ...]:
        """Set `name` and the controls linked to it, and return all their names."""
        names = (name, *LINKED_CONTROLS.get(name, ()))
        for each in names:
            if voice_number:
                self.overrides[voice_number - 1][each] = self.voices[voice_number - 1][each] = value
                continue
            self.shared[each] = value
            for overrides, controls in zip(self.overrides, self.voices, strict=True):
                overrides.pop(each, None)
                controls[each] = value
        if name in ("role", "low"):
            self._is_low_set |= name == "low" and not voice_number
            self._update_default_lows()
        return names

    def get_required_models(self) -> frozenset[str]:
        """Return the names of the models that any voice refers to, inactive voices included."""
        names: set[Any] = {
            name for controls in self.voices for name in (controls["model"], get_model_name(controls))
        }
        if any(controls["clocked_by"] for controls in self.voices):
            names.add(PULSE_MODEL)
        return frozenset(names)

    def list_values(self) -> list[tuple[str, ControlValue]]:
        """Return (address, value) pairs that reproduce these settings when applied in order."""
        voice_values = [
            (f"voice/{number}/{name}", value)
            for number, controls in enumerate(self.voices, 1)
            for name, value in controls.items()
            if CONTROLS[name].per_voice
            and (number <= self.shared["voices"] or name in self.overrides[number - 1])
        ]
        return [*self.shared.items(), *voice_values]

    def get_voice_values(self, voice_number: int) -> dict[str, Any]:
        """Return the voice's values that do not come from `shared`: its overrides, and a bass's `low`."""
        low = self.voices[voice_number - 1]["low"]
        return self.overrides[voice_number - 1] | ({} if low == self.shared["low"] else {"low": low})

    def list_changes_from(self, previous: Settings) -> list[tuple[str, ControlValue]]:
        """Return (address, value) pairs that turn `previous` into these settings when applied in order."""
        shared_changes = {
            name: value for name, value in self.shared.items() if value != previous.shared[name]
        }
        implied_controls = [controls | shared_changes for controls in previous.voices]
        return [*shared_changes.items()] + [
            (f"voice/{number}/{name}", value)
            for number, controls in enumerate(self.voices, 1)
            for name, value in controls.items()
            if value != implied_controls[number - 1][name]
        ]


def get_lead_controls(voices: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Return the controls of the first melody voice among `voices`, or else of the first voice."""
    return next((controls for controls in voices if controls["role"] == MELODY_ROLE), voices[0])


def get_model_name(controls: Mapping[str, Any]) -> str:
    """Return the model that plays a voice with these `controls`: that of its role, or else its `model`."""
    return ROLE_MODELS.get(controls["role"], controls["model"])
