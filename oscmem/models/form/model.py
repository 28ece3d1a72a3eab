"""The order of the phrases.

A chorus is a list of phrases. A label such as A1 names a theme. Each prime on it (A1', A1'') names a variant,
which starts from that theme but has its own chords and ending. With `form` set to `auto`, a chorus takes the
phrase order of one seed, never its notes, and reports that seed's index so that a model can follow its
contour. A section is two phrases, and has the letter of the first.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.models.transitions import select_seed_sample
from oscmem.music import Melody, Metre, Phrase
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.physics.random_streams import create_streams, draw_uniform
from oscmem.storage.state import Array, Stateful
from oscmem.storage.stored_types import declare_stored_class

SEED_PHRASE_BARS = 4
MAX_CHORUS_PHRASES = 32
_MIN_CANDIDATE_COUNT = 8
"""If fewer seeds have the length of a piece, those of the next nearest lengths also serve."""
NGRAM_LENGTH = 4
"""Phrases are compared by their runs of this many pitches."""
REPEAT_THRESHOLD, VARIANT_THRESHOLD = 0.85, 0.45
"""The share of a phrase's n-grams that must have occurred earlier for it to be a repeat, or a variant."""

type Ngram = tuple[int, ...]


class ThemeId(NamedTuple):
    number: int
    prime_count: int

    @property
    def label(self) -> str:
        """A1, A2, B1, B2 and so on, followed by the primes."""
        return f"{chr(ord('A') + self.number // 2)}{self.number % 2 + 1}" + "'" * self.prime_count


@declare_stored_class("planned_phrase", {"label": "label", "closed": "closed"})
class PlannedPhrase(NamedTuple):
    label: str
    closed: bool


_TWELVE_BAR_PLAN = (PlannedPhrase("A1", False), PlannedPhrase("A1'", False), PlannedPhrase("B1", True))


def _classify_phrase(
    ngrams: set[Ngram], earlier_ngrams: set[Ngram], earlier_phrases: list[tuple[ThemeId, set[Ngram]]]
) -> ThemeId:
    """Return a new theme, the earlier one that shares most `ngrams`, or a new variant of that one."""
    known_share = len(ngrams & earlier_ngrams) / max(1, len(ngrams))
    if known_share < VARIANT_THRESHOLD or not earlier_phrases:
        return ThemeId(1 + max((theme.number for theme, _ in earlier_phrases), default=-1), 0)
    nearest = max(earlier_phrases, key=lambda phrase: len(ngrams & phrase[1]))[0]
    if known_share >= REPEAT_THRESHOLD:
        return nearest
    prime_count = max(theme.prime_count for theme, _ in earlier_phrases if theme.number == nearest.number)
    return ThemeId(nearest.number, prime_count + 1)


