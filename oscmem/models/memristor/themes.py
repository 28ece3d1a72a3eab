"""Themes: the phrases that a voice has played, and the guides with which they return."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from oscmem.models.base import StepContext
from oscmem.models.memristor import grid
from oscmem.models.memristor.guides import (
    UniformSource,
    choose_item,
    create_guide,
    transpose_guide,
    truncate_guide,
)
from oscmem.models.memristor.phrase import (
    CONSTRAINT,
    EMPTY_GUIDE,
    FORCE_PITCH,
    IOI,
    KEEP_RHYTHM,
    MAX_PHRASE_NOTES,
    NOTE_COLUMN_COUNT,
    ONSET,
    PREFER_PITCH,
    VOLTAGE_PERCENT,
)
from oscmem.storage.state import Array, Stateful

MAX_THEMES = 20

# Heuristic probabilities.
_RECALL_SLOPE, _RECALL_OFFSET = 2, 0.6  # Themes return with probability slope * memory - offset.
_MOTIF_PROBABILITY = 0.35  # That a new theme opens with a motif of the seeds.
_REPRISE_PROBABILITY = 0.4  # That a chorus opens with a variant of the previous chorus's first theme.
_SEQUENCE_PROBABILITY = 0.5  # Times `variation`: that a new theme opens with an earlier one's first bar.
_TRANSPOSE_PROBABILITY = 0.6  # Times `variation`: that a variant is transposed.
_TRANSPOSITIONS = (1, -1, 2, -2, 3, -3)
# A bar of a returning theme gets new pitches with probability `variation` ** exponent. With `form: auto` the
# seed's form already says which phrases vary. A short theme that keeps returning varies more.
_VARIATION_EXPONENT, _AUTO_FORM_EXPONENT, _LOOP_EXPONENT = 1.7, 4, 0.5
_MAX_LOOP_NOTES = 16
_OUTLINE_VARIATION = 0.3  # The value of `variation` at which every phrase follows the outline.
_MOTIF_VOLTAGE_PERCENT = 50


def get_theme_key(context: StepContext, bar_ticks: int, phrase_ticks: int) -> str:
    """Return a key such as "A1 0 384 96". It has the cadence type and the lengths, so a theme always fits.

    The first two characters are the same for a theme and its variants.
    """
    return f"{context.phrase.label} {context.phrase.closed:d} {phrase_ticks} {bar_ticks}"


class ThemeStore(Stateful):
    """The themes of one voice, by `get_theme_key`."""

    STATE = {
        "notes": "_notes",
        "note_counts": "_note_counts",
        "keys": "keys",
        "recent_keys": "_recent_keys",
        "evolved_phrases": "evolved_phrases",
    }

    def __init__(self) -> None:
        self._notes = np.zeros((MAX_THEMES, MAX_PHRASE_NOTES, NOTE_COLUMN_COUNT), np.int16)
        self._note_counts = [0] * MAX_THEMES
        self.keys: list[str] = []
        self._recent_keys = [""] * 4
        self.evolved_phrases: dict[str, Array] = {}
        """Phrases from `evolution` that will become the next new themes."""

    def get_theme(self, key: str) -> Array:
        """Return a view of the theme's notes, or `EMPTY_GUIDE`."""
        if key not in self.keys:
            return EMPTY_GUIDE
        slot = self.keys.index(key)
        return self._notes[slot, : self._note_counts[slot]]

    def store_theme(self, key: str, notes: Array) -> None:
        """When the store is full, a new key replaces the newest theme."""
        if key not in self.keys:
            self.keys = [*self.keys[: MAX_THEMES - 1], key]
        slot = self.keys.index(key)
        self._notes[slot, : len(notes)], self._note_counts[slot] = notes, len(notes)

    def promote_evolved_phrase(self, key: str) -> Array:
        """Store under `key` the first evolved phrase that fits it, if any. Return a copy of the theme."""
        match = next((other for other in self.evolved_phrases if other.split()[1:] == key.split()[1:]), "")
        if match:
            self.store_theme(key, self.evolved_phrases.pop(match))
        return self.get_theme(key).copy()

    def clear_themes(self) -> None:
        self.keys = []

    def start_chorus(self, draw: UniformSource) -> None:
        """Drop all themes, sometimes keeping the first as the source of a variant."""
        first_key = next((key for key in self.keys if key.startswith("A1 ")), "")
        notes = self.get_theme(first_key).copy()
        self.clear_themes()
        if len(notes) and draw() < _REPRISE_PROBABILITY:
            self.store_theme(first_key.replace("A1 ", "A1* "), notes)

    def plan_guide(
        self,
        key: str,
        bar_ticks: int,
        phrase_ticks: int,
        controls: Mapping[str, Any],
        motifs: Array,
        draw: UniformSource,
    ) -> Array:
        """Return the guide for a phrase: its theme, a related theme's variant, or a new theme's opening."""
        variation, recent_keys = controls["variation"], self._recent_keys
        self._recent_keys = [*recent_keys[1:], key]
        is_new = not any(other[:2] == key[:2] for other in self.keys)
        if self.evolved_phrases and is_new and len(guide := self.promote_evolved_phrase(key)):
            return guide
        if draw() > _get_recall_probability(controls):
            return EMPTY_GUIDE
        if len(theme := self.get_theme(key)):
            exponent = _AUTO_FORM_EXPONENT if controls["form"] == "auto" else _VARIATION_EXPONENT
            if _is_looping(recent_keys, key, len(theme)):
                exponent = _LOOP_EXPONENT
            return _repeat_theme(theme, bar_ticks, phrase_ticks, variation**exponent, draw)
        same_metre_keys = [other for other in self.keys if other.endswith(f" {bar_ticks}")]
        if related_keys := [other for other in same_metre_keys if other[:2] == key[:2]]:
            return _create_variant(self.get_theme(related_keys[0]), bar_ticks, phrase_ticks, variation, draw)
        if same_metre_keys and draw() < _SEQUENCE_PROBABILITY * variation:
            opening = truncate_guide(
                self.get_theme(same_metre_keys[-1]), min(bar_ticks, phrase_ticks - bar_ticks)
            )
            return transpose_guide(opening, choose_item(_TRANSPOSITIONS, draw))
        return choose_opening_motif(motifs, bar_ticks, phrase_ticks, draw)

    def defers_to_outline(self, key: str, controls: Mapping[str, Any], draw: UniformSource) -> bool:
        """Decide whether a phrase follows the outline. The probability peaks at `_OUTLINE_VARIATION`."""
        excess = controls["variation"] - _OUTLINE_VARIATION
        theme_probability = max(
            excess / (1 - _OUTLINE_VARIATION), -excess / _OUTLINE_VARIATION * (key in self.keys)
        )
        probability = (1 - theme_probability) * min(1, _get_recall_probability(controls))
        return not self.evolved_phrases and draw() < probability


