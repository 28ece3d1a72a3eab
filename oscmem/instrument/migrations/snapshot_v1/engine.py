"""Version 1 to 2: the engine's state and the recipe of its memory."""

from typing import Any

import numpy as np

from oscmem.storage.migration import select_keys, tag_fields, tag_row

_KEY_KEYS, _METRE_KEYS = ("tonic", "mode"), ("numerator", "denominator")
_CHORD_KEYS = ("root", "quality", "bass_interval")
_LINE_KEYS = ("value", "slope", "value_variance", "covariance", "slope_variance")
_PHRASE_KEYS = (
    "start",
    "length",
    "label",
    "chorus",
    "closed",
    "final",
    "seed_index",
    "index_in_chorus",
    "chords",
)
_ROOT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_SHARED_MODELS = ("form", "harmony")
UNSET_LOW, BASS_LOW = 48, 28
"""In version 1, a bass whose `low` was `UNSET_LOW` played down to `BASS_LOW`."""


def migrate_recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    return recipe | {key: recipe[key] and _migrate_style(recipe[key]) for key in ("style", "other")}


def _migrate_style(style: dict[str, Any]) -> dict[str, Any]:
    return style | {
        "key": tag_row("key", _KEY_KEYS, style["key"]),
        "metre": tag_row("metre", _METRE_KEYS, style["metre"]),
        "scores": [],
        "has_fallback_melodies": False,
    }


def list_bass_numbers(settings: dict[str, Any]) -> list[int]:
    roles = [(settings["shared"] | overrides)["role"] for overrides in settings["overrides"]]
    return [number for number, role in enumerate(roles, 1) if role == "bass"]


def _migrate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    shared, overrides = settings["shared"], settings["overrides"]
    for number in list_bass_numbers(settings):
        if overrides[number - 1].get("low") == UNSET_LOW:
            overrides[number - 1]["low"] = BASS_LOW
    return settings | {
        "shared": shared | {"arrange": 0},
        "tunings": {},
        "is_low_set": shared["low"] != UNSET_LOW,
    }


def migrate_state(state: dict[str, Any], components: dict[str, Any]) -> dict[str, Any]:
    """`components` has the migrated state of each model by name, including form and harmony."""
    models = {name: component for name, component in components.items() if name not in _SHARED_MODELS}
    return select_keys(state, {"running": "running", "health": "health", "has_stepped": "stepped"}) | {
        "memory": {"form": components["form"], "harmony": components["harmony"], "models": models},
        "settings": _migrate_settings(state["settings"]),
        "clock": _migrate_clock(state["clock"]),
        "conductor": _migrate_conductor(state["conductor"]),
        "voices": [_migrate_voice(voice) for voice in state["voices"]],
        "ecology": select_keys(state["ecology"], {"populations": "_habitats", "update_indices": "_strides"}),
        "listener": _migrate_listener(state["listener"]),
        "pending": {"entries": []},
    }


def _migrate_clock(clock: dict[str, Any]) -> dict[str, Any]:
    keys = {
        "tempo": "tempo",
        "time": "time",
        "anchor_state": "_state",
        "anchor_is_armed": "_armed",
        "anchor_beat": "_state_beat",
        "spike_state": "_spike",
        "spike_beat": "_spike_beat",
        "spike_time": "_spike_time",
        "periods_per_beat": "_stretch",
        "kick_total": "_kicked",
        "ramp_times": "_times",
        "ramp_beats": "_beats",
    }
    host = clock["_host"]
    return select_keys(clock, keys) | {
        "target": tag_row("grid_point", ("time", "beat"), clock["_goal"]),
        "player_follower": _migrate_player_follower(clock["_player"]),
        "host_follower": {
            "estimate": tag_row("line_estimate", _LINE_KEYS, host["_line"]),
            "estimate_time": host["_time"],
            "reported_beat": host["_reported"],
        },
    }


