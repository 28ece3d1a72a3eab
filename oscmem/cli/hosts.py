"""Installs the Pd, Max and SuperCollider clients in each host's search path.

A manifest of SHA-256 digests in the install directory distinguishes edited files from outdated ones.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

import platformdirs

from oscmem.errors import OscmemError
from oscmem.runtime.paths import PATCHES_DIRECTORY
from oscmem.storage.atomic import write_atomically

HOST_NAMES = ("pd", "max", "supercollider")
MANIFEST_NAME = ".oscmem-install.json"
MANIFEST_VERSION = 1
MIN_MAX_VERSION, DEFAULT_MAX_VERSION = 8, 9


class InstallResult(NamedTuple):
    written: list[Path]
    kept: list[Path]
    """Files that the user has edited. The new version of each is written as `NAME.new`."""


def list_install_directories(host: str, platform: str = sys.platform) -> list[Path]:
    """Return the client's directory inside the default user search path of `host` on `platform`.

    Max has one for each version found, because Live bundles its own version.
    """
    home = Path.home()
    if host == "max":
        if platform not in ("darwin", "win32"):
            raise OscmemError("Max runs only on macOS and Windows; specify a directory with --to")
        return [directory / "Packages" / "oscmem" for directory in _list_max_directories()]
    if platform == "win32":
        pd_directory, data_directory = Path(os.environ["APPDATA"]) / "Pd", Path(os.environ["LOCALAPPDATA"])
    elif platform == "darwin":
        pd_directory, data_directory = home / "Library/Pd", home / "Library/Application Support"
    else:
        pd_directory, data_directory = (
            home / ".local/lib/pd/extra",
            Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share"),
        )
    return [pd_directory / "oscmem" if host == "pd" else data_directory / "SuperCollider/Extensions/OscMem"]


def _list_max_directories() -> list[Path]:
    """Return the `Max N` directory of each supported version in Documents, or else the default version's."""
    documents_directory = Path(platformdirs.user_documents_dir())
    directories = [
        path
        for path in sorted(documents_directory.glob("Max */"))
        if (match := re.fullmatch(r"Max (\d+)", path.name)) and int(match[1]) >= MIN_MAX_VERSION
    ]
    return directories or [documents_directory / f"Max {DEFAULT_MAX_VERSION}"]


def install_client(host: str, directory: Path) -> InstallResult:
    """Copy the client of `host` to `directory`. Only unedited files are replaced or removed."""
    files = _read_client_files(host)
    result = InstallResult([], [])
    try:
        manifest = _read_manifest(directory)
        previous_digests = manifest.get(host, {})
        for name, content in files.items():
            path = directory / name
            current_digest = _hash_content(path.read_bytes()) if path.exists() else None
            if current_digest == _hash_content(content):
                continue
            if current_digest is None or current_digest == previous_digests.get(name):
                _write_atomically(path, content)
                result.written.append(path)
            else:
                _write_atomically(path.with_name(path.name + ".new"), content)
                result.kept.append(path)
        _remove_obsolete_files(
            directory, {name: digest for name, digest in previous_digests.items() if name not in files}
        )
        manifest[host] = _hash_files(files)
        _write_atomically(
            directory / MANIFEST_NAME, json.dumps({"version": MANIFEST_VERSION, "hosts": manifest}).encode()
        )
    except OSError as error:
        raise OscmemError(
            f"cannot install in {directory}: {error.strerror}; specify another directory with --to"
        ) from error
    return result


def _remove_obsolete_files(directory: Path, obsolete_digests: dict[str, str]) -> None:
    """Delete the unedited files of an earlier version. An obsolete class file would break sclang's compile.

    It walks `directory` instead of joining the manifest's names, so no path outside it is deleted.
    """
    for path in list(directory.rglob("*")) if obsolete_digests else ():
        name = path.relative_to(directory).as_posix()
        if name in obsolete_digests and _hash_content(path.read_bytes()) == obsolete_digests[name]:
            path.unlink()


def is_client_current(host: str, directory: Path) -> bool:
    """Return whether the last install in `directory` was of this version, ignoring later edits."""
    return _read_manifest(directory).get(host) == _hash_files(_read_client_files(host))


def _read_client_files(host: str) -> dict[str, bytes]:
    """Return contents by relative path. SuperCollider also gets the executable's path, for `boot`."""
    source_directory = PATCHES_DIRECTORY / host
    paths = sorted(filter(Path.is_file, source_directory.rglob("*")))
    files = {path.relative_to(source_directory).as_posix(): path.read_bytes() for path in paths}
    executable = shutil.which("oscmem", path=sysconfig.get_path("scripts"))
    if host == "supercollider" and executable:
        files["program.txt"] = os.fsencode(executable)
    return files


def _read_manifest(directory: Path) -> dict[str, dict[str, str]]:
    """Return digests by host and file name, or {} if unreadable: then all differing files are kept."""
    try:
        manifest = json.loads((directory / MANIFEST_NAME).read_bytes())
        hosts = manifest["hosts"] if manifest["version"] == MANIFEST_VERSION else {}
        return {host: dict(digests) for host, digests in hosts.items()}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return {}


def _hash_files(files: dict[str, bytes]) -> dict[str, str]:
    return {name: _hash_content(content) for name, content in files.items()}


def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_atomically(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
