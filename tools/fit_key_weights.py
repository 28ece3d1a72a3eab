"""Fits oscmem/files/key_weights.py: `python -m tests.files.fit_keys DATA_FOLDER`.

It uses the bundled styles, and only the even rows of each corpus; the benchmark scores the odd ones. Each
tune is seen with its chords, without them, and as an opening fragment. Where only a key signature is known,
every key that has it counts as right.
"""

import sys
from pathlib import Path

import numpy as np
from oscmem.files.tonality import DEGREES, KEYS, ROWS, evidence

from oscmem import folders
from oscmem.analysis.pipeline import extract_melody
from oscmem.files import key_weights, read_seeds
from oscmem.music import SCALES, Key
from oscmem.music.score import Signature
from tests.benchmarks.labelled_corpora import blind, index, notes_of, single_key_tunes

RIDGE = 7e-4
HEADER = '''"""What each degree says for a key. Written by tests/files/fit_keys.py."""

import numpy as np

# fmt: off
WEIGHTS = np.array([
{}
])
"""Shape (2, 13, 12): major and minor, `tonality.ROWS`, and semitones above the tonic."""
# fmt: on
'''


def signed(key):
    return [other for other in KEYS if other.shift == key.shift]


def corpora(data):
    """For each corpus, pairs of a melody and the keys that are right for it."""

    def heard(row):
        return extract_melody(blind(row["path"])[0], "")

    def by_fifths(fifths):
        return signed(Signature.from_fifths(fifths, minor=False).key)

    yield 2, [(heard(row), [Key.parse(row["abc_key"])]) for row in single_key_tunes(data)[::2]]
    pop = [row for row in index(data / "pop909")[::2] if row["distinct_keys"] == "1"]
    yield 0.3, [(heard(row), signed(Key.parse(row["longest_key"].replace(":", " ")))) for row in pop]
    sheets = [row for row in index(data / "leadsheets")[::2] if row["fifths"]]
    yield 0.3, [(read_seeds([row["path"]])[0], by_fifths(int(row["fifths"]))) for row in sheets]
    chorales = [(heard(row), int(row["written_fifths"])) for row in index(data / "chorales")[::2]]
    yield 0.5, [(melody, by_fifths(fifths) + by_fifths(fifths - 1)[1:]) for melody, fifths in chorales]
    styles = read_seeds(folders.style_names())
    modes = ["minor" if SCALES[tune.key.mode][2] == 3 else "major" for tune in styles]
    yield 0.6, [(tune, [Key(tune.key.tonic, mode)]) for tune, mode in zip(styles, modes, strict=True)]


def examples(data):
    for share, tunes in corpora(data):
        for number, (melody, keys) in enumerate(tunes):
            line = notes_of(melody)
            fragment = line.pick(np.arange(min(line.size, 4 + number % 12)))
            for notes, chords, weight in ((line, melody.chords, 1), (line, (), 1), (fragment, (), 0.15)):
                table = evidence(notes, chords, melody.metre)[:, DEGREES].transpose(1, 0, 2).reshape(12, -1)
                yield table, [key in keys for key in KEYS], weight * share / len(tunes)


def textbook():
    """What the weights are drawn towards: a key's own notes count for it, and its tonic chord's more."""
    weights = np.zeros((2, len(ROWS), 12))
    for row, mode in enumerate(("major", "minor")):
        weights[row, 0, list(SCALES[mode])] += 6
        weights[row, :2, list(SCALES[mode][:5:2])] += 1
        weights[row, 2:6, 0] = weights[row, 9:, 0] = 1
        weights[row, 6 + row, 0] = weights[row, 8, 7] = 3
    weights[1, 0, 11] = 4  # the leading note
    return weights.reshape(2, -1)


def fit(seen):
    tables, right, shares = map(np.array, zip(*seen, strict=True))
    shares /= shares.sum()
    prior = textbook()
    weights, velocity = prior.copy(), np.zeros_like(prior)
    flat = tables.reshape(-1, tables.shape[2])
    for _ in range(500):
        odds = np.exp((flat @ weights.T).reshape(-1, 12, 2).transpose(0, 2, 1).reshape(-1, 24))
        wanted = odds * right
        error = wanted / wanted.sum(axis=1, keepdims=True) - odds / odds.sum(axis=1, keepdims=True)
        error = (error * shares[:, None]).reshape(-1, 2, 12).transpose(1, 0, 2).reshape(2, -1)
        velocity = 0.95 * velocity + error @ flat - RIDGE * (weights - prior)
        weights += 0.5 * velocity
    return weights.reshape(2, -1, 12)


if __name__ == "__main__":
    modes = [
        "    [\n" + "".join(f"        [{', '.join(f'{w:5.2f}' for w in row)}],\n" for row in mode) + "    ],"
        for mode in fit(examples(Path(sys.argv[1])))
    ]
    Path(key_weights.__file__).write_text(HEADER.format("\n".join(modes)), encoding="utf-8")
