"""Seed resolution: files, directories and style names."""

import os
import subprocess
import sys

import pytest

from oscmem.errors import OscmemError
from oscmem.files import limits, read_seeds
from oscmem.files.seeds import list_seed_files
from tests.files.builders import (
    OVERSIZED_FILE_BUILDERS,
    build_musicxml,
    build_xml_note,
    encode_midi,
    encode_track,
    write_and_read,
)

TWO_NOTE_MIDI = encode_midi(encode_track([(0, 1, 60), (1, 1, 64)]))


def test_directory_is_read_in_order_with_warnings_for_invalid_music(tmp_path):
    files = {
        "a.MID": TWO_NOTE_MIDI,
        "b/c/deep.Kar": TWO_NOTE_MIDI,
        "broken.mid": b"not MIDI",
        "d.txt": b"C4 E4 G4",
        "e.xml": build_musicxml({"Voice": [build_xml_note("C4")]}).encode(),
        "mistyped.txt": b"C4 E4 G44",
        "._a.MID": b"",
        ".git/x.mid": b"",
        "cover.jpg": b"",
        "README.txt": b"A set of tunes",
        "beats.txt": b"0.5 1\n1.0 2",
        "layout.xml": b"<window/>",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    warnings, progress_calls = [], []
    melodies = read_seeds([tmp_path], warnings.append, progress=lambda *call: progress_calls.append(call))
    assert [melody.title for melody in melodies] == ["a", "deep", "d", "Air"]
    assert len(warnings) == 2 and "broken.mid" in warnings[0] and "mistyped.txt" in warnings[1]
    assert progress_calls[-1] == (6, 6)
    listed_names = [path.name for path in list_seed_files(tmp_path)]
    assert listed_names == ["a.MID", "deep.Kar", "broken.mid", "d.txt", "e.xml", "mistyped.txt"]


def test_tilde_expands_to_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my tune.mid").write_bytes(TWO_NOTE_MIDI)
    assert len(read_seeds(["~/my tune.mid"])[0]) == 2


def test_hash_selects_track_unless_part_of_file_name(tmp_path):
    duet = encode_midi(encode_track([(0, 1, 72)], name="Oboe"), encode_track([(0, 1, 48)], 1, "Cello"))
    (path := tmp_path / "duet in F#.mid").write_bytes(duet)
    melodies = read_seeds([str(path), f"{path}#2", f"{path}#cello"])
    assert [melody.pitches[0] for melody in melodies] == [72, 48, 48]


def test_style_name_takes_precedence_over_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jazz").mkdir()
    (tmp_path / "jazz" / "mine.mid").write_bytes(TWO_NOTE_MIDI)
    assert {melody.source for melody in read_seeds(["Jazz"])} == {"jazz"}
    assert [melody.title for melody in read_seeds(["./jazz"])] == ["mine"]


@pytest.mark.parametrize(
    "statement",
    [
        "from oscmem.files import read_seeds; read_seeds(['jazz'])",
        "from oscmem.files import formats, limits; formats.SEED_EXTENSIONS, limits.MAX_FILE_BYTES",
    ],
    ids=["bundled style", "formats and limits"],
)
def test_numba_is_not_imported(statement):
    code = f"import sys; {statement}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mid", b"", "not a Standard MIDI File"),
        ("a.mid", encode_midi(b""), "no notes"),
        ("a.abc", b"CDEF", "no tune"),
        ("a.m4a", b"ftyp", "unsupported file type"),
    ],
)
def test_named_file_without_melody_raises(tmp_path, name, content, cause):
    with pytest.raises(OscmemError, match=f"{name}: .*{cause}"):
        write_and_read(tmp_path, name, content)


def test_missing_empty_or_irregular_path_raises(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    causes = {
        "jaz": "did you mean 'jazz'",
        "no/such.mid": "no such",
        tmp_path: "no melody",
        pipe: "not a regular",
    }
    for seed, cause in causes.items():
        with pytest.raises(OscmemError, match=cause):
            read_seeds([seed])


@pytest.mark.parametrize("name", OVERSIZED_FILE_BUILDERS)
def test_oversized_file_is_refused(tmp_path, name):
    with pytest.raises(OscmemError, match=r"the limit of|entities|out of range"):
        write_and_read(tmp_path, name, OVERSIZED_FILE_BUILDERS[name]())


def test_style_note_limit_is_enforced(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STYLE_NOTES", 100)
    with pytest.raises(OscmemError, match="100 notes in a style"):
        read_seeds(["jazz"])
