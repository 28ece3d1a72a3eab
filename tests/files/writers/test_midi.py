from itertools import accumulate

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.events import Beat, Note, Off
from oscmem.files.writers.midi import TICKS_PER_BEAT, write_midi
from oscmem.music import Key, Metre
from tests.files.writers.support import WRITER_OPTIONS, beat_to_seconds, make_beats, make_chord, make_note


@pytest.fixture(scope="module")
def export_midi(tmp_path_factory):
    def write_and_read(events, **options):
        path = tmp_path_factory.mktemp("midi") / "out.mid"
        write_midi(events, path, **WRITER_OPTIONS | options)
        return mido.MidiFile(path)

    return write_and_read


def select_messages(messages, *message_types):
    """Return (absolute time, message) pairs of `message_types`: seconds for a file, ticks for a track."""
    messages = list(messages)
    times = accumulate(message.time for message in messages)
    return [
        (time, message)
        for time, message in zip(times, messages, strict=True)
        if message.type in message_types
    ]


def get_onset_seconds(file):
    return [time for time, _ in select_messages(file, "note_on")]


def get_beats(track, message_type="note_on"):
    return [tick / TICKS_PER_BEAT for tick, _ in select_messages(track, message_type)]


def test_notes_without_groove_are_on_grid_with_one_tempo(export_midi):
    onsets = [third / 3 for third in range(1200)]
    file = export_midi(make_beats(0, 400) + [make_note(beat, length=1 / 3) for beat in onsets])
    assert get_beats(file.tracks[1]) == onsets
    assert [message.tempo for _, message in select_messages(file, "set_tempo")] == [555556]


@given(st.lists(st.floats(30, 300), min_size=2, max_size=12), st.floats(0, 0.04))
def test_note_times_survive_tempo_changes_and_groove(export_midi, tempos, delay_seconds):
    def get_time(beat):
        return sum(60 / bpm * min(1, max(0, beat - index)) for index, bpm in enumerate([*tempos, 100, 100]))

    notes = [
        make_note(half / 2, 60, 0.5, get_time=get_time, delay_seconds=delay_seconds * (half % 2))
        for half in range(2 * len(tempos))
    ]
    file = export_midi(make_beats(0, len(tempos) + 1, get_time) + notes)
    assert get_onset_seconds(file) == pytest.approx([n.time for n in notes], abs=0.0015)
    assert get_beats(file.tracks[1])[::2] == list(range(len(tempos)))


def test_capture_starts_at_preceding_bar_line(export_midi):
    def get_time(beat):
        return 5000 + beat_to_seconds(beat)

    file = export_midi(
        make_beats(402, 412, get_time)[1:]
        + [make_note(beat, get_time=get_time) for beat in (401.5, 404, 410)]
    )
    assert get_beats(file.tracks[1]) == [1.5, 4, 10]
    assert get_onset_seconds(file) == pytest.approx(
        [beat_to_seconds(1.5), beat_to_seconds(4), beat_to_seconds(10)], abs=0.001
    )


def test_restart_preserves_pause_and_grid(export_midi):
    def restarted_clock(beat):
        return 10 + beat_to_seconds(beat)

    before = [*make_beats(0, 6), make_note(0), make_note(5, length=4), Off(beat_to_seconds(5.5), 5.5)]
    file = export_midi(
        [
            *before,
            *make_beats(0, 8, restarted_clock),
            make_note(0, get_time=restarted_clock),
            make_note(1.5, get_time=restarted_clock),
        ]
    )
    assert get_onset_seconds(file) == pytest.approx(
        [0, beat_to_seconds(5), 10, restarted_clock(1.5)], abs=0.001
    )
    assert get_beats(file.tracks[1]) == [0, 5, 18, 19.5]
    assert get_beats(file.tracks[1], "note_off")[1] == 5.5


def test_stepped_notes_keep_their_times(export_midi):
    notes = [Note(time, 0.0, 1, 60, 80, 0.2, 1.0) for time in (0.0, 0.7, 1.0, 3.3)]
    assert get_onset_seconds(export_midi(notes)) == pytest.approx([0, 0.7, 1.0, 3.3], abs=0.002)


def test_repeated_pitch_is_released_before_next_onset(export_midi):
    file = export_midi(
        [*make_beats(0, 8), make_note(0, length=4), make_note(1, length=4), make_note(1, length=4)]
    )
    messages = [
        (tick / TICKS_PER_BEAT, m.type) for tick, m in select_messages(file.tracks[1], "note_on", "note_off")
    ]
    assert messages == [(0, "note_on"), (1, "note_off"), (1, "note_on"), (4.6, "note_off")]


def test_sixteen_voices_have_distinct_melodic_channels(export_midi):
    file = export_midi(make_beats(0, 4) + [make_note(0, voice=voice) for voice in range(1, 17)])
    routes = {
        (select_messages(t, "midi_port")[0][1].port, select_messages(t, "note_on")[0][1].channel)
        for t in file.tracks[1:]
    }
    assert len(routes) == 16
    assert 9 not in {channel for _, channel in routes}


@pytest.mark.parametrize(("key", "name"), [("Eb", "Eb"), ("F#m", "F#m"), ("D dorian", "C"), ("Dbm", "C#m")])
def test_conductor_track_has_key_metre_and_chords(export_midi, key, name):
    track = export_midi(
        [make_note(0), make_note(3), make_chord(3, "F#m7")], key=Key.parse(key), metre=Metre(6, 8)
    ).tracks[0]
    assert select_messages(track, "key_signature")[0][1].key == name
    assert [(m.numerator, m.denominator) for _, m in select_messages(track, "time_signature")] == [(6, 8)]
    assert [(tick, m.text) for tick, m in select_messages(track, "marker")] == [(3 * TICKS_PER_BEAT, "F#m7")]


def test_metre_change_is_written_at_its_position(export_midi):
    waltz = [Beat(beat_to_seconds(8 + b), 8 + b, 3 + b // 3, b % 3 + 1) for b in range(9)]
    track = export_midi([*make_beats(0, 8), *waltz, make_note(0), make_note(16)], metre=Metre(3, 4)).tracks[0]
    assert [(t / TICKS_PER_BEAT, m.numerator) for t, m in select_messages(track, "time_signature")] == [
        (0, 4),
        (8, 3),
    ]


def test_empty_event_list_gives_valid_file(export_midi):
    assert get_onset_seconds(export_midi([])) == []
