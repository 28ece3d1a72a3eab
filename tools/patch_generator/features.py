"""The examples that the help of all three clients shows."""

from typing import NamedTuple


class HelpFeature(NamedTuple):
    name: str
    text: str
    examples: dict[str, str]
    """Maps comma-separated messages, in the syntax of Pd and Max, to a description of their effect."""


FEATURES = (
    HelpFeature(
        "seeding",
        "The style comes from bundled styles, your own files and directories, or typed notes and chords.",
        {
            "seed jazz": "a bundled style, or the full path of a file or directory",
            "seed/notes 60 1 63 0.5 65 0.5 67 2 70 1 67 1": "alternating pitches and lengths in beats",
            "seed/chords Am F C G": "a chord to a bar",
            "seed/add 72 0.5 70 0.5 67 1": "adds to the style",
            "reset": "restores the state just after seeding",
        },
    ),
    HelpFeature(
        "band",
        "The line-up and the tempo can come from the seeds. Drums play General MIDI drum numbers.",
        {
            "voices auto, tempo auto": "up to 16 voices, with the seeds' roles and tempo",
            "seed funk": "a style with drums",
            "voice 2 role drums": "voice 2 plays the drums",
            "voice 2 role bass": "and now the bass",
        },
    ),
    HelpFeature(
        "cues",
        "Cues take effect on a bar line. The section reply reports each section as it begins.",
        {
            "fill": "a fill into the next bar",
            "section B": "a section of the piece or of the preset",
            "status": "the reply lists the sections",
            "end": "plays an ending and stops",
        },
    ),
    HelpFeature(
        "duo",
        "The band follows the chords, key and tempo of the notes sent with listen, and one voice answers.",
        {
            "preset duo, start": "bass, chords and drums start",
            "listen 53 80, listen 56 80, listen 60 80": "hold F minor, and the band takes it",
            "listen 53 0, listen 56 0, listen 60 0": "release it",
            "preset default": "back to the band",
        },
    ),
    HelpFeature(
        "oscillators",
        "A network of neural oscillators plays, one node for each voice.",
        {
            "preset oscillators": "the ensemble",
            "weight 1 2 -0.3, weight 2 1 -0.3": "nodes 1 and 2 alternate",
            "weight 1 2 0.3, weight 2 1 0.3": "nodes 1 and 2 synchronise",
            "input_level 0.5, input_cycle 3": "a sine entrains the nodes",
            "ecology 0.8": "populations bring voices in and out",
            "voice 2 model memristor, voice 2 clocked_by 1": "node 1 times a memristor voice",
            "preset default": "back to the band",
        },
    ),
    HelpFeature(
        "tap",
        "The clock follows your taps in tempo and phase, and keeps the tempo when you stop.",
        {"tap": "on each beat", "follow 0.8": "tighter, and played notes count too"},
    ),
    HelpFeature(
        "sync",
        "The clock follows the host's position, in quarter notes from 0. Send it once a beat or more often.",
        {
            "sync 0 120, start": "starts at beat 0, at 120 bpm",
            "sync 32 120": "a jump to beat 32",
            "sync_offset -10": "10 ms before the host's beat",
        },
    ),
    HelpFeature(
        "listen",
        "Notes that you play charge the network as they arrive.",
        {
            "listen 67 100": "pitch and velocity",
            "listen 67 0": "velocity 0 ends the note",
            "listen 38 100 10": "channel 10 is drum pads",
            "sustain 1": "the pedal is down",
            "sustain 0": "the pedal is up",
        },
    ),
    HelpFeature(
        "call-and-response",
        "A responding voice is silent while you play, then answers on the beat with your material.",
        {
            "voice 1 respond 1": "voice 1 waits for your phrase",
            "listen 64 90, listen 64 0": "play it notes like this one",
            "voice 1 respond 0": "it plays by itself again",
        },
    ),
    HelpFeature(
        "reward",
        "These commands change how likely the transitions of the last phrase are.",
        {"reward": "more likely", "punish": "less likely", "forget": "as if it had not been played"},
    ),
    HelpFeature(
        "lock",
        "One knob from free, through a slowly mutating loop, to an exact loop.",
        {
            "loop 8, lock 1": "an exact loop of 8 beats",
            "lock 0.8": "it slowly mutates",
            "lock_pitch 0, lock_rhythm 1": "new pitches on the same rhythm",
            "quantise bar, lock 0": "free again, from the next bar",
            "quantise now": "changes take effect at once",
        },
    ),
    HelpFeature(
        "morph",
        "Move continuously between two styles.",
        {
            "seed/morph blues": "sets the morph target",
            "morph 0.5": "half way",
            "morph_pitch 1, morph_rhythm 0": "its pitches on the first style's rhythm",
        },
    ),
    HelpFeature(
        "junction",
        "Read, cut or boost one junction of the memristor network.",
        {
            "junction pitch 72 74": "answered with its conductance",
            "junction pitch 72 74 0": "cuts the step from C to D",
            "voice 1 junction pitch 72 79 1": "boosts the leap from C to G in voice 1",
        },
    ),
    HelpFeature(
        "health",
        "The network reports that it is alive, dead, epileptic or resting, and by default recovers.",
        {
            "recover 0, wipe": "discharges the network with automatic recovery off",
            "recover 1": "turns automatic recovery on",
            "status": "the reply includes the health",
        },
    ),
    HelpFeature(
        "save",
        "Files are written to oscmem's data directory. The done reply gives their names.",
        {
            "save verse": "the whole state",
            "recall verse": "restores it",
            "capture take": "the last minutes as MIDI",
        },
    ),
    HelpFeature(
        "chord",
        "The band makes its own chords and reports them. You can hold it on one of yours.",
        {"chord Dm7": "holds this chord", "chord G7": "then this", "chord none": "resumes generated chords"},
    ),
    HelpFeature(
        "evolve",
        "Phrases are evolved in the background, and enter on a bar line.",
        {"evolve": "for voice 1, which must be a melody of the memristor model"},
    ),
)
