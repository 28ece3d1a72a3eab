"""Looping of a voice's recent steps, after the deja vu control of Mutable Instruments' Marbles.

At each step the voice either generates or repeats its history, separately for rhythm and pitch. It repeats
with probability 1 - (1 - lock)^2. The result enters the history in turn, so a partial lock is a loop that
mutates slowly.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, takewhile
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from oscmem.models.base import Step, StepContext, StepNote, make_rest
from oscmem.music import Chord, Key
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array, Stateful
from oscmem.storage.stored_types import declare_stored_class

MAX_HISTORY_LENGTH = 768
"""The longest loop, 64 beats, at twelve steps a beat."""

type StepSource = Callable[[], Step]


@declare_stored_class(
    "played_step",
    {
        "beat": "beat",
        "notes": "notes",
        "key": "key",
        "chord": "chord",
        "wait_beats": "wait_beats",
        "stress": "stress",
    },
)
class PlayedStep(NamedTuple):
    """A step with notes, and the context that it was played in."""

    beat: float
    notes: tuple[StepNote, ...]
    key: Key
    chord: Chord | None
    wait_beats: float
    stress: float

    def get_pitches_in_key(self, context: StepContext) -> list[int]:
        """Return the written pitches, transposed to the key of `context`."""
        shift = context.key.shift - self.key.shift if context.is_pitched else 0
        return [note.pitch + shift for note in self.notes]

    def fits_chord(self, context: StepContext) -> bool:
        """Return whether the pitches may repeat: below a full lock, only over their original chord."""
        return context.controls["lock_pitch"] == 1 or self.chord == context.chord


class LoopLock(Stateful):
    """The history of one voice. Its generating methods return a step and whether its rhythm is a repeat."""

    STATE = {
        "history": "history",
        "history_start_beat": "_history_start_beat",
        "loop_step_count": "_loop_step_count",
        "loop_beats": "loop_beats",
        "random_stream": "_random_stream",
    }

    def __init__(self, random_stream: Array) -> None:
        self.history: deque[PlayedStep] = deque(maxlen=MAX_HISTORY_LENGTH)
        self._random_stream = random_stream
        self.clear_history(0.0)

    def clear_history(self, start_beat: float) -> None:
        self.history.clear()
        self._history_start_beat = start_beat
        self._loop_step_count = 0
        self.loop_beats = 0
        """The loop length for which `_loop_step_count` was counted; 0 while unlocked."""

    def move_loop(self, old_beat: float, new_beat: float, loop_beats: int) -> None:
        """Follow a jump from `old_beat` to `new_beat`. A complete loop keeps its phase against beat 0."""
        start_beat = new_beat - loop_beats
        steps = [
            step._replace(beat=start_beat + round(step.beat - new_beat, 9) % loop_beats)
            for step in self._get_loop_steps(old_beat, loop_beats)
        ]
        self.clear_history(start_beat if steps else new_beat)
        self.history.extend(sorted(steps, key=attrgetter("beat")))

    def generate_step(
        self, context: StepContext, generate_free_step: StepSource, generate_next_note: StepSource
    ) -> tuple[Step, bool]:
        """Repeat the history or call a source. `generate_next_note` skips the model's rests."""
        controls, loop_beats = context.controls, context.controls["loop"]
        if not self._has_complete_loop(context.beat, loop_beats):
            missing_beats = self._history_start_beat - (context.beat - loop_beats)
            return _truncate_step(generate_free_step(), missing_beats), False
        loop_steps = self._get_loop_steps(context.beat, loop_beats)
        repeats_rhythm = _draw_repeat(self._random_stream, controls["lock_rhythm"])
        repeats_pitch = _draw_repeat(self._random_stream, controls["lock_pitch"])
        if not loop_steps:
            return (_rest_until_next_beat(context) if repeats_rhythm else generate_free_step()), False
        if self.loop_beats != loop_beats:
            self._loop_step_count, self.loop_beats = len(loop_steps), loop_beats
        if repeats_rhythm:
            keeps_pitches = repeats_pitch and loop_steps[0].fits_chord(context)
            return self._repeat_rhythm(context, loop_steps, None if keeps_pitches else generate_next_note)
        step = generate_free_step()
        if (
            repeats_pitch
            and step.notes
            and (played := self.history[-self._loop_step_count]).fits_chord(context)
        ):
            notes = _replace_pitches(step.notes, played.get_pitches_in_key(context))
            step = step._replace(notes=notes, spikes=())
        return step, False

    def generate_silenced_step(self, context: StepContext) -> tuple[Step, bool]:
        """Cycle the loop unchanged, so that it is intact when the voice sounds again."""
        if loop_steps := self._get_loop_steps(context.beat, context.controls["loop"]):
            return self._repeat_rhythm(context, loop_steps, None)
        rest = _rest_until_next_beat(context)
        self.clear_history(context.beat + rest.wait_beats)
        return rest, False

    def _has_complete_loop(self, beat: float, loop_beats: int) -> bool:
        return beat - loop_beats >= self._history_start_beat - BEAT_TOLERANCE

    def _get_loop_steps(self, beat: float, loop_beats: int) -> list[PlayedStep]:
        """Return the steps of the `loop_beats` before `beat`, or none if the history is shorter."""
        if not self._has_complete_loop(beat, loop_beats):
            return []
        start, end = beat - loop_beats - BEAT_TOLERANCE, beat - BEAT_TOLERANCE
        recent_steps = takewhile(lambda step: step.beat >= start, reversed(self.history))
        return [step for step in recent_steps if step.beat < end][::-1]

    def _repeat_rhythm(
        self, context: StepContext, loop_steps: list[PlayedStep], pitch_source: StepSource | None
    ) -> tuple[Step, bool]:
        """Repeat the timing and dynamics of the loop, with its pitches unless `pitch_source` gives others."""
        played, source_beat = loop_steps[0], context.beat - context.controls["loop"]
        if played.beat > source_beat + BEAT_TOLERANCE:
            return make_rest(played.beat - source_beat), False
        self._loop_step_count = len(loop_steps)
        generated = pitch_source() if pitch_source else make_rest(0.0)
        wait_beats = (loop_steps[1].beat if len(loop_steps) > 1 else context.beat) - source_beat
        notes = []
        for note in _replace_pitches(played.notes, generated.pitches or played.get_pitches_in_key(context)):
            length = note.length or played.wait_beats
            overlapped_next_step = length > played.wait_beats
            notes.append(note._replace(length=length if overlapped_next_step else min(length, wait_beats)))
        return Step(tuple(notes), wait_beats, generated.spikes, stress=played.stress), True


