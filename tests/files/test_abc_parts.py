"""ABC voices as parts: sounds, drums, expression, chord charts and maps."""

import pytest

from oscmem.files.abc import parse_abc_tune, split_tunes
from oscmem.music import Key, Metre
from oscmem.music.chord import format_chord


def parse_score(body, header="M:4/4\nL:1/4\nK:C"):
    return parse_abc_tune(next(split_tunes(f"X:1\n{header}\n{body}")))


def list_pitches(score):
    return [part.notes.pitches.tolist() for part in score.parts]


def list_chords(score):
    return [(onset, format_chord(chord, Key())) for onset, chord in score.chords]


BASS_SETTINGS = 'V:b name="Upright bass"\n%%MIDI program 32\n%%MIDI control 7 127\n%%MIDI control 10 0\n'


@pytest.mark.parametrize(
    "text",
    [
        f"K:C\nV:a\nc|\n{BASS_SETTINGS}C,|",
        f"V:a\n{BASS_SETTINGS}K:C\n[V:a]c|\n[V:b]C,|",
        f"K:C\nV:a\n{BASS_SETTINGS}V:a\nc|\nV:b\nC,|",
    ],
    ids=["body", "header", "declared in body"],
)
def test_midi_directives_apply_to_their_voice(text):
    lead, bass = parse_score(text, "L:1/4").parts
    assert (lead.program, lead.volume, lead.pan) == (None, 100 / 127, 0)
    assert (bass.name, bass.program, bass.volume, bass.pan) == ("Upright bass", 32, 1, -1)


@pytest.mark.parametrize(
    "directive", ["%%MIDI program 1 73", "%%MIDI voice instrument=74", "%%MIDI voice 1 instrument=74"]
)
def test_program_can_be_set_by_channel_or_voice(directive):
    assert parse_score(f"{directive}\nC|").parts[0].program == 73


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%%MIDI transpose 2\n%%MIDI channel 10\nC,, [D,,^F,,]", [36, 38, 42]),
        ("V:1 clef=perc\nF [cg]", [36, 38, 42]),
        ("V:1 perc\n%%MIDI drummap ^g 46\nI:percmap D C 39 x\n^g D", [46, 39]),
    ],
    ids=["channel 10", "staff positions", "drum map"],
)
def test_percussion_has_general_midi_numbers(body, expected):
    [part] = parse_score(body).parts
    assert (part.role, part.notes.pitches.tolist()) == ("drums", expected)


def test_voice_name_is_not_read_as_clef():
    assert not parse_score('V:1 name="perc organ"\nC|').parts[0].is_drums


@pytest.mark.parametrize(
    ("body", "velocities"),
    [
        ("C !p!C !accent!C LC|+ff+C !>!C", [90, 60, 75, 75, 120, 127]),
        ("!p!!<(!C C C !<)!!f!C|C", [60, 75, 90, 105, 105]),
        ("!>(!C C C !>)!C|C", [90, 85, 80, 75, 75]),
        ("!p!!sfz!C C !fp!C C", [85, 60, 105, 60]),
        ("|:C4|!p!C4:|", [90, 60, 90, 60]),
        ("U:J=!accent!\nJ[CE]-[CE] C", [105, 105, 90]),
    ],
)
def test_dynamics_set_velocities(body, velocities):
    assert parse_score(body).parts[0].notes.velocities.tolist() == velocities


def test_articulations_set_played_durations():
    notes = parse_score(".C !wedge!C !tenuto!C !tenuto!.C|.[CE]2 [CE]-.[CE]|").parts[0].notes
    assert notes.durations.tolist() == [1, 1, 1, 1, 2, 2, 2, 2]
    assert notes.played_durations.tolist() == [0.5, 0.25, 1, 0.75, 1, 1, 1.5, 1.5]


@pytest.mark.parametrize(
    ("body", "header"),
    [
        ('"C"B0 B0 B0 B0|"F"B0 B0 "G"B0 B0|]', "K:C style=rhythm"),
        ('"C"!style=rhythm!B4|"F"x2 "G"z2|]', "K:C"),
        ('"C"y|"F"y "G"y|]', "K:C"),
        ('"C"z4|"F G"z4|]', "K:C"),
    ],
)
def test_chord_chart_has_chords_and_no_parts(body, header):
    score = parse_score(body, f"M:4/4\nL:1/4\n{header}")
    assert (score.parts, score.bar_onsets.tolist()) == ((), [0, 4])
    assert list_chords(score) == [(0, "C"), (4, "F"), (6, "G")]


