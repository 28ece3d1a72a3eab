"""What a voice plays at an onset: the pattern's notes over the current chord, through its pitch crossbar."""

from collections.abc import Sequence

from oscmem.models.band import counterpoint, drums, voicing
from oscmem.models.band.chord_scale import IS_PASSING, ChordScale, get_chord_scale
from oscmem.models.band.counterpoint import OtherLine
from oscmem.models.band.junctions import DRUM_NUMBERS, PITCH, VoiceJunctions, get_drum_index
from oscmem.models.band.learning import ANTICIPATES, APPROACHES, PUSH_BEATS
from oscmem.models.band.song import PatternNote, SongPart
from oscmem.models.band.voicing import VoicingContext
from oscmem.models.base import StepContext, StepNote, new_tuple
from oscmem.music import Chord
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array, Stateful

type Spikes = tuple[tuple[str, int, int, float], ...]

_DEPARTURE_SLOPE = 0.9
"""The chance that the crossbar replaces a line's note, for each unit of energy over 0.5."""
_DEPARTURE_FLOOR = 0.15
"""The strength that a junction which the part never used has in that choice."""
_ADDED_VELOCITY_FACTOR, _GHOST_VELOCITY_FACTOR = 0.8, 0.55
_GHOST_FLOORS = {38: 0.3, 42: 0.1}
"""The strength that is added for a ghost stroke on the snare and on the closed hi-hat."""
_MELODY_CLEARANCE = {"chords": 1, "counter": 3, "bass": 5}
"""The semitones that each role keeps below the melody, if its part did."""
_MIN_RANGE = {"chords": 11, "counter": 4, "bass": 11}
"""The melody does not squeeze a role into fewer semitones."""


