"""The ranges of the stored values that kernels use as indices. Kernels do not check bounds."""

import numpy as np

from oscmem.models.memristor import context, grid, phrase
from oscmem.models.memristor.echoes import MAX_CHORUS_NOTES
from oscmem.models.memristor.layers import COLUMN_COUNT
from oscmem.models.memristor.plastic import ROW_COUNT
from oscmem.storage.state import Array, Tree, check_range, check_shape
from oscmem.storage.stored_types import decode_tree

_MAX_PITCH = COLUMN_COUNT - 1
_PITCH_FEATURES = [
    index
    for index, name in enumerate(context.FEATURE_NAMES)
    if name.rstrip("0123456789") in ("pitch", "lag_pitch", "mean_pitch", "zero")
]
_MAX_ROW_JUNCTIONS = 255
"""`read_row` writes one entry beyond them."""


def check_learned_arrays(learned: Tree) -> None:
    """Raise `ValueError` unless the kernels can read the style `learned`."""
    _count_junctions(learned["slow_junctions"]["tag"])
    check_shape("statistics", learned["statistics"]["ngram_size"], (1,))
    check_range("ngram_size", learned["statistics"]["ngram_size"], 0, context.INTERVAL_HISTORY_SIZE)
    check_range("outline phrases", learned["outlines"]["phrases"], 0, phrase.MAX_TICK * 2)
    check_range("motif IOIs", learned["motifs"][..., grid.IOI], 0, grid.MAX_IOI)
    check_range("motif pitches", learned["motifs"][..., grid.PITCH], 0, _MAX_PITCH)


def check_model_state(state: Tree) -> None:
    """Raise `ValueError` unless the kernels can continue from the captured `state`."""
    for voice in state["voices"]:
        network, themes = voice["network"], voice["themes"]
        junction_count = _count_junctions(network["volatile_junctions"]["tag"])
        check_range("volatile_count", network["volatile_count"], junction_count, np.inf)
        _check_records(network["records"])
        _check_context(voice["input_context"])
        for notes in (themes["notes"], *themes["evolved_phrases"].values()):
            _check_notes(notes)
        if queued_guide := decode_tree(voice["queued_guide"]):
            _check_notes(queued_guide.notes)


def _count_junctions(tags: Array) -> int:
    """Linear probing ends only at an empty slot, and wraps around only at a power of two."""
    rows = np.sort(tags[tags != 0] >> 8)
    has_overfull_row = (rows[_MAX_ROW_JUNCTIONS:] == rows[:-_MAX_ROW_JUNCTIONS]).any()
    if tags.ndim != 1 or len(tags).bit_count() != 1 or len(rows) == len(tags) or has_overfull_row:
        raise ValueError(f"a junction table of shape {tags.shape} with {len(rows)} junctions is invalid")
    return len(rows)


def _check_context(record: Tree) -> None:
    features, symbol_count = record["features"], len(grid.IOI_ALPHABET)
    for pitches in (features[:, _PITCH_FEATURES], record["pitch_track"], np.rint(record["mean_pitch"])):
        check_range("context pitches", pitches, 0, _MAX_PITCH)
    check_range("context IOIs", features[:, context.IOI : context.LAG_PITCH], 0, symbol_count)


def _check_notes(notes: Array) -> None:
    """A negative index counts from the end of a table, so it is within bounds too."""
    check_range("note IOIs", notes[..., phrase.IOI], -grid.MAX_IOI, grid.MAX_IOI)
    check_range("note pitches", notes[..., phrase.PITCH], -_MAX_PITCH, _MAX_PITCH)


def _check_records(records: Tree) -> None:
    plan, progress, guide, history = (records[key] for key in ("plan", "progress", "guide", "history"))
    _check_context(records["context"])
    check_range("firing rows", records["plastic"]["firings"]["row"], 0, ROW_COUNT - 1)
    check_range("firing columns", records["plastic"]["firings"]["column"], 0, COLUMN_COUNT - 1)
    for record in (progress, guide, history):
        _check_notes(record["notes"])
    check_range("phrase note_count", progress["note_count"], 0, phrase.MAX_PHRASE_NOTES)
    check_range("split_remainder", progress["split_remainder"], 0, np.inf)
    check_range("chorus note_count", history["note_count"], 0, MAX_CHORUS_NOTES)
    onsets = history["notes"][0, : history["note_count"][0], phrase.ONSET].astype(np.int64)
    check_range("chorus onset intervals", np.diff(onsets), 0, np.inf)
    check_range("length_ticks", plan["length_ticks"], 0, phrase.MAX_TICK)
    check_range("cadence_ioi", plan["cadence_ioi"], 0, np.inf)
    check_range("chorus_tick", plan["chorus_tick"], 0, 2**48)
    check_range("planned_count", guide["planned_count"], 0, phrase.MAX_PHRASE_NOTES)
    check_range("guide cursor", guide["cursor"], 0, phrase.MAX_PHRASE_NOTES + 2)
    remaining_onsets = guide["notes"][0, guide["cursor"][0] :, phrase.ONSET]
    if plan["length_ticks"][0] and phrase.GUIDE_SENTINEL[phrase.ONSET] not in remaining_onsets:
        raise ValueError("a guide has no sentinel after its cursor")
