import pytest

from oscmem import Instrument, OscmemError, melody_from_notes
from oscmem.instrument.seeding import FileAccess
from oscmem.osc.protocol import parse_command
from tests.support import select_notes


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library").mkdir()
    for name in ("library/shared.txt", "private.txt"):
        (tmp_path / name).write_text("C4 E4 G4")
    (tmp_path / "private.yaml").write_text("tempo: 90")
    return tmp_path / "library"


def run_remote_command(library, path, *args):
    access = FileAccess(library and str(library), is_remote=True)
    return Instrument("gale").create_job(parse_command(path, args), access).run().text


def test_remote_sender_may_name_bundled_and_library_files(library):
    assert "folk" in run_remote_command(None, "seed", "folk")
    assert "shared.txt" in run_remote_command(library, "seed", "shared.txt")
    assert run_remote_command(None, "preset", "gale") == "gale"


@pytest.mark.parametrize("path", ["seed", "seed/add", "seed/morph", "preset"])
def test_remote_sender_may_not_name_other_files(library, path):
    private = library.parent / ("private.yaml" if path == "preset" else "private.txt")
    (library / "link.txt").symlink_to(private)
    for name in (
        str(private),
        f"../{private.name}",
        "link.txt",
        "..",
        "..#1",
        "link.txt#1",
        f"{private}#1",
        "../missing.mid",
    ):
        with pytest.raises(OscmemError, match="another machine"):
            run_remote_command(library, path, name)
    with pytest.raises(OscmemError, match="another machine"):
        run_remote_command(None, path, str(library / "shared.txt"))


def test_send_accepts_melodies_and_note_lists():
    instrument = Instrument("gale")
    for command in (("/oscmem/seed", melody_from_notes("C4 E4 G4")), ("seed/notes", [60, 1, 64, 1, 67, 1])):
        instrument.send(*command)
        notes = select_notes(instrument.take(notes=9))
        assert {(note.pitch, note.length) for note in notes} == {(60, 1), (64, 1), (67, 1)}


@pytest.mark.parametrize("path", ["seed", "seed/add", "seed/morph"])
def test_path_split_at_a_number_is_rejoined(tmp_path, path):
    (tmp_path / "take 2 b.txt").write_text("C4 E4 G4")
    assert "take 2 b.txt" in Instrument("gale").send(path, str(tmp_path / "take"), 2.0, "b.txt")
