"""Version 1 snapshots continue with the notes that the release which wrote them plays.

Each `snapshots_v1/NAME.oscmem` was saved by release 0.2.0. `NAME.tsv` holds the notes that the same
release played after recalling it. Neither is ever regenerated.
"""

import shutil
from pathlib import Path

import pytest

from oscmem import Instrument
from oscmem.instrument import snapshots
from oscmem.storage.archive import read_tree
from tests.support import select_notes

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots_v1")
BAR_COUNT = 24


def format_note(note):
    return (
        f"{note.voice}\t{note.beat:.4f}\t{note.pitch:g}\t{note.velocity}\t"
        f"{note.length:.4f}\t{note.time:.4f}\t{note.duration:.4f}"
    )


@pytest.mark.parametrize("is_saved_again", [False, True], ids=["migrated", "resaved"])
@pytest.mark.parametrize("name", sorted(path.stem for path in SNAPSHOT_DIRECTORY.glob("*.oscmem")))
def test_snapshot_continues_with_released_notes(name, is_saved_again, tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    snapshots.get_snapshot_path(name).parent.mkdir()
    shutil.copy(SNAPSHOT_DIRECTORY / f"{name}.oscmem", snapshots.get_snapshot_path(name))
    instrument = Instrument("gale")
    instrument.send("recall", name)
    if is_saved_again:
        instrument.send("save", name)
        instrument = Instrument("gale")
        instrument.send("recall", name)
    events = instrument.take(bars=BAR_COUNT)
    expected_rows = (SNAPSHOT_DIRECTORY / f"{name}.tsv").read_text().splitlines()[1:]
    for voice in range(1, instrument.get("voices") + 1):
        expected = [row for row in expected_rows if row.startswith(f"{voice}\t")]
        actual = [format_note(note) for note in select_notes(events, voice)]
        model, role, lock = (instrument.get(f"voice/{voice}/{name}") for name in ("model", "role", "lock"))
        if role == "melody" or lock == 1:
            if (
                model == "memristor" and lock < 1
            ):  # Its weights have changed, so only the next onsets are equal.
                actual, expected = ([row.split()[1] for row in rows[:3]] for rows in (actual, expected))
            assert actual == expected, f"voice {voice}"
        else:  # The accompaniment is now learned, so only a locked loop of it keeps its notes.
            assert actual, f"voice {voice}"


def test_snapshot_keeps_the_plastic_charge_of_melody_and_chords(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    snapshots.get_snapshot_path("band").parent.mkdir()
    path = shutil.copy(SNAPSHOT_DIRECTORY / "band.oscmem", snapshots.get_snapshot_path("band"))
    released = read_tree(path, snapshots.SNAPSHOT_KIND, 1)
    _, harmony, *models = released["state"]["engine"]["memory"]["state"]
    melody_charges = models[released["recipe"]["models"].index("memristor")]["parts"][0]["voices"]["plastic"]
    instrument = Instrument("gale")
    instrument.send("recall", "band")
    memory = instrument.engine.memory
    assert melody_charges.any() and harmony["wear"].any()
    assert (memory.models["memristor"].voices[0].network.plastic["charges"] == melody_charges).all()
    assert (memory.harmony.plastic_charges == harmony["wear"][-1]).all()
