"""Building XML elements whose children hold text."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement


def add_child(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes)
    child.text = None if content is None else str(content)
    return child


def add_children(parent: Element, children: Mapping[str, object]) -> Element:
    for tag, content in children.items():
        add_child(parent, tag, content)
    return parent
