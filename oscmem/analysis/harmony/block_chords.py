"""The exact name of a set of notes that sound together."""

from functools import cache, lru_cache

from oscmem.music import Chord

_QUALITY_TIERS = (
    ("", "m"),
    ("7", "m7", "maj7", "dim", "sus4", "5"),
    ("m7b5", "dim7", "aug", "6", "m6", "sus2", "7sus4", "add9", "madd9", "9", "maj9", "m9"),
    ("7b9", "7#9", "7#5", "7b5", "13", "69", "m69", "mMaj7", "m11", "9sus4", "maj7#11", "7#11"),
    ("9#11", "13b9", "7#5b9", "7#5#9", "7b13", "7add13", "maj13", "m7add11", "maj7#5", "13sus4", "11"),
    ("9#5", "7b9#11", "13#11", "7sus4b9", "m9b5", "mMaj9", "maj9#11", "m13", "7alt"),
)
"""From common to rare. A chord's cost is the index of its tier, plus the costs below."""
_INVERSION_COST, _EXTENDED_INVERSION_COST, _FOREIGN_BASS_COST, _OMITTED_FIFTH_COST = 1.6, 2.6, 3.6, 0.5


@cache
def _build_interval_table() -> dict[frozenset[int], tuple[float, str]]:
    """Map intervals above the root to the cost and the quality. A seventh chord may omit its fifth."""
    table: dict[frozenset[int], tuple[float, str]] = {}
    for cost, qualities in enumerate(_QUALITY_TIERS):
        for quality in qualities:
            chord = Chord(0, quality)
            table.setdefault(frozenset(chord.intervals), (cost, quality))
            if "5" in chord.degrees and (chord.degrees & {"b7", "7"} or quality.endswith("69")):
                table.setdefault(frozenset(chord.intervals) - {7}, (cost + _OMITTED_FIFTH_COST, quality))
    return table


@lru_cache(maxsize=4096)
def list_block_chords(pitch_classes: frozenset[int], bass: int) -> tuple[Chord, ...]:
    """Return the chords that consist of exactly `pitch_classes` over `bass`, the likeliest first."""
    table, candidates = _build_interval_table(), []
    for root in sorted(pitch_classes):
        intervals, bass_interval = frozenset((tone - root) % 12 for tone in pitch_classes), (bass - root) % 12
        if entry := table.get(intervals):
            cost, quality = entry
            if bass_interval:
                cost += _INVERSION_COST if len(intervals) <= 4 and cost < 2 else _EXTENDED_INVERSION_COST
            candidates.append((cost, Chord(root, quality, bass_interval)))
        if len(intervals) > 3 and (entry := table.get(intervals - {bass_interval})):
            candidates.append((entry[0] + _FOREIGN_BASS_COST, Chord(root, entry[1], bass_interval)))
    return tuple(chord for _, chord in sorted(candidates))
