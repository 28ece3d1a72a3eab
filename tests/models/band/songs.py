"""Small multi-track MIDI songs for the band's tests."""

import mido

from oscmem import Instrument
from tests.support import select_notes

TICKS_PER_BEAT = 480
KICK, SNARE, HI_HAT, CRASH = 36, 38, 42, 49
TOMS = (50, 48, 45, 43)
ROOTS = (0, 9, 5, 7)
"""C, Am, F, G."""
BASS_POSITIONS = (0, 0.75, 1.5, 2.5, 3.5)
CHORD_POSITIONS = (0.5, 1.75, 3)
LATE_SNARE_BEATS, EARLY_HAT_BEATS = 0.04, -0.03
BASS, CHORDS, DRUMS = 2, 3, 4
"""The voices of the line-up."""


def list_drum_notes(bar):
    notes = [(position, 0.1, KICK, 105) for position in BASS_POSITIONS[:4]]
    notes += [
        (step / 2 + EARLY_HAT_BEATS * (step % 2), 0.1, HI_HAT, 80 - 25 * (step % 2)) for step in range(8)
    ]
    notes += [(1 + LATE_SNARE_BEATS, 0.1, SNARE, 110), (1.75, 0.1, SNARE, 30)]
    if bar % 4 == 3:
        return notes + [(3 + step / 4, 0.1, tom, 100) for step, tom in enumerate(TOMS)]
    return [*notes, (3 + LATE_SNARE_BEATS, 0.1, SNARE, 110)]


def list_pitched_notes(bar):
    """Return the (position, length, pitch, velocity) rows of the melody, the bass and the chords."""
    root = ROOTS[bar % 4]
    triad = [root, root + (3 if root == 9 else 4), root + 7]
    melody = [
        (position, length, 72 + triad[(bar // 2 + index * (1 + bar % 3)) % 3] % 12, 96)
        for index, (position, length) in enumerate([(0, 1), (1, 0.5), (1.5, 1), (2.5 + bar % 2 / 2, 0.9)])
    ]
    intervals = (0, 0, 12, 7, 0)
    bass = [(at, 0.4, 36 + root + step, 100) for at, step in zip(BASS_POSITIONS, intervals, strict=True)]
    chords = [(at, 0.25, 55 + (pitch - 55) % 12, 70) for at in CHORD_POSITIONS for pitch in triad]
    return melody, bass, chords


def write_song(path, bar_count=32, tempo=96, channels=(0, 1, 2, 9)):
    """Write a funk song: a melody, a bass, a clavinet and drums, or those of them in `channels`."""
    file = mido.MidiFile(ticks_per_beat=TICKS_PER_BEAT)
    bars = [(*list_pitched_notes(bar), list_drum_notes(bar)) for bar in range(bar_count)]
    for index, (channel, program) in enumerate(((0, 65), (1, 36), (2, 7), (9, 0))):
        if channel not in channels:
            continue
        timed = [(0, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo)))]
        timed += [(0, mido.MetaMessage("time_signature"))]
        timed += [(0, mido.Message("program_change", channel=channel, program=program))]
        for bar, parts in enumerate(bars):
            for position, length, pitch, velocity in parts[index]:
                for beats, level in ((position, velocity), (position + length, 0)):
                    message = mido.Message("note_on", channel=channel, note=pitch, velocity=level)
                    timed.append((round((4 * bar + beats) * TICKS_PER_BEAT), message))
        timed.sort(key=lambda pair: pair[0])
        ticks = [0, *(tick for tick, _ in timed)]
        file.tracks.append(
            mido.MidiTrack(
                message.copy(time=tick - last) for last, (tick, message) in zip(ticks, timed, strict=False)
            )
        )
    file.save(path)
    return path


def create_band(seeds, **controls):
    """Return a quartet of melody, bass, chords and drums, whatever line-up the seeds have."""
    instrument = Instrument("solo", seeds, voices=4, accent=0, articulation=1, groove=0, tempo=96, **controls)
    for voice, role in ((BASS, "bass"), (CHORDS, "chords"), (DRUMS, "drums")):
        instrument.send(f"voice/{voice}/role", role)
        instrument.send(f"voice/{voice}/low", 28 if role == "bass" else 48)
    return instrument


def play_voice(instrument, voice, bar_count=16):
    return select_notes(instrument.take(bars=bar_count), voice)
