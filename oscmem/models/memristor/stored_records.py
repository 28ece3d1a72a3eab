"""The snapshot keys of the model's records. Changing a key needs a snapshot migration."""

from oscmem.models.memristor.context import CONTEXT
from oscmem.models.memristor.crossbar import JUNCTION
from oscmem.models.memristor.echoes import CHORUS_HISTORY
from oscmem.models.memristor.histograms import HISTOGRAMS
from oscmem.models.memristor.learning import STYLE_STATISTICS
from oscmem.models.memristor.network import RANDOM_STREAM
from oscmem.models.memristor.outline import OUTLINE
from oscmem.models.memristor.phrase import GUIDE, PHRASE_PLAN, PHRASE_PROGRESS
from oscmem.models.memristor.plastic import FIRING, PLASTIC
from oscmem.storage.state import Array, Stateful
from oscmem.storage.stored_types import declare_stored_record

declare_stored_record("memristor.junction", JUNCTION, {"tag": "tag", "charge": "charge"})
declare_stored_record(
    "memristor.context",
    CONTEXT,
    {
        "features": "features",
        "tick": "tick",
        "mean_pitch": "mean_pitch",
        "pitch_track": "pitch_track",
        "onset_track": "onset_track",
    },
)
declare_stored_record(
    "memristor.firing",
    FIRING,
    {"tick": "tick", "row": "row", "column": "column", "speed": "speed", "deltas": "deltas"},
)
declare_stored_record(
    "memristor.plastic",
    PLASTIC,
    {
        "charges": "charges",
        "fatigues": "fatigues",
        "overrides": "overrides",
        "firings": "firings",
        "firing_count": "firing_count",
    },
)
declare_stored_record("memristor.random_stream", RANDOM_STREAM, {"state": "state"})
declare_stored_record(
    "memristor.histograms",
    HISTOGRAMS,
    {
        "targets": "targets",
        "log_ratios": "log_ratios",
        "excesses": "excesses",
        "offsets": "offsets",
        "offset_rate": "offset_rate",
        "previous_motion": "previous_motion",
    },
)
declare_stored_record(
    "memristor.phrase_plan",
    PHRASE_PLAN,
    {
        "length_ticks": "length_ticks",
        "cadence_tick": "cadence_tick",
        "earliest_cadence_tick": "earliest_cadence_tick",
        "cadence_ioi": "cadence_ioi",
        "cadence_pitch_class": "cadence_pitch_class",
        "final_note_ticks": "final_note_ticks",
        "low_pitch": "low_pitch",
        "high_pitch": "high_pitch",
        "register_steps": "register_steps",
        "chorus_tick": "chorus_tick",
        "outline_ticks": "outline_ticks",
        "is_final": "is_final",
        "is_closed": "is_closed",
    },
)
declare_stored_record(
    "memristor.phrase_progress",
    PHRASE_PROGRESS,
    {
        "notes": "notes",
        "note_count": "note_count",
        "split_remainder": "split_remainder",
        "has_cadenced": "has_cadenced",
    },
)
declare_stored_record(
    "memristor.guide", GUIDE, {"notes": "notes", "planned_count": "planned_count", "cursor": "cursor"}
)
declare_stored_record(
    "memristor.chorus_history", CHORUS_HISTORY, {"notes": "notes", "note_count": "note_count"}
)
declare_stored_record(
    "memristor.outline",
    OUTLINE,
    {
        "echoes": "echoes",
        "phrases": "phrases",
        "bar_note_counts": "bar_note_counts",
        "median_ioi": "median_ioi",
    },
)
declare_stored_record(
    "memristor.style_statistics",
    STYLE_STATISTICS,
    {
        "transitions": "transitions",
        "frequencies": "frequencies",
        "onset_currents": "onset_currents",
        "duration_cdf": "duration_cdf",
        "tie_current": "tie_current",
        "min_cadence_ioi": "min_cadence_ioi",
        "ngram_size": "ngram_size",
        "copy_current": "copy_current",
        "repetition": "repetition",
    },
)


class StoredVoiceRecords(Stateful):
    """Views of the records in a `VOICE_STATE` array that a snapshot stores. The others are derived."""

    STATE = {
        "context": "context",
        "plastic": "plastic",
        "stream": "stream",
        "histograms": "histograms",
        "plan": "plan",
        "progress": "progress",
        "guide": "guide",
        "history": "history",
    }

    def __init__(self, states: Array) -> None:
        for name in self.STATE.values():
            setattr(self, name, states[name])
