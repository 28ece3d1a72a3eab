"""One voice's memories and records, configured from its controls, its range and the chord."""

from operator import itemgetter
from typing import Any

import numpy as np

from oscmem.models.base import LearnedArrays, StepContext
from oscmem.models.memristor import grid
from oscmem.models.memristor.crossbar import JUNCTION, VOLATILE_TABLE_SIZE, leak_charge
from oscmem.models.memristor.harmony import compute_chord_currents, get_chord_id
from oscmem.models.memristor.histograms import (
    IOI_HISTOGRAM,
    PITCH_HISTOGRAM,
    compute_log_ratios,
    get_offset_rate,
)
from oscmem.models.memristor.layers import LAYER_BOUNDS, PITCH_NETWORK, RHYTHM_NETWORK, interpolate_gains
from oscmem.models.memristor.outline import PHRASE_BARS
from oscmem.models.memristor.phrase import GUIDE_SENTINEL, PhrasePlan
from oscmem.models.memristor.register import compute_pitch_shares
from oscmem.models.memristor.state import VOICE_STATE
from oscmem.models.memristor.stored_records import StoredVoiceRecords
from oscmem.models.morph import uses_morph_target
from oscmem.music import Chord
from oscmem.music.pitch import fold_into_range
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array, Stateful

get_network_controls = itemgetter("memory", "plasticity", "morph_pitch", "morph_rhythm")
_NEVER_TICK = 1 << 40

# Heuristic weights.
_MAX_VOLATILE_LOAD, _OVERLOAD_RETENTION = 0.45, 0.7  # Above this load factor, the volatile memory leaks.
_MOBILITY_OCTAVES = 0.8  # The spread of `mobility`.
_SEED_OCTAVE_BONUS = 0.25  # Another octave is used if it puts this much more of the seeds' notes in range.
_OFFSET_PENALTY = 1e-4  # Per semitone; breaks ties between octaves.


def get_repetition(style: LearnedArrays) -> float:
    """Return the seeds' repetition rate, from 0 to 1."""
    return style["statistics"]["repetition"][0]


def get_pitch_frequencies(style: LearnedArrays) -> Array:
    return style["statistics"]["frequencies"][0, PITCH_NETWORK]