def _get_recall_probability(controls: Mapping[str, Any]) -> float:
    """Return the probability that earlier material returns, not clipped to [0, 1]."""
    return _RECALL_SLOPE * controls["memory"] - _RECALL_OFFSET


def _is_looping(recent_keys: list[str], key: str, note_count: int) -> bool:
    """Return whether a short theme was the last three phrases, or has alternated twice with another."""
    if (
        key == recent_keys[0] == recent_keys[2]
        and recent_keys[1] == recent_keys[3]
        and note_count <= _MAX_LOOP_NOTES / 2
    ):
        return True
    return recent_keys[1:] == [key] * 3 and note_count <= _MAX_LOOP_NOTES


def _repeat_theme(
    theme: Array, bar_ticks: int, phrase_ticks: int, probability: float, draw: UniformSource
) -> Array:
    """Return a guide for `theme` in which each bar keeps only its rhythm with `probability`."""
    guide = theme.copy()
    if not probability:
        guide[:, CONSTRAINT] = FORCE_PITCH
    for start in range(0, phrase_ticks, bar_ticks):
        if draw() < probability:
            guide[guide[:, ONSET] // bar_ticks == start // bar_ticks, CONSTRAINT] = KEEP_RHYTHM
    return guide


def _create_variant(
    theme: Array, bar_ticks: int, phrase_ticks: int, variation: float, draw: UniformSource
) -> Array:
    """Return a guide that opens like `theme`, perhaps transposed, then keeps its rhythm, and ends freely."""
    bar_count = phrase_ticks // bar_ticks
    pitched_bar_count = max(1, bar_count - 1 - int(draw() ** 2 * bar_count / 2))
    guide = truncate_guide(theme, max(bar_ticks // 2, phrase_ticks - bar_ticks) if bar_count > 1 else 1)
    if draw() < _TRANSPOSE_PROBABILITY * variation:
        guide = transpose_guide(guide, choose_item(_TRANSPOSITIONS, draw))
    guide[guide[:, ONSET] >= pitched_bar_count * bar_ticks, CONSTRAINT] = KEEP_RHYTHM
    return guide


def choose_opening_motif(motifs: Array, bar_ticks: int, phrase_ticks: int, draw: UniformSource) -> Array:
    """Return `EMPTY_GUIDE` or, sometimes, one of `motifs` at its original position in the first bar."""
    if not len(motifs) or draw() >= _MOTIF_PROBABILITY:
        return EMPTY_GUIDE
    motif: Array = choose_item(motifs, draw)
    notes = motif[motif[:, grid.BAR_TICKS] == bar_ticks]
    if not len(notes):
        return EMPTY_GUIDE
    onsets = notes[:, grid.ONSET] - notes[0, grid.ONSET] // bar_ticks * bar_ticks
    guide = create_guide(onsets, notes, PREFER_PITCH)
    guide[:, VOLTAGE_PERCENT] = _MOTIF_VOLTAGE_PERCENT
    return guide[onsets + guide[:, IOI] <= phrase_ticks - bar_ticks]
