"""Dithering for choices that cannot be interpolated between the two styles of a morph."""

GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2
"""Its multiples, modulo 1, are a low-discrepancy sequence."""


def uses_morph_target(morph: float, span_index: float) -> bool:
    """Return whether the span (a bar or a group of bars) numbered `span_index` takes the morph target.

    The target gets a share `morph` (0 to 1) of any run of spans, evenly spread, and all voices that count
    spans alike agree.
    """
    return (span_index * GOLDEN_RATIO_CONJUGATE + 0.5) % 1 < morph
