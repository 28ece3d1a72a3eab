"""Controls of the spike clock, of following others, and of the oscillator network."""

from oscmem.controls.control import MAX_VOICES, Control

# fmt: off
CONTROLS = (
    Control("tempo", 108.0, "Quarter notes a minute; auto takes that of the seeds.", "pulse", 20, 400, "bpm",
            has_auto=True),
    Control("groove", 0.0, "Swing shaped by the oscillator's wave: 0 is straight, 1 is triplet swing.",
            "pulse", per_voice=True),
    Control("follow", 0.0, "How tightly the clock follows taps and played notes; 0 follows only taps.",
            "pulse"),
    Control("sync_offset", 0.0, "The delay of the clock's beat after a host's or a peer's.", "pulse",
            -500, 500, "ms"),
    Control("midi_clock", "both", "Whether MIDI ports follow a clock, send one, or both.", "pulse",
            choices=("both", "in", "out", "off")),
    Control("clocked_by", 0, "The oscillator node that times this voice; 0 keeps its own rhythm.", "pulse",
            0, MAX_VOICES, per_voice=True),
    Control("ecology", 0.0, "How strongly competing populations switch voices on and off.", "pulse"),
    Control("cycle", 4.0, "The period of the voice's node when nothing drives it: its time constants.",
            "oscillators", 0.5, 64, "beats", per_voice=True),
    Control("shape", 2.0, "The ratio of the node's two time constants, which bends its contour.",
            "oscillators", 1, 4, per_voice=True),
    Control("bias", 0.6, "The node's steady drive: how much of the range its line covers.", "oscillators",
            per_voice=True),
    Control("coupling", -0.1, "The weight from the node before: above 0 unison, below 0 taking turns.",
            "oscillators", -1, 1, per_voice=True),
    Control("trigger", "change", "When the node plays: on a change of pitch, on every step, at each minimum, "
            "at each spike, or on every step of its turn.", "oscillators",
            choices=("change", "step", "minimum", "spike", "turn"), per_voice=True),
    Control("division", 2, "Steps a beat at which the node is read.", "oscillators", 1, 12, per_voice=True),
    Control("input", 0.0, "An external signal that entrains or clamps the nodes. Stream values to it.",
            "oscillators", -1, 1),
    Control("input_level", 0.0, "The amplitude of a sine that is added to the input.", "oscillators"),
    Control("input_cycle", 4.0, "The period of that sine.", "oscillators", 0.5, 128, "beats"),
    Control("input_gain", 1.0, "How strongly the input reaches the node; below 0 it is inverted.",
            "oscillators", -1, 1, per_voice=True),
)
# fmt: on
