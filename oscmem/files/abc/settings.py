"""The state that fields and directives set in an ABC voice."""

import re
from dataclasses import dataclass, field, replace

from oscmem.files.abc import fields
from oscmem.files.abc.playback import Playback
from oscmem.files.staff.bars import DRUM_SET_NUMBERS
from oscmem.music import Key, Metre
from oscmem.music.score import KeySignature

_DEFAULT_SYMBOLS = {".": "staccato", "L": "accent", "O": "coda", "S": "segno"}


@dataclass(slots=True)
class VoiceSettings:
    """Dictionaries are replaced and never modified, so that copies can share them."""

    name: str = ""
    metre: Metre | None = None
    unit_beats: float = 0.5
    key: Key | None = None
    """As written."""
    key_alterations: dict[str, int] = field(default_factory=lambda: dict.fromkeys("ABCDEFG", 0))
    accidental_scope: str = "pitch"
    """The value of `%%propagate-accidentals`: "not", "octave" or "pitch"."""
    symbols: dict[str, str] = field(default_factory=lambda: _DEFAULT_SYMBOLS)
    """The decoration that each one-character symbol stands for."""
    shifts: dict[str, int] = field(default_factory=dict)
    """The result of `fields.parse_transpositions`."""
    playback: Playback = field(default_factory=Playback)
    has_percussion_clef: bool = False
    has_slash_heads: bool = False
    has_lyrics: bool = False
    is_drums: bool = False
    """Set by `update_derived_fields`, like `transposition` and `key_signature`."""
    transposition: int = 0
    key_signature: KeySignature | None = None

    def copy_for_voice(self, name: str) -> VoiceSettings:
        return replace(self, name=name, playback=replace(self.playback))

    def apply_properties(self, text: str) -> None:
        """Apply the name, transposition, clef and note-head style of a `K:` or `V:` field."""
        if name := re.search(r'\b(?:name|nm)=(?:["“]([^"”]*)["”]|(\S+))', text):
            self.name = fields.unescape_text(name[1] or name[2] or self.name)
        text = re.sub(r'"[^"]*"|\b(?:name|nm|subname|sname|snm)=[^"\s]+', "", text)
        self.shifts = self.shifts | fields.parse_transpositions(text)
        self.has_percussion_clef |= bool(re.search(r"\bperc(?:ussion)?\b", text))
        if style := re.search(r"\bstyle=(\w+)", text):
            self.has_slash_heads = style[1] == "rhythm"
        self.update_derived_fields()

    def update_derived_fields(self) -> None:
        """As in abc2midi, `%%MIDI transpose` does not apply to drums."""
        self.is_drums = self.has_percussion_clef or self.playback.is_on_drum_channel
        self.transposition = sum(self.shifts.values()) + (0 if self.is_drums else self.playback.transposition)
        self.key_signature = self.key and KeySignature(
            self.key.transpose_by(self.transposition), has_tonic=True
        )

    def get_drum_number(self, written_pitch: int, sounding_pitch: int) -> int:
        """Return the mapped drum, else the MIDI pitch on channel 10, else the staff position's drum."""
        if written_pitch in self.playback.drum_numbers:
            return self.playback.drum_numbers[written_pitch]
        if self.playback.is_on_drum_channel or self.transposition:
            return sounding_pitch
        return DRUM_SET_NUMBERS.get(written_pitch, sounding_pitch)