@declare_stored_class("pulse_chord", {"beat": "beat", "symbol": "symbol"})
class PulseChord(NamedTuple):
    beat: float
    symbol: str
    """Empty if there was no chord."""


class ChordLock(Stateful):
    """Loops the chords under locked pitches. Whether to repeat is drawn once a bar."""

    STATE = {"history": "history", "loop_beats": "_loop_beats", "random_stream": "_random_stream"}

    def __init__(self, random_stream: Array) -> None:
        self.history: deque[PulseChord] = deque(maxlen=MAX_HISTORY_LENGTH)
        self._loop_beats = 0
        """0 while it is not repeating."""
        self._random_stream = random_stream

    def draw_loop(self, ensemble_controls: Sequence[Mapping[str, Any]]) -> None:
        """Decide whether to repeat, from the controls of the voice with the highest `lock_pitch`."""
        controls = max(ensemble_controls, key=itemgetter("lock_pitch"))
        repeats = controls["lock_pitch"] and _draw_repeat(self._random_stream, controls["lock_pitch"])
        self._loop_beats = controls["loop"] if repeats else 0

    def get_looped_chord(self, beat: float, pulse_beats: float) -> str | None:
        """Return the symbol at the phase of `beat` in the previous cycle, or None if it is not repeating."""
        pulse_count = math.ceil(self._loop_beats / pulse_beats)
        if not 0 < pulse_count <= len(self.history):
            return None
        cycle = islice(reversed(self.history), pulse_count)
        return min(cycle, key=lambda pulse: (beat - pulse.beat + BEAT_TOLERANCE) % self._loop_beats).symbol


def _draw_repeat(random_stream: Array, lock: float) -> bool:
    return draw_uniform(random_stream, 0) > (1 - lock) ** 2


def _rest_until_next_beat(context: StepContext) -> Step:
    return make_rest(1 - context.beat % 1)


def _truncate_step(step: Step, max_beats: float) -> Step:
    notes = tuple(note._replace(length=min(note.length or step.wait_beats, max_beats)) for note in step.notes)
    return step._replace(notes=notes, wait_beats=min(step.wait_beats, max_beats))


def _replace_pitches(notes: Sequence[StepNote], pitches: Sequence[int]) -> tuple[StepNote, ...]:
    """Return a note for each of `pitches` with the expression of `notes`, whose last serves any extra."""
    last_index = len(notes) - 1
    return tuple(notes[min(index, last_index)]._replace(pitch=pitch) for index, pitch in enumerate(pitches))
