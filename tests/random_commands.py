"""Random commands over the whole command table, and a random live player, for tests and the soak benchmark.

A command is a tuple of an address and its arguments.
"""

import random

from oscmem.controls import AUTO, CONTROLS, MAX_VOICES
from oscmem.osc.command_table import ARGUMENT_TYPES, COMMANDS, CONTROL_COMMANDS, Scheduling
from oscmem.runtime import paths

SNAPSHOT_NAMES = ("one", "two", "three")
"""A recall of one that has not been saved is refused."""
SET_PRESET = """
seeds: [funk]
voices: auto
sections:
  verse: {set: {chords: Am F C G, voice/3/mute: on}, intensity: 0.3}
  refrain: {set: {chords: F G C C, voltage: 0.8}, over: 2, intensity: 0.9, commands: [fill]}
  outro: {set: {tuning: 19edo}, commands: [end]}
schedule:
  - {bar: 1, commands: [section verse]}
  - {bar: 3, set: {tempo: 140}, over: 2}
"""
_MINIMUM_VALUES = {"lookahead": 40}
"""Below the default, a note is late whenever the system is slow to wake the server."""
_FREE_TEXTS = {"chords": ("C | Am | F G7", "ii7 V7 Imaj7", "C/E | F#m7b5 B7b9"), "form": ("ABCDA",)}
_SECTION_NAMES = ("A", "B", "intro", "head", "solo", "verse", "refrain", "outro", "ending")
_SPECS = {name: spec for name, spec in COMMANDS.items() if "subscribe" not in name} | CONTROL_COMMANDS
_BACKGROUND_NAMES = [name for name, spec in _SPECS.items() if spec.scheduling is Scheduling.BACKGROUND]
_CONTROL_NAMES = [name for name in CONTROLS if name not in _BACKGROUND_NAMES]
_ACTION_NAMES = [name for name in COMMANDS if name in _SPECS and name not in _BACKGROUND_NAMES]
_CHORDS = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10, 14))
_DRUM_CHANNEL = 10


class RandomCommands(random.Random):
    """`seed_paths`, `preset_paths` and `tuning_paths` are used in addition to the bundled ones."""

    def __init__(self, seed, seed_paths=(), preset_paths=(), tuning_paths=()):
        super().__init__(seed)
        self._seeds = [names for names in (paths.list_style_names(), seed_paths) if names]
        self._presets = [names for names in (paths.list_preset_names(), preset_paths) if names]
        self._tuning_paths = [*map(str, tuning_paths)]

    def choose_foreground_command(self):
        """A tenth are `/start`, so that the band plays most of the time."""
        return self.create_command(
            self.choice(self.choices((_CONTROL_NAMES, _ACTION_NAMES, ["start"]), (6, 3, 1))[0])
        )

    def choose_background_command(self):
        return self.create_command(self.choice([*_BACKGROUND_NAMES, "preset", "seed"]))

    def choose_cue(self):
        """Return a command that a band leader would send, which keeps the band's line-up."""
        return self.create_command(self.choice(("fill", "section", "voltage", "form", "chords", "reward")))

    def create_command(self, name):
        prefix = ""
        if (CONTROLS.get(name) or COMMANDS[name]).per_voice and self.random() < 0.7:
            prefix = f"voice/{self.randint(1, self.choice((6, MAX_VOICES)))}/"
        arguments = [self._choose_value(CONTROLS[name])] if name in CONTROLS else self._choose_arguments(name)
        return prefix + name, *arguments

    def _choose_value(self, control):
        if control.name == "tuning":
            return self.choice(
                [*control.choices, "none", *self.sample(self._tuning_paths, min(3, len(self._tuning_paths)))]
            )
        if control.choices:
            return self.choice(control.choices + _FREE_TEXTS.get(control.name, ()))
        if control.has_auto and self.random() < 0.2:
            return AUTO
        low, high = _MINIMUM_VALUES.get(control.name, control.low), control.high
        values = self.uniform(low, high), control.default, low, high
        return control.coerce_value(self.choices(values, (5, 3, 1, 1))[0])

    def _choose_arguments(self, name):
        match name:
            case "seed" | "seed/morph" | "seed/add" if name == "seed" or self.random() < 0.5:
                return [str(self.choice(self.choice(self._seeds)))]
            case "seed/notes" | "seed/morph" | "seed/add":
                pitches = [self.randint(36, 96) for _ in range(self.randint(2, 40))]
                return [item for pitch in pitches for item in (pitch, self.choice((0.25, 0.5, 1.0, 3.0)))]
            case "seed/chords":
                return self.choices(("Am", "F", "C", "G7", "Dm7", "Bb"), k=self.randint(2, 8))
            case "preset":
                return [str(self.choice(self.choices(self._presets, (4, 1)[: len(self._presets)])[0]))]
            case "save" | "recall" | "capture":
                return [self.choice(SNAPSHOT_NAMES)]
            case "section":
                return [self.choice(_SECTION_NAMES)]
        parameters = COMMANDS[name].usage.split()
        if parameters and parameters[-1].startswith("[") and self.random() < 0.3:
            parameters.pop()
        return [self._choose_argument(parameter.strip("[].")) for parameter in parameters]

    def _choose_argument(self, name):
        match name:
            case "symbol":
                return self.choice(("Dm7", "G7b9", "F#", "C/E", "none", "none"))
            case "network":
                return self.choice(("pitch", "pitch", "rhythm"))
            case "from" | "to":
                return self.choice((self.randint(55, 79), 6, 12, 24))
            case _ if not isinstance(ARGUMENT_TYPES[name], tuple):
                return "C4"
        number_type, low, high = ARGUMENT_TYPES[name]
        high = {"notes": 2000, "beat": 500, "channel": 16}.get(name, high)
        return self.randint(low, high) if number_type is int else self.uniform(low, high)

    def generate_player_commands(self):
        """Yield (seconds to wait, command) for ever: phrases, pedalled chords, drum pads and rests."""
        while True:
            beat_seconds, root = 60 / self.uniform(70, 160), self.randint(43, 60)
            play_phrase = self.choice((self._play_melody, self._play_chords, self._play_pads))
            yield from play_phrase(beat_seconds, root)
            yield self.choice((0.0, 2 * beat_seconds)), ("sustain", 0)

    def _play_melody(self, beat_seconds, root):
        for _ in range(self.randint(4, 16)):
            pitch = root + 12 + self.choice((0, 2, 4, 5, 7, 9, 11, 12))
            yield 0.02, ("listen", pitch, self.randint(40, 120))
            yield beat_seconds * self.choice((0.25, 0.5, 0.5, 1)) - 0.02, ("listen", pitch, 0)

    def _play_chords(self, beat_seconds, root):
        for _ in range(self.randint(2, 4)):
            bass = root + self.choice((0, 2, 5, 7, 9))
            pitches = [bass - 12, *(bass + interval for interval in self.choice(_CHORDS))]
            yield beat_seconds, ("sustain", 0)
            for pitch in pitches:
                yield self.uniform(0, 0.008), ("listen", pitch, self.randint(50, 100))
            yield 0.05, ("sustain", 1)
            for index, pitch in enumerate(pitches):
                yield 0.0 if index else beat_seconds - 0.07, ("listen", pitch, 0)

    def _play_pads(self, beat_seconds, root):
        for pitch in (36, 42, 38, 42) * self.randint(2, 6):
            yield beat_seconds / 2, ("listen", pitch, self.randint(60, 127), _DRUM_CHANNEL)
