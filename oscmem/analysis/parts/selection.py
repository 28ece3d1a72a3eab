"""Selection of the part that has the melody.

Each pitched part is rated by a weighted sum of its `PartFeatures`, plus bonuses for a name such as "Melody",
for lyrics and for its program. The highest rating wins; the order of the parts only breaks ties.
"""

import re
from collections.abc import Sequence

import numpy as np

from oscmem.analysis.parts.features import PartFeatures, compute_part_features
from oscmem.music.score import Part

_MELODY_WEIGHTS = PartFeatures(
    polyphony=-2.5,
    overlap=-2.0,
    repetition=3.0,
    excess_range=-0.2,
    excess_interval=-0.5,
    excess_repetition=-4.0,
    variety=1.5,
    below_treble=-0.06,
    below_middle_c=-0.2,
    activity=1.5,
    highest_fraction=1.0,
    slowness=-1.0,
    velocity=2.0,
)
"""Tuned on 40 songs of POP909."""
_NAME_BONUS, _LYRICS_BONUS = 3.0, 3.0
_MELODY_NAME = re.compile(
    r"melod|vocal|voice\b(?! ?\d)|\bvox\b|\blead\b|\btune\b|soprano|canto|gesang", re.IGNORECASE
)
_BACKING_NAME = re.compile(r"back|counter|harmon|\bb\.?g", re.IGNORECASE)
_SOUND_NAME = re.compile(
    r"(square|saw|sawtooth|bass|fifths?|calliope|chiff)\W*lead|lead \d \(|synth vo|voice ooh|solo vox",
    re.IGNORECASE,
)
"""General MIDI's names of sounds, which sequencers give to tracks whatever they play."""
_UNPITCHED_PENALTY = 10.0
_PROGRAM_BONUSES = {47: -3.0} | dict.fromkeys(range(56, 88), 0.5) | dict.fromkeys(range(88, 96), -1.0)
"""Timpani; brass, woodwind and synthesiser leads; pads. Set by judgement, not fitted."""


def select_melody_part(parts: Sequence[Part], candidate_indices: Sequence[int]) -> tuple[int, str]:
    """Return the one of `candidate_indices` whose part has the highest rating, and the evidence."""
    if len(candidate_indices) == 1:
        return candidate_indices[0], "the only candidate"
    candidates = [parts[index] for index in candidate_indices]
    features = compute_part_features([part.notes for part in candidates])
    best = int((np.array(features) @ np.array(_MELODY_WEIGHTS) + [*map(_rate_labels, candidates)]).argmax())
    evidence = _format_evidence(candidates[best], features[best])
    return candidate_indices[best], f"the most like a tune ({evidence})"


def _rate_labels(part: Part) -> float:
    return (
        _NAME_BONUS * _has_melody_name(part)
        + _LYRICS_BONUS * part.has_lyrics
        + _PROGRAM_BONUSES.get(part.program or 0, 0.0)
        - _UNPITCHED_PENALTY * (not part.is_pitched)
    )


def _has_melody_name(part: Part) -> bool:
    return bool(_MELODY_NAME.search(_SOUND_NAME.sub("", part.name))) and not _BACKING_NAME.search(part.name)


def _format_evidence(part: Part, features: PartFeatures) -> str:
    text = f"{1 - features.polyphony**2:.0%} single notes, on top {features.highest_fraction:.0%} of the time"
    return text + ", named so" * _has_melody_name(part) + ", with lyrics" * part.has_lyrics
