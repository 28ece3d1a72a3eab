"""The parts of the help patch that Pd and Max share."""

import textwrap

from tools.patch_generator.features import FEATURES, HelpFeature
from tools.patch_generator.patch import Patch, PatchBox
from tools.patch_generator.pd_format import CHARACTER_WIDTH_PX, LINE_HEIGHT_PX
from tools.patch_generator.tables import build_reference_tables

_MIN_MESSAGE_CHARS = 20


def add_help_header(patch: Patch, start_message: str, receive_object: str) -> PatchBox:
    """Add the title, the introductory messages and their oscmem object. Return that object."""
    patch.add_box("comment", "oscmem - an improvising band with a memristor memory", 20, 12, 70)
    patch.add_box("comment", 'Run "oscmem serve" in a terminal, before or after opening this.', 20, 36, 70)
    client = patch.add_box("object", "oscmem", 20, 150, 30)
    x_by_message = {
        start_message: 20,
        "stop": 110,
        "voltage 0.8": 165,
        "tempo 120": 265,
        "seed jazz": 350,
        "voice 1 transpose 5": 435,
    }
    for message, x in x_by_message.items():
        patch.connect_chain(patch.add_box("message", message, x, 70), client)
    patch.connect_chain(patch.add_box("object", receive_object, 620, 70), client)
    return client


def add_help_pages(patch: Patch, top: int, subpatch_class: str, send_object: str) -> None:
    """Add a subpatch for each feature and reference table, from y = `top`. Examples go to `send_object`."""
    features = {feature.name: _build_feature_page(feature, send_object) for feature in FEATURES}
    tables = {
        f"{name}-reference": _build_reference_page(rows) for name, rows in build_reference_tables().items()
    }
    for title, pages in (("Things to try:", features), ("Every message and control:", tables)):
        patch.add_box("comment", title, 20, top)
        for index, (name, page) in enumerate(pages.items()):
            patch.add_subpatch(
                f"{subpatch_class} {name}", 20 + index % 4 * 180, top + 24 + index // 4 * 27, page
            )
        top += 34 + (len(pages) + 3) // 4 * 27
    patch.height = top + 10


def _build_feature_page(feature: HelpFeature, send_object: str) -> Patch:
    page = Patch(720, 80 + 64 * len(feature.examples))
    page.add_box("comment", feature.text, 20, 15, 90)
    description_x = 70 + CHARACTER_WIDTH_PX * max(_MIN_MESSAGE_CHARS, *map(len, feature.examples))
    for row, (messages, description) in enumerate(feature.examples.items()):
        top = 65 + 64 * row
        page.connect_chain(
            page.add_box("message", messages, 20, top), page.add_box("object", send_object, 20, top + 30)
        )
        page.add_box("comment", description, description_x, top, (700 - description_x) // CHARACTER_WIDTH_PX)
    if feature.name == "listen":
        note_input, pack = page.add_column(20, page.height - 10, "notein", "pack 0 0 0")
        for port in (1, 2):
            page.connect_boxes(note_input, pack, port, port)
        message = page.add_box("message", "listen $1 $2 $3", 20, pack.y + 32)
        page.connect_chain(pack, message, page.add_box("object", send_object, 20, pack.y + 64))
        page.add_box(
            "comment",
            "or play a MIDI keyboard, or connect a microphone through oscmem-input~",
            description_x,
            note_input.y,
            42,
        )
        page.height += 130
    return page


def _build_reference_page(rows: list[tuple[str, str]]) -> Patch:
    page, top = Patch(820, 0), 15
    for message, description in rows:
        page.add_box("comment", message, 20, top, 32)
        page.add_box("comment", description, 260, top, 76)
        top += 10 + LINE_HEIGHT_PX * max(len(textwrap.wrap(message, 32)), len(textwrap.wrap(description, 74)))
    page.height = min(top + 10, 700)
    return page