def test_slash_passage_is_a_rest():
    score = parse_score("C4|[K:style=rhythm]B B B B|[K:style=normal]D4|")
    assert score.parts[0].notes.onsets.tolist() == [0, 8]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("G(D)", ["G"]),
        ("G (Dm7)", ["G"]),
        ("G;Em", ["G"]),
        ('Am""F', ["Am"]),
        ("Gm7(b5)", ["Gm7b5"]),
        ("G7(#9)/B", ["G7#9/B"]),
        ("H7", ["B7"]),
        ("N.C.", ["N.C."]),
        ("^N.C.", ["N.C."]),
        *((text, []) for text in ("(Em)", "Bridge", "End", "Chorus", "Fade", "A tempo", "Hold")),
    ],
)
def test_quoted_text_gives_whole_chords_without_alternates(text, symbols):
    assert [symbol for _, symbol in list_chords(parse_score(f'"C"C "{text}"C|'))[1:]] == symbols


@pytest.mark.parametrize(
    "header",
    ["K:D\n%%MIDI transpose -2", "%%MIDI transpose -2\nK:D", "V:1 transpose=-2\nK:D\nV:1 clef=treble"],
)
def test_transposition_applies_to_notes_chords_and_key(header):
    score = parse_score('"D"DF|', header)
    assert (list_pitches(score), list_chords(score)) == ([[60, 64]], [(0, "C")])
    assert score.key_signature.key == Key(0)


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("N:The bar is printed\nas |d2 f2| in the old edition\nK:C", "CD|"),
        ("K:C", "%%begintext\nA bad cafe | d2\n%%endtext\nCD|"),
        ("K:C", "CD|\n\nSome play |d2 f2| in this bar"),
    ],
)
def test_text_is_not_read_as_notes(header, body):
    assert list_pitches(parse_score(body, header)) == [[60, 62]]


@pytest.mark.parametrize(
    ("body", "lower_voice"),
    [
        ("P:A\n[V:1]c4|\n[V:2]C4|\nP:B\n[V:1]d4|\n[V:2]D4|", [(0, 60), (4, 62), (8, 60)]),
        ("V:1\nP:A\nc4|\nP:B\nd4|\nV:2\nP:A\nC4|\nP:B\nD4|", [(0, 60), (4, 62), (8, 60)]),
        ("V:1\n[P:A]c4|[P:B]d4|\nV:2\nC4|D4|", [(0, 60), (4, 62), (8, 60)]),
        ("P:A\nV:S\nc4|\nP:B\nV:S\nd4|\nV:A\nD4|", [(4, 62)]),
    ],
    ids=["interleaved", "labels in each voice", "labels in one voice", "silent in one part"],
)
def test_part_order_applies_to_all_voices(body, lower_voice):
    upper, lower = parse_score(body, "M:4/4\nL:1/4\nP:ABA\nK:C").parts
    assert upper.notes.pitches.tolist() == [72, 74, 72]
    assert list(zip(lower.notes.onsets, lower.notes.pitches, strict=True)) == lower_voice


@pytest.mark.parametrize("lower_voice", ["Z2|C4|", "Z2|C4|Z2|C4|"], ids=["unmarked", "written out"])
def test_voices_stay_together_through_repeats(lower_voice):
    score = parse_score(f"V:1\n|:c4|d4|e4:|\nV:2\n{lower_voice}")
    assert [part.notes.onsets.tolist() for part in score.parts] == [[0, 4, 8, 12, 16, 20], [8, 20]]


def test_maps_follow_the_playing_order():
    score = parse_score("G|:C4|[M:3/4][K:G][Q:1/4=60]D3:|E3|", "M:4/4\nL:1/4\nQ:1/4=100\nK:C")
    assert score.bar_onsets.tolist() == [0, 4, 8, 11, 15, 18]
    assert score.metre_map == ((0, Metre(4, 4)), (8, Metre(3, 4)), (11, Metre(4, 4)), (15, Metre(3, 4)))
    assert score.tempo_map == ((0, 100), (8, 60), (11, 100), (15, 60))
    assert [(beat, value.key.tonic) for beat, value in score.key_signature_map] == [
        (0, 0),
        (8, 7),
        (11, 0),
        (15, 7),
    ]


def test_metre_change_at_pickup_starts_at_next_bar_line():
    score = parse_score("C4|D3||[M:3/4]E|F3|G3|")
    assert score.bar_onsets.tolist() == [0, 4, 8, 11]
    assert score.parts[0].notes.onsets.tolist() == [0, 4, 7, 8, 11]
