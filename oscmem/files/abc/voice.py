"""Conversion of one ABC voice's music code to bars."""

import re

from oscmem.files import limits
from oscmem.files.abc.fields import parse_chord_symbols
from oscmem.files.abc.settings import VoiceSettings
from oscmem.files.abc.tokens import parse_length, parse_note
from oscmem.files.staff import Bar, Mark, NotatedNote
from oscmem.files.staff.bars import spread_chords
from oscmem.files.staff.expression import ARTICULATIONS, apply_articulations, parse_dynamic
from oscmem.files.staff.jumps import CLOSING_SIGNS, parse_sign
from oscmem.files.staff.repeats import parse_passes
from oscmem.music import ChordSpan, Metre

_TUPLET_SPANS = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
"""By default, a tuplet of so many notes lasts as long as this many plain notes."""
_MAX_TIED_CHORD_NOTES = 16
_ARTICULATION_NAMES = {name: name for name in ARTICULATIONS} | {
    ">": "accent", "emphasis": "accent", "^": "strong-accent", "marcato": "strong-accent",
    "wedge": "staccatissimo", "style=rhythm": "slash",
}  # fmt: skip
_DECORATION_MARKS = {
    "<(": ("hairpin", 1), "crescendo(": ("hairpin", 1), "<)": ("hairpin", 0), "crescendo)": ("hairpin", 0),
    ">(": ("hairpin", -1), "diminuendo(": ("hairpin", -1),
    ">)": ("hairpin", 0), "diminuendo)": ("hairpin", 0),
    "ped": ("pedal", 1), "ped-up": ("pedal", 0),
}  # fmt: skip


