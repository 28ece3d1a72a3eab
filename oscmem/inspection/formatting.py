"""Text formatting that the summary and the plot share."""

from oscmem.files.writers.notation import spell_pitch
from oscmem.inspection.study import IntervalFit, Study
from oscmem.music import Key


def sanitise_text(text: str, max_length: int = 200) -> str:
    """Replace control characters, which a terminal would interpret, and truncate to `max_length`."""
    printable = "".join(character if character.isprintable() else " " for character in text[:max_length])
    return printable if len(text) <= max_length else printable[:-1] + "…"


def format_pitch_in_key(pitch: int, key: Key) -> str:
    letter, alteration, octave = spell_pitch(pitch, key.fifths)
    return f"{letter}{'#' * alteration}{'b' * -alteration}{octave}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_corpus_size(study: Study) -> str:
    return f"{format_count(len(study.melodies), 'tune')}, {format_count(sum(study.pitches.values()), 'note')}"


def format_odds(probability: float) -> str:
    """Return text such as "1 in 250" or "1 in 3e7"."""
    inverse = 1 / probability
    if inverse < 1e6:
        return f"1 in {inverse:,.0f}"
    return f"1 in {inverse:.0e}".replace("e+0", "e").replace("+", "")


def format_interval_fit(fit: IntervalFit) -> str:
    return f"exp(-size / {fit.scale:.2f}), which covers {fit.overlap:.0%} of them"
