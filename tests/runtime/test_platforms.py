"""Behaviour for Windows and macOS, against fakes of their interfaces."""

import ctypes
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from oscmem import OscmemError
from oscmem.instrument.seeding import FileAccess, parse_seed_arguments
from oscmem.runtime import paths, priorities


def test_windows_gets_timer_request_and_power_throttling_opt_out(monkeypatch):
    monkeypatch.setattr(priorities, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "windll", libraries := Mock(), raising=False)
    priorities.request_precise_timers()
    libraries.winmm.timeBeginPeriod.assert_called_once_with(1)
    process, information_class, state, size = libraries.kernel32.SetProcessInformation.call_args.args
    assert process.value == ctypes.c_void_p(-1).value
    assert (information_class, list(state), size) == (4, [1, 5, 0], 12)


def test_max_volume_paths_are_converted(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "VOLUMES_DIRECTORY", tmp_path)
    (tmp_path / "My Disk").mkdir()
    tune = str(shutil.copy(paths.STYLES_DIRECTORY / "folk.abc", tmp_path / "My Disk/a tune.abc"))
    for args, expected in [
        (["My Disk:/a tune.abc"], [tune]),
        (["My", "Disk:/a", "tune.abc"], [tune]),
        ([f"Macintosh HD:{tune}"], [tune]),
        (["jazz", "My Disk:/a tune.abc"], ["jazz", tune]),
        (["C:/tunes/a.abc"], ["C:/tunes/a.abc"]),
    ]:
        assert parse_seed_arguments(args, False, FileAccess()) == expected
    with pytest.raises(OscmemError, match="another machine"):
        parse_seed_arguments([f"Macintosh HD:{tune}"], False, FileAccess(str(tmp_path / "library"), True))
