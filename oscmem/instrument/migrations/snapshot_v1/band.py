"""The band model's part of a version 1 snapshot.

The version 1 band played written figures, so nothing that it learned applies to the present model, which
learns from the stored seeds again. Each voice keeps the charges and the user's levels of its pitch crossbar.
"""

import numpy as np

from oscmem.storage.state import Tree

_VOICE_COUNT, _SLOT_COUNT, _GROUP_COUNT, _CROSSBAR_SIZE = 16, 35, 65, 47
_NOT_SET = -1.0
_ONE_BEAT_INDEX = 8
_WALK_STREAM_INCREMENT = np.uint64(1)


def _migrate_junctions(network: Tree, voice: int) -> Tree:
    """Version 1 had one 12 by 12 crossbar for lines and one for chords, of which a voice used one."""
    plastic = np.zeros((2, _CROSSBAR_SIZE, _CROSSBAR_SIZE), np.float32)
    levels = np.full_like(plastic, _NOT_SET)
    line_levels, chord_levels = network["set_by_hand"][voice]
    plastic[0, :12, :12] = network["wear"][voice].sum(axis=0)
    levels[0, :12, :12] = np.where(chord_levels == _NOT_SET, line_levels, chord_levels)
    return {
        "plastic_charges": plastic,
        "user_levels": levels,
        "trail": [source * _CROSSBAR_SIZE + target for _, source, target in network["trails"][voice]],
        "previous_trail": [],
        "is_wiped": network["wiped"][voice],
    }


def _migrate_player(state: Tree, voice: int) -> Tree:
    player = state["players"][voice]
    unset_beats = ("bar_start", "fill_start", "fill_end", "onset_beat", "held_position", "held_end")
    return dict.fromkeys((*unset_beats, "added_beat", "resume_beat"), -1.0) | {
        "junctions": _migrate_junctions(state["network"], voice),
        "writer": {
            "previous_pitches": player["notes"],
            "chord_mask": 0,
            "sounding_end": player["until"],
            "heard_pitches": {},
        },
        "plan": None,
        "gap_index": _ONE_BEAT_INDEX,
        "silent_beats": player["silence"],
    }


def migrate_state(state: Tree) -> Tree:
    walk = {"bar_start": -1.0, "group": -1, "bar": 0, "alternate_bar": 0, "variation_draw": 1.0}
    return {
        "players": [_migrate_player(state, voice) for voice in range(_VOICE_COUNT)],
        "walks": [walk | {"group_charges": np.zeros((3, _GROUP_COUNT))} for _ in range(_SLOT_COUNT)],
        "player_songs": {"tables": [None] * 3, "slot_indices": {}},
        "melody_chords": {"symbol": "", "span_start": -1.0},
        "random_streams": np.append(state["noise"], state["noise"][:1] ^ _WALK_STREAM_INCREMENT),
    }
