"""The LSTM model, which generates a melody and leads the harmony. `network` has the layer equations.

With e = voltage - 0.5, each slice's melody unit is drawn from the softmax of

    logits / 2^(3 e),  minus  6 min(0, e) + 2 max(0, e) + 4 surge  for the unit that prolongs the note

so a low voltage gives more predictable and longer notes, and a high voltage or a surge shorter ones.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.models.base import GenerativeModel, LearnedArrays, Step, StepContext, StepNote
from oscmem.models.ending import get_beats_to_last_bar, make_final_step
from oscmem.models.lstm.inference import ChordTrack, MelodyTrack, compute_softmax
from oscmem.models.lstm.scoring import compute_surprise
from oscmem.models.lstm.trained import BUNDLED_MODEL_PATH, TrainedLstm, load_learned_arrays
from oscmem.music import Chord, ChordSpan, Melody
from oscmem.music.pitch import fold_into_range
from oscmem.physics.junctions import sample_index
from oscmem.physics.random_streams import create_streams
from oscmem.storage.state import Array

_TEMPERATURE_SLOPE = 3
_LOW_VOLTAGE_HOLD_SLOPE, _HIGH_VOLTAGE_HOLD_SLOPE, _SURGE_HOLD_SLOPE = 6, 2, 4
_MAX_NOTE_SLICES = 16
_CONTINUATION = -1
"""In a lookahead queue: the slice prolongs the previous unit."""
_MAX_LEGATO_SLICES, _LONG_NOTE_ARTICULATION = 2, 0.7
"""The published encoding has no rests, so its longer notes are shortened to separate phrases."""
_GRID_TOLERANCE_SLICES = 1e-3
_SEED_MELODY_COUNT = 12
_BLUES_MELODY_BARS, _CUSTOM_MELODY_BARS = 12, 32


class LstmModel(GenerativeModel):
    """The weights are fixed during playback, and there are no junctions to view, wipe or morph."""

    STATE = {
        "chord_track": "chord_track",
        "melody_tracks": "melody_tracks",
        "lookahead_queues": "lookahead_queues",
        "next_slices": "next_slices",
        "stream_states": "stream_states",
    }

    @classmethod
    def learn_melodies(cls, melodies: Sequence[Melody]) -> LearnedArrays:
        """Return the bundled blues weights. `melodies` are unused: training is `oscmem train lstm`."""
        return load_learned_arrays(BUNDLED_MODEL_PATH)

    @classmethod
    def load_trained(cls, path: Path) -> tuple[LearnedArrays, list[Melody]]:
        learned = load_learned_arrays(path)
        return learned, generate_melodies(learned, _SEED_MELODY_COUNT)

    def __init__(self, learned: LearnedArrays, other: LearnedArrays | None, random_seed: int) -> None:
        self._trained = TrainedLstm.from_learned_arrays(learned)
        self.layout = self._trained.layout
        self.chord_track = ChordTrack(self._trained, random_seed)
        self.melody_tracks = tuple(MelodyTrack(self._trained) for _ in range(MAX_VOICES))
        self.lookahead_queues: list[list[int]] = [[] for _ in range(MAX_VOICES)]
        """Each voice's melody units from its next slice on, sampled early to find a note's length."""
        self.next_slices = [0] * MAX_VOICES
        self.stream_states = create_streams(random_seed, "lstm melody", MAX_VOICES)

    def generate_step(self, context: StepContext) -> Step:
        layout = self.layout
        position = (context.beat - context.phrase.origin) * layout.slices_per_beat
        slice_index, slice_beats = math.ceil(position - _GRID_TOLERANCE_SLICES), 1 / layout.slices_per_beat
        if slice_index - position > _GRID_TOLERANCE_SLICES:
            return Step((), (slice_index - position) * slice_beats)
        if not (remaining_beats := get_beats_to_last_bar(context)):
            return self._make_final_step(context)
        semitones = layout.get_transposition(context.key)
        chord = layout.chords[self.chord_track.read_slice(slice_index)[0]]
        chord = chord and chord.transpose_by(semitones)
        unit, slice_count = self._pop_unit(context, slice_index)
        if not 0 <= unit < layout.pitch_count:
            return Step((), slice_beats, chord=chord)
        pitch = fold_into_range(layout.low + unit + semitones, context.low, context.high)
        is_shortened = layout.is_published and slice_count > _MAX_LEGATO_SLICES
        length = min(remaining_beats, slice_count * slice_beats)
        note = StepNote(pitch, length, articulation=_LONG_NOTE_ARTICULATION if is_shortened else 1.0)
        return Step((note,), slice_beats, chord=chord)

    def revive_voice(self, context: StepContext) -> None:
        self.melody_tracks[context.voice_index].reset_state()

    def compute_surprise(self, melody: Melody) -> tuple[Array, Array]:
        """Return the bits for each note's pitch and for its onset."""
        return compute_surprise(self._trained, melody)

    def _pop_unit(self, context: StepContext, slice_index: int) -> tuple[int, int]:
        """Return the unit of a slice, or `_CONTINUATION`, and the length in slices of a note that starts."""
        queue = self.lookahead_queues[context.voice_index]
        skipped_count = slice_index - self.next_slices[context.voice_index]
        del queue[: skipped_count if skipped_count >= 0 else len(queue)]
        if not queue:
            queue.append(self._sample_unit(context, slice_index, skipped_count != 0 or slice_index == 0))
        while (
            queue[0] != _CONTINUATION
            and len(queue) <= _MAX_NOTE_SLICES
            and (len(queue) < 2 or queue[-1] == _CONTINUATION)
        ):
            queue.append(self._sample_unit(context, slice_index + len(queue), len(queue) == _MAX_NOTE_SLICES))
        self.next_slices[context.voice_index] = slice_index + 1
        return queue.pop(0), len(queue)

    def _sample_unit(self, context: StepContext, slice_index: int, force_onset: bool) -> int:
        """Return a slice's unit, or `_CONTINUATION` if it prolongs the last and `force_onset` is false."""
        track, excess = self.melody_tracks[context.voice_index], context.voltage - 0.5
        continuation_unit = self.layout.get_continuation_unit(track.previous_unit)
        logits = track.predict_slice(self.chord_track, slice_index) / 2 ** (_TEMPERATURE_SLOPE * excess)
        logits[continuation_unit] -= (
            _LOW_VOLTAGE_HOLD_SLOPE * min(0.0, excess)
            + _HIGH_VOLTAGE_HOLD_SLOPE * max(0.0, excess)
            + _SURGE_HOLD_SLOPE * context.surge
        )
        unit = sample_index(compute_softmax(logits), self.stream_states, context.voice_index)
        track.previous_unit = unit
        return _CONTINUATION if unit == continuation_unit and not force_onset else unit

    def _make_final_step(self, context: StepContext) -> Step:
        """Return the tonic nearest the last note, with the first chord of the layout that has it as root."""
        layout, semitones = self.layout, self.layout.get_transposition(context.key)
        last_unit = min(self.melody_tracks[context.voice_index].previous_unit, layout.pitch_count - 1)
        chords = (chord.transpose_by(semitones) for chord in layout.chords if chord)
        tonic_chord = next((chord for chord in chords if chord.root == context.key.tonic), None)
        return make_final_step(context, layout.low + last_unit + semitones)._replace(chord=tonic_chord)


