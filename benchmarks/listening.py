"""Listening to a player

POP909's melody and piano tracks are played together into `/listen` at 80 bpm for the separation; every second
song is reported, and the others were used while setting the weights. The baseline takes the first key of each
chord. For the takeover, bars 9 to 16 of a POP909-CL piano part are played to the `duo` band. The overlap
compares histograms of the onsets in a bar: of the band's bass and chords in the 8 bars after the player
stops, and of the player's notes under the top line. Its baseline is the same band with `adapt` 0. Calls are
the first two bars of chorale and Nottingham melodies, with 15 ms of jitter, and with the off-beats swung in
half of them. An answer's note is an echo if the call has the same pitch at that position. Times are CPU time.
"""

import sys
import time
from pathlib import Path

import mido
import numpy as np

from benchmarks.chord_corpus import get_beat_phase, list_songs, read_labelled_song
from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.engine.listening import routing
from oscmem.engine.listening.listener import KEYS, Listener
from oscmem.engine.listening.timing import apply_swing
from oscmem.files import read_seeds
from tests.engine.players import list_messages, play_notes
from tests.support import select_notes

TEMPO, MAX_BEATS = 80, 192
BAND_VOICES, CHORD_VOICE = (2, 3), 3


def read_tracks(path):
    """Return the (onset, end, pitch, velocity) of each track by name, in beats."""
    midi, tracks = mido.MidiFile(path), {}
    for track in midi.tracks:
        tick, held, notes = 0, {}, tracks.setdefault(track.name, [])
        for message in track:
            tick += message.time
            if message.type in ("note_on", "note_off") and (start := held.pop(message.note, None)):
                notes.append((start[0], tick / midi.ticks_per_beat, message.note, start[1]))
            if message.type == "note_on" and message.velocity and tick < MAX_BEATS * midi.ticks_per_beat:
                held[message.note] = tick / midi.ticks_per_beat, message.velocity
    return tracks


def count_separation(path, has_velocities):
    """Return (correct, found, expected) counts of melody notes, for the listener and for the baseline."""
    tracks, listener, rate = read_tracks(path), Listener(), TEMPO / 60
    first_beat = min(tracks["MELODY"], default=(MAX_BEATS,))[0]
    notes = [
        note[: 3 + has_velocities] for note in tracks["MELODY"] + tracks["PIANO"] if note[0] >= first_beat
    ]
    found, first_keys, chord_beat = [], [], -1.0
    for beat, (_, pitch, velocity, _) in list_messages(notes):
        found += (
            listener.press_key(beat, pitch, velocity, rate)
            if velocity
            else listener.release_key(beat, pitch, rate)
        )
        if velocity and beat - chord_beat >= 0.08:
            first_keys.append((chord_beat := beat, pitch))
    melody = tracks["MELODY"]
    return [
        (
            sum(
                any(p == pitch and abs(at - beat) < 0.2 for at, _, p, _ in melody) for beat, pitch, *_ in line
            ),
            len(line),
            len(melody),
        )
        for line in (found, first_keys)
    ]


def report_separation(paths):
    for has_velocities, name in ((True, "as played"), (False, "at one velocity")):
        counts = np.sum([count_separation(path, has_velocities) for path in paths], axis=0)
        (precision, recall), baseline = (row[0] / row[1:] for row in counts)
        figure = (
            f"precision {precision:.2f}, recall {recall:.2f} (baseline {baseline[0]:.2f}, {baseline[1]:.2f})"
        )
        report_figure(f"Melody notes of {len(paths)} songs, {name}", figure)


def count_positions(beats):
    counts = np.bincount(np.rint(np.unique(np.rint(4 * np.array(beats)))).astype(int) % 16, minlength=16)
    return counts / max(1, counts.sum())


def read_excerpt(path):
    score, labels = read_labelled_song(path)
    notes, phase = score.parts[0].notes, get_beat_phase(labels)
    changes = np.rint([onset - phase for onset, _ in labels]).astype(int) % 4
    start = phase + 32 + np.bincount(changes).argmax()
    notes = notes.select_notes((notes.onsets > start - 0.1) & (notes.onsets < start + 31.9)).shift_times(
        4 - start
    )
    return [*zip(*(column.tolist() for column in notes[:4]), strict=True)]


def restart_instrument(instrument):
    instrument.send("stop")
    instrument.send("reset")
    instrument.advance(instrument.time)


