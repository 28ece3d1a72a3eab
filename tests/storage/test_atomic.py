"""Atomic writes: the input guard, backups, locked destinations and stale temporary files."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oscmem import OscmemError
from oscmem.storage import atomic
from oscmem.storage.atomic import create_backup, write_atomically


def write_text(path, text, **options):
    with write_atomically(path, **options) as temporary_path:
        temporary_path.write_text(text)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("name", ["tune.mid", "./tune.mid#2", "~/tune.mid", "~/tune.mid#Lead", "hard_link"])
def test_input_is_never_replaced(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    path = tmp_path / "tune.mid"
    path.write_text("seed")
    os.link(path, "hard_link")
    with pytest.raises(OscmemError, match="also an input"):
        write_text(path, "output", inputs=["missing.mid", name])
    assert path.read_text() == "seed"


def test_backups_accumulate_without_duplicates(tmp_path):
    path = tmp_path / "a.lstm"
    assert create_backup(path) is None
    for text in ("first", "first", "second"):
        path.write_text(text)
        create_backup(path)
    expected = {"a.lstm": "second", "a.previous.lstm": "first", "a.previous-2.lstm": "second"}
    assert read_directory(tmp_path) == expected


def test_locked_destination_keeps_new_file_under_another_name(tmp_path, monkeypatch):
    path, original_replace = tmp_path / "a.wav", Path.replace
    path.write_text("old")

    def replace_unless_locked(source, destination):
        if destination == path:
            raise PermissionError(errno.EACCES, "Access is denied")
        return original_replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    for text in ("first", "second"):
        with pytest.raises(OscmemError, match=r"open in another program; wrote .*a\.new"):
            write_text(path, text)
    assert read_directory(tmp_path) == {"a.wav": "old", "a.new.wav": "first", "a.new-2.wav": "second"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX process lookup")
def test_temporary_file_is_removed_only_after_its_process_dies(tmp_path):
    script = f"""if True:
        import pathlib, sys
        from {atomic.__name__} import {write_atomically.__name__} as write
        with write(pathlib.Path(sys.argv[1])) as path:
            path.write_text("half")
            print(flush=True)
            sys.stdin.read()
    """
    command = [sys.executable, "-c", script, tmp_path / "a.mid"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_text(tmp_path / "b.mid", "whole")
        assert sorted(read_directory(tmp_path).values()) == ["half", "whole"]
        writer.kill()
    write_text(tmp_path / "b.mid", "whole")
    assert read_directory(tmp_path) == {"b.mid": "whole"}


def test_old_temporary_file_is_removed_and_user_files_stay(tmp_path):
    for name in (".0123abcd.part.oscmem", "song.part.mid"):
        (tmp_path / name).write_text("old")
        os.utime(tmp_path / name, (0, 0))
    write_text(tmp_path / "b.mid", "whole")
    assert read_directory(tmp_path) == {"song.part.mid": "old", "b.mid": "whole"}