def generate_melodies(learned: LearnedArrays, count: int) -> list[Melody]:
    """Return `count` melodies with chords, played at the default voltage with random seeds 1 to `count`."""
    return [_generate_melody(learned, random_seed) for random_seed in range(1, count + 1)]


def _generate_melody(learned: LearnedArrays, random_seed: int) -> Melody:
    model = LstmModel(learned, None, random_seed)
    layout = model.layout
    context = StepContext(metre=layout.metre, key=layout.key, low=0, high=127)
    total_beats = (
        _BLUES_MELODY_BARS if layout.is_published else _CUSTOM_MELODY_BARS
    ) * layout.metre.bar_beats
    notes: list[tuple[float, float, int]] = []
    chords: list[ChordSpan] = []
    current_chord: Chord | None = None
    for slice_index in range(round(total_beats * layout.slices_per_beat)):
        context.beat = beat = slice_index / layout.slices_per_beat
        step = model.generate_step(context)
        notes += [(beat, min(note.length, total_beats - beat), note.pitch) for note in step.notes]
        if step.chord and step.chord != current_chord:
            current_chord = step.chord
            chords.append(ChordSpan(beat, current_chord))
    onsets, durations, pitches = map(np.array, zip(*notes or [(0.0, total_beats, layout.low)], strict=True))
    title = f"LSTM {random_seed}"
    return Melody(onsets, durations, pitches, layout.key, layout.metre, tuple(chords), title=title)
