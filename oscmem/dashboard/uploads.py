"""Seeds the server from uploaded files, which stay in a temporary directory until it has read them."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import BodyPartReader, web

from oscmem.dashboard.connection import AsyncServerConnection
from oscmem.errors import OscmemError
from oscmem.instrument.snapshots import is_letter_mark

MAX_UPLOAD_BYTES = 32 * 2**20
MAX_UPLOAD_FILES = 1000
_MAX_LISTED_FILES = 8
"""A larger upload is seeded as a directory, so that the command fits in a datagram."""
_MAX_FILE_NAME_LENGTH = 60
_DEFAULT_FILE_NAME = "tune"


async def seed_from_upload(request: web.Request, connection: AsyncServerConnection) -> dict[str, Any]:
    """Send the valid files of the multipart `request` to `/seed`.

    Returns `files`, the report on each file, and the server's text as `done` or `error`.
    """
    if request.content_type != "multipart/form-data" or request.content_length is None:
        raise web.HTTPBadRequest(text="expected multipart/form-data with a Content-Length")
    if request.content_length > MAX_UPLOAD_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_UPLOAD_BYTES, request.content_length)
    with TemporaryDirectory(prefix="oscmem-") as temporary_directory:
        directory = Path(temporary_directory, "dropped")

        def remove_directories(text: str) -> str:
            return text.replace(f"{directory}{os.sep}", "").replace(f"{temporary_directory}{os.sep}", "")

        try:
            paths = await _save_uploaded_files(request, directory)
            files = [
                file | {"text": remove_directories(file["text"])} for file in await _check_files(directory)
            ]
            skipped_files = [file for file in files if not file["is_read"]]
            if len(skipped_files) == len(files):
                return {"files": files, "error": f"{files[0]['name']}: {files[0]['text']}"}
            for file in skipped_files:
                (directory / file["name"]).unlink()
            paths = [path for path in paths if path.exists()]
            seed_paths = paths if len(paths) <= _MAX_LISTED_FILES else [directory]
            text = await connection.run_command("seed", *map(str, seed_paths))
            return {"files": files, "done": remove_directories(text)}
        except (OscmemError, OSError, ValueError) as error:
            raise OscmemError(remove_directories(str(error))) from error


async def _check_files(directory: Path) -> list[dict[str, Any]]:
    """Return the output of `seed_report` for `directory`."""
    command = sys.executable, "-m", "oscmem.dashboard.seed_report", str(directory), str(_MAX_LISTED_FILES)
    process = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    output, error_output = await process.communicate()
    if process.returncode:
        cause = error_output.decode(errors="replace").strip().rpartition("\n")[2]
        raise OscmemError(f"reading the files failed unexpectedly ({cause})")
    files: list[dict[str, Any]] = json.loads(output)
    return files


async def _save_uploaded_files(request: web.Request, directory: Path) -> list[Path]:
    """Create `directory` and write each part of `request` to it. A repeated name gets a numeric suffix."""
    directory.mkdir()
    paths: list[Path] = []
    async for part in await request.multipart():
        if len(paths) == MAX_UPLOAD_FILES:
            raise OscmemError(
                f"drop at most {MAX_UPLOAD_FILES} files, or send their directory to /oscmem/seed"
            )
        if not isinstance(part, BodyPartReader):
            raise OscmemError("nested multipart forms are not supported; send one part for each file")
        path = directory / _sanitise_file_name(part.filename or "")
        paths.append(path.with_stem(f"{path.stem} {len(paths)}") if path.exists() else path)
        with paths[-1].open("wb") as file:
            while chunk := await part.read_chunk():
                file.write(chunk)
    if not paths:
        raise OscmemError("the upload has no files; drop MIDI, ABC or MusicXML files")
    return paths


def _sanitise_file_name(name: str) -> str:
    """Replace the characters that some file system rejects. The result becomes the style's name."""
    name = re.sub(r"[^\w .,()'&+-]", lambda match: match[0] if is_letter_mark(match[0]) else "_", name)
    return name[-_MAX_FILE_NAME_LENGTH:].strip(" .") or _DEFAULT_FILE_NAME
