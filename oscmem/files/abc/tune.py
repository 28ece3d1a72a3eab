"""Conversion of one ABC tune's lines to a `Score`: information fields, directives and voices."""

import re

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.abc import fields
from oscmem.files.abc.book import AbcLine
from oscmem.files.abc.settings import VoiceSettings
from oscmem.files.abc.tokens import MUSIC_TOKEN
from oscmem.files.abc.voice import VoiceParser
from oscmem.files.staff import Bar, Mark, Staff, build_score
from oscmem.music import Metre
from oscmem.music.score import Score

_MAX_FIELD_LENGTH = 300


def parse_abc_tune(lines: list[AbcLine]) -> Score:
    """`lines` is one item of `split_tunes`."""
    character_count = sum(len(line.text) + 1 for line in lines)
    limits.check_limit(character_count, limits.MAX_TUNE_CHARACTERS, "characters in a tune")
    labels = [line.text for line in lines if line.field == "P"]
    parser = _TuneParser(has_unique_labels=len(labels) == len(set(labels)))
    for line in lines:
        try:
            parser.parse_line(line)
        except OscmemError as error:
            raise OscmemError(f"line {line.number}: {error}") from None
    return parser.build_score()


class _TuneParser:
    def __init__(self, has_unique_labels: bool) -> None:
        """`has_unique_labels` is false if each voice repeats the `P:` fields."""
        self._has_unique_labels = has_unique_labels
        self._title = self._part_order = ""
        self._initial_tempo: float | None = None
        self._in_body = False
        self._stated_unit_beats: float | None = None
        self._header_voice = VoiceParser(VoiceSettings())
        """Receives the header's fields; every voice starts with its settings."""
        self._declarations: dict[str, list[tuple[str, str]]] = {}
        """By voice id: the letter and text of its `V:` field in the header, and of its directives there."""
        self._voices: dict[str, VoiceParser] = {}
        self._voice = self._header_voice
        self._channel_programs: dict[int, int] = {}
        self._voice_programs: dict[str, int] = {}
        self._is_at_part_start = False
        """Whether no music has followed the last part label."""
        self._earlier_bars: list[Bar] = []
        """The longest voice's bars before the last part label that applies to all voices."""

    def parse_line(self, line: AbcLine) -> None:
        if line.field:
            self._apply_field(line.field, line.text)
            return
        self._start_body()
        for token in MUSIC_TOKEN.finditer(line.text):
            if token.lastgroup == "field":
                self._apply_field(token["field"][0], token["field"][2:].strip())
            else:
                self._is_at_part_start = False
                self._voice.parse_token(token)

    def build_score(self) -> Score:
        staves: list[Staff] = []
        for voice_id, voice in self._voices.items():
            voice.close_bar()
            if not voice.bars:
                continue
            if self._initial_tempo:
                voice.bars[0].marks.insert(0, Mark(0.0, "tempo", self._initial_tempo))
            settings, playback = voice.settings, voice.settings.playback
            # A voice without a channel has the one of its position, as in abc2midi.
            program = self._channel_programs.get(playback.channel or len(staves) + 1, playback.program)
            program = self._voice_programs.get(voice_id, program)
            volume = playback.channel_volume * playback.expression
            staves.append(
                Staff(
                    voice.bars,
                    settings.name,
                    settings.is_drums,
                    settings.has_lyrics,
                    program,
                    volume,
                    playback.pan,
                )
            )
        return build_score(staves, self._title, self._part_order)

    def _start_body(self) -> None:
        if self._in_body:
            return
        self._in_body = True
        settings = self._header_voice.settings
        # The standard's default unit is a sixteenth note in metres shorter than 3/4, else an eighth note.
        default_unit_beats = 0.25 if (settings.metre or Metre()).bar_beats < 3 else 0.5
        settings.unit_beats = self._stated_unit_beats or default_unit_beats
        self._select_voice(next(iter(self._declarations), "1"))

    def _select_voice(self, text: str) -> None:
        """Apply a `V:` field in the body."""
        voice_id, *properties = text.split(maxsplit=1)
        label = self._voice.current_bar.part_label if self._is_at_part_start else ""
        if label and self._has_unique_labels:
            self._earlier_bars = max((voice.bars for voice in self._voices.values()), key=len).copy()
        if voice_id not in self._voices:
            limits.check_limit(len(self._voices) + 1, limits.MAX_PARTS, "voices in a tune")
            self._voices[voice_id] = VoiceParser(self._header_voice.settings.copy_for_voice(voice_id))
        previous, self._voice = self._voice, self._voices[voice_id]
        for letter, declaration in self._declarations.pop(voice_id, ()):
            if letter == "V":
                self._voice.settings.apply_properties(declaration)
            else:
                self._apply_directive(declaration)
        if properties:
            self._voice.settings.apply_properties(properties[0])
        bars = self._voice.bars
        bars += [Bar(bar.metre, bar.beats) for bar in self._earlier_bars[len(bars) :]]  # It was silent there.
        if label:
            previous.current_bar.part_label, self._is_at_part_start = "", False
            self._voice.current_bar.part_label = label
        bar_count = sum(len(voice.bars) for voice in self._voices.values())
        limits.check_limit(bar_count, limits.MAX_TUNE_NOTES, "bars in all voices")

    def _apply_field(self, letter: str, text: str) -> None:
        text, settings = text[:_MAX_FIELD_LENGTH], self._voice.settings
        match letter:
            case "T":
                self._title = self._title or fields.unescape_text(text)
            case "M":
                settings.metre = fields.parse_metre(text)
            case "L":
                self._stated_unit_beats = settings.unit_beats = fields.parse_unit_length(text)
            case "Q" if tempo := fields.parse_tempo(text):
                if any(voice.bars or voice.has_notes for voice in self._voices.values()):
                    self._voice.add_tempo(tempo)
                else:
                    self._initial_tempo = tempo
            case "K":
                if key_field := fields.parse_key(text):
                    settings.key, settings.key_alterations = (
                        key_field.key or settings.key,
                        key_field.alterations,
                    )
                settings.apply_properties(text)
                self._start_body()
            case "P" if not self._in_body:
                self._part_order = text
            case "P" if re.fullmatch("[A-Z]", text):
                self._voice.close_bar()
                self._voice.current_bar.part_label, self._is_at_part_start = text, True
            case "V" if text and self._in_body:
                self._select_voice(text)
            case "V" if text:
                voice_id, *properties = text.split(maxsplit=1)
                self._declarations.setdefault(voice_id, []).append(("V", "".join(properties)))
            case "U" if definition := re.fullmatch(r"([H-Wh-w~])\s*=\s*[!+](.*)[!+]", text):
                settings.symbols = settings.symbols | {definition[1]: definition[2]}
            case "w":
                settings.has_lyrics = True
            case "I" if self._declarations and not self._in_body and re.match(r"MIDI|percmap", text):
                next(reversed(self._declarations.values())).append(("I", text))
            case "I":
                self._apply_directive(text)

    def _apply_directive(self, text: str) -> None:
        settings = self._voice.settings
        match re.sub(r"^MIDI\s*=", "MIDI ", text).split():
            case ["propagate-accidentals", ("not" | "octave" | "pitch") as scope]:
                settings.accidental_scope = scope
            case ["MIDI", "voice", *words] if number := re.search(r"\binstrument=(\d{1,3})\b", text):
                program = min(127, max(0, int(number[1]) - 1))  # The standard counts from 1.
                if "=" in words[0]:
                    settings.playback.program = program
                else:
                    self._voice_programs[words[0]] = program
            case ["MIDI", *words]:
                settings.playback.apply_directive(words, self._channel_programs, self._voice.has_notes)
                settings.update_derived_fields()
            case ["percmap", note_name, *words] if numbers := re.findall(r"\b\d\d\b", " ".join(words)):
                settings.playback.map_drum(note_name, int(numbers[0]))
