"""Controls that apply to every model."""

from oscmem.controls.control import MAX_VOICES, Control
from oscmem.controls.model_registry import MELODY_MODELS
from oscmem.music import SCALES, Key, Metre
from oscmem.music.pitch import PITCH_CLASS_NAMES
from oscmem.music.tuning import NO_TUNING, parse_tuning_name

# fmt: off
CONTROLS = (
    Control("voltage", 0.5, "Silent at 0, sparse and predictable when low, dense and varied when high. "
            "A sudden change makes an accent and a spike.", "play", per_voice=True),
    Control("model", MELODY_MODELS[0], "The model that generates the voice.", "play", choices=MELODY_MODELS,
            per_voice=True),
    Control("voices", 1, "How many voices play; auto also takes their roles, sounds, mix and ranges from "
            "the seeds.", "play", 1, MAX_VOICES, has_auto=True),
    Control("mute", 0, "Silences the voice, which goes on generating.", "play", per_voice=True),
    Control("plasticity", 0.5, "How fast the network learns from its own playing; 0 turns feedback off.",
            "play", per_voice=True),
    Control("random_seed", 1, "Seeds the random streams. The same number gives the same music.",
            "play", 0, 999_999_999),
    Control("key", "auto", "The key, such as G, F#m or D dorian; auto takes that of the seeds.", "notes",
            choices=("auto", *PITCH_CLASS_NAMES), parse=Key.parse),
    Control("scale", "auto", "Moves every note to the nearest one of this scale; auto moves none.", "notes",
            choices=("auto", *SCALES)),
    Control("tuning", NO_TUNING, "A Scala .scl file or an equal division such as 19edo, then an optional "
            ".kbm file.", "notes", choices=(NO_TUNING, "19edo", "22edo", "24edo", "31edo", "53edo"),
            parse=parse_tuning_name),
    Control("metre", "auto", "The time signature, from the next bar; auto takes that of the seeds.", "notes",
            choices=("auto", "2/4", "3/4", "4/4", "5/4", "6/8", "7/8", "9/8", "12/8"), parse=Metre.parse),
    Control("low", 48, "The lowest note, before transposition. A bass's own default is 28.",
            "notes", 0, 127, "MIDI", per_voice=True),
    Control("high", 88, "The highest note, before transposition.", "notes", 0, 127, "MIDI", per_voice=True),
    Control("transpose", 0, "Transposes the notes.", "notes", -48, 48, "semitones", per_voice=True),
    Control("velocity", 84, "The velocity of an ordinary note.", "notes", 1, 127, per_voice=True),
    Control("accent", 0.5, "How much louder strong beats are than weak ones.", "notes", per_voice=True),
    Control("articulation", 0.92, "The share of its written length that a note sounds.", "notes", 0.05, 1.5,
            per_voice=True),
    Control("lookahead", 40.0, "How early `ahead` subscribers get events.", "pulse", 5, 500, "ms"),
)
# fmt: on