class VoiceNetwork(Stateful):
    """The arguments of `generate_note` for one voice. Call `apply_controls` before using them."""

    STATE = {
        "records": "_stored_records",
        "volatile_junctions": "volatile",
        "volatile_count": "volatile_count",
        "is_wiped": "is_wiped",
        "seed_index": "seed_index",
        "seed_draw": "seed_draw",
        "mobility": "mobility",
    }

    def __init__(
        self, styles: tuple[LearnedArrays, LearnedArrays], empty_style: LearnedArrays, random_state: int
    ) -> None:
        """`styles` are the two ends of the morph, and `empty_style` replaces both after a wipe."""
        self._seeded_styles, self._empty_style = styles, empty_style
        self.states = np.zeros(1, VOICE_STATE)
        self._stored_records = StoredVoiceRecords(self.states)
        state = self._state = self.states[0]
        self.settings, self.context, self.layers = state["settings"], state["context"], state["layers"]
        self.plastic, self.histograms, self.readout = state["plastic"], state["histograms"], state["readout"]
        self.plan, self.progress, self.history = state["plan"], state["progress"], state["history"]
        self.chords, self.guide, self.outline = state["chords"], state["guide"], state["outline"]
        self._guide_notes, self._played_notes = self.guide["notes"], self.progress["notes"]
        self.random_state = state["stream"]["state"]
        self.random_state[0] = random_state
        self.mobility = 2 ** (_MOBILITY_OCTAVES * (int(random_state) % 1024 / 1024 - 0.5))
        """The devices' relative speed. It varies with the random seed, so two runs drift out of phase."""
        self.volatile = np.zeros(VOLATILE_TABLE_SIZE, JUNCTION)
        self.is_wiped = False
        self.seed_index = -1
        """The reference seed that the form has chosen for this chorus, or -1."""
        self.seed_draw = self.draw_uniform()
        """Selects the reference seed when the form has not."""
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        """Clear the caches, so that the next `apply_controls` and `set_chord_context` write everything."""
        self.context_key: tuple[Any, ...] = ()
        """The fields of the step context that the voice last prepared for; empty if it must prepare again."""
        self.chord: Chord | bool | None = False
        """The argument of the latest `set_chord_context`; False if it must be called again."""
        self.next_chord_tick = 0
        self.pitch_offset = 0
        """A sounding pitch minus the network's pitch: the key's shift plus whole octaves."""
        self.pitch_limits = range(0)
        """The voice's range, in the network's pitches."""
        self.is_morphing = False
        self.pulse_ticks = 0
        self._key_shift = 0
        self._style_key: tuple[Any, ...] = ()
        self._range_key: tuple[Any, ...] = ()
        self._reference_key: tuple[Any, ...] = ()
        self._chord_key: tuple[Any, ...] = ()
        self._pitch_class_shifts: tuple[int, ...] = ()
        self._chord_cache: dict[tuple[Any, ...], tuple[Array, bool, int]] = {}

    def draw_uniform(self) -> float:
        return draw_uniform(self.random_state, 0)

    @property
    def styles(self) -> tuple[LearnedArrays, LearnedArrays]:
        return (self._empty_style, self._empty_style) if self.is_wiped else self._seeded_styles

    @property
    def volatile_count(self) -> int:
        """The number of junctions in `volatile`."""
        return int(self.layers["volatile_count"])

    @volatile_count.setter
    def volatile_count(self, count: int) -> None:
        self.layers["volatile_count"] = count

    @property
    def is_silent(self) -> bool:
        return self.is_wiped and not self.volatile_count

    def apply_controls(self, context: StepContext) -> None:
        """Update everything that is derived from `context`, apart from the chord and the phrase.

        During a morph, each bar takes its pitches from one style and its rhythm from one style.
        """
        memory, self.settings["plasticity"], morph_pitch, morph_rhythm = get_network_controls(
            context.controls
        )
        self.histograms["offset_rate"] = get_offset_rate(context.controls["plasticity"])
        self.context_key, self.chord, self.is_morphing = (), False, bool(morph_pitch % 1 or morph_rhythm % 1)
        phrase = context.phrase
        bar_index = (
            context.beat - phrase.start + 1e-6
        ) // context.metre.bar_beats + PHRASE_BARS * phrase.chorus
        self.pitch_style = self.styles[uses_morph_target(morph_pitch, bar_index)]
        self.rhythm_style = self.styles[uses_morph_target(morph_rhythm, bar_index)]
        if (style_key := (memory, id(self.pitch_style), id(self.rhythm_style))) != self._style_key:
            self._style_key = style_key
            self._load_styles(memory)
        if (
            range_key := (context.key, context.metre, context.low, context.high, morph_pitch)
        ) != self._range_key:
            self._range_key, self._key_shift = range_key, context.key.shift
            self._set_range_and_metre(context, morph_pitch)
        if self.load_reference_seed():
            self._load_pitch_targets()
        shifts = context.pitch_class_shifts
        if (rotated := (*shifts[self._key_shift :], *shifts[: self._key_shift])) != self._pitch_class_shifts:
            self.settings["scale_offsets"] = self._pitch_class_shifts = rotated

    def _load_styles(self, memory: float) -> None:
        pitch_style, rhythm_style = self.pitch_style, self.rhythm_style
        first_rhythm_layer = LAYER_BOUNDS[RHYTHM_NETWORK, 0]
        self.kernel_arrays = (
            *(self.states, self.volatile),
            *(pitch_style["statistics"], pitch_style["slow_junctions"], pitch_style["ngram_hashes"]),
            *(rhythm_style["statistics"], rhythm_style["slow_junctions"]),
        )
        ioi_frequencies = rhythm_style["statistics"]["frequencies"][
            0, RHYTHM_NETWORK, : len(grid.IOI_ALPHABET)
        ]
        mean_ioi_beats = (ioi_frequencies * grid.IOI_ALPHABET).sum() / grid.TICKS_PER_BEAT or 1.0
        self.settings["feedback_beats"] = mean_ioi_beats * self.mobility
        self.layers["gains"] = interpolate_gains(memory, get_repetition(pitch_style))
        rhythm_gains = interpolate_gains(memory, get_repetition(rhythm_style))
        self.layers["gains"][:, first_rhythm_layer:] = rhythm_gains[:, first_rhythm_layer:]

    def _set_range_and_metre(self, context: StepContext, morph: float) -> None:
        """Use the seeds' octave, unless another puts many more of their notes in the voice's range."""
        source, target = map(get_pitch_frequencies, self._seeded_styles)
        cumulative = np.append(0, np.cumsum((1 - morph) * source + morph * target))
        offsets = self._key_shift + 12 * np.arange(-11, 12)
        starts, stops = (context.low - offsets).clip(0, 128), (context.high - offsets + 1).clip(0, 128)
        scores = cumulative[stops] - cumulative[starts] + _SEED_OCTAVE_BONUS * (offsets == self._key_shift)
        best = np.where(stops > starts, scores - _OFFSET_PENALTY * np.abs(offsets), -1).argmax()
        self.pitch_offset, settings = int(offsets[best]), self.settings
        settings["low_pitch"], settings["high_pitch"] = starts[best], stops[best] - 1
        self.pitch_limits = range(starts[best], stops[best])
        settings["tonic"] = grid.get_white_key_tonic(context.key)
        settings["bar_ticks"], self.pulse_ticks = grid.get_metre_ticks(context.metre)
        settings["pulse_ticks"] = self.pulse_ticks

    def to_network_pitch(self, sounding_pitch: int) -> int:
        """Transpose `sounding_pitch` to the white keys and fold it into the voice's range."""
        return fold_into_range(
            sounding_pitch - self.pitch_offset, self.pitch_limits[0], self.pitch_limits[-1]
        )

    def get_reference_seed(self, style: LearnedArrays) -> int:
        """Return the index in `style` of the form's seed or else of one that best fits the metre and mode."""
        final_notes = style["final_notes"]
        if style is self._seeded_styles[0] and 0 <= self.seed_index < len(final_notes):
            return self.seed_index
        same_metre = final_notes[:, grid.BAR_TICKS] == self.settings["bar_ticks"]
        return self._choose_best_seed(2 * same_metre + (final_notes[:, grid.TONIC] == self.settings["tonic"]))

    def _choose_best_seed(self, scores: Array) -> int:
        candidates = np.flatnonzero(scores == scores.max())
        return int(candidates[int(self.seed_draw * len(candidates))])

    def load_reference_seed(self) -> bool:
        """Copy the reference seed's histograms, outline and final interval. Return whether it is new."""
        reference_key = (self.seed_draw, self.seed_index, self._style_key, self._range_key)
        if reference_key == self._reference_key:
            return False
        self._reference_key, index = reference_key, self.get_reference_seed(self.pitch_style)
        histograms = self.pitch_style["histograms"][index].copy()
        rhythm_histograms = self.rhythm_style["histograms"][self.get_reference_seed(self.rhythm_style)]
        histograms[:, IOI_HISTOGRAM] = rhythm_histograms[:, IOI_HISTOGRAM]
        self._state["outline"] = self.pitch_style["outlines"][index]
        has_mode = self.pitch_style["final_notes"][:, grid.TONIC] == self.settings["tonic"]
        if has_mode.any() and not has_mode[index]:  # A seed in the voice's mode supplies the pitches.
            pitch_histograms = self.pitch_style["histograms"][self._choose_best_seed(has_mode)]
            histograms[:, PITCH_HISTOGRAM] = pitch_histograms[:, PITCH_HISTOGRAM]
        self.histograms["targets"], self.histograms["log_ratios"] = self._seed_histograms = histograms
        self.settings["final_interval"] = self.pitch_style["final_intervals"][index]
        return True

    def _load_pitch_targets(self) -> None:
        """Use the reference seed's pitch histogram, moved into the phrase's range if the plan has one."""
        histograms, plan = self.histograms, self.plan
        shares, log_ratios = self._seed_histograms[:, PITCH_HISTOGRAM]
        if plan["high_pitch"]:
            frequencies = get_pitch_frequencies(self.pitch_style)
            shares = compute_pitch_shares(
                shares, frequencies, int(plan["low_pitch"]), int(plan["high_pitch"])
            )
            log_ratios = compute_log_ratios(shares, frequencies, PITCH_HISTOGRAM)
        histograms["targets"][PITCH_HISTOGRAM], histograms["log_ratios"][PITCH_HISTOGRAM] = shares, log_ratios

    def set_chord_context(self, context: StepContext, phrase_tick: int, tick: int) -> None:
        """Load the current chord and, if it is the planned one, the next chord and its onset.

        `phrase_tick` is the start of the phrase, on the same time axis as `tick`.
        """
        chords, self.chord = self.chords, context.chord
        start_tick, end_tick, planned_chord, next_chord = -1, _NEVER_TICK, None, None
        for onset, chord in context.phrase.chords:
            if (onset_tick := round(onset * grid.TICKS_PER_BEAT)) > tick - phrase_tick:
                end_tick, next_chord = onset_tick, chord
                break
            start_tick, planned_chord = onset_tick, chord
        self.next_chord_tick = phrase_tick + end_tick
        if planned_chord != context.chord:
            start_tick, end_tick = -1, _NEVER_TICK
        is_imposed = context.controls["chords"] != "auto" or not context.phrase.chords
        setting = (is_imposed, self._key_shift, id(self.pitch_style))
        chord_key = (context.chord, next_chord, start_tick, end_tick, setting)
        if chord_key == self._chord_key:
            return
        self._chord_key = chord_key
        chords["currents"], chords["is_foreign"], chords["chord_id"] = self._get_chord_entry(
            context.chord, is_imposed
        )
        chords["next_currents"] = self._get_chord_entry(next_chord, is_imposed)[0]
        chords["start_tick"], chords["end_tick"] = start_tick, end_tick

    def _get_chord_entry(self, chord: Chord | None, is_imposed: bool) -> tuple[Array, bool, int]:
        """Return the currents of `chord`, whether it is foreign, and its ID."""
        key = (chord, is_imposed, self._key_shift, id(self.pitch_style))
        if key not in self._chord_cache:
            transposed = chord and chord.transpose_by(-self._key_shift)
            table, frequencies = self.pitch_style["chord_table"], get_pitch_frequencies(self.pitch_style)
            self._chord_cache[key] = (
                *compute_chord_currents(table, frequencies, transposed, is_imposed),
                get_chord_id(transposed),
            )
        return self._chord_cache[key]

    def set_guide(self, notes: Array) -> None:
        """Follow `notes`, at most `MAX_PHRASE_NOTES` of them, for the rest of the phrase."""
        self._guide_notes[: len(notes)], self._guide_notes[len(notes)] = notes, GUIDE_SENTINEL
        self.guide["planned_count"], self.guide["cursor"] = len(notes), 0

    def set_plan(self, plan: PhrasePlan) -> None:
        """Start a phrase that follows `plan`."""
        self._state["plan"], progress = plan, self.progress
        progress["has_cadenced"] = progress["note_count"] = progress["split_remainder"] = 0
        self._load_pitch_targets()

    def get_played_notes(self) -> Array:
        """Return a view of the notes of the running phrase."""
        return self._played_notes[: self.progress["note_count"]]

    def leak_volatile_memory(self, retention: float) -> None:
        """Scale the volatile charges by `retention`, from 0 to 1."""
        self.volatile_count = leak_charge(self.volatile, retention)

    def limit_volatile_load(self) -> None:
        while self.volatile_count > _MAX_VOLATILE_LOAD * VOLATILE_TABLE_SIZE:
            self.leak_volatile_memory(_OVERLOAD_RETENTION)

    def copy_from(self, source: VoiceNetwork) -> None:
        """Copy the records and the volatile memory as bytes, which is much faster than field by field."""
        self._chord_key, self.mobility = (), source.mobility
        self.states.view(np.uint8)[:] = source.states.view(np.uint8)
        self.volatile.view(np.uint8)[:] = source.volatile.view(np.uint8)