class VoiceParser:
    """The bars of one voice."""

    def __init__(self, settings: VoiceSettings) -> None:
        self.settings = settings
        self.has_notes = False
        self.bars: list[Bar] = []
        self.current_bar = Bar()
        self._articulations: set[str] = set()
        """For the next note or chord."""
        self._closing_signs: list[Mark] = []
        """Those of `current_bar`, until it is closed."""
        self._has_spacer = False
        self._cursor_beats = 0.0
        self._bar_accidentals: dict[str | int, int] = {}
        self._tied_pitches: dict[int, int] = {}
        """The written pitch of each note that is tied to the next, by its natural pitch."""
        self._last_notes: list[tuple[int, int, NotatedNote]] = []
        """The last note or chord, each note with its natural and its written pitch."""
        self._last_beats = 0.0
        self._in_chord = False
        self._broken_rhythm_factor = self._tuplet_factor = 1.0
        self._tuplet_notes_left = 0

    def parse_token(self, token: re.Match[str]) -> None:
        """Apply a match of `MUSIC_TOKEN`. Grace notes and ornaments are ignored."""
        match token.lastgroup:
            case "note":
                self._add_note(token[0])
            case "quoted_text":
                self._add_quoted_text(token["quoted_text"])
            case "bar_line":
                self._add_bar_line(token["bar_symbol"], token["passes"])
            case "rest":
                self._add_rest(self.settings.unit_beats * parse_length(token[0][1:]))
            case "multi_bar_rest":
                self._add_multi_bar_rest(round(parse_length(token[0][1:])))
            case "decoration":
                self._add_decoration(token[0][1:-1])
            case "symbol":
                self._add_decoration(self.settings.symbols.get(token[0], ""))
            case "spacer":
                self._has_spacer = True
            case "tie":
                self._add_tie()
            case "broken_rhythm":
                self._apply_broken_rhythm(token[0])
            case "tuplet":
                self._start_tuplet(token["tuplet"])
            case "chord_start":
                self._in_chord, self._last_notes = True, []
            case "chord_end":
                self._end_chord(token[0][1:])
            case "overlay":
                self.current_bar.beats = max(self.current_bar.beats, self._cursor_beats)
                self._cursor_beats = 0.0
            case "ending":
                self.close_bar()
                self.current_bar.ending_passes = parse_passes(token["ending"])

    def add_tempo(self, tempo: float) -> None:
        self.current_bar.marks.append(Mark(self._cursor_beats, "tempo", tempo))

    def close_bar(self) -> None:
        """Append `current_bar` to `bars`, unless it is empty, and cancel its accidentals."""
        self._bar_accidentals = {}
        self._in_chord = False
        bar = self.current_bar
        if beats := max(bar.beats, self._cursor_beats):
            bar.beats, bar.chords = beats, spread_chords(bar.chords, beats)
            bar.marks += self._closing_signs
            self.bars.append(bar)
            self.current_bar, self._cursor_beats, self._closing_signs = Bar(), 0.0, []
        elif self.bars:  # A sign such as `|!fine!|` belongs to the bar before it.
            self.bars[-1].marks += self._closing_signs
            self._closing_signs = []
        self._has_spacer = False

    def _add_note(self, text: str) -> None:
        accidental, letter, natural_pitch, length = parse_note(text)
        settings = self.settings
        scope_key = letter if settings.accidental_scope == "pitch" else natural_pitch
        if accidental is not None:
            pitch = natural_pitch + accidental
            if settings.accidental_scope != "not":
                self._bar_accidentals[scope_key] = accidental
        else:
            alteration = self._bar_accidentals.get(scope_key, settings.key_alterations[letter])
            pitch = self._tied_pitches.get(natural_pitch, natural_pitch + alteration)
        beats = settings.unit_beats * length or max(1.0, (settings.metre or Metre()).pulse_beats)
        note = NotatedNote(self._cursor_beats, beats, pitch + settings.transposition)
        if settings.is_drums:
            note.pitch = settings.get_drum_number(natural_pitch + (accidental or 0), note.pitch)
        if not (settings.has_slash_heads or "slash" in self._articulations):
            self.current_bar.notes.append(note)
            self.has_notes = True
        if self._in_chord:
            self._last_notes.append((natural_pitch, pitch, note))
        else:
            self._last_notes = [(natural_pitch, pitch, note)]
            self._advance_cursor(beats)

    def _add_multi_bar_rest(self, bar_count: int) -> None:
        """Add separate bars, so that they correspond to those of the other voices."""
        limits.check_limit(len(self.bars) + bar_count, limits.MAX_TUNE_BARS, "bars in a tune")
        for index in range(bar_count):
            if index:
                self.close_bar()
            self._add_rest((self.settings.metre or Metre()).bar_beats)

    def _add_rest(self, beats: float) -> None:
        self._last_notes = []
        self._advance_cursor(beats)

    def _end_chord(self, length: str) -> None:
        if self._in_chord and self._last_notes:
            self._advance_cursor(self._last_notes[0][2].beats, parse_length(length))
        self._in_chord = False

    def _advance_cursor(self, beats: float, factor: float = 1.0) -> None:
        """Scale the last note, chord or rest by `factor` and by any tuplet or broken rhythm; move past it."""
        factor *= self._broken_rhythm_factor
        if self._tuplet_notes_left:
            factor *= self._tuplet_factor
            self._tuplet_notes_left -= 1
        self._broken_rhythm_factor, self._last_beats = 1.0, beats * factor
        if not self._cursor_beats:
            self.current_bar.metre = self.settings.metre
            self.current_bar.key_signature = self.settings.key_signature
        self._cursor_beats += self._last_beats
        if factor != 1:
            for *_, note in self._last_notes:
                note.beats *= factor
        if self._articulations:
            apply_articulations((note for *_, note in self._last_notes), self._articulations)
            self._articulations = set()
        if self._tied_pitches or self._in_chord:
            self._record_tied_pitches()

    def _record_tied_pitches(self) -> None:
        self._tied_pitches = {natural: written for natural, written, note in self._last_notes if note.is_tied}

    def _add_tie(self) -> None:
        for *_, note in self._last_notes[-1:] if self._in_chord else self._last_notes[:_MAX_TIED_CHORD_NOTES]:
            note.is_tied = True
        if not self._in_chord and not self._tied_pitches:
            self._record_tied_pitches()

    def _apply_broken_rhythm(self, symbol: str) -> None:
        """`>` dots the previous note and halves the next; `<` does the reverse."""
        if not self._cursor_beats or self._broken_rhythm_factor != 1:
            return
        short = 0.5 ** len(symbol)
        factor, self._broken_rhythm_factor = (2 - short, short) if symbol[0] == ">" else (short, 2 - short)
        self._cursor_beats += self._last_beats * (factor - 1)
        for *_, note in self._last_notes:
            note.beats *= factor

    def _start_tuplet(self, text: str) -> None:
        """`text` is `p:q:r`: p notes in the time of q, for the next r notes. q and r are optional."""
        size, span, note_count = (int(number or 0) for number in (text + "::").split(":")[:3])
        default_span = _TUPLET_SPANS.get(size, 3 if (self.settings.metre or Metre()).is_compound else 2)
        self._tuplet_factor, self._tuplet_notes_left = (span or default_span) / size, note_count or size

    def _add_decoration(self, name: str) -> None:
        marks = self.current_bar.marks
        if name in _ARTICULATION_NAMES:
            self._articulations.add(_ARTICULATION_NAMES[name])
        elif name in _DECORATION_MARKS:
            marks.append(Mark(self._cursor_beats, *_DECORATION_MARKS[name]))
        elif sign := parse_sign(name):
            self._add_sign(sign)
        else:
            marks += parse_dynamic(name, self._cursor_beats)

    def _add_sign(self, sign: str) -> None:
        marks = self._closing_signs if sign in CLOSING_SIGNS else self.current_bar.marks
        marks.append(Mark(self._cursor_beats, sign))

    def _add_quoted_text(self, text: str) -> None:
        """Add chord symbols or a sign such as `D.C.`. Of symbols stacked on one note, the first is played."""
        bar, onset = self.current_bar, self._cursor_beats
        if chords := parse_chord_symbols(text):
            if self._has_spacer or not bar.chords or bar.chords[-1].onset != onset:
                for chord in chords:
                    bar.chords.append(
                        ChordSpan(onset, chord and chord.transpose_by(self.settings.transposition))
                    )
        elif sign := parse_sign(text.lstrip("^_<>@")):
            self._add_sign(sign)
        elif parse_chord_symbols(text.lstrip("^_")) == (None,):
            bar.chords.append(ChordSpan(onset, None))

    def _add_bar_line(self, symbol: str, passes: str | None) -> None:
        bar = self.current_bar
        if self._has_spacer and bar.chords and not (self._cursor_beats or bar.beats):
            self._add_multi_bar_rest(1)  # A bar of a chord chart, such as `"C"y "F"y|`.
        self.close_bar()
        if symbol == "|" and not passes:
            return
        symbol = symbol if "|" in symbol else ":|:"
        leading_colons = len(symbol) - len(symbol.lstrip(":"))
        if leading_colons and self.bars:
            self.bars[-1].repeat_count = leading_colons + 1
        self.current_bar.starts_repeat |= symbol.endswith(":")
        self.current_bar.follows_double_bar |= len(symbol.strip(":")) > 1 and symbol != "[|]"
        if passes:
            self.current_bar.ending_passes = parse_passes(passes)
