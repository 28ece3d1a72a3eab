"""The declaration of a control, and the validation of its values."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from oscmem.errors import OscmemError, make_unknown_name_error

ControlValue = float | int | str
AUTO = "auto"
MAX_VOICES = 16
MAX_TEXT_LENGTH = 1024
_SWITCH_WORDS = {"off": 0, "no": 0, "false": 0, "on": 1, "yes": 1, "true": 1}


@dataclass(frozen=True)
class Control:
    """The type of `default` is the control's type. A switch is an int from 0 to 1."""

    name: str
    default: ControlValue
    help: str
    group: str
    low: float = 0
    high: float = 1
    unit: str = ""
    choices: tuple[str, ...] = ()
    """For text: the only values allowed, or with `parse`, those that a menu offers."""
    parse: Callable[[str], object] | None = None
    """For free text: raises OscmemError if the text is invalid."""
    per_voice: bool = False
    has_auto: bool = False
    """For a number: it also takes `AUTO`, which makes it follow the seeds. Its value stays a number."""

    def coerce_value(self, value: object) -> ControlValue:
        """Convert `value` to the control's type, clamping a number to its range, or raise OscmemError."""
        if isinstance(self.default, str):
            return self._validate_text(value)
        if self.has_auto and isinstance(value, str) and value.strip().lower() == AUTO:
            return AUTO
        if isinstance(value, str) and self._is_switch:
            value = _SWITCH_WORDS.get(value.lower(), value)
        if not isinstance(value, int | float) or value != value:
            raise OscmemError(f"{self.name} takes a number from {self.range_text}, not {str(value)[:40]!r}")
        clamped = min(self.high, max(self.low, value))
        return math.floor(clamped + 0.5) if isinstance(self.default, int) else float(clamped)

    def parse_text(self, text: str) -> ControlValue:
        """Parse `text` from a preset or a flag. A number out of range raises OscmemError."""
        if isinstance(self.default, str):
            return self._validate_text(text)
        word = text.strip().lower()
        if self.has_auto and word == AUTO:
            return AUTO
        if self._is_switch and word in _SWITCH_WORDS:
            return _SWITCH_WORDS[word]
        with suppress(ValueError):
            if self.low <= (number := float(word.removesuffix(self.unit.lower()))) <= self.high:
                return self.coerce_value(number)
        raise OscmemError(f"{self.name} takes a number from {self.range_text}, not {text[:40]!r}")

    @property
    def is_mappable(self) -> bool:
        """Whether a MIDI controller can set it, because it has a range or choices."""
        return bool(self.choices) or not isinstance(self.default, str)

    @property
    def _is_switch(self) -> bool:
        return isinstance(self.default, int) and (self.low, self.high) == (0, 1)

    @property
    def range_text(self) -> str:
        """The range or the choices, formatted for help and error messages."""
        if isinstance(self.default, str):
            return "text" if self.parse or not self.choices else ", ".join(self.choices)
        return f"{self.low:.9g} to {self.high:.9g} {self.unit}".strip() + ", or auto" * self.has_auto

    def _validate_text(self, value: object) -> str:
        if not isinstance(value, str):
            raise OscmemError(f"{self.name} takes text, such as {self.default!r}, not {str(value)[:40]}")
        if len(value) > MAX_TEXT_LENGTH:
            raise OscmemError(f"{self.name} takes at most {MAX_TEXT_LENGTH} characters")
        text = value.strip()
        if text.lower() in self.choices:
            return text.lower()
        if self.parse:
            self.parse(text)
        elif self.choices and text not in self.choices:
            raise make_unknown_name_error(self.name, text, self.choices)
        return text