class NoteWriter(Stateful):
    STATE = {
        "previous_pitches": "previous_pitches",
        "chord_mask": "_chord_mask",
        "sounding_end": "_sounding_end",
        "heard_pitches": "_heard_pitches",
    }

    def __init__(self, junctions: VoiceJunctions, streams: Array, index: int) -> None:
        self._junctions, self._streams, self._index = junctions, streams, index
        self.previous_pitches: list[int] = []
        self._chord_mask = 0
        """Identifies the chord that `previous_pitches` were played over."""
        self._sounding_end = 0.0
        self._heard_pitches: dict[str, int] = {}
        """The other lines' pitches at this line's previous onset, by voice index."""

    def is_chord_new(self, context: StepContext) -> bool:
        """Return whether the chord has changed since the latest notes, which did not anticipate it."""
        if not context.chord or context.controls["role"] == "drums":
            return False
        if get_chord_scale(context.chord, context.key).mask == self._chord_mask:
            return False
        coming = context.phrase.get_chord_at(context.beat + PUSH_BEATS) or context.chord
        return get_chord_scale(coming, context.key).mask != self._chord_mask

    def forget_chord(self) -> None:
        self._chord_mask = 0

    def is_sounding(self, beat: float) -> bool:
        return beat < self._sounding_end - BEAT_TOLERANCE

    def get_beats_to_chord_check(self, context: StepContext) -> float:
        """Return the wait until the next pulse or planned chord change, when a held note may have to move."""
        pulse_beats = context.metre.pulse_beats
        to_pulse = (
            pulse_beats - (context.beat - context.bar_start + BEAT_TOLERANCE) % pulse_beats + BEAT_TOLERANCE
        )
        return min(to_pulse, _find_chord_end(context, context.beat) - context.beat)

    def write_notes(
        self,
        notes: Sequence[PatternNote],
        part: SongPart,
        seeded_charges: Array,
        context: StepContext,
        energy: float,
        gap: float,
        max_length: float,
        is_added: bool = False,
        section_gain: float = 1.0,
    ) -> tuple[tuple[StepNote, ...], Spikes]:
        """Return the step's notes and its pitch spike. `gap` is the beats until the pattern's next onset."""
        if part.role == "drums":
            notes = self._choose_strokes(notes, seeded_charges, is_added)
            pitches = [note.pitch for note in notes]
            source, gain = self.previous_pitches[0] if self.previous_pitches else drums.KICK, 1.0
            row, columns = get_drum_index(source), [get_drum_index(pitch) for pitch in pitches]
        else:
            scale, chord_end = self._choose_scale(notes[0], context)
            max_length = min(max_length, chord_end - context.beat)
            pitches, source = self._choose_pitches(
                notes, part, seeded_charges, context, scale, energy + is_added, gap
            )
            if len(pitches) > len(notes):
                notes = [*notes, *[notes[-1]] * (len(pitches) - len(notes))]
            shift, gain = context.key.shift, _ADDED_VELOCITY_FACTOR if is_added else 1.0
            row, columns = (source - shift) % 12, [(pitch - shift) % 12 for pitch in pitches]
            self._chord_mask = scale.mask
        step_notes, sounding, longest, junctions = [], [], 0.0, self._junctions
        for index, note in enumerate(notes):
            pitch, column = pitches[index], columns[index]
            if pitch in sounding or (junctions.has_edits and junctions.is_cut(PITCH, row, column)):
                continue
            length, articulation = note.length, note.articulation
            length = length if length < max_length else max_length
            if length * articulation > max_length:
                articulation = max_length / length
            longest = length if length > longest else longest
            sounding.append(pitch)
            junctions.record_firing(PITCH, row, column)
            velocity_factor = gain * note.velocity_factor * section_gain
            step_notes.append(
                new_tuple(StepNote, (pitch, length, velocity_factor, articulation, note.offset, None))
            )
        if not sounding:
            return (), ()
        self.previous_pitches, self._sounding_end = sounding, context.beat + longest
        strength = seeded_charges.item(PITCH, row, columns[pitches.index(sounding[0])])
        return tuple(step_notes), (("pitch", source, sounding[0], strength),)

    def _choose_scale(self, note: PatternNote, context: StepContext) -> tuple[ChordScale, float]:
        """Return the scale of the chord that the note belongs to, and the beat at which that chord ends."""
        scale, beat = get_chord_scale(context.chord or Chord(context.key.tonic), context.key), context.beat
        if note.flags & ANTICIPATES and scale.is_plain and context.phrase.chords:
            beat = min(beat + PUSH_BEATS, context.phrase.end - 2 * BEAT_TOLERANCE)
            scale = get_chord_scale(context.phrase.get_chord_at(beat) or Chord(scale.root), context.key)
        return scale, _find_chord_end(context, beat)

    def _choose_pitches(
        self,
        notes: Sequence[PatternNote],
        part: SongPart,
        seeded_charges: Array,
        context: StepContext,
        scale: ChordScale,
        energy: float,
        gap: float,
    ) -> tuple[list[int], int]:
        """Return a pitch for each note, and the pitch whose row of the crossbar is driven."""
        previous = self.previous_pitches[0] if self.previous_pitches else -1
        is_strict = context.controls["chords"] != "auto" or not context.phrase.chords
        low, high = _find_range(part, context) if part.stays_below_melody else (context.low, context.high)
        target = VoicingContext(scale, is_strict, context.key.shift, low, high, previous)
        is_fixed = part.plays_bass_line and (
            scale.mask != self._chord_mask or (is_strict and scale.bass != scale.root)
        )
        if part.plays_bass_line:
            pitches = [self._voice_bass(notes[0], part, context, target, is_fixed, gap)]
            pitches += [voicing.voice_bass_note(note, part, target, False) for note in notes[1:]]
            if part.is_in_counterpoint:
                others = self._hear_other_lines(context)
                if not is_strict and context.beat + notes[0].length < context.phrase.end:  # No cadence.
                    pitches[0] = counterpoint.avoid_parallel_bass(pitches[0], target, others)
        else:
            if part.role == "counter" and len(notes) == 1 and not part.follows_root:
                others = self._hear_other_lines(context)
                pitches = [counterpoint.voice_counter_note(notes[0], part, target, others)]
            else:
                pitches = voicing.voice_chord(notes, part, target)
            pitches = counterpoint.avoid_melody_clashes(pitches, notes[-1].length, target, context)
        if part.role == "chords":
            source = pitches[0] - (pitches[0] - scale.root) % 12 if pitches[0] >= 12 else scale.root
        else:
            source = previous if previous >= 0 else pitches[0]
        if self._junctions.has_edits or energy > 0.5:
            chance = 0.0 if is_fixed or len(notes) > 1 else _DEPARTURE_SLOPE * (energy - 0.5)
            may_pass = notes[-1].flags & IS_PASSING > 0
            pitches[-1] = self._fire_junction(pitches[-1], source, seeded_charges, target, chance, may_pass)
        return pitches, source

    def _voice_bass(
        self,
        note: PatternNote,
        part: SongPart,
        context: StepContext,
        target: VoicingContext,
        states_bass: bool,
        gap: float,
    ) -> int:
        if note.flags & APPROACHES and not states_bass:
            coming = context.phrase.get_chord_at(context.beat + gap)
            next_bass = coming.bass_pitch_class if coming else target.scale.bass
            if (pitch := voicing.voice_approach_note(note, target, next_bass)) is not None:
                return pitch
        return voicing.voice_bass_note(note, part, target, states_bass)

    def _hear_other_lines(self, context: StepContext) -> list[OtherLine]:
        """Return the single lines that have already chosen their notes on this beat."""
        heard = {
            str(index): pitches[0]
            for index, pitches in enumerate(context.latest_pitches[: context.voice_index])
            if len(pitches) == 1 and context.ensemble_controls[index]["role"] != "drums"
        }
        before, self._heard_pitches = self._heard_pitches, heard
        return [OtherLine(pitch, before.get(index, pitch)) for index, pitch in heard.items()]

    def _fire_junction(
        self,
        pitch: int,
        source: int,
        seeded_charges: Array,
        target: VoicingContext,
        chance: float,
        may_pass: bool,
    ) -> int:
        """Return `pitch`, or another: if its junction is cut, if one is boosted, or else with `chance`."""
        junctions, shift = self._junctions, target.key_shift
        row, draw = (source - shift) % 12, draw_uniform(self._streams, self._index)
        is_cut = junctions.is_cut(PITCH, row, (pitch - shift) % 12)
        levels = junctions.user_levels[PITCH, row].tolist()
        if not (is_cut or draw < chance or draw < max(levels)):
            return pitch
        candidates = voicing.list_candidates(pitch, target, may_pass)
        if boosted := [each for each in candidates if draw < levels[(each - shift) % 12]]:
            return min(boosted, key=lambda each: abs(each - pitch))
        if not (is_cut or draw < chance):
            return pitch
        strengths = junctions.read_row(seeded_charges, PITCH, row)
        options = [
            ((strengths[column] + _DEPARTURE_FLOOR) * draw_uniform(self._streams, self._index), each)
            for each in candidates
            if not junctions.is_cut(PITCH, row, column := (each - shift) % 12)
        ]
        return max(options)[1] if options else pitch

    def _choose_strokes(
        self, notes: Sequence[PatternNote], seeded_charges: Array, is_added: bool
    ) -> Sequence[PatternNote]:
        """Return the pattern's strokes with any boosted drum, or for an added note, one ghost stroke."""
        if not (is_added or self._junctions.has_edits):
            return notes
        row = get_drum_index(self.previous_pitches[0] if self.previous_pitches else drums.KICK)
        if is_added:
            strengths = self._junctions.read_row(seeded_charges, PITCH, row)
            _, pitch = max(
                (
                    (strengths[get_drum_index(each)] + _GHOST_FLOORS.get(each, 0.0))
                    * draw_uniform(self._streams, self._index),
                    each,
                )
                for each in drums.GHOST_DRUMS
            )
            return [drums.make_stroke(pitch, _GHOST_VELOCITY_FACTOR)]
        levels = self._junctions.user_levels[PITCH, row]
        if draw_uniform(self._streams, self._index) < levels[column := int(levels.argmax())]:
            return [*notes, drums.make_stroke(DRUM_NUMBERS[column], 1.0)]
        return notes


