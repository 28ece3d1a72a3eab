"""The memristor model's part of a version 1 snapshot, in which each voice had a single record."""

from typing import Any

import numpy as np

from oscmem.storage.migration import select_keys, tag_fields, tag_row
from oscmem.storage.state import Tree

# By stored type: {version 2 key: version 1 field}.
_RECORD_KEYS = {
    "junction": {"tag": "tag", "charge": "charge"},
    "context": {
        "features": "facts",
        "tick": "clock",
        "mean_pitch": "mean",
        "pitch_track": "sounded",
        "onset_track": "began",
    },
    "firing": {"tick": "clock", "row": "row", "column": "column", "deltas": "moved"},
    "plastic": {"charges": "plastic", "overrides": "setting", "firing_count": "fired"},
    "random_stream": {"state": "noise"},
    "histograms": {
        "targets": "habits",
        "log_ratios": "bents",
        "excesses": "debts",
        "previous_motion": "heading",
    },
    "phrase_plan": {
        "length_ticks": "span",
        "cadence_tick": "arrival",
        "earliest_cadence_tick": "earliest",
        "cadence_ioi": "rest",
        "cadence_pitch_class": "goal",
        "final_note_ticks": "ending",
        "low_pitch": "floor",
        "high_pitch": "ceiling",
        "chorus_tick": "origin",
        "outline_ticks": "outlined",
        "is_final": "final",
        "is_closed": "closed",
    },
    "phrase_progress": {
        "notes": "take",
        "note_count": "taken",
        "split_remainder": "remainder",
        "has_cadenced": "cadenced",
    },
    "guide": {"notes": "guide", "planned_count": "planned", "cursor": "cursor"},
    "chorus_history": {"notes": "past", "note_count": "passed"},
    "outline": {"echoes": "echoes", "phrases": "phrases", "bar_note_counts": "counts", "median_ioi": "usual"},
    "style_statistics": {
        "transitions": "heard",
        "frequencies": "usage",
        "onset_currents": "landing",
        "duration_cdf": "rests",
        "tie_current": "tie",
        "min_cadence_ioi": "cadence",
        "ngram_size": "quote",
        "copy_current": "veto",
        "repetition": "repetition",
    },
}
_VOICE_KEYS = {
    "theme_key": "name",
    "chorus": "chorus",
    "phrase_tick": "start",
    "is_phrase_complete": "whole",
    "is_final_phrase": "over",
    "latest_step_tick": "since",
    "next_step_tick": "asked",
    "next_note_tick": "due",
    "is_interruptible": "held",
    "note_voltage": "voltage",
}
_THEME_KEYS = {
    "notes": "notes",
    "note_counts": "counts",
    "keys": "names",
    "recent_keys": "recent",
    "evolved_phrases": "bred",
}
_LEARNED_KEYS = {
    "ngram_hashes": "quotes",
    "chord_table": "chords",
    "histograms": "habits",
    "final_intervals": "approaches",
    "final_notes": "endings",
    "motifs": "motifs",
}


def _convert_record(type_name: str, records: Any) -> Tree:
    return tag_fields(f"memristor.{type_name}", select_keys(records, _RECORD_KEYS[type_name]))


def _migrate_network(voice: Tree) -> Tree:
    record = voice["voices"]
    firings = _convert_record("firing", record["trail"]) | {
        "speed": np.zeros(record["trail"].shape, np.float32)
    }
    return select_keys(voice, {"is_wiped": "wiped", "seed_index": "seed", "seed_draw": "temper"}) | {
        "volatile_junctions": _convert_record("junction", voice["volatile"]),
        "mobility": 1.0,
        "volatile_count": record["occupied"].item(),
        "records": {
            "context": _convert_record("context", record["line"]),
            "plastic": _convert_record("plastic", record)
            | {"firings": firings, "fatigues": np.zeros_like(record["plastic"])},
            "stream": _convert_record("random_stream", record),
            "histograms": _convert_record("histograms", record)
            | {"offsets": np.zeros_like(record["debts"]), "offset_rate": np.zeros(record.shape)},
            "plan": _convert_record("phrase_plan", record) | {"register_steps": np.zeros(record.shape, int)},
            "progress": _convert_record("phrase_progress", record),
            "guide": _convert_record("guide", record),
            "history": _convert_record("chorus_history", record),
        },
    }


def _migrate_voice(voice: Tree) -> Tree:
    queued = voice["queued"]
    queued_row = (queued["rows"], queued["from"], queued.get("new", False)) if queued else None
    return select_keys(voice, _VOICE_KEYS) | {
        "network": _migrate_network(voice),
        "themes": select_keys(voice["themes"], _THEME_KEYS),
        "input_context": _convert_record("context", voice["ear"]),
        "pending_input": tag_row(
            "memristor.pending_input", ("position", "pitch", "ioi_row"), voice["hearing"] or None
        ),
        "queued_guide": tag_row("memristor.queued_guide", ("notes", "start_tick", "is_new"), queued_row),
        "morph_pitch": voice["morph"][0],
        "morph_rhythm": voice["morph"][1],
    }


def migrate_state(state: Tree) -> Tree:
    return {"voices": [_migrate_voice(voice) for voice in state["parts"]]}


def migrate_learned(learned: Tree) -> Tree:
    return select_keys(learned, _LEARNED_KEYS) | {
        "slow_junctions": _convert_record("junction", learned["slow"]),
        "statistics": _convert_record("style_statistics", learned["style"]),
        "outlines": _convert_record("outline", learned["outlines"]),
    }
