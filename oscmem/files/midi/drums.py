"""Recognition of drum parts in a MIDI file, and conversion of their notes to General MIDI numbers."""

import re
from collections.abc import Iterable

import numpy as np

from oscmem.music.midi_channels import DRUM_CHANNEL
from oscmem.music.score import NoteArray, Part

_GS_DRUM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
"""Roland GS "use for rhythm part": the part's block and its drum map, which is 0 for a pitched part."""
_GS_BLOCK_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
"""Yamaha XG "part mode": the part and its mode, which is 0 for a pitched part."""
_GM2_DRUM_BANK, _GM2_MELODIC_BANK, _XG_DRUM_BANKS = 120, 121, (126, 127)
_KIT_PROGRAMS = (None, 0, 1, 8, 16, 24, 25, 32, 40, 48)

_SOUND_NAMES = {
    r"kick|bass ?drum|bd": 36,
    r"snare|sd": 38,
    r"open ?(hi.?)?hat": 46,
    r"(hi.?)?hat|hh": 42,
    r"(hand ?)?clap": 39,
    r"tom": 45,
    r"ride": 51,
    r"crash|cymbal": 49,
    r"tambourine": 54,
    r"cowbell": 56,
    r"bongo": 60,
    r"conga": 63,
    r"shaker": 70,
}
"""The General MIDI number of a track that is named after one sound."""
_KIT_NAMES = r"drum(s|kit|set|mer)?|kit|perc(ussions?)?|batt?eri[ae]|batería|schlagzeug"
_WORD_PATTERN = r"(?<![a-z])({})s?(?![a-z])"
_DRUM_NAME = re.compile(_WORD_PATTERN.format("|".join([_KIT_NAMES, *_SOUND_NAMES])), re.IGNORECASE)
_PITCHED_NAME = re.compile(
    r"steel|tuned|pitched|chromatic|mallet|organ|melod|lead|vocal|guitar|piano|bass(?! ?drum)", re.IGNORECASE
)

_KICKS, _SNARES = [35, 36], [37, 38, 39, 40]
_HI_HATS, _RIDES = [22, 26, 42, 44, 46], [51, 53, 59]
_KIT_PITCHES = [22, 26, *range(35, 60)]
_MIN_KIT_NOTES = 8
_MAX_HIT_BEATS = 0.51
_SIMULTANEOUS_BEATS = 0.06
E_KIT_HI_HATS = {22: 42, 26: 46}
"""The edges of a Roland electronic kit's closed and open hi-hat, which General MIDI does not have."""
_E_KIT_TOM_RIM = {58: 43}
"""General MIDI has a vibraslap here."""


def find_declared_channels(sysex_payloads: Iterable[bytes]) -> dict[int, bool]:
    """Return whether each channel that a GS or XG message configures plays drums."""
    is_drums = {}
    for payload in sysex_payloads:
        if match := _GS_DRUM_PART.match(payload):
            is_drums[_GS_BLOCK_CHANNELS[match[1][0] & 15]] = match[2] != b"\0"
        elif match := _XG_PART_MODE.match(payload):
            is_drums[match[1][0]] = match[2] != b"\0"
    return is_drums


def is_drum_part(part: Part, channel: int, bank: int | None) -> bool:
    """Judge by the channel, the bank, the name and the notes, in that order."""
    if bank in (_GM2_DRUM_BANK, _GM2_MELODIC_BANK):
        return bank == _GM2_DRUM_BANK
    if channel == DRUM_CHANNEL:
        return True
    is_named_pitched = bool(_PITCHED_NAME.search(part.name))
    # GS has pitched sounds in XG's drum banks, and a name may be a song's title, so the notes must agree.
    if bank in _XG_DRUM_BANKS or (_DRUM_NAME.search(part.name) and not is_named_pitched):
        is_in_kit_range = np.isin(part.notes.pitches, _KIT_PITCHES).mean() >= 0.8
        if part.program in _KIT_PROGRAMS and (is_in_kit_range or not _moves_by_step(part.notes)):
            return True
    return part.program in _KIT_PROGRAMS and not is_named_pitched and _is_kit_pattern(part.notes)


def _moves_by_step(notes: NoteArray) -> bool:
    intervals = np.abs(np.diff(notes.pitches))
    has_scale = len(np.unique(notes.pitches)) >= 5
    return bool(has_scale and np.count_nonzero((intervals > 0) & (intervals <= 2)) > 0.3 * len(intervals))


def _is_kit_pattern(notes: NoteArray) -> bool:
    """Return whether `notes` are short hits, mostly on the kick, snare and cymbals of a General MIDI kit."""
    if notes.size < _MIN_KIT_NOTES or notes.pitches.min() > _KICKS[-1]:
        return False
    fractions = np.bincount(notes.pitches, minlength=128) / notes.size
    kick, snare, hi_hat, ride = (fractions[group].sum() for group in (_KICKS, _SNARES, _HI_HATS, _RIDES))
    if (
        fractions[_KIT_PITCHES].sum() < 0.9
        or kick + snare + hi_hat + ride < 0.7
        or np.sort(fractions)[-4:].sum() < 0.68
        or min(kick, snare) < 0.03
        or hi_hat + ride < 0.12
        or np.median(notes.durations) > _MAX_HIT_BEATS
    ):
        return False
    # A bass line can have the same pitches, but plays one at a time, and seldom both C and F sharp.
    is_polyphonic = np.mean(np.diff(notes.onsets) < _SIMULTANEOUS_BEATS) > 0.1
    return bool(is_polyphonic or min(fractions[36], fractions[42]) > 0.1)


def convert_to_drums(part: Part, is_only_part: bool) -> Part:
    """Return `part` with the role "drums", General MIDI numbers and no pedal."""
    pitches = part.notes.pitches
    used_pitches = set(np.unique(pitches).tolist())
    mapping = E_KIT_HI_HATS
    if is_only_part or used_pitches & E_KIT_HI_HATS.keys():
        mapping = mapping | _E_KIT_TOM_RIM
    if len(used_pitches) == 1 and pitches[0] % 12 == 0:  # A sampler plays its one sound on a C.
        for pattern, number in reversed(_SOUND_NAMES.items()):
            if re.search(_WORD_PATTERN.format(pattern), part.name, re.IGNORECASE):
                mapping = {int(pitches[0]): number}
    table = np.arange(128)
    table[list(mapping)] = list(mapping.values())
    return part._replace(
        notes=part.notes._replace(pitches=table[pitches]), role="drums", pedal=part.pedal[:0]
    )
