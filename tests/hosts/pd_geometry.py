"""Estimates where Pd draws the boxes and cords of a patch file."""

import re
import textwrap
from dataclasses import dataclass
from typing import NamedTuple

from oscmem.runtime.paths import PATCHES_DIRECTORY
from tools.patch_generator.pd_format import CHARACTER_WIDTH_PX, LINE_HEIGHT_PX

PD_DIRECTORY = PATCHES_DIRECTORY / "pd"
_PORT_WIDTH_PX, _PADDING_PX = 7, 4
_FIXED_PORT_COUNTS = {
    "makenote": (3, 2),
    "noteout": (3, 0),
    "vline~": (3, 1),
    "notein": (0, 3),
    "sigmund~": (1, 3),
}
_FIXED_PORT_COUNTS |= {
    "list split": (2, 3),
    "text set": (3, 0),
    "text get": (3, 2),
    "bp~": (3, 1),
    "netsend": (1, 2),
}


@dataclass(eq=False)
class Box:
    text: str
    x: int
    y: int
    width: int
    height: int
    inlet_count: int
    outlet_count: int

    def overlaps(self, other):
        return (
            self.x < other.x + other.width
            and other.x < self.x + self.width
            and self.y < other.y + other.height
            and other.y < self.y + self.height
        )

    def get_port_x(self, index, port_count):
        return self.x + _PORT_WIDTH_PX / 2 + (self.width - _PORT_WIDTH_PX) * index / max(1, port_count - 1)


class Cord(NamedTuple):
    source: Box
    outlet: int
    target: Box
    inlet: int

    def get_end_points(self):
        source, outlet, target, inlet = self
        return (
            (source.get_port_x(outlet, source.outlet_count), source.y + source.height),
            (target.get_port_x(inlet, target.inlet_count), target.y),
        )

    def passes_through(self, box):
        """Return whether this downward cord is drawn over `box`."""
        (start_x, start_y), (end_x, end_y) = self.get_end_points()
        top, bottom = max(start_y, box.y), min(end_y, box.y + box.height)
        if top >= bottom:
            return False
        left, right = sorted(
            start_x + (end_x - start_x) * (y - start_y) / (end_y - start_y) for y in (top, bottom)
        )
        return left < box.x + box.width and right > box.x


def parse_canvases(path):
    """Yield the boxes and the cords of each canvas of `path`, subpatches first."""
    stack = []
    for record in re.split(r"(?<!\\);\n", path.read_text(encoding="utf-8"))[:-1]:
        _, kind, rest = record.replace("\n", " ").split(maxsplit=2)
        if kind == "canvas":
            stack.append(([], []))
        elif kind == "connect":
            boxes, cords = stack[-1]
            source, outlet, target, inlet = map(int, rest.split())
            cords.append(Cord(boxes[source], outlet, boxes[target], inlet))
            boxes[source].outlet_count = max(boxes[source].outlet_count, outlet + 1)
            boxes[target].inlet_count = max(boxes[target].inlet_count, inlet + 1)
        elif kind not in ("coords", "declare"):
            if kind == "restore":
                yield stack.pop()
            x, y, text = rest.split(maxsplit=2)
            stack[-1][0].append(
                Box(text, int(x), int(y), *_estimate_size_px(kind, text), *_count_ports(text))
            )
    yield stack.pop()


def _count_ports(text):
    """Return the inlet and outlet counts of a class that can have over two. Others follow from cords."""
    name, *arguments = text.partition(", f ")[0].split()
    if name in ("route", "select"):
        return 1 + (len(arguments) == 1), len(arguments) + 1
    if name in ("t", "unpack"):
        return 1, len(arguments)
    if name == "pack":
        return len(arguments), 1
    return _FIXED_PORT_COUNTS.get(name) or _FIXED_PORT_COUNTS.get(" ".join([name, *arguments[:1]]), (1, 1))


def _estimate_size_px(kind, text):
    words = text.split()
    if kind.endswith(("atom", "box")):
        return int(words[0]) * CHARACTER_WIDTH_PX + _PADDING_PX, LINE_HEIGHT_PX + _PADDING_PX
    if words[0] == "cnv":
        return int(words[2]), int(words[3])
    if words[0] in ("hsl", "tgl", "bng", "hradio"):
        return int(words[1]) * (int(words[4]) if words[0] == "hradio" else 1), 18
    abstraction = PD_DIRECTORY / f"{words[0]}.pd"
    if (
        kind == "obj"
        and abstraction.is_file()
        and (graph_size := re.search(r"#X coords 0 -1 1 1 (\d+) (\d+)", abstraction.read_text()))
    ):
        return int(graph_size[1]), int(graph_size[2])
    text, _, width_chars = text.partition(", f ")
    displayed_text = re.sub(r" ?\\([,;])", r"\1", text).replace("\\$", "$")
    lines = [
        line
        for part in re.split(r"(?<=;) ", displayed_text)
        for line in textwrap.wrap(part, int(width_chars or 60), break_on_hyphens=False)
    ]
    character_count = int(width_chars or max(3, *map(len, lines)))
    return character_count * CHARACTER_WIDTH_PX + _PADDING_PX, len(lines) * LINE_HEIGHT_PX + _PADDING_PX
