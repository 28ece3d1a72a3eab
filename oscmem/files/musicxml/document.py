"""Loading of a MusicXML file as an element tree, and access to its numbers and pitches."""

import io
import re
import zipfile
import zlib
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers import expat

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.text import decode_text
from oscmem.music.pitch import split_note_name
from oscmem.storage.archive import BOUNDED_COMPRESSION_METHODS

_CONTAINER_NAME = "META-INF/container.xml"
_MAX_NUMBER = 1e12
"""Sums and products of numbers up to this magnitude cannot overflow."""


def load_document(data: bytes) -> Element:
    """Return the root element of a plain or compressed score."""
    root = _parse_xml(_extract_score(data) if data.startswith(b"PK") else data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise OscmemError("this XML is not a MusicXML score; export it again as MusicXML")
    return root


def read_number(element: Element, path: str, default: float = 0.0) -> float:
    """Return the number at `path`, or `default` if it is absent. Raise `ValueError` if it is invalid."""
    value = float((element.findtext(path) or "").strip() or default)
    if not abs(value) <= _MAX_NUMBER:
        raise ValueError(f"{path} is {value}")
    return value


def read_attribute(element: Element, name: str) -> float | None:
    """Return the attribute `name` if it is a valid number. An invalid playback hint is ignored."""
    try:
        value = float(element.get(name, ""))
    except ValueError:
        return None
    return value if abs(value) <= _MAX_NUMBER else None


def read_semitones(element: Element, prefix: str = "") -> int:
    """Return the semitones above C of the children `prefix + "step"` and `prefix + "alter"`."""
    letter = element.findtext(prefix + "step", "C").strip()
    return split_note_name(letter)[0] + round(read_number(element, prefix + "alter"))


def _extract_score(data: bytes) -> bytes:
    """Return the member that the container names, or else the first top-level XML file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if _CONTAINER_NAME in names:
                # A regular expression, because some editors leave "&" unescaped in the score's name.
                container = decode_text(_read_member(archive, _CONTAINER_NAME))
                match = re.search(r"""full-path=["']([^"]{1,300})["']""", container)
                if match and match[1] in names:
                    return _read_member(archive, match[1])
            xml_names = [name for name in names if re.fullmatch(r"[^/]+\.(music)?xml", name, re.IGNORECASE)]
            return _read_member(archive, xml_names[0])
    except zipfile.BadZipFile, zlib.error, EOFError, IndexError, RuntimeError, ValueError:
        raise OscmemError("the archive has no readable score; export it again as MusicXML") from None


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    info = archive.getinfo(name)
    limits.check_limit(info.file_size, limits.MAX_XML_BYTES, "bytes in an uncompressed score")
    if info.compress_type not in BOUNDED_COMPRESSION_METHODS:  # MusicXML allows no other.
        raise zipfile.BadZipFile(f"unsupported compression method {info.compress_type}")
    with archive.open(name) as file:
        return file.read(limits.MAX_XML_BYTES)


def _parse_xml(data: bytes) -> Element:
    """Refuse entity declarations, which MusicXML does not use and which can expand without limit."""

    def refuse_entity(*declaration: object) -> None:
        raise OscmemError("declares XML entities, which MusicXML does not use; export it again")

    limits.check_limit(data.count(b"<"), limits.MAX_XML_TAGS, "XML tags in a score")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(data.lstrip(), True)
        return builder.close()
    except (expat.ExpatError, ParseError, LookupError, ValueError) as error:
        raise OscmemError(f"not well-formed XML ({error}); export it again as MusicXML") from None
