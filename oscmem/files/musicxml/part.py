"""Conversion of one MusicXML part's measures to staves."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple
from xml.etree.ElementTree import Element

from oscmem.files import limits
from oscmem.files.musicxml.chord_symbols import parse_harmony
from oscmem.files.musicxml.directions import parse_direction, read_velocity
from oscmem.files.musicxml.document import read_attribute, read_number, read_semitones
from oscmem.files.musicxml.instruments import PartDeclaration
from oscmem.files.staff import Bar, NotatedNote, Staff, make_metre
from oscmem.files.staff.bars import DRUM_SET_NUMBERS, TOLERANCE_BEATS, spread_chords
from oscmem.files.staff.expression import apply_articulations
from oscmem.files.staff.repeats import parse_passes
from oscmem.music import ChordSpan, Metre
from oscmem.music.score import KeySignature

_PLACEHOLDER_HEADS = ("diamond", "x", "none")
"""Chart programs use these as they use slashes, but they also mark harmonics and ghost notes."""
_SNARE_DRUM = 38
_MIN_DIVISIONS = 1e-3
_NO_CHORD_TEXT = re.compile(r"\s*\(?N\.?\s?C\.?\)?\s*")


class _PartNote(NamedTuple):
    note: NotatedNote
    bar_index: int
    voice: str | None
    staff_number: int
    is_drum: bool
    has_lyric: bool
    has_placeholder_head: bool


class PartParser:
    """Parses the measures of one `<part>` in order."""

    def __init__(self, declaration: PartDeclaration) -> None:
        self._declaration = declaration
        self._divisions = 1.0
        self._transposition = 0
        self._metre: Metre | None = None
        self._fifths_and_mode: tuple[int, bool] | None = None
        """As written: the number of sharps, and whether the key is minor."""
        self._key_signature: KeySignature | None = None
        self._percussion_staves: set[int] = set()
        self._slash_staves: set[int] = set()
        """The staves that print slashes in place of their notes. 0 stands for all."""
        self._bars: list[Bar] = []
        """With chord symbols and marks, but no notes."""
        self._next_bar = Bar()
        self._in_ending = False
        self._notes: list[_PartNote] = []
        self._voice_ends: dict[str | None, tuple[float, int]] = {}
        """In this measure: the end and the staff number of each voice's last note or rest."""
        self._reused_voices: set[str | None] = {None}
        """Voice numbers that stand for separate voices on different staves."""
        self._chord_articulations: set[str] = set()
        self._cursor_beats = self._chord_onset = 0.0

    def parse_measure(self, measure: Element) -> None:
        bar, self._next_bar = self._next_bar, Bar()
        self._bars.append(bar)
        bar.continues_ending = self._in_ending
        self._cursor_beats = self._chord_onset = 0.0
        self._voice_ends = {}
        for element in measure:
            match element.tag:
                case "note":
                    self._parse_note(element)
                case "backup":
                    self._cursor_beats = max(0.0, self._cursor_beats - self._read_duration(element))
                case "forward":
                    self._cursor_beats += self._read_duration(element)
                case "attributes":
                    self._parse_attributes(element)
                case "harmony":
                    onset = self._read_position(element)
                    bar.chords += [
                        ChordSpan(onset, chord) for chord in parse_harmony(element, self._transposition)
                    ]
                case "direction" | "sound":
                    self._parse_direction(element, bar)
                case "barline":
                    self._parse_barline(element, bar)
            if self._cursor_beats > bar.beats:
                if not bar.beats:
                    bar.metre, bar.key_signature = self._metre, self._key_signature
                bar.beats = self._cursor_beats
        if not bar.beats:
            bar.metre, bar.key_signature = self._metre, self._key_signature
            bar.beats = (self._metre or Metre()).bar_beats
        bar.chords = spread_chords(bar.chords, bar.beats)

    def build_staves(self) -> list[Staff]:
        """Return one item for each staff, or one without notes for a chord chart."""
        groups = self._group_notes()
        limits.check_limit(len(groups) * len(self._bars), limits.MAX_TUNE_NOTES, "bars in a part")
        template, staves = self._declaration.staff, []
        for (staff_number, is_drums), entries in sorted(groups.items()):
            bars = self._bars if len(groups) == 1 else [replace(bar, notes=[]) for bar in self._bars]
            for entry in entries:
                bars[entry.bar_index].notes.append(entry.note)
            name = f"{template.name} staff {staff_number}".strip() if len(groups) > 1 else template.name
            has_lyrics = 2 * sum(entry.has_lyric for entry in entries) > len(entries)
            staves.append(replace(template, bars=bars, name=name, is_drums=is_drums, has_lyrics=has_lyrics))
        return staves or [replace(template, bars=self._bars)]

    def _group_notes(self) -> dict[tuple[int, bool], list[_PartNote]]:
        """Group the notes by (staff number, is drum). A voice that crosses staves goes to its usual staff.

        In a part with chord symbols, special note heads that all have one pitch are placeholders.
        """
        notes = self._notes
        head_pitches = {entry.note.pitch for entry in notes if entry.has_placeholder_head}
        is_one_position = head_pitches and max(head_pitches) - min(head_pitches) <= 1  # B or B flat, by key.
        if is_one_position and any(bar.chords for bar in self._bars):
            notes = [entry for entry in notes if not entry.has_placeholder_head]
        counts = Counter((entry.voice, entry.staff_number) for entry in notes)
        usual_staves = {
            voice: number
            for voice, number in sorted(counts, key=lambda pair: (counts[pair], -pair[1]))
            if voice not in self._reused_voices
        }
        groups = defaultdict(list)
        for entry in notes:
            groups[usual_staves.get(entry.voice, entry.staff_number), entry.is_drum].append(entry)
        return groups

    def _read_duration(self, element: Element) -> float:
        """Return the element's `<duration>` in beats."""
        return max(0.0, read_number(element, "duration") / self._divisions)

    def _read_position(self, element: Element) -> float:
        """Return the cursor plus the element's `<offset>`, in beats from the start of the bar."""
        offset_beats = read_number(element, "offset") / self._divisions
        return min(max(0.0, self._cursor_beats + offset_beats), limits.MAX_TUNE_BEATS)

    def _parse_note(self, element: Element) -> None:
        beats = self._read_duration(element)
        children = {child.tag: child for child in element}
        if "grace" in children or not beats:
            return
        voice = element.findtext("voice")
        staff_number = round(read_number(element, "staff", 1)) if "staff" in children else 1
        if "chord" not in children:
            self._start_chord(voice, staff_number, beats)
        head = (children["notehead"].text or "").strip() if "notehead" in children else ""
        is_slash = head == "slash" or not self._slash_staves.isdisjoint((0, staff_number))
        if is_slash or "cue" in children or not ("pitch" in children or "unpitched" in children):
            return
        is_drum = (
            "pitch" not in children
            or self._declaration.staff.is_drums
            or staff_number in self._percussion_staves
        )
        pitch = (
            self._read_drum_number(children)
            if is_drum
            else _read_pitch(children["pitch"]) + self._transposition
        )
        note = NotatedNote(self._chord_onset, beats, pitch, velocity=read_velocity(element))
        if "tie" in children or "notations" in children:
            self._parse_notations(element, note)
        is_ghost = is_drum and bool(head) and children["notehead"].get("parentheses") == "yes"
        if self._chord_articulations or is_ghost:
            apply_articulations([note], self._chord_articulations | ({"ghost"} if is_ghost else set()))
        is_placeholder = head in _PLACEHOLDER_HEADS and not is_drum and element.find("*/*/harmonic") is None
        self._notes.append(
            _PartNote(
                note, len(self._bars) - 1, voice, staff_number, is_drum, "lyric" in children, is_placeholder
            )
        )

    def _start_chord(self, voice: str | None, staff_number: int, beats: float) -> None:
        """Advance the cursor past a rest, a single note or the first note of a chord."""
        voice_end, previous_staff = self._voice_ends.get(voice, (0.0, staff_number))
        if previous_staff != staff_number and self._cursor_beats < voice_end - TOLERANCE_BEATS:
            self._reused_voices.add(voice)
        self._chord_onset, self._chord_articulations = self._cursor_beats, set()
        self._cursor_beats += beats
        self._voice_ends[voice] = self._cursor_beats, staff_number

    def _parse_notations(self, element: Element, note: NotatedNote) -> None:
        """An articulation applies to the following notes of its chord too."""
        for child in element.iter():
            match child.tag:
                case "tie" | "tied":
                    note.is_tied |= child.get("type") in ("start", "continue")
                case "articulations":
                    self._chord_articulations.update(articulation.tag for articulation in child)
                case "dynamics":
                    self._bars[-1].marks += parse_direction(child, note.offset)

    def _read_drum_number(self, children: dict[str, Element]) -> int:
        """Return the note's instrument, or else its MIDI pitch on channel 10, or else its position's drum."""
        numbers = self._declaration.drum_numbers
        if "instrument" in children and (instrument_id := children["instrument"].get("id")) in numbers:
            return numbers[instrument_id]
        if len(numbers) == 1:
            return next(iter(numbers.values()))
        if "pitch" in children:
            pitch = _read_pitch(children["pitch"])
            return pitch if self._declaration.staff.is_drums else DRUM_SET_NUMBERS.get(pitch, pitch)
        if not len(children["unpitched"]):
            return _SNARE_DRUM
        return DRUM_SET_NUMBERS.get(_read_pitch(children["unpitched"], "display-"), _SNARE_DRUM)

    def _parse_direction(self, element: Element, bar: Bar) -> None:
        """An `<offset>` moves only the printed mark, unless it has `sound="yes"`."""
        moves_sound = element.tag == "sound" or element.find("offset[@sound='yes']") is not None
        bar.marks += parse_direction(
            element, self._read_position(element) if moves_sound else self._cursor_beats
        )
        if any(_NO_CHORD_TEXT.fullmatch((words.text or "")[:20]) for words in element.iter("words")):
            bar.chords.append(ChordSpan(self._cursor_beats, None))
        bar.starts_repeat |= any(sound.get("forward-repeat") == "yes" for sound in element.iter("sound"))

    def _parse_barline(self, barline: Element, bar: Bar) -> None:
        bar.marks += parse_direction(barline, self._cursor_beats)
        if (repeat := barline.find("repeat")) is not None:
            is_left = barline.get("location") == "left"
            if repeat.get("direction") == "forward":
                (bar if is_left or not bar.beats else self._next_bar).starts_repeat = True
            else:
                closed_bar = self._bars[-2] if is_left and len(self._bars) > 1 else bar
                closed_bar.repeat_count = max(1, round(read_attribute(repeat, "times") or 2))
        for ending in barline.findall("ending"):
            self._in_ending = ending.get("type") == "start"
            if self._in_ending:
                bar.ending_passes = parse_passes(ending.get("number", "").strip() or ending.text or "")

    def _parse_attributes(self, attributes: Element) -> None:
        self._divisions = read_number(attributes, "divisions", self._divisions)
        if self._divisions < _MIN_DIVISIONS:
            raise ValueError(f"divisions is {self._divisions:g}")
        if (transpose := attributes.find("transpose")) is not None:
            octaves = read_number(transpose, "octave-change")
            self._transposition = round(read_number(transpose, "chromatic") + 12 * octaves)
        if numerators := re.findall(r"\d{1,2}", attributes.findtext("time/beats", "")):
            denominator = round(read_number(attributes, "time/beat-type", 4))
            self._metre = make_metre(sum(map(int, numerators)), denominator)
        if attributes.find("key/fifths") is not None:
            is_minor = attributes.findtext("key/mode") == "minor"
            self._fifths_and_mode = round(read_number(attributes, "key/fifths")), is_minor
        if self._fifths_and_mode:
            fifths = self._fifths_and_mode[0] + 7 * self._transposition
            self._key_signature = KeySignature.from_fifths((fifths + 6) % 12 - 6, self._fifths_and_mode[1])
        for clef in attributes.findall("clef"):
            is_percussion = clef.findtext("sign") == "percussion"
            _set_membership(self._percussion_staves, read_attribute(clef, "number") or 1, is_percussion)
        for style in attributes.findall("measure-style"):
            if (slash := style.find("slash")) is not None and slash.find("except-voice") is None:
                is_start = slash.get("type") == "start"
                _set_membership(self._slash_staves, read_attribute(style, "number") or 0, is_start)


def _set_membership(staves: set[int], staff_number: float, is_member: bool) -> None:
    (staves.add if is_member else staves.discard)(round(staff_number))


def _read_pitch(element: Element, prefix: str = "") -> int:
    """Return the MIDI pitch of a `<pitch>`, or with the prefix `display-` of an `<unpitched>`."""
    return read_semitones(element, prefix) + 12 * (round(read_number(element, prefix + "octave", 4)) + 1)
