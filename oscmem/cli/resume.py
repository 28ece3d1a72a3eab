"""`--resume`: restore the last autosave, then apply the explicit arguments on top of it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from oscmem.controls import CONTROLS
from oscmem.engine.style import Style
from oscmem.errors import OscmemError
from oscmem.files.seeds import resolve_seed
from oscmem.instrument import Instrument, snapshots
from oscmem.runtime.paths import list_seed_names
from oscmem.server.autosave import AUTOSAVE_PREFIX
from oscmem.storage.state import Tree


def resume_session(
    instrument: Instrument, port: int, arguments: Mapping[str, Any], warn: Callable[[str], None]
) -> None:
    """Restore an autosave into `instrument`, which was built from the command line's `arguments`.

    An argument that agrees with the saved state is not applied again, so repeating a command line with
    `--resume` keeps what the networks have learned.
    """
    requested_style = instrument.engine.memory.style
    snapshot = _restore_autosave(instrument, port, warn)
    if snapshot is None:
        return
    preset_path = str(instrument.preset.path)
    if "preset" in arguments and snapshot.get("preset", preset_path) != preset_path:
        _send_immediately(instrument, "preset", preset_path)
    if arguments.get("seeds") and not _has_same_corpus(instrument.engine.memory.style, requested_style):
        seeds = [_append_track(seed, arguments.get("track")) for seed in arguments["seeds"]]
        _send_immediately(instrument, "seed", *seeds)
    for name, value in arguments.items():
        if name in CONTROLS and instrument.get(name) != value:
            _send_immediately(instrument, name, value)


def _restore_autosave(instrument: Instrument, port: int, warn: Callable[[str], None]) -> Tree | None:
    """Restore this port's autosave, or else the newest of any port; if that is damaged, its backup."""
    names = [
        name
        for name in snapshots.list_snapshot_names()
        if name.startswith(AUTOSAVE_PREFIX) and "." not in name
    ]
    if not names:
        warn("there is nothing to resume; starting afresh")
        return None
    name = f"{AUTOSAVE_PREFIX}{port}" if f"{AUTOSAVE_PREFIX}{port}" in names else names[0]
    for candidate in (name, name + snapshots.BACKUP_SUFFIX):
        try:
            snapshot = snapshots.read_snapshot(candidate)
            instrument.restore_snapshot(snapshot)
            if candidate != name:  # Otherwise the launch would copy the damaged file over this backup.
                snapshots.copy_snapshot(candidate, name)
        except OscmemError as error:
            warn(str(error))
        else:
            warn(f"resumed from the snapshot {candidate}")
            return snapshot
    return None


def _has_same_corpus(first: Style, second: Style) -> bool:
    """The scores are compared in pairs, since a version 1 snapshot has none."""
    return all(np.array_equal(array, second.corpus[key]) for key, array in first.corpus.items()) and all(
        np.array_equal(score[key], other[key])
        for score, other in zip(first.scores, second.scores, strict=False)
        for key in ("notes", "chord_symbols")
    )


def _append_track(seed: str, track: str | None) -> str:
    """Return `seed#track`, unless the seed is bundled, is a trained model or names its own track."""
    if (
        track is None
        or seed.lower() in list_seed_names()
        or seed.lower().endswith(".lstm")
        or resolve_seed(seed)[1]
    ):
        return seed
    return f"{seed}#{track}"


def _send_immediately(instrument: Instrument, address: str, *arguments: Any) -> None:
    """Send a command that takes effect now, whatever the restored `quantise` setting is."""
    quantise = instrument.get("quantise")
    instrument.send("quantise", "now")
    instrument.send(address, *arguments)
    if address != "quantise" and instrument.get("quantise") == "now":
        instrument.send("quantise", quantise)
