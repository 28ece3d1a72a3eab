"""A host-independent model of a patch: boxes connected by cords. Positions are in pixels."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

ROW_SPACING_PX = 32


@dataclass(eq=False)
class PatchBox:
    kind: str
    """`object`, `message`, `comment`, or the host's own name for a widget."""
    text: str
    x: int
    y: int
    width_chars: int = 0
    """The width in characters at which text wraps; 0 fits the text."""
    subpatch: Patch | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


class PatchCord(NamedTuple):
    source: PatchBox
    outlet: int
    target: PatchBox
    inlet: int


@dataclass
class Patch:
    width: int
    height: int
    boxes: list[PatchBox] = field(default_factory=list)
    cords: list[PatchCord] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)

    def add_box(
        self, kind: str, text: str, x: int, y: int, width_chars: int = 0, **attributes: Any
    ) -> PatchBox:
        self.boxes.append(PatchBox(kind, text, x, y, width_chars, attributes=attributes))
        return self.boxes[-1]

    def add_subpatch(self, text: str, x: int, y: int, subpatch: Patch) -> PatchBox:
        box = self.add_box("object", text, x, y)
        box.subpatch = subpatch
        return box

    def connect_boxes(self, source: PatchBox, target: PatchBox, outlet: int = 0, inlet: int = 0) -> None:
        self.cords.append(PatchCord(source, outlet, target, inlet))

    def connect_chain(self, *boxes: PatchBox) -> None:
        """Connect the first outlet of each box to the first inlet of the next."""
        for source, target in pairwise(boxes):
            self.connect_boxes(source, target)

    def add_column(self, x: int, y: int, *texts: str) -> list[PatchBox]:
        """Add one object for each of `texts` in a vertical chain, and return them."""
        boxes = [self.add_box("object", text, x, y + ROW_SPACING_PX * row) for row, text in enumerate(texts)]
        self.connect_chain(*boxes)
        return boxes
