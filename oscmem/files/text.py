"""Size-limited reading of files, as bytes or as text."""

import json
import stat
from pathlib import Path

from oscmem.errors import OscmemError


def read_bytes(path: Path | str, max_bytes: int) -> bytes:
    """Read a whole file. Raise `OscmemError` unless it is readable, regular and at most `max_bytes` long."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise OscmemError(f"{path}: not a regular file; name a file")
        if status.st_size > max_bytes:
            raise OscmemError(f"{path}: larger than the limit of {max_bytes >> 20} MB; use a smaller file")
        return Path(path).read_bytes()
    except OSError as error:
        raise OscmemError(f"{path}: {error.strerror}; check the path and its permissions") from None
    except ValueError:  # A NUL or a lone surrogate.
        raise OscmemError(f"{str(path)!r} is not a valid path") from None


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Invalid bytes become U+FFFD."""
    return data.decode(json.detect_encoding(data), errors="replace")


def read_text(path: Path | str, max_bytes: int) -> str:
    return decode_text(read_bytes(path, max_bytes))