def measure_takeover(instrument, notes, adapt):
    """Return the overlap of the rhythms, and the share of the band's chord notes in the player's register."""
    restart_instrument(instrument)
    instrument.send("adapt", adapt)
    band = select_notes(play_notes(instrument, notes, 40))
    melody_floor = np.percentile([note[2] for note in notes], 65)
    played = count_positions([note[0] for note in notes if note[2] < melody_floor])
    continued = count_positions([n.beat for n in band if n.voice in BAND_VOICES and 40 <= n.beat < 72])
    low, high = np.percentile([note[2] for note in notes if note[2] >= 48], [10, 90])
    inside_count = sum(low <= n.pitch <= high for n in band if n.voice == CHORD_VOICE and 8 <= n.beat < 36)
    return np.minimum(played, continued).sum(), inside_count / 7


def time_takeover(instrument, notes):
    restart_instrument(instrument)
    play_notes(instrument, notes)
    start = time.thread_time()
    routing.transfer_player_parts(instrument.engine, [KEYS], instrument.engine.beat)
    return 1000 * (time.thread_time() - start)


def report_takeover(paths):
    instrument = Instrument("duo", tempo=TEMPO, follow=0)
    excerpts = [notes for path in paths if len(notes := read_excerpt(path)) > 32]
    baseline, result = (
        np.mean([measure_takeover(instrument, each, adapt) for each in excerpts], 0) for adapt in (0, 1)
    )
    report_figure(
        f"Overlap of rhythm after the takeover, {len(excerpts)} songs",
        f"{result[0]:.2f} (baseline {baseline[0]:.2f})",
    )
    report_figure(
        "Chord notes a bar in the player's register", f"{result[1]:.1f} (baseline {baseline[1]:.1f})"
    )
    times = [time_takeover(instrument, notes) for notes in excerpts]
    report_figure("Time of a takeover", f"median {np.median(times):.1f} ms, longest {max(times):.1f} ms")


def measure_answer(instrument, melody, swing, rng):
    """Return the answer's shares of echoes, of the call's rhythm and in key, and its timing error."""
    onsets = melody.onsets - np.floor(melody.onsets[0])
    count = int(np.searchsorted(onsets, 8))
    played = np.array([4 + apply_swing(onset, swing) for onset in onsets[: count + 1].tolist()])
    played += rng.normal(0, 0.015 * TEMPO / 60, len(played))
    ends = played[:-1] + 0.9 * np.diff(played)
    restart_instrument(instrument)
    answer = select_notes(
        play_notes(instrument, [*zip(played, ends, melody.pitches.tolist(), strict=False)], 16), 1
    )
    call = dict(zip(np.round(onsets[:count], 3).tolist(), melody.pitches.tolist(), strict=False))
    positions = [round(note.beat - answer[0].beat + onsets[0], 3) for note in answer]
    start_time = instrument.time - instrument.engine.beat * 60 / TEMPO
    return (
        np.mean([call.get(at) == note.pitch for at, note in zip(positions, answer, strict=True)]),
        np.mean([at in call for at in positions]),
        np.mean(
            [
                note.pitch % 12 in {*melody.key.pitch_classes, *(p % 12 for p in call.values())}
                for note in answer
            ]
        ),
        np.mean(
            [abs(note.time - start_time - apply_swing(note.beat, swing) * 60 / TEMPO) for note in answer]
        ),
    )


def report_answers(directory):
    paths = [
        path
        for name in ("chorales", "nottingham/midi")
        for path in sorted((directory / name).glob("*.mid"))[:30]
    ]
    melodies = [each for each in read_seeds(paths) if each.metre.bar_beats == 4]
    instrument, rng = Instrument("duo", tempo=TEMPO, follow=0), np.random.default_rng(1)
    rows = [
        measure_answer(instrument, each, (0.5, 0.64)[index % 2], rng) for index, each in enumerate(melodies)
    ]
    echoes, rhythm, in_key, error_seconds = np.mean(rows, axis=0)
    figure = (
        f"{echoes:.0%} echoes, {rhythm:.0%} on the call's rhythm, {in_key:.1%} in the tune's key or the call"
    )
    report_figure(f"Notes of the answers to {len(rows)} calls", figure)
    report_figure("Their mean distance from the call's swing", f"{1000 * error_seconds:.1f} ms")


if __name__ == "__main__":
    data_directory = Path(sys.argv[1])
    report_separation(sorted(data_directory.glob("pop909/*/*.mid"))[1::2])
    report_takeover(list_songs(data_directory, is_held_out=True)[:20])
    report_answers(data_directory)
