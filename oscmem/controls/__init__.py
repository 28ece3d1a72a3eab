"""The control table. OSC addresses, preset keys, flags, the reference and the panels derive from it."""

from oscmem.controls import circuit, core, form, harmony, pulse, sound, stage
from oscmem.controls.control import AUTO, MAX_VOICES, Control, ControlValue

CONTROLS: dict[str, Control] = {
    control.name: control
    for module in (core, form, harmony, pulse, stage, circuit, sound)
    for control in module.CONTROLS
}


def get_default_controls() -> dict[str, ControlValue]:
    return {name: control.default for name, control in CONTROLS.items()}


__all__ = ["AUTO", "CONTROLS", "MAX_VOICES", "Control", "ControlValue", "get_default_controls"]