def _analyse_form(melody: Melody) -> list[tuple[int, int, bool]]:
    """Return (theme number, prime count, closed) for each `SEED_PHRASE_BARS` bars after the pickup."""
    bar_beats, pitches, durations = melody.metre.bar_beats, melody.pitches.tolist(), melody.durations.tolist()
    onsets = (melody.onsets - math.floor(melody.onsets[0] / bar_beats + 0.5) * bar_beats).tolist()
    boundaries = [
        bisect_left(onsets, SEED_PHRASE_BARS * bar_beats * index - BEAT_TOLERANCE)
        for index in range(MAX_CHORUS_PHRASES + 1)
    ]
    ngrams = list(zip(*(pitches[start : boundaries[-1]] for start in range(NGRAM_LENGTH)), strict=False))
    phrases: list[tuple[ThemeId, set[Ngram]]] = []
    earlier_ngrams, closed_themes = set(ngrams[: boundaries[0]]), set[ThemeId]()
    for start, end in pairwise(boundaries):
        if len(pitches) - start < NGRAM_LENGTH:
            break
        phrase_ngrams = set(ngrams[start : max(start, end - NGRAM_LENGTH + 1)])
        theme = _classify_phrase(phrase_ngrams, earlier_ngrams, phrases)
        phrases.append((theme, phrase_ngrams))
        earlier_ngrams.update(ngrams[start:end])
        if start < end:  # A phrase is closed if the longest note of its last bar is the tonic.
            last_bar_start = bisect_left(onsets, onsets[end - 1] // bar_beats * bar_beats)
            last_bar_notes = range(max(start, min(end - 1, last_bar_start)), end)
            if pitches[max(reversed(last_bar_notes), key=durations.__getitem__)] % 12 == melody.key.tonic:
                closed_themes.add(theme)
    return [(*theme, theme in closed_themes or theme == phrases[-1][0]) for theme, _ in phrases]


def _plan_sections(letters: str) -> list[PlannedPhrase]:
    """Expand each letter to an open and a closed phrase. An inner section played once stays open."""
    plan = []
    for index, letter in enumerate(letters):
        is_bridge = letters.count(letter) == 1 and 0 < index < len(letters) - 1
        plan += [PlannedPhrase(f"{letter}1", False), PlannedPhrase(f"{letter}2", not is_bridge)]
    return plan


def _list_section_starts(plan: Sequence[PlannedPhrase]) -> range:
    """Return the index of each section's first phrase. An odd last phrase joins the section before it."""
    return range(0, max(1, len(plan) - 1), 2)


def _find_section(plan: Sequence[PlannedPhrase], letter: str) -> int | None:
    return next(
        (index for index in _list_section_starts(plan) if plan and plan[index].label[0] == letter), None
    )


def _get_phrase_bars(controls: Mapping[str, Any]) -> int:
    return 4 if controls["form"].lower() == "twelve-bar" else controls["phrase"]


class FormModel(Stateful):
    STATE = {
        "chorus": "_chorus",
        "next_index": "_next_index",
        "plan": "_plan",
        "seed_index": "_seed_index",
        "seed_use_counts": "_seed_use_counts",
        "is_coda": "_is_coda",
        "form_name": "_form_name",
        "random_stream": "_random_stream",
    }

    @staticmethod
    def learn_melodies(melodies: Sequence[Melody]) -> LearnedArrays:
        """Return each sampled seed's phrases and its bar length."""
        melodies = melodies[select_seed_sample(len(melodies))]
        forms = [_analyse_form(melody) for melody in melodies]
        return {
            "phrases": np.array([phrase for form in forms for phrase in form], np.int16).reshape(-1, 3),
            "phrase_offsets": np.cumsum([0, *map(len, forms)]),
            "bar_beats": np.array([melody.metre.bar_beats for melody in melodies]),
        }

    def __init__(self, learned: LearnedArrays, random_seed: int) -> None:
        self._learned = learned
        self._random_stream = create_streams(random_seed, "form")
        self._chorus = self._seed_index = -1
        self._seed_use_counts = np.zeros(len(learned["bar_beats"]), np.int64)
        self._plan: list[PlannedPhrase] = []
        self._next_index = 0
        self._is_coda = False
        """Whether the chorus has left the order of `_plan`, for a coda or a cue."""
        self._form_name = ""
        """The value of the `form` control that `_plan` was made for."""
        self._candidates_key: tuple[Metre, int | None] | None = None
        self._candidates: Array
        """The cached result of `_find_candidate_seeds` for `_candidates_key`."""

    def restart_chorus(self) -> None:
        """Make the next phrase the first of a new chorus."""
        self._next_index = len(self._plan) + 1

    def list_section_letters(self, form_name: str) -> list[str]:
        """Return the letters that `generate_phrase` takes. With `auto`, A and B are always among them."""
        form_name = form_name.lower()
        plan = self._plan_chorus(form_name)
        letters = {plan[index].label[0] for index in _list_section_starts(plan)}
        return sorted(letters | {"A", "B"} if form_name == "auto" else letters)

    def count_remaining_bars(self, controls: Mapping[str, Any]) -> int:
        """Return the length of the chorus's phrases that have not been generated."""
        is_current = controls["form"].lower() == self._form_name
        return is_current * max(0, len(self._plan) - self._next_index) * _get_phrase_bars(controls)

    def generate_phrase(
        self,
        start: float,
        metre: Metre,
        controls: Mapping[str, Any],
        remaining_bars: int | None = None,
        letter: str = "",
    ) -> Phrase:
        """Return the phrase that begins at beat `start`: the next one, or the first of the section `letter`.

        Given `remaining_bars`, the piece closes there.
        """
        form_name, bar_count = controls["form"].lower(), _get_phrase_bars(controls)
        remaining_phrases = None if remaining_bars is None else max(1, int(remaining_bars / bar_count + 0.5))
        if letter and form_name != "twelve-bar":
            self._go_to_section(letter, form_name, metre)
        at_chorus_end = self._next_index == len(self._plan) and form_name == self._form_name
        max_coda_phrases = len(self._plan) - 1 if form_name == "twelve-bar" else len(self._plan) // 2
        if at_chorus_end and remaining_phrases and remaining_phrases <= max_coda_phrases:
            # Too little remains for another chorus, so the last phrases repeat as a coda.
            self._next_index, self._is_coda = self._next_index - remaining_phrases, True
        if self._next_index >= len(self._plan) or form_name != self._form_name:
            self._begin_chorus(form_name, metre, remaining_phrases)
        index = -1 if self._is_coda else self._next_index
        section_start = min(self._next_index // 2 * 2, _list_section_starts(self._plan)[-1])
        section, opens_section = self._plan[section_start].label[0], section_start == self._next_index
        label, closed = self._plan[self._next_index]
        self._next_index += 1
        is_final = remaining_phrases == 1
        if is_final and remaining_bars is not None:
            if not closed or remaining_bars != bar_count:  # The ending needs a new variant of the theme.
                variants = (phrase.label for phrase in self._plan if phrase.label.startswith(label[:2]))
                label = max(variants, key=len) + "'"
            bar_count, closed = max(1, remaining_bars), True
            self.restart_chorus()
        length = bar_count * metre.bar_beats
        phrase = Phrase(start, length, label, self._chorus, closed, is_final, self._seed_index, index)
        return phrase._replace(section=section, opens_section=opens_section)

    def _begin_chorus(self, form_name: str, metre: Metre, remaining_phrases: int | None) -> None:
        self._seed_index = self._select_seed(metre, remaining_phrases) if form_name == "auto" else -1
        self._plan, self._is_coda = self._plan_chorus(form_name), False
        self._chorus, self._next_index, self._form_name = self._chorus + 1, 0, form_name

    def _go_to_section(self, letter: str, form_name: str, metre: Metre) -> None:
        """Stay in the chorus but leave the seed's outline, so that a section returns with its themes."""
        if form_name != self._form_name:
            self._begin_chorus(form_name, metre, None)
        if form_name == "auto" and _find_section(self._plan, letter) is None:
            self._plan, self._seed_index = _plan_sections("AABA"), -1
        self._next_index, self._is_coda = _find_section(self._plan, letter) or 0, True

    def _find_candidate_seeds(self, metre: Metre, remaining_phrases: int | None) -> Array:
        """Return the best seeds by, in order: two or more phrases, bar length, and phrase count."""
        phrase_counts = np.diff(self._learned["phrase_offsets"])
        if phrase_counts.max() < 2:
            return phrase_counts[:0]
        has_other_bar = self._learned["bar_beats"] != metre.bar_beats
        rank = 2 * (phrase_counts < 2) + has_other_bar
        cost = 4 * MAX_CHORUS_PHRASES * rank
        if remaining_phrases is not None and remaining_phrases < 2 * phrase_counts.max():
            # A long form is truncated, which costs three times as much as completing a short one by a coda.
            excess = phrase_counts - min(remaining_phrases, MAX_CHORUS_PHRASES)
            cost += np.maximum(3 * excess, -excess) * 8 // max(8, 2 * remaining_phrases)
        is_scarce = np.count_nonzero(cost == cost.min()) < _MIN_CANDIDATE_COUNT
        return np.flatnonzero(cost <= cost.min() + is_scarce)

    def _select_seed(self, metre: Metre, remaining_phrases: int | None) -> int:
        """Draw one of the least used candidate seeds. Return -1 if no seed is long enough to have a form."""
        if self._candidates_key != (metre, remaining_phrases):
            self._candidates_key = metre, remaining_phrases
            self._candidates = self._find_candidate_seeds(metre, remaining_phrases)
        if not len(self._candidates):
            return -1
        use_counts = self._seed_use_counts[self._candidates]
        least_used = self._candidates[use_counts == use_counts[use_counts.argmin()]]
        seed_index = least_used.item(int(draw_uniform(self._random_stream, 0) * len(least_used)))
        self._seed_use_counts[seed_index] += 1
        return seed_index

    def _plan_chorus(self, form_name: str) -> list[PlannedPhrase]:
        if form_name == "twelve-bar":
            return list(_TWELVE_BAR_PLAN)
        if form_name == "free":
            return _plan_sections("AB")
        if form_name != "auto":
            return _plan_sections(form_name.upper())
        if self._seed_index < 0:
            return _plan_sections("AABA")
        start, end = self._learned["phrase_offsets"][self._seed_index : self._seed_index + 2]
        return [
            PlannedPhrase(ThemeId(number, prime_count).label, bool(closed))
            for number, prime_count, closed in self._learned["phrases"][start:end].tolist()
        ]
