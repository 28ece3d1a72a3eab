"""MusicXML staves as parts: sounds, percussion, expression, placeholders and maps."""

import pytest

from oscmem.files.musicxml import parse_musicxml
from oscmem.music import Metre
from tests.files.builders import build_musicxml, build_xml_note
from tests.files.test_abc_parts import list_chords, list_pitches
from tests.files.test_musicxml import build_harmony

NOTE = build_xml_note("C4")


def parse_score(*bars, declaration=""):
    text = build_musicxml({"Part": bars}).replace("</score-part>", declaration + "</score-part>")
    return parse_musicxml(text.encode())


def build_direction(content, sound=""):
    return f"<direction><direction-type>{content}</direction-type>{sound}</direction>"


def build_unpitched(step, octave, extra=""):
    position = f"<display-step>{step}</display-step><display-octave>{octave}</display-octave>"
    return f"<note><unpitched>{position}</unpitched><duration>2</duration>{extra}</note>"


def build_degree(operation, number, alteration=0):
    fields = {"value": number, "alter": alteration, "type": operation}
    return (
        f"<degree>{''.join(f'<degree-{tag}>{text}</degree-{tag}>' for tag, text in fields.items())}</degree>"
    )


@pytest.mark.parametrize(("degrees", "pan"), [(-45, -0.5), (90, 1), (135, 0.5), ("left", 0)])
def test_midi_instrument_sets_program_volume_and_pan(degrees, pan):
    settings = f"<midi-program>33</midi-program><volume>50</volume><pan>{degrees}</pan>"
    [part] = parse_score(NOTE, declaration=f"<midi-instrument>{settings}</midi-instrument>").parts
    assert (part.name, part.program, part.volume, part.pan) == ("Part", 32, 0.5, pan)


def test_unpitched_notes_use_their_instrument_or_staff_position():
    declaration = "".join(
        f'<midi-instrument id="{name}"><midi-unpitched>{number}</midi-unpitched></midi-instrument>'
        for name, number in (("clap", 40), ("bell", 57))
    )
    bar = (
        build_unpitched("C", 5, '<instrument id="clap"/>') + build_unpitched("F", 4) + build_unpitched("G", 5)
    )
    [part] = parse_score(bar, declaration=declaration).parts
    assert (part.role, part.notes.pitches.tolist()) == ("drums", [39, 36, 42])


def test_dynamics_and_wedges_set_velocities():
    score = parse_score(
        build_direction("<dynamics><p/></dynamics>")
        + build_direction('<wedge type="crescendo"/>')
        + NOTE * 3,
        build_direction('<wedge type="stop"/>') + build_direction("<dynamics><f/></dynamics>") + NOTE * 3,
        build_direction("<dynamics><p/></dynamics>", '<sound dynamics="50"/>')
        + NOTE
        + NOTE.replace("<note>", '<note dynamics="100">'),
    )
    assert score.parts[0].notes.velocities.tolist() == [60, 75, 90, 105, 105, 105, 45, 90]


def test_articulations_apply_to_the_whole_chord():
    marks = "<notations><articulations><staccato/><accent/></articulations></notations>"
    notes = (
        parse_score(build_xml_note("C4", 2, marks) + build_xml_note("E4", 2, "<chord/>") + NOTE)
        .parts[0]
        .notes
    )
    assert (notes.played_durations.tolist(), notes.velocities.tolist()) == ([0.5, 0.5, 1], [105, 105, 90])


def test_pedal_extends_played_durations():
    start, change, stop = (build_direction(f'<pedal type="{kind}"/>') for kind in ("start", "change", "stop"))
    c, d, e = (build_xml_note(name) for name in ("C4", "D4", "E4"))
    [part] = parse_score(start + c + d + e, change + c + d + stop + e).parts
    assert part.pedal.tolist() == [[0, 3], [3, 5]]
    assert part.notes.played_durations.tolist() == [3, 2, 1, 2, 1, 1]


@pytest.mark.parametrize("head", ["slash", "diamond", "x"])
def test_placeholder_heads_are_rests(head):
    bar = build_harmony("F", "major") + build_xml_note("B4", 2, f"<notehead>{head}</notehead>") * 3
    assert parse_score(NOTE * 3, bar, NOTE * 3).parts[0].notes.onsets.tolist() == [0, 1, 2, 6, 7, 8]
    chart = parse_score(bar, bar)
    assert (chart.parts, list_chords(chart)) == ((), [(0, "F"), (3, "F")])


def test_diamond_heads_with_several_pitches_are_notes():
    notes = "".join(build_xml_note(name, 2, "<notehead>diamond</notehead>") for name in ("E5", "B5"))
    assert list_pitches(parse_score(build_harmony("E", "minor") + notes)) == [[76, 83]]


def test_slash_measure_style_hides_notes():
    start, stop = (
        f'<attributes><measure-style><slash type="{kind}"/></measure-style></attributes>'
        for kind in ("start", "stop")
    )
    assert parse_score(start + NOTE * 3, stop + NOTE * 3).parts[0].notes.onsets.tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("kind", "extra", "symbol"),
    [
        ("minor-seventh", build_degree("alter", 5, -1), "Em7b5"),
        ("dominant", build_degree("add", 4) + build_degree("subtract", 3), "E7sus4"),
        ("major", "<bass><bass-step>G</bass-step><bass-alter>1</bass-alter></bass>", "E/G#"),
        ("none", "", "N.C."),
    ],
)
def test_harmony_keeps_degrees_and_bass(kind, extra, symbol):
    harmony = build_harmony("E", kind).replace("</harmony>", extra + "</harmony>")
    assert list_chords(parse_score(build_harmony("C", "major") + NOTE + harmony + NOTE))[1] == (1, symbol)


def test_voice_that_crosses_staves_stays_in_one_part():
    upper, lower = (
        build_xml_note(name, 2, f"<voice>1</voice><staff>{staff}</staff>")
        for name, staff in (("G4", 1), ("A3", 2))
    )
    assert list_pitches(parse_score(upper + lower + upper)) == [[67, 57, 67]]
    backup = "<backup><duration>6</duration></backup>"
    assert list_pitches(parse_score(upper * 3 + backup + lower * 3)) == [[67] * 3, [57] * 3]


def test_maps_have_every_change():
    time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
    change = f"<attributes><key><fifths>2</fifths></key>{time}</attributes>"
    metronome = (
        "<metronome><beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 60</per-minute></metronome>"
    )
    start = '<attributes><key><fifths>0</fifths></key></attributes><sound tempo="100"/>'
    score = parse_score(start + NOTE, NOTE * 3, change + build_direction(metronome) + NOTE * 2, NOTE * 2)
    assert (score.bar_onsets.tolist(), score.parts[0].notes.onsets[0]) == ([0, 3, 6, 8], 2)
    assert (score.metre_map, score.tempo_map) == (((0, Metre(3, 4)), (6, Metre(2, 4))), ((0, 100), (6, 90)))
    assert [(beat, value.key.tonic) for beat, value in score.key_signature_map] == [(0, 0), (6, 2)]
