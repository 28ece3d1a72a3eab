"""Serialises a Patch in Pd's text format."""

import re
from collections.abc import Iterator

from tools.patch_generator.patch import Patch, PatchBox

FONT_SIZE = 12
CHARACTER_WIDTH_PX, LINE_HEIGHT_PX = 7, 16
RECORD_TYPES = {"object": "obj", "message": "msg", "comment": "text"}


def format_patch(patch: Patch) -> str:
    return "".join(f"{record};\n" for record in _format_canvas(patch, str(FONT_SIZE)))


def _escape_text(text: str) -> str:
    """Escape commas, semicolons and dollar signs, which Pd would otherwise interpret."""
    text = re.sub(r"(?<=\d)\.(?= |$)", r"\\.", text)  # Pd would parse `5.` as a float and drop the dot.
    return " ".join(re.sub(r"([,;])", r" \\\1 ", text).replace("$", r"\$").split())


def _format_canvas(patch: Patch, header_suffix: str) -> Iterator[str]:
    yield f"#N canvas 40 40 {patch.width} {patch.height} {header_suffix}"
    for box in patch.boxes:
        if box.text.startswith("declare "):
            yield f"#X {box.text}"
    for box in patch.boxes:
        yield from _format_box(box)
    for source, outlet, target, inlet in patch.cords:
        yield f"#X connect {patch.boxes.index(source)} {outlet} {patch.boxes.index(target)} {inlet}"
    if "graph_on_parent" in patch.attributes:
        x, y, width, height = patch.attributes["graph_on_parent"]
        yield f"#X coords 0 -1 1 1 {width} {height} 2 {x} {y}"


def _format_box(box: PatchBox) -> Iterator[str]:
    if box.subpatch:
        yield from _format_canvas(box.subpatch, f"{box.text.split()[1]} 0")
        yield f"#X restore {box.x} {box.y} {box.text}"
    else:
        width = f", f {box.width_chars}" if box.width_chars else ""
        yield f"#X {RECORD_TYPES.get(box.kind, box.kind)} {box.x} {box.y} {_escape_text(box.text)}{width}"
