"""Writes a minimal SoundFont 2 file whose presets play a looped sine, each in its own octave."""

import struct

import numpy as np

_SAMPLE_RATE, _PERIOD, _ROOT_KEY = 44_000, 100, 69
_INSTRUMENT, _COARSE_TUNE, _SAMPLE_ID, _SAMPLE_MODES = 41, 51, 53, 54


def _pack_chunk(name, *contents):
    body = b"".join(contents)
    return name + struct.pack("<I", len(body)) + body


def _pack_records(name, layout, records):
    return _pack_chunk(name, *(struct.pack(layout, *record) for record in records))


def write_soundfont(path, presets):
    """`presets` maps (bank, program) to a transposition in semitones. Returns `path`."""
    sine = (16000 * np.cos(2 * np.pi * np.arange(4 * _PERIOD) / _PERIOD)).astype("<i2")
    headers = [(b"sine", program, bank, index) for index, (bank, program) in enumerate(presets)]
    generators = [each for shift in presets.values() for each in ((_COARSE_TUNE, shift), (_INSTRUMENT, 0))]
    sample = (b"sine", 0, len(sine), _PERIOD, 3 * _PERIOD, _SAMPLE_RATE, _ROOT_KEY, 0, 0, 1)
    hydra = (
        _pack_records(b"phdr", "<20s3H12x", [*headers, (b"EOP", 0, 0, len(presets))]),
        _pack_records(b"pbag", "<2H", [(2 * index, 0) for index in range(len(presets) + 1)]),
        _pack_chunk(b"pmod", bytes(10)),
        _pack_records(b"pgen", "<Hh", [*generators, (0, 0)]),
        _pack_records(b"inst", "<20sH", [(b"sine", 0), (b"EOI", 1)]),
        _pack_records(b"ibag", "<2H", [(0, 0), (2, 0)]),
        _pack_chunk(b"imod", bytes(10)),
        _pack_records(b"igen", "<Hh", [(_SAMPLE_MODES, 1), (_SAMPLE_ID, 0), (0, 0)]),
        _pack_records(b"shdr", "<20s5IBb2H", [sample, (b"EOS", *[0] * 9)]),
    )
    lists = (
        _pack_chunk(
            b"LIST", b"INFO", _pack_records(b"ifil", "<2H", [(2, 1)]), _pack_chunk(b"INAM", b"sin\0")
        ),
        _pack_chunk(b"LIST", b"sdta", _pack_chunk(b"smpl", sine.tobytes(), bytes(92))),
        _pack_chunk(b"LIST", b"pdta", *hydra),
    )
    path.write_bytes(_pack_chunk(b"RIFF", b"sfbk", *lists))
    return path