def _find_chord_end(context: StepContext, beat: float) -> float:
    """Return the beat of the first planned change after `beat`. Without a plan, it is the next bar line."""
    phrase = context.phrase
    if not phrase.chords or beat >= phrase.end - BEAT_TOLERANCE:
        return context.bar_start + context.metre.bar_beats
    for onset, _ in phrase.chords:
        if phrase.start + onset > beat + BEAT_TOLERANCE:
            return phrase.start + onset
    return phrase.end


def _find_range(part: SongPart, context: StepContext) -> tuple[int, int]:
    """Return the range of a part that stayed below the melody. It also keeps its order among the lines."""
    low, high, role = context.low, context.high, part.role
    ceiling, floor, melody_pitch = high, low, 128
    for index in range(context.controls["voices"]):
        controls = context.ensemble_controls[index]
        if index == context.voice_index or controls["mute"] or not (pitches := context.latest_pitches[index]):
            continue
        if controls["role"] == "melody":
            melody_pitch = min(melody_pitch, pitches[0])
        elif role == "counter" and controls["role"] == "counter" and index < context.voice_index:
            ceiling = min(ceiling, pitches[0])
        elif role == "counter" and controls["role"] in ("counter", "bass"):
            floor = max(floor, pitches[0])
    ceiling = min(ceiling, melody_pitch, max(melody_pitch - _MELODY_CLEARANCE[role], floor + 2))
    ceiling = min(high, max(ceiling, low + _MIN_RANGE[role], part.median_pitch if role == "chords" else 0))
    return max(low, min(floor, ceiling - _MIN_RANGE[role])), ceiling
