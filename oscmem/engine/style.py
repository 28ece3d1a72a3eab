"""A style: the seeds' melodies and scores, and what each model has learned from them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from oscmem.engine.stored_scores import pack_score, unpack_score
from oscmem.models import LearnedArrays, load_model_class
from oscmem.models.form import FormModel
from oscmem.models.form.chart import learn_chart
from oscmem.models.harmony import HarmonyModel
from oscmem.models.melody_expression import MelodyExpression
from oscmem.music import Chord, ChordSpan, Key, Melody, Metre
from oscmem.music.melody import find_commonest_mode
from oscmem.music.score import Score
from oscmem.storage.state import Tree

_SHARED_LEARNERS: dict[str, Callable[[Sequence[Melody], Sequence[Score]], LearnedArrays]] = {
    "form": lambda melodies, scores: FormModel.learn_melodies(melodies),
    "chart": learn_chart,
    "harmony": HarmonyModel.learn_seeds,
    "expression": MelodyExpression.learn_seeds,
}
"""The models that every style has, whatever its voices play."""
_NOTE_FIELDS = ("onsets", "durations", "pitches")


@dataclass(frozen=True, eq=False)
class Style:
    """Immutable, so it is shared and never copied."""

    name: str
    key: Key
    metre: Metre
    corpus: Tree
    """The melodies as a few long arrays, which are fast to store and to pass between processes.

    `onsets`, `durations` and `pitches` have an entry for each note. `chords` has rows of (onset, root,
    `Chord.code`). `modes` and `tempos` (0 if unknown) have an entry for each melody, and `tunes` a row of
    (note count, chord count, tonic, numerator, denominator).
    """
    learned: dict[str, LearnedArrays]
    """By model name."""
    scores: list[Tree] = field(default_factory=list)
    """Some of the seeds' scores, as `stored_scores` selects and packs them."""
    has_fallback_melodies: bool = False
    """True if no seed has a melody, so that `corpus` holds bundled tunes."""

    @classmethod
    def from_melodies(
        cls,
        name: str,
        melodies: Sequence[Melody],
        learned: dict[str, LearnedArrays] | None = None,
        scores: Sequence[Score] = (),
    ) -> Style:
        """Build a style in the commonest key of the commonest mode, and in the commonest metre."""
        mode = find_commonest_mode(melodies)
        key = Counter(melody.key for melody in melodies if melody.key.mode == mode).most_common(1)[0][0]
        metre = Counter(melody.metre for melody in melodies).most_common(1)[0][0]
        return cls(
            name, key, metre, _pack_corpus(melodies), learned or {}, [pack_score(score) for score in scores]
        )

    def get_melodies(self) -> list[Melody]:
        """Unpack the corpus. Titles and sources are not kept."""
        corpus = self.corpus
        note_ends, chord_ends = corpus["tunes"][:-1, :2].cumsum(axis=0).T
        note_arrays = zip(*(np.split(corpus[key], note_ends) for key in _NOTE_FIELDS), strict=True)
        attributes = (corpus[key].tolist() for key in ("tunes", "modes", "tempos"))
        return [
            Melody(
                onsets,
                durations,
                pitches,
                Key(tonic, mode),
                Metre(*metre),
                tuple(
                    ChordSpan(onset, Chord.from_code(int(root), int(code)))
                    for onset, root, code in chords.tolist()
                ),
                tempo or None,
            )
            for (onsets, durations, pitches), chords, (_, _, tonic, *metre), mode, tempo in zip(
                note_arrays, np.split(corpus["chords"], chord_ends), *attributes, strict=True
            )
        ]

    def get_scores(self) -> list[Score]:
        return [unpack_score(tree) for tree in self.scores]

    def with_models_learned(self, models: Iterable[str], melodies: Sequence[Melody] | None = None) -> Style:
        """Return a copy that has learned arrays for `models`, form and harmony. This is slow.

        `melodies` are the style's own, if the caller already has them unpacked.
        """
        missing_names = [name for name in (*_SHARED_LEARNERS, *models) if name not in self.learned]
        melodies = melodies or (self.get_melodies() if missing_names else [])
        scores = self.get_scores() if missing_names else []
        has_only_charts = self.has_fallback_melodies and any(score.chords for score in scores)
        learned = {}
        for name in missing_names:
            learn_seeds = _SHARED_LEARNERS.get(name) or load_model_class(name).learn_seeds
            # The chords of the fallback tunes would outnumber the seeds' own.
            learned[name] = learn_seeds(() if name == "harmony" and has_only_charts else melodies, scores)
        return replace(self, learned=self.learned | learned)

    def to_tree(self) -> Tree:
        return {
            "name": self.name,
            "key": self.key,
            "metre": self.metre,
            "corpus": self.corpus,
            "learned": self.learned,
            "scores": self.scores,
            "has_fallback_melodies": self.has_fallback_melodies,
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> Style:
        return cls(
            tree["name"],
            tree["key"],
            tree["metre"],
            tree["corpus"],
            tree["learned"],
            tree["scores"],
            tree["has_fallback_melodies"],
        )


def _pack_corpus(melodies: Sequence[Melody]) -> Tree:
    chords = [
        (onset, chord.root, chord.code) for melody in melodies for onset, chord in melody.chords if chord
    ]
    return {
        "onsets": np.concatenate([melody.onsets for melody in melodies]),
        "durations": np.concatenate([melody.durations for melody in melodies]),
        "pitches": np.concatenate([melody.pitches for melody in melodies]),
        "chords": np.array(chords, np.float64).reshape(-1, 3),
        "tunes": np.array(
            [(len(melody), len(melody.chords), melody.key.tonic, *melody.metre) for melody in melodies]
        ),
        "modes": np.array([melody.key.mode for melody in melodies]),
        "tempos": np.array([melody.tempo or 0.0 for melody in melodies]),
    }
