import errno
import os
import subprocess
import sys
import time

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError
from oscmem.instrument import snapshots
from oscmem.runtime.paths import list_preset_names
from oscmem.storage import archive
from tests.support import select_notes


@pytest.fixture(autouse=True)
def use_temporary_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path / "data"))


def play_notes(instrument, bars=8):
    start = instrument.time
    return [(round(note.time - start, 6), *note[1:5]) for note in select_notes(instrument.take(bars=bars))]


@pytest.mark.parametrize("preset", list_preset_names())
def test_recall_continues_identically(preset):
    instrument = Instrument(preset)
    instrument.take(bars=5)
    for command in (("voltage", 0.8), ("lock", 0.3), ("listen", 64, 90), ("reward",), ("kick", 0.5)):
        instrument.send(*command)
    instrument.advance(instrument.time + 0.37)
    instrument.send("save", "verse")
    expected = play_notes(instrument, 12)
    recalled = Instrument("gale")
    recalled.send("recall", "verse")
    assert len(expected) > 10 and play_notes(recalled, 12) == expected
    assert recalled.get("voltage") == 0.8


def test_snapshot_restores_seeds_in_new_process(tmp_path):
    seed = tmp_path / "tune.txt"
    seed.write_text("D4 F#4 A4 B4 A4 G4 E4 C#4 D4 A4 F#4 D4")
    instrument = Instrument("solo", [seed])
    instrument.take(bars=3)
    instrument.send("save", 1.0)
    seed.unlink()
    instrument.send("model", "gale")  # It has to learn from the stored seeds.
    script = "import oscmem; i = oscmem.Instrument('gale'); i.send('recall', 1); i.send('model', 'gale');"
    script += "print([e.pitch for e in i.take(bars=8) if type(e) is oscmem.Note])"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.strip() == str([note.pitch for note in select_notes(instrument.take(bars=8))])


def test_save_keeps_backup_of_replaced_snapshot():
    instrument = Instrument("gale")
    for tempo in (90, 150):
        instrument.send("tempo", tempo)
        instrument.send("save", "a")
    instrument.send("recall", "a.previous")
    assert instrument.get("tempo") == 90


def read_saved_tempo(name):
    return snapshots.read_snapshot(name)["state"]["engine"]["settings"]["shared"]["tempo"]


def test_repeated_save_does_not_destroy_backup(monkeypatch):
    instrument, name = Instrument("gale"), "a" * 64
    instrument.send("junction", "pitch", 60, 62, 0)
    for tempo in (90, 150, 150, 150):
        instrument.send("tempo", tempo)
        instrument.take(bars=1)
        instrument.send("save", name)
    assert read_saved_tempo(f"{name}.previous") == 90
    instrument.send("tempo", 70)
    instrument.send("save", name)
    assert [read_saved_tempo(name + suffix) for suffix in ("", ".previous", ".previous-2")] == [70, 150, 90]
    monkeypatch.setattr(snapshots, "REPEAT_SECONDS", 0)
    instrument.send("save", name)
    instrument.send("recall", f"{name}.previous")
    assert instrument.get("tempo") == 70


def test_repeated_capture_does_not_destroy_backup():
    instrument, contents = Instrument("gale"), []
    for _ in range(3):
        instrument.take(bars=1)
        instrument.send("capture", "a")
        contents.append(snapshots.get_capture_paths("a")[0].read_bytes())
    assert snapshots.get_capture_paths("a.previous")[0].read_bytes() == contents[0] != contents[1]


def test_recall_restores_preset_name_and_morph_target():
    saved, instrument = Instrument("gale"), Instrument("solo")
    saved.send("seed/morph", "C4 E4 G4")
    saved.send("save", "a")
    instrument.send("recall", "a")
    assert (instrument.performance.preset_name, instrument.engine.memory.morph_style.name) == (
        "gale",
        "notes",
    )


@pytest.mark.parametrize("name", ["../a", "/tmp/a", "a/b", "a\\b", "", ".hidden", "con", "a" * 65, "a\0"])
def test_save_rejects_unsafe_name(name, tmp_path):
    with pytest.raises(OscmemError, match="plain name"):
        Instrument("gale").send("save", name)
    assert not list(tmp_path.rglob("*"))


def test_full_disk_leaves_existing_snapshot_intact(monkeypatch):
    instrument = Instrument("gale", tempo=90)
    instrument.send("save", "a")
    before = snapshots.get_snapshot_path("a").read_bytes()

    def fail_with_full_disk(tree, file, compression):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(archive, "pack_tree", fail_with_full_disk)
    with pytest.raises(OscmemError, match="No space"):
        instrument.send("save", "a")
    assert [path.read_bytes() for path in snapshots.get_snapshot_path("a").parent.iterdir()] == [before]


def test_kill_during_save_leaves_complete_snapshots():
    script = """if True:
        import itertools, numpy
        from oscmem.instrument import snapshots
        for count in itertools.count():
            snapshots.write_snapshot("a", {"count": count, "bulk": numpy.full(500_000, count)})
            print(flush=True)
    """
    for delay_seconds in (0.003, 0.011):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline(), saver.stdout.readline()
            time.sleep(delay_seconds)
            saver.kill()
        for name in ("a", "a.previous"):
            snapshot = snapshots.read_snapshot(name)
            assert set(snapshot["bulk"]) == {snapshot["count"]}


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_corrupted_archive_is_rejected_or_reads_identically(
    tmp_path_factory, position, bit_mask, is_truncated
):
    path = tmp_path_factory.getbasetemp() / "damaged.oscmem"
    tree = {"state": {"beat": 1.5, "noise": np.arange(4)}, "counts": np.linspace(0, 1, 50).reshape(5, 10)}
    archive.write_tree(path, tree, "snapshot", 1)
    data = bytearray(path.read_bytes())
    data[int(position * len(data))] ^= bit_mask
    path.write_bytes(data[: int(position * len(data))] if is_truncated else data)
    try:
        assert repr(archive.read_tree(path, "snapshot", 1)) == repr(tree)
    except OscmemError as error:
        assert "damaged.oscmem" in str(error)


def test_failed_recall_changes_nothing_and_suggests_backup():
    instrument, untouched = Instrument("gale"), Instrument("gale")
    instrument.send("save", "a"), instrument.send("save", "a")
    snapshots.get_snapshot_path("a").write_bytes(b"rubbish")
    with pytest.raises(OscmemError, match=r"damaged.*a\.previous"):
        instrument.send("recall", "a")
    snapshot = instrument.performance.create_snapshot()
    del snapshot["state"]["engine"]["memory"]
    snapshots.write_snapshot("b", snapshot)
    with pytest.raises(OscmemError, match="cannot be played"):
        instrument.send("recall", "b")
    archive.write_tree(snapshots.get_snapshot_path("c"), snapshot, "snapshot", 99)
    with pytest.raises(OscmemError, match="version 99"):
        instrument.send("recall", "c")
    assert play_notes(instrument) == play_notes(untouched)


def test_capture_writes_last_ten_minutes_as_midi():
    instrument = Instrument("gale")
    with pytest.raises(OscmemError, match="nothing has been played"):
        instrument.send("capture")
    instrument.send("start")
    notes = select_notes(instrument.advance(700))
    file = mido.MidiFile(instrument.send("capture", "take one"))
    written = [message.note for message in file if message.type == "note_on" and message.velocity]
    assert written == [note.pitch for note in notes[-len(written) :]]
    assert 595 < file.length < 610
