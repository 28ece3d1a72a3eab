"""Serialises a Patch in Max's JSON format, with one box or cord on each line."""

import json
import math
from typing import Any

from py2max.maxref.porttypes import port_counts

from tools.patch_generator.patch import Patch, PatchBox

CHARACTER_WIDTH_PX, LINE_HEIGHT_PX = 6.6, 14
DEFAULT_SIZES_PX = {
    "inlet": (30, 30),
    "outlet": (30, 30),
    "toggle": (20, 20),
    "led": (20, 20),
    "button": (20, 20),
}
PORT_COUNTS = {
    **dict.fromkeys(("oscmem", "oscmem-decode", "oscmem-bend", "bpatcher"), (1, 2)),
    "oscmem-roles": (2, 2),
    "oscmem-input~": (1, 1),
    "oscmem-midi": (2, 0),
    "inlet": (0, 1),
    "outlet": (1, 0),
    "pipe": (2, 1),
    "makenote 0 0. 1": (4, 3),
}
"""Inlets and outlets of this package's objects, and of those for which the reference gives no fixed count."""
APP_VERSION = {"major": 8, "minor": 6, "revision": 0, "architecture": "x64", "modernui": 1}


def format_patch(patch: Patch) -> str:
    text = json.dumps({"patcher": _serialise_patcher(patch)}, ensure_ascii=False)
    return text.replace(' {"box":', '\n{"box":').replace(' {"patchline":', '\n{"patchline":') + "\n"


def count_ports(box: PatchBox) -> tuple[int, int]:
    """Return the numbers of inlets and outlets of `box`, from Max's reference."""
    if box.subpatch:
        kinds = [child.kind for child in box.subpatch.boxes]
        return kinds.count("inlet"), kinds.count("outlet")
    name = box.text.split()[0] if box.kind == "object" else box.kind
    inlets, outlets = (
        PORT_COUNTS.get(name) or PORT_COUNTS.get(box.text) or port_counts(name, box.text or name)
    )
    return inlets or 0, outlets or 0


def compute_size_px(box: PatchBox) -> tuple[int, int]:
    if box.kind not in ("object", "message", "comment"):
        return box.attributes.get("size_px") or DEFAULT_SIZES_PX.get(box.kind, (60, 22))
    line_count = math.ceil(len(box.text or " ") / box.width_chars) if box.width_chars else 1
    return max(
        round((box.width_chars or len(box.text)) * CHARACTER_WIDTH_PX) + 12, 15 * max(count_ports(box))
    ), 8 + LINE_HEIGHT_PX * line_count


def _serialise_patcher(patch: Patch) -> dict[str, Any]:
    ids = {box: f"obj-{number}" for number, box in enumerate(patch.boxes, 1)}
    return {
        "fileversion": 1,
        "appversion": APP_VERSION,
        "classnamespace": "box",
        "rect": [60, 90, patch.width, patch.height],
        **patch.attributes,
        "boxes": [{"box": {"id": ids[box], **_serialise_box(box)}} for box in patch.boxes],
        "lines": [
            {"patchline": {"source": [ids[source], outlet], "destination": [ids[target], inlet]}}
            for source, outlet, target, inlet in patch.cords
        ],
    }


def _serialise_box(box: PatchBox) -> dict[str, Any]:
    inlets, outlets = count_ports(box)
    attributes = {
        name: value
        for name, value in box.attributes.items()
        if name not in ("size_px", "presentation_position")
    }
    record: dict[str, Any] = {"maxclass": "newobj" if box.kind == "object" else box.kind}
    record |= {"text": box.text} if box.text else {}
    record |= {"numinlets": inlets, "numoutlets": outlets, "outlettype": [""] * outlets}
    record |= {"patching_rect": [box.x, box.y, *compute_size_px(box)], **attributes}
    if "presentation_position" in box.attributes:
        record |= {
            "presentation": 1,
            "presentation_rect": [*box.attributes["presentation_position"], *compute_size_px(box)],
        }
    return record | ({"patcher": _serialise_patcher(box.subpatch)} if box.subpatch else {})