def _migrate_player_follower(player: dict[str, Any]) -> dict[str, Any]:
    """Version 1's hypotheses, in twelfths of a beat, become those of taps. Notes restart from the clock."""
    hypotheses = [
        tag_fields(
            "tap_hypothesis",
            {
                "log_likelihood": score,
                "estimate": tag_row(
                    "line_estimate", _LINE_KEYS, [time - period * tick / 12, period, *variances]
                ),
            },
        )
        for score, tick, time, period, *variances in player["_readings"]
    ]
    return {
        "taps": {"hypotheses": hypotheses, "last_tap_time": player["_heard"]},
        "notes": {
            "beam": np.zeros((48, 36)),
            "hypothesis_count": 0,
            "onset_time": 0.0,
            "chord": [0, 0, 0],
            "recent_bass_pitches": [],
            "accent": 0.0,
            "mean_accent": None,
            "chord_fraction": 0.0,
            "key_times": np.zeros(128),
            "mean_log_duration": None,
            "prediction": [0.0, 1.0],
            "beat_delay": 0.0,
        },
        "downbeats": {
            "ratings": np.zeros(16),
            "chroma": np.zeros((4, 12)),
            "accents": np.zeros(4),
            "beat": None,
            "last_onset_beat": 0.0,
        },
        "first_tap_times": None,
        "first_note_times": None,
        "first_pitches": [],
        "entry_tempo": 0.0,
    }


def _parse_chord_symbol(symbol: str) -> dict[str, Any] | None:
    """Version 1 wrote a chord as one of `_ROOT_NAMES` followed by its quality."""
    root_name = symbol[:2] if symbol[:2] in _ROOT_NAMES else symbol[:1]
    return tag_row("chord", _CHORD_KEYS, [_ROOT_NAMES.index(root_name), symbol[len(root_name) :], 0])


def _migrate_phrase(row: list[Any], origin: float) -> dict[str, Any]:
    fields = dict(zip(_PHRASE_KEYS, row, strict=True))
    section = {
        "section": fields["label"][0],
        "opens_section": False,
        "has_fill": False,
        "chart_bar": None,
        "intensity": None,
    }
    return tag_fields(
        "phrase", fields | section | {"origin": origin, "melody_rests": False, "written_notes": []}
    )


def _build_idle_follower() -> dict[str, Any]:
    """Version 1 did not follow a player's chords."""
    never, pitch_count = -1e6, 132
    keyboard = {
        "onsets": np.full(pitch_count, never),
        "ends": np.full(pitch_count, never),
        "is_held": np.zeros(pitch_count, bool),
        "profiles": np.zeros((2, 12)),
        "bass_pitches": [-1, -1],
        **dict.fromkeys(("is_pedal_down", "has_note_offs"), False),
        **dict.fromkeys(("bass_onset", "last_onset", "last_event_beat"), never),
    }
    return {
        "keyboard": keyboard,
        "progression": {"spans": [], "loop": [], "loop_beats": 0.0},
        "recent_pitches": [],
        "has_new_notes": False,
        **dict.fromkeys(("heard_chord", "decision_position")),
        **dict.fromkeys(("chord_onset", "accompaniment_beat", "loop_end_beat"), never),
    }


