"""Generators of music files and typed music. Most results are valid or nearly so."""

import struct

from oscmem.runtime.paths import STYLES_DIRECTORY
from tests.files import builders
from tools.fuzzer.mutations import mutate_bytes, mutate_text

_ABC_TOKENS = (
    *"CDEFGABcdefgabzxyZ&-<>[]()|.,'/^_=234",
    *("|:", ":|", "::", "|1", ":|2", "[1-3", "[0", "||", "|]", "(3", "(5:4:2", "Z9", "A0", "A/64", "A99"),
    *('"C"', '"G7b9/B"', '"N.C."', '"Am D7"', '"D.C."', '"D.S. al Coda"', "{ab}", "[CEG]2", "A///////"),
    *("!segno!", "!coda!", "!fine!", "!D.C.!", "!pp!", "!<(!", "!<)!", "!ped!", "!sfz!", "!style=rhythm!"),
    *("[K:F#m]", "[K:none]", "[M:7/8]", "[M:1/16]", "[M:99/1]", "[M:none]", "[L:1/999]", "[L:99]", "[V:2]"),
    *("[Q:1]", "[Q:9/1=999]", "[Q:1/99=1]", "[Q:0/4=60]", "[P:A]", "[P:B]", "[K:C octave=-3]"),
    *(f"\n{line}\n" for line in ("V:1", "V:3 clef=perc", "V:2 name=bass", "w:la la", "X:2", "K:Dmix", "")),
    *(f"\n%%MIDI {line}\n" for line in ("channel 10", "program 120", "transpose -30", "voice instrument=1")),
)
_ABC_HEADERS = ("M:6/8", "M:C|", "M:2+3/8", "M:1/1", "L:1/4", "Q:1/4=90", "P:A(AB)2", "V:1", "V:2", "T:Air")
_NOTE_LIST_TOKENS = (
    "C4",
    "Bb",
    "f#5",
    "C-1",
    "G9",
    "r",
    "|",
    "60",
    "0",
    "127",
    "1",
    "1/64",
    "64",
    "0,5",
    "1/3",
)
_ROOTS = ("C", "F#", "Bb", "Cb", "E#", "G##", "a", "I", "bVII", "vi", "#iv")
_SUFFIX_TOKENS = (
    *("m", "M", "maj", "dim", "aug", "o", "\xf8", "+", "-", "^", "alt", "sus", "sus2", "add", "no", "omit"),
    *("1", "2", "3", "4", "5", "6", "7", "9", "11", "13", "b", "#", "b5", "#9", "(", ")", "/", "/E", ","),
)
_XML_ELEMENTS = (
    "<backup><duration>4</duration></backup>",
    "<forward><duration>2</duration></forward>",
    "<attributes><divisions>6</divisions><key><fifths>3</fifths><mode>minor</mode></key></attributes>",
    "<attributes><time><beats>6</beats><beat-type>8</beat-type></time></attributes>",
    "<attributes><transpose><chromatic>2</chromatic><octave-change>0</octave-change></transpose></attributes>",
    '<attributes><clef number="1"><sign>percussion</sign></clef></attributes>',
    '<attributes><measure-style number="1"><slash type="start"/></measure-style></attributes>',
    "<harmony><root><root-step>D</root-step><root-alter>1</root-alter></root><kind>minor</kind>"
    "<degree><degree-value>9</degree-value><degree-alter>1</degree-alter></degree><offset>1</offset></harmony>",
    "<harmony><root><root-step>G</root-step></root><kind>dominant</kind></harmony>",
    "<harmony><kind>none</kind></harmony>",
    '<sound tempo="90" dynamics="70" damper-pedal="60"/>',
    *(f'<sound {sign}="yes"/>' for sign in ("dacapo", "dalsegno", "segno", "coda", "tocoda", "fine")),
    '<direction><wedge type="crescendo"/><dynamics><p/></dynamics><offset sound="yes">1</offset></direction>',
    "<direction><metronome><beat-unit>half</beat-unit><per-minute>60</per-minute></metronome></direction>",
    '<barline><repeat direction="forward"/></barline>',
    '<barline><repeat direction="backward" times="3"/></barline>',
    *(f'<barline><ending number="{number}" type="start"/></barline>' for number in (1, 2)),
    "<note><unpitched/><duration>1</duration></note>",
)
_XML_NOTE_EXTRAS = ("", "", "", "<chord/>", '<tie type="start"/>', "<staff>2</staff>", "<voice>2</voice>")
_TRACK_NAMES = ("", "", "", "melody", "bass", "chords", "drums", "Piano", "Guitar", "Snare")
_SCALE = "! a.scl\nA scale\n 5\n 9/8\n 386.3\n 3/2\n 884.4\n 2\n"
_KEYBOARD_MAP = "! a.kbm\n4\n0\n127\n60\n68\n440.0\n5\n0\nx\n2\n3\n"


def _join_random_tokens(rng, tokens, separator=""):
    """Draw from a random subset of `tokens`, so that rare combinations occur."""
    subset = rng.choices(tokens, k=rng.choice((2, 5, 20)))
    return separator.join(rng.choices(subset, k=rng.choice((1, 2, 6, 30, 120))))


def generate_abc(rng):
    if rng.random() < 0.3:
        tunes = rng.choice(sorted(STYLES_DIRECTORY.glob("*.abc"))).read_text("utf-8").split("X:")[1:]
        return mutate_text(rng, "X:" + rng.choice(tunes), _ABC_TOKENS)
    header = "\n".join(rng.sample(_ABC_HEADERS, rng.randint(0, 3)))
    body = "".join(_join_random_tokens(rng, _ABC_TOKENS) + rng.choice(("", "CDEF GABc|")) for _ in range(3))
    return mutate_text(rng, f"X:1\n{header}\nK:G\n{body}\n", _ABC_TOKENS)


