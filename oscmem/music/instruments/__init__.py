"""The instrument table: each value of the `instrument` control, with its General MIDI program and timbre.

The control table, the file writers and the synth all read this table. It imports neither pyo nor numba.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from oscmem.errors import make_unknown_name_error
from oscmem.music.instruments import timbres
from oscmem.music.instruments.general_midi import KIT_NAMES, PROGRAM_NAMES
from oscmem.music.instruments.inharmonic import INHARMONIC_PROGRAMS, build_inharmonic_tone
from oscmem.music.instruments.kits import build_drum_tone
from oscmem.music.instruments.tone import Tone
lazy from oscmem.music.instruments.fitted import build_fitted_tone  # It needs numpy.

DRUMS = "drums"
"""The name of the standard kit, and of the role that plays a kit."""


class InstrumentDefinition(NamedTuple):
    name: str
    program: int
    """The General MIDI program, from 0 to 127. For a kit, the program on the drum channel."""
    build_tone: Callable[[float, float], Tone]
    """The built-in synth's timbre, from a pitch and a force (velocity over 127)."""
    is_kit: bool = False


def _build_program_tone(program: int, pitch: float, force: float) -> Tone:
    build_tone = build_inharmonic_tone if program in INHARMONIC_PROGRAMS else build_fitted_tone
    return build_tone(program, pitch, force)


def _define_program(program: int) -> InstrumentDefinition:
    return InstrumentDefinition(PROGRAM_NAMES[program], program, partial(_build_program_tone, program))


_DEFINITIONS = (
    InstrumentDefinition("epiano", 4, timbres.build_epiano_tone),
    InstrumentDefinition("pluck", 24, timbres.build_pluck_tone),
    InstrumentDefinition("mallet", 11, timbres.build_mallet_tone),
    InstrumentDefinition("bass", 32, timbres.build_bass_tone),
    InstrumentDefinition("pad", 89, timbres.build_pad_tone),
    *map(_define_program, range(len(PROGRAM_NAMES))),
    *(
        InstrumentDefinition(name, kit, partial(build_drum_tone, kit), True)
        for kit, name in KIT_NAMES.items()
    ),
)
INSTRUMENTS = {definition.name: definition for definition in _DEFINITIONS}
MENU_INSTRUMENTS = (
    *("epiano", "pluck", "mallet", "bass", "pad", "piano", "organ", "steel-guitar", "clean-guitar"),
    *("synth-bass", "violin", "strings", "brass", "tenor-sax", "flute", "saw-lead", DRUMS),
)
"""The instruments that menus and MIDI controllers offer."""


def get_instrument(name: str) -> InstrumentDefinition:
    """Return the instrument `name`, ignoring case and the kind of word separator, or raise OscmemError."""
    key = name.lower().replace("_", "-").replace(" ", "-")
    if key not in INSTRUMENTS:
        raise make_unknown_name_error("instrument", name, INSTRUMENTS)
    return INSTRUMENTS[key]


def get_voice_instrument(controls: Mapping[str, object]) -> InstrumentDefinition:
    """Return what a voice with these `controls` sounds as. The role `drums` always plays a kit."""
    instrument = get_instrument(str(controls["instrument"]))
    return INSTRUMENTS[DRUMS] if controls.get("role") == DRUMS and not instrument.is_kit else instrument


def get_instrument_for_program(program: int) -> str:
    """Return the name of the General MIDI `program`, from 0 to 127."""
    return PROGRAM_NAMES[program]


def get_kit_for_program(program: int | None) -> str:
    """Return the name of the kit that `program` selects on the drum channel; the standard one if unknown."""
    return KIT_NAMES.get(program or 0, DRUMS)