def _migrate_conductor(conductor: dict[str, Any]) -> dict[str, Any]:
    keys = {
        "bar": "bar",
        "bar_start": "bar_start",
        "pulse_count": "count",
        "next_beat": "due",
        "next_pulse": "next_pulse",
        "at_pulse": "at_pulse",
        "at_bar_line": "at_bar_line",
        "last_bar": "last_bar",
        "restart_form": "afresh",
        "held_chord": "held",
        "leader_chord": "led",
        "looped_chord": "looped",
        "announced_chord": "announced",
    }
    *phrase_fields, chords, chord = conductor["chart"]
    spans = [
        tag_fields("chord_span", {"onset": onset, "chord": _parse_chord_symbol(symbol)})
        for onset, symbol in chords
    ]
    upcoming, lock = conductor["upcoming"], conductor["lock"]
    numerator, denominator = conductor["metre"]
    origin = conductor["bar_start"] % (4 * numerator / denominator)
    return select_keys(conductor, keys) | {
        "metre": tag_row("metre", _METRE_KEYS, conductor["metre"]),
        "phrase": _migrate_phrase([*phrase_fields, spans], origin),
        "next_phrase": _migrate_phrase([*upcoming, []], origin) if upcoming else None,
        "origin": origin,
        "restart_origin": False,
        "arrangement_origin": 0.0,
        "piece_bars": 0,
        "pending_cue": None,
        "active_cue": None,
        "is_section_new": False,
        "ending_bar": None,
        "fill_start": -1.0,
        "fill_end": -1.0,
        "chord": chord and _parse_chord_symbol(chord),
        "follower": _build_idle_follower(),
        "player_chord": None,
        "player_key": None,
        "chord_lock": {
            "history": [tag_row("pulse_chord", ("beat", "symbol"), row) for row in lock["past"]],
            "loop_beats": lock["loop"],
            "random_stream": lock["noise"],
        },
    }


def _migrate_played_step(row: list[Any]) -> dict[str, Any]:
    """Version 1 had one length, velocity factor and articulation for all the pitches of a step."""
    beat, pitches, key, chord, wait_beats, length, loudness, articulation, stress = row
    expression = {
        "length": length,
        "velocity_factor": loudness,
        "articulation": articulation,
        "onset_offset": 0.0,
        "detune": None,
    }
    fields = {
        "beat": beat,
        "notes": [tag_fields("step_note", {"pitch": pitch, **expression}) for pitch in pitches],
        "key": tag_row("key", _KEY_KEYS, key),
        "chord": tag_row("chord", _CHORD_KEYS, chord and [*chord, 0]),
        "wait_beats": wait_beats,
        "stress": stress,
    }
    return tag_fields("played_step", fields)


def _migrate_voice(voice: dict[str, Any]) -> dict[str, Any]:
    lock_keys = {
        "history_start_beat": "began",
        "loop_step_count": "notes_in_loop",
        "loop_beats": "loop",
        "random_stream": "noise",
    }
    monitor_keys = {
        "state": "state",
        "silent_beats": "silence",
        "window_pitches": "watched",
        "window_beats": "watched_beats",
    }
    history = [_migrate_played_step(row) for row in voice["lock"]["history"]]
    return select_keys(voice, {"next_beat": "due", "cursor_beat": "cursor", "latest_pitches": "last"}) | {
        "voltage_source": select_keys(voice["supply"], {"initial_surge": "gap", "step_time": "since"}),
        "lock": select_keys(voice["lock"], lock_keys) | {"history": history},
        "monitor": select_keys(voice["monitor"], monitor_keys),
    }


def _migrate_listener(listener: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept only the unfinished call, without velocities or the releases of earlier notes."""
    call, neutral_velocity = listener["call"], 80
    last_release = None if listener["held"] else listener["quiet_from"]
    releases = [*(beat for beat, _ in call[1:]), last_release]
    notes = [
        tag_fields(
            "heard_note",
            {"onset": beat, "played_onset": beat, "pitch": pitch, "velocity": neutral_velocity}
            | {"release": release, "end": release, "is_melody": True, "is_accompaniment": False},
        )
        for (beat, pitch), release in zip(call, releases, strict=False)
    ]
    hands = dict.fromkeys(("melody_velocity", "accompaniment_pitch", "onset_beat"), 0.0)
    return {
        "log": {"notes": notes, "pending": [], "is_pedal_down": False, "has_note_offs": listener["releases"]},
        "hands": hands | dict.fromkeys(("melody_pitch", "accompaniment_beat")),
        "calls": {
            "start_beat": call[0][0] if call else None,
            "response_end_beat": listener["turn_ends"],
            "swing": None,
            "velocity": 84.0,
        },
        "balance": {"gain": 1.0, "energy_factor": 1.0, "register": [], "is_player_comping": False},
        "strokes": [],
        "accompanying_sources": [],
        "is_active": bool(call),
        "announced_chord": None,
    }