def generate_note_list(rng):
    if rng.random() < 0.5:
        return mutate_text(rng, builders.SAMPLE_NOTE_LIST, _NOTE_LIST_TOKENS)
    lengths = rng.sample(("1/64", "1/7", ".25", "1", "1.01", "3", "64"), 2)
    pitches = rng.sample(("0", "1", "60", "61", "127", "r", "C", "G9"), 3)
    return " ".join(f"{rng.choice(pitches)} {rng.choice(lengths)}" for _ in range(rng.choice((1, 2, 9, 90))))


def generate_chord_symbol(rng):
    return rng.choice(_ROOTS) + "".join(rng.choices(_SUFFIX_TOKENS, k=rng.choice((0, 1, 1, 2, 3, 5))))


def generate_progression(rng):
    symbols = [generate_chord_symbol(rng), generate_chord_symbol(rng), rng.choice(_ROOTS), "|", "%", "N.C."]
    return mutate_text(rng, _join_random_tokens(rng, symbols, " "), symbols)


def generate_scala_files(rng):
    """Return the text of a scale and of a keyboard map."""
    return mutate_text(rng, _SCALE), mutate_text(rng, _KEYBOARD_MAP)


def generate_musicxml(rng):
    def generate_element():
        if rng.random() < 0.25:
            return rng.choice(elements)
        name = rng.choice(("C4", "E4", "F#4", "Bb2", "G5", "r"))
        return builders.build_xml_note(name, rng.choice((1, 2, 2, 3)), rng.choice(_XML_NOTE_EXTRAS))

    elements = rng.sample(_XML_ELEMENTS, rng.randint(1, 6))
    parts = {
        name: [
            "".join(generate_element() for _ in range(rng.randint(0, 5))) for _ in range(rng.randint(1, 8))
        ]
        for name in rng.sample(("Voice", "Piano", "bass"), rng.randint(1, 3))
    }
    return mutate_text(rng, builders.build_musicxml(parts), _XML_ELEMENTS).encode()


def generate_compressed_musicxml(rng):
    container = mutate_text(rng, '<container><rootfile full-path="music/a.xml"/></container>')
    name = rng.choice(("music/a.xml", "b.musicxml"))
    members = {"META-INF/container.xml": container, name: generate_musicxml(rng)}
    return mutate_bytes(rng, builders.build_zip(members))


def _generate_track(rng):
    """Return the events of a track whose notes have one kind of rhythm, register and length."""
    channels = rng.choice(([0], [rng.randrange(16)], [9], range(rng.randint(2, 16))))
    intervals = rng.choice(((240, 480), (0, 0, 960), (160, 120), (0,), (1, 2), (480, 10**5), range(700)))
    durations = rng.choice(((240,), (0,), (1,), (480, 1920), (10**6,), range(900)))
    low = rng.choice((0, 28, 36, 60, 60, 120))
    pitches = range(low, min(128, low + rng.choice((1, 8, 24, 128))))
    events, tick = [], rng.choice((0, 0, 7, 480, 10**5))
    for _ in range(rng.choice((0, 1, 2, 3, 13, 40, 150))):
        channel, pitch = rng.choice(channels), rng.choice(pitches)
        events.append((tick, bytes([0x90 | channel, pitch, rng.choice((1, 80, 127))])))
        events.append((tick + rng.choice(durations), bytes([0x80 | channel, pitch, 0])))
        tick += rng.choice(intervals)
    for _ in range(rng.choice((0, 2, 12))):
        events.append((rng.choice((0, rng.randint(0, tick))), _generate_event(rng, rng.choice(channels))))
    encoded, previous_tick = [builders.encode_meta(3, rng.choice(_TRACK_NAMES).encode())], 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        encoded.append(builders.encode_variable_length(tick - previous_tick) + message)
        previous_tick = tick
    return b"".join(encoded)


def _generate_event(rng, channel):
    value = rng.choice((0, 1, 6, 33, 64, 120, 127))
    meta_events = (
        (0x51, struct.pack(">I", rng.choice((0, 60_000, 500_000, 700_001, 6_000_000)))[1:]),
        (0x58, bytes([rng.choice((0, 1, 2, 3, 6, 7, 99)), rng.randrange(6), 24, 8])),
        (0x59, bytes([rng.choice((0, 3, 7, 249, 100)), rng.randrange(3)])),
        (0x21, bytes([value])),
        (0x05, b"la"),
    )
    return rng.choice(
        (
            bytes([0xB0 | channel, rng.choice((0, 6, 7, 10, 11, 64, 64, 100, 101)), value]),
            bytes([0xC0 | channel, value]),
            b"\xf0\x0a\x41\x10\x42\x12\x40" + bytes([0x10 | channel, 0x15, value]) + b"\0\xf7",
            *(builders.encode_meta(*event)[1:] for event in meta_events),
        )
    )


def generate_midi(rng):
    tracks = [_generate_track(rng) for _ in range(rng.choice((1, 1, 2, 3, 7)))]
    if rng.random() < 0.2:
        tracks[0] = mutate_bytes(rng, tracks[0])
    division = rng.choice((480, 480, 480, 480, 96, 1, 32767, -25 * 256 + 40))
    data = builders.encode_midi(*tracks, file_format=rng.choice((0, 1, 1, 2)), division=division)
    return mutate_bytes(rng, data) if rng.random() < 0.15 else data
