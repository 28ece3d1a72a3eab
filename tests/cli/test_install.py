"""`oscmem install`, and the checks of `oscmem doctor` that concern it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from oscmem.cli import doctor, hosts
from oscmem.cli.install import command
from oscmem.errors import OscmemError
from oscmem.runtime.paths import PATCHES_DIRECTORY
from tests.hosts.processes import HEADLESS_PD_OPTIONS
from tests.manual import TEXTS, get_code_spans
from tests.support import find_free_port, require_programs, run_oscmem


@pytest.fixture
def client_source(tmp_path, monkeypatch):
    """The source directory of a four-file client, which a test edits to simulate a new version."""
    monkeypatch.setattr(hosts, "PATCHES_DIRECTORY", tmp_path / "patches")
    (tmp_path / "patches/pd").mkdir(parents=True)
    for name in "abcd":
        (tmp_path / "patches/pd" / name).write_text("first")
    return tmp_path / "patches/pd"


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if path.name != hosts.MANIFEST_NAME}


@pytest.mark.parametrize("host", hosts.HOST_NAMES)
def test_install_copies_every_file_and_is_idempotent(tmp_path, host):
    directory = tmp_path / "my pätches"
    first_output, second_output = (
        CliRunner().invoke(command, [host, "--to", str(directory)]).output for _ in range(2)
    )
    assert first_output.startswith("Installed") and second_output.startswith("Nothing to replace")
    for path in filter(Path.is_file, (PATCHES_DIRECTORY / host).rglob("*")):
        assert (directory / path.relative_to(PATCHES_DIRECTORY / host)).read_bytes() == path.read_bytes()


def test_update_replaces_and_removes_only_unedited_files(client_source, tmp_path):
    directory = tmp_path / "to"
    hosts.install_client("pd", directory)
    for name in ("b", "d", "own"):
        (directory / name).write_text("mine")
    for name in "ab":
        (client_source / name).write_text("second")
    for name in "cd":
        (client_source / name).unlink()
    for _ in range(2):
        assert hosts.install_client("pd", directory).kept == [directory / "b"]
        assert read_directory(directory) == {
            "a": "second",
            "b": "mine",
            "b.new": "second",
            "d": "mine",
            "own": "mine",
        }


@pytest.mark.parametrize("manifest_text", ["", "[1]", '{"version": 1, "hosts": {"pd": 3}}', '{"version": 2}'])
def test_corrupt_manifest_prevents_overwriting(client_source, tmp_path, manifest_text):
    hosts.install_client("pd", tmp_path / "to")
    (tmp_path / "to" / hosts.MANIFEST_NAME).write_text(manifest_text)
    (client_source / "a").write_text("second")
    assert hosts.install_client("pd", tmp_path / "to").written == []


def test_manifest_entry_outside_directory_is_not_deleted(client_source, tmp_path):
    hosts.install_client("pd", tmp_path / "to")
    manifest = json.loads((tmp_path / "to" / hosts.MANIFEST_NAME).read_text())
    manifest["hosts"]["pd"]["../outside"] = manifest["hosts"]["pd"]["a"]
    (tmp_path / "to" / hosts.MANIFEST_NAME).write_text(json.dumps(manifest))
    (tmp_path / "outside").write_text("first")
    hosts.install_client("pd", tmp_path / "to")
    assert (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    ("platform", "host", "expected"),
    [
        ("linux", "pd", ".local/lib/pd/extra/oscmem"),
        ("linux", "supercollider", ".local/share/SuperCollider/Extensions/OscMem"),
        ("darwin", "pd", "Library/Pd/oscmem"),
        ("darwin", "supercollider", "Library/Application Support/SuperCollider/Extensions/OscMem"),
        ("darwin", "max", "Documents/Max 8/Packages/oscmem"),
        ("win32", "pd", "Roaming/Pd/oscmem"),
        ("win32", "supercollider", "Local/SuperCollider/Extensions/OscMem"),
        ("win32", "max", "Documents/Max 8/Packages/oscmem"),
    ],
)
def test_install_directory_for_each_host_and_platform(tmp_path, monkeypatch, platform, host, expected):
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    for name, directory in {"HOME": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}.items():
        monkeypatch.setenv(name, str(tmp_path / directory))
    monkeypatch.setattr(hosts.platformdirs, "user_documents_dir", lambda: str(tmp_path / "Documents"))
    (tmp_path / "Documents/Max 8").mkdir(parents=True)
    assert hosts.list_install_directories(host, platform) == [tmp_path / expected]


def test_max_package_is_installed_for_every_supported_version(tmp_path, monkeypatch):
    monkeypatch.setattr(hosts.platformdirs, "user_documents_dir", lambda: str(tmp_path))
    assert hosts.list_install_directories("max", "darwin") == [tmp_path / "Max 9/Packages/oscmem"]
    for name in ("Max 7", "Max 8", "Max 9", "Max 10", "Max for Live Devices"):
        (tmp_path / name).mkdir()
    directories = hosts.list_install_directories("max", "darwin")
    monkeypatch.setattr(hosts, "list_install_directories", lambda host: directories)
    assert CliRunner().invoke(command, ["max"]).output.count("Installed") == 3
    assert {path.parents[1].name for path in tmp_path.glob("*/Packages/oscmem")} == {
        "Max 8",
        "Max 9",
        "Max 10",
    }


def test_doctor_reports_missing_current_and_outdated_client(client_source, tmp_path, monkeypatch):
    monkeypatch.setattr(hosts, "list_install_directories", lambda host: [tmp_path / host])
    monkeypatch.setattr(doctor.shutil, "which", lambda name, **_: name if name == "pd" else None)
    remedies = []
    for step in (
        lambda: None,
        lambda: hosts.install_client("pd", tmp_path / "pd"),
        lambda: (tmp_path / "pd/a").write_text("mine"),
        lambda: (client_source / "b").write_text("second"),
    ):
        step()
        remedies.append(next(doctor.check_hosts()).remedy.removeprefix("`oscmem install pd` "))
    assert remedies == ["adds the client", "", "", "updates it"]


@pytest.mark.parametrize("is_refused", [False, True])
def test_doctor_reports_priority_only_if_refused(monkeypatch, is_refused):
    monkeypatch.setattr(doctor.priorities, "is_priority_refused", lambda: is_refused)
    assert ["rtprio" in remedy for _, _, remedy in doctor.check_priority()] == [True] * is_refused


def test_install_errors_include_remedy(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OscmemError, match="another"):
        hosts.install_client("pd", tmp_path / "file/inside")
    with pytest.raises(OscmemError, match="--to"):
        hosts.list_install_directories("max", "linux")


def test_pd_finds_installed_objects_on_default_search_path(tmp_path):
    require_programs("pd")
    environment = os.environ | {"HOME": str(tmp_path)}
    assert run_oscmem("install", "pd", env=environment).returncode == 0
    # In the guide's order, so that the plain names follow its [declare]. No loadbang, so nothing is sent.
    objects = [
        span[1:-1] for span in get_code_spans(TEXTS["pd"]) if re.fullmatch(r"\[(oscmem|declare).*\]", span)
    ]
    assert {"oscmem", "oscmem/oscmem-panel", "oscmem-synth~"} <= set(objects)
    objects = [re.sub(r" [\d. ]+", f" {find_free_port()} 127.0.0.1", text) for text in objects]
    (tmp_path / "song.pd").write_text(
        "#N canvas 0 0 9 9 12;\n"
        + "".join(f"#X {'obj 0 0 ' * ('declare' not in text)}{text};\n" for text in objects)
    )
    options = [*HEADLESS_PD_OPTIONS, "-nosound", "-nrt", "-noloadbang", "-send", "pd quit"]
    process = subprocess.run(
        ["pd", *options, tmp_path / "song.pd"], env=environment, capture_output=True, text=True
    )
    assert re.sub(r"sigmund~ version .*\n", "", process.stderr) == ""
