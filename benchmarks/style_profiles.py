"""Measures of how closely one MIDI file follows the arrangement of another. Both are in 4/4 from tick 0.

The four style profiles are those of Cifka, Simsekli and Richard, "Groove2Groove" (2020): histograms of the
time and pitch interval between two notes of a channel, of onset by duration, of onset by velocity, and of
onset by drum. Counts are square-rooted, so a fit is the Bhattacharyya coefficient of two histograms.
"""

from collections import defaultdict, deque
from typing import NamedTuple

import mido
import numpy as np

STEPS_PER_BEAT, STEPS_PER_BAR = 12, 48
DRUM_CHANNEL = 9
MAX_SEMITONES = 20
PROFILE_NAMES = ("intervals", "durations", "velocities", "drums")


class MidiNotes(NamedTuple):
    """Parallel arrays in onset order. Times are in beats."""

    onsets: np.ndarray
    durations: np.ndarray
    pitches: np.ndarray
    velocities: np.ndarray
    channels: np.ndarray

    def select_notes(self, mask):
        return MidiNotes(*(column[mask] for column in self))

    def round_onsets(self, steps_per_beat):
        return np.rint(self.onsets * steps_per_beat).astype(int)

    def select_pitched(self):
        return self.select_notes(self.channels != DRUM_CHANNEL)

    def select_drums(self):
        return self.select_notes(self.channels == DRUM_CHANNEL)


def read_midi_notes(path):
    """Read the notes with mido, independently of oscmem's own reader."""
    file, notes = mido.MidiFile(path, clip=True), []
    for track in file.tracks:
        open_notes = defaultdict(deque)
        beats = np.cumsum([message.time for message in track]) / file.ticks_per_beat
        for beat, message in zip(beats.tolist(), track, strict=True):
            if message.type not in ("note_on", "note_off"):
                continue
            queue = open_notes[message.channel, message.note]
            if message.type == "note_on" and message.velocity:
                notes.append([beat, beat + 0.25, message.note, message.velocity, message.channel])
                queue.append(notes[-1])
            elif queue:
                queue.popleft()[1] = beat
    onsets, ends, *integers = np.array(sorted(notes)).T
    return MidiNotes(onsets, ends - onsets, *(column.astype(int) for column in integers))


def count_intervals(notes):
    """Return the histogram of (steps, semitones) between the notes of a channel, up to a bar apart."""
    histogram = np.zeros((STEPS_PER_BAR, 2 * MAX_SEMITONES + 1))
    for channel in set(notes.channels.tolist()):
        part = notes.select_notes(notes.channels == channel)
        steps = part.round_onsets(STEPS_PER_BEAT)
        follower_counts = steps.searchsorted(steps + STEPS_PER_BAR) - np.arange(len(steps)) - 1
        firsts = np.repeat(np.arange(len(steps)), follower_counts)
        seconds = firsts + 1 + np.arange(len(firsts)) - (follower_counts.cumsum() - follower_counts)[firsts]
        delays, semitones = steps[seconds] - steps[firsts], part.pitches[seconds] - part.pitches[firsts]
        semitones[delays == 0] = np.abs(semitones[delays == 0])
        is_near = np.abs(semitones) <= MAX_SEMITONES
        np.add.at(histogram, (delays[is_near], semitones[is_near] + MAX_SEMITONES), 1)
    return histogram.ravel()


def count_by_position(notes, classes):
    keys = notes.round_onsets(STEPS_PER_BEAT) % STEPS_PER_BAR * 128 + classes
    return np.bincount(keys, minlength=STEPS_PER_BAR * 128)


def compute_style_profiles(notes):
    """Return a unit vector for each of `PROFILE_NAMES`. The fit of two profiles is their dot product."""
    pitched, drums = notes.select_pitched(), notes.select_drums()
    histograms = (
        count_intervals(pitched),
        count_by_position(pitched, np.rint(6 * pitched.durations).astype(int).clip(0, 12)),
        count_by_position(pitched, pitched.velocities >> 4),
        count_by_position(drums, drums.pitches),
    )
    return [np.sqrt(histogram / max(1, histogram.sum())) for histogram in histograms]


def group_by_bar(notes, values):
    """Return the set of (sixteenth, value) in each bar that has notes."""
    bars = defaultdict(set)
    for sixteenth, value in zip(notes.round_onsets(4).tolist(), values.tolist(), strict=True):
        bars[sixteenth >> 4].add((sixteenth & 15, value))
    return bars


def measure_continuity(notes):
    """Return the mean Jaccard index of the (sixteenth, channel) onsets of two consecutive bars."""
    bars = group_by_bar(notes, notes.channels)
    return np.mean([len(bars[i] & bars[i + 1]) / len(bars[i] | bars[i + 1]) for i in bars if i + 1 in bars])


def measure_longest_copy(source, output):
    """Return the most consecutive bars whose pitched notes, in any key, are consecutive in `source` too."""

    def normalise_bars(notes):
        bars = group_by_bar(notes.select_pitched(), notes.select_pitched().pitches)
        return {
            index: frozenset((step, pitch - min(each for _, each in bar)) for step, pitch in bar)
            for index, bar in sorted(bars.items())
        }

    source_indices, runs = defaultdict(list), {}
    for index, bar in normalise_bars(source).items():
        source_indices[bar].append(index)
    for index, bar in normalise_bars(output).items():
        runs |= {(index, at): 1 + runs.get((index - 1, at - 1), 0) for at in source_indices[bar]}
    return max(runs.values(), default=0)
