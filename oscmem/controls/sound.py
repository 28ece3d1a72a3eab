"""Controls of the built-in synth."""

from oscmem.controls.control import Control
from oscmem.music.instruments import MENU_INSTRUMENTS, get_instrument

# fmt: off
CONTROLS = (
    Control("instrument", "epiano", "The sound of the voice: any General MIDI instrument or kit, by name.",
            "sound", choices=MENU_INSTRUMENTS, parse=get_instrument, per_voice=True),
    Control("pan", 0.0, "Left to right.", "sound", -1, 1, per_voice=True),
    Control("level", 0.7, "The voice's fader: 0.5 is 6 dB below the default, and 1 is 6 dB above.", "sound",
            per_voice=True),
    Control("volume", 0.7, "The master fader, before the limiter.", "sound"),
    Control("reverb", 0.3, "From dry to a large hall.", "sound"),
    Control("texture_level", 0.7, "The fader of the audio model given by --texture.", "sound"),
)
# fmt: on
