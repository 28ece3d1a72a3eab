"""Prints, as JSON, whether each file of a directory is a valid seed, and its parts.

Arguments: the directory, and the number of files above which it is seeded as a whole.
It runs as a child of the dashboard process, because the analysis imports numba.
"""

import json
import sys
from pathlib import Path
from typing import Any

from oscmem.errors import OscmemError
from oscmem.files import formats, read_seeds
from oscmem.music import Melody


def describe_file(path: Path, is_directory_seed: bool) -> dict[str, Any]:
    """Return `{name, is_read, text}`, where `text` is the file's parts or the reason for skipping it.

    With `is_directory_seed`, a file must also be one that the search of a directory finds.
    """
    warnings: list[str] = []
    try:
        melodies = read_seeds([path], warnings.append)
        if is_directory_seed and not formats.is_seed_file(path):
            raise OscmemError(f"not a seed file; expected one of {' '.join(formats.SEED_EXTENSIONS)}")
    except OscmemError as error:
        return {"name": path.name, "is_read": False, "text": str(error).removeprefix(f"{path}: ")}
    return {"name": path.name, "is_read": True, "text": "; ".join([_describe_parts(melodies), *warnings])}


def _describe_parts(melodies: list[Melody]) -> str:
    if len(melodies) > 1:
        return f"{len(melodies)} tunes"
    names_by_role: dict[str, list[str]] = {}
    for part in melodies[0].score.parts if melodies[0].score else ():
        names = names_by_role.setdefault(part.role, [])
        if part.name.lower() not in ("", part.role):
            names.append(part.name.removeprefix(f"{part.role}: "))
    texts = [f"{role} ({', '.join(names)})" if names else role for role, names in names_by_role.items()]
    return ", ".join(texts) or ("melody" if len(melodies[0]) else "chords")


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).iterdir())
    print(json.dumps([describe_file(path, len(paths) > int(sys.argv[2])) for path in paths]))
