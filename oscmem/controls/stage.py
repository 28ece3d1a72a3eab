"""Controls for performing: looping, morphing, listening and recovery."""

from oscmem.controls.control import Control

# fmt: off
CONTROLS = (
    Control("lock", 0.0, "How much the voice loops: 0 not at all, 1 exactly, between them with mutations. "
            "Sets lock_pitch and lock_rhythm.", "stage", per_voice=True),
    Control("lock_pitch", 0.0, "Lock for the pitches alone.", "stage", per_voice=True),
    Control("lock_rhythm", 0.0, "Lock for the rhythm alone.", "stage", per_voice=True),
    Control("loop", 8, "The length of the locked loop.", "stage", 1, 64, "beats", per_voice=True),
    Control("morph", 0.0, "The mix of the seeded style (0) and the one given by /seed/morph (1). "
            "Sets morph_pitch and morph_rhythm.", "stage", per_voice=True),
    Control("morph_pitch", 0.0, "Morph for the pitches alone.", "stage", per_voice=True),
    Control("morph_rhythm", 0.0, "Morph for the rhythm alone.", "stage", per_voice=True),
    Control("respond", 0, "Call and response: the voice is silent while you play, then answers.", "stage",
            per_voice=True),
    Control("adapt", 1, "The voice follows your loudness and density, leaves your register free, and takes "
            "over your part when you stop.", "stage", per_voice=True),
    Control("quantise", "now", "When commands and control changes take effect.", "stage",
            choices=("now", "beat", "bar")),
    Control("recover", 1, "Revives a network that is dead, epileptic or resting.", "stage"),
)
# fmt: on

LINKED_CONTROLS = {"lock": ("lock_pitch", "lock_rhythm"), "morph": ("morph_pitch", "morph_rhythm")}
"""Setting one of these also sets the listed controls."""
