import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.music import Chord, Key
from oscmem.music.chord import format_chord, normalise_chord_symbol, parse_chord_or_silence
from oscmem.music.chord_kinds import DegreeChange, build_chord, describe_chord
from oscmem.music.progression import Progression

SUFFIX_INTERVALS = {
    "M7 maj7 Δ Δ7 ^7 MA7 7M": "0 4 7 11", "m7 -7 min7 MI7": "0 3 7 10",
    "m7b5 ø ø7 h7 m7-5 m7(b5) m7/5-": "0 3 6 10",
    "o7 dim7 °7": "0 3 6 9", "o dim d mb5": "0 3 6", "+ aug +5": "0 4 8", "7+ +7 7#5 aug7 7+5": "0 4 8 10",
    "6 M6": "0 4 7 9", "69 6/9 M69": "0 2 4 7 9", "m69": "0 2 3 7 9", "9": "0 2 4 7 10",
    "M9 Δ9": "0 2 4 7 11",
    "add9 2 (9)": "0 2 4 7", "madd9": "0 2 3 7", "m11": "0 2 3 5 7 10", "13": "0 2 4 7 9 10",
    "7b9 7-9 7(♭9)": "0 1 4 7 10", "7#9 7+9": "0 3 4 7 10", "7#11": "0 4 6 7 10", "7b5": "0 4 6 10",
    "13b9": "0 1 4 7 9 10", "7(b9,#11)": "0 1 4 6 7 10", "7alt": "0 1 3 4 6 8 10", "7b13": "0 4 7 8 10",
    "mM7 m(maj7) mMaj7": "0 3 7 11", "oM7": "0 3 6 11", "m+ m#5": "0 3 8", "M7#5 M7+": "0 4 8 11",
    "sus sus4 4": "0 5 7", "sus2": "0 2 7", "7sus 7sus4 sus7": "0 5 7 10", "7b9sus4 7susb9": "0 1 5 7 10",
    "5 (no3)": "0 7", "add9no3": "0 2 7", "7omit5": "0 4 10", "Mb5 (b5)": "0 4 6",
}  # fmt: skip
BASES = ["", "m", "6", "7", "maj7", "m7", "9", "m11", "13", "dim7", "aug", "mMaj7", "7sus4"]
MODIFIERS = ["b5", "#5", "b9", "#9", "#11", "b13", "add9", "add11", "add13", "no5"]


@st.composite
def draw_chords(draw):
    modifiers = ",".join(draw(st.lists(st.sampled_from(MODIFIERS), max_size=3, unique=True)))
    quality = Chord.parse(f"C{draw(st.sampled_from(BASES))}({modifiers})").quality
    return Chord(draw(st.integers(0, 11)), quality, draw(st.integers(0, 11)))


@pytest.mark.parametrize(("suffixes", "intervals"), SUFFIX_INTERVALS.items())
def test_suffix_parses_to_its_notes(suffixes, intervals):
    for suffix in suffixes.split():
        assert sorted(Chord.parse("D" + suffix).intervals) == [*map(int, intervals.split())], suffix


@given(draw_chords(), st.builds(Key, st.integers(0, 11), st.sampled_from(["major", "minor", "dorian"])))
def test_symbol_and_code_round_trip(chord, key):
    assert Chord.parse(chord.format_symbol(key)) == chord == Chord.from_code(chord.root, chord.code)
    assert chord.pitch_classes[0] == chord.root


@given(draw_chords())
def test_musicxml_kind_and_degrees_keep_the_notes(chord):
    rebuilt = build_chord(chord.root, *describe_chord(chord), chord.bass_pitch_class)
    assert ({*rebuilt.pitch_classes}, rebuilt.bass_interval) == ({*chord.pitch_classes}, chord.bass_interval)


@given(st.text("CFbm#79(),/+-adsujno ", max_size=12))
def test_any_text_parses_or_raises_a_user_error(text):
    try:
        chord = Chord.parse("C" + text)
    except OscmemError:
        return
    assert {*Chord.parse(str(chord)).pitch_classes} == {*chord.pitch_classes}


@pytest.mark.parametrize(
    ("kind", "changes", "symbol"),
    [
        ("minor-seventh", [("alter", 5, -1)], "Cm7b5"),
        ("dominant", [("add", 4, 0), ("subtract", 3, 0)], "C7sus4"),
        ("suspended-fourth", [("add", 7, 0)], "C7sus4"),
        ("dominant", [("add", 9, -1), ("add", 5, 1)], "C7#5b9"),
        ("dominant-ninth", [("alter", 9, 1)], "C7#9"),
    ],
)
def test_degree_changes_alter_a_kind(kind, changes, symbol):
    assert str(build_chord(0, kind, map(DegreeChange._make, changes))) == symbol


@pytest.mark.parametrize(
    ("key", "symbols"),
    [
        ("E", "C#m G#m7 D#dim B/D# G#7 C"),
        ("Db", "Gb Ebm Ab7/Gb Bbm"),
        ("C", "Bb Db7 Ab F#m7b5 A/C# D/F# Fm/Ab"),
    ],
)
def test_symbols_are_spelled_for_the_key(key, symbols):
    assert [
        format_chord(Chord.parse(symbol), Key.parse(key)) for symbol in symbols.split()
    ] == symbols.split()


def test_typed_symbol_keeps_its_spelling():
    assert [normalise_chord_symbol(text) for text in ("c#M7/e#", "Gb7(b9)", "nc")] == [
        "C#maj7/E#",
        "Gb7b9",
        "N.C.",
    ]
    assert parse_chord_or_silence("N.C.") is None


def test_progression_keeps_whole_symbols_and_silence():
    bars = Progression.parse("C6/9, G7(b9,#11)/B | N.C. / | %").bars
    assert [[format_chord(chord, Key()) for chord in bar] for bar in bars] == [
        ["C69", "G7b9#11/B"],
        *[["N.C.", "N.C."]] * 2,
    ]


@pytest.mark.parametrize("symbol", ["Aøalt", "Cmalt", "C7altaddb3no3"])
def test_omission_removes_only_the_degree_that_it_names(symbol):
    chord = Chord.parse(symbol)
    assert chord.is_minor and "3" not in chord.degrees and Chord.parse(str(chord)) == chord
