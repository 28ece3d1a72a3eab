"""Measuring how well a seeded model predicts melodies, as cross-entropy in bits per note."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from oscmem.controls import CONTROLS
from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.errors import OscmemError
from oscmem.files.seeds import WarningHandler, require_melodies
from oscmem.instrument.seeding import ProgressCallback, SeedSource, load_style
from oscmem.models import load_model_class
from oscmem.music import Melody

SCORING_MODELS = tuple(name for name, spec in MODEL_SPECS.items() if spec.scores_melodies)
_LOGGER = logging.getLogger("oscmem")


class TuneScore(NamedTuple):
    """The means over one tune's notes. `notes` is their number."""

    source: str
    title: str
    notes: int
    pitch_bits_per_note: float
    rhythm_bits_per_note: float


class PredictionScore(NamedTuple):
    """The means over all notes. Lower is better; a uniform guess among twelve pitches costs 3.58 bits."""

    model: str
    notes: int
    pitch_bits_per_note: float
    rhythm_bits_per_note: float
    tunes: list[TuneScore]

    def as_json(self) -> dict[str, Any]:
        """Return the object that `oscmem score --json` prints."""
        return {**self._asdict(), "tunes": [tune._asdict() for tune in self.tunes]}


def score(
    seeds: Sequence[SeedSource],
    tunes: Sequence[Melody],
    model: str = "memristor",
    progress: ProgressCallback = lambda done_count, total_count: None,
    warn: WarningHandler = _LOGGER.warning,
    track: str | None = None,
) -> PredictionScore:
    """Seed `model` with `seeds`, as `Instrument` does, and return how well it predicts `tunes`.

    Each tune is scored from the freshly seeded state, so their order does not matter. `progress` receives the
    number of tunes scored and their total. `warn` and `track` apply to reading the seeds.
    """
    model = str(CONTROLS["model"].coerce_value(model))
    if model not in SCORING_MODELS:
        raise OscmemError(
            f"model {model} gives no note probabilities; use one of {', '.join(SCORING_MODELS)}"
        )
    if not seeds or not tunes:
        raise OscmemError("scoring needs at least one seed and one tune")
    tunes = require_melodies(tunes)
    model_class: Any = load_model_class(model)
    predictor = model_class(load_style(seeds, [model], warn, track=track).learned[model], None, 1)
    scores: list[TuneScore] = []
    for tune in tunes:
        pitch_bits, rhythm_bits = (float(bits.mean()) for bits in predictor.compute_surprise(tune))
        scores.append(TuneScore(tune.source, tune.title, len(tune), pitch_bits, rhythm_bits))
        progress(len(scores), len(tunes))
    note_count = sum(tune.notes for tune in scores)
    return PredictionScore(
        model,
        note_count,
        sum(tune.notes * tune.pitch_bits_per_note for tune in scores) / note_count,
        sum(tune.notes * tune.rhythm_bits_per_note for tune in scores) / note_count,
        scores,
    )
