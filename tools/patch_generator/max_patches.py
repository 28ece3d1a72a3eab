"""Generates Max's help patcher, its two panels, its reference page and its reply decoder."""

from typing import Any
from xml.etree import ElementTree

from oscmem.controls import CONTROLS, MAX_VOICES, Control
from oscmem.osc.protocol import ADDRESS_PREFIX, REPLIES
from oscmem.runtime.paths import list_style_names
from tools.patch_generator.help_pages import add_help_header, add_help_pages
from tools.patch_generator.max_format import CHARACTER_WIDTH_PX, format_patch
from tools.patch_generator.patch import Patch, PatchBox
from tools.patch_generator.tables import (
    INTERNAL_REPLIES,
    PANEL_COMMANDS,
    build_reference_tables,
    compute_panel_layout,
    is_switch,
    is_timed_reply,
)

ROW_WIDTH_PX, ROW_HEIGHT_PX = 290, 26
CELL_WIDTH_PX, CELL_HEIGHT_PX = 270, 285
CELLS_PER_ROW = 5
ROUTE_OUTLET_SPACING_PX = 128


def generate_files() -> dict[str, str]:
    return {
        "max/help/oscmem.maxhelp": format_patch(_build_help()),
        "max/patchers/oscmem-decode.maxpat": format_patch(_build_decoder()),
        "max/patchers/oscmem-panel.maxpat": format_patch(_build_panel()),
        "max/patchers/oscmem-controls.maxpat": format_patch(_build_controls_panel()),
        "max/docs/oscmem.maxref.xml": _format_reference_xml(),
    }


def _build_decoder() -> Patch:
    patch = Patch(0, 460)
    patch.add_box("comment", "Converts OSC addresses to reply names. Left outlet: timed replies.", 70, 20, 70)
    sources = {
        True: patch.add_box("inlet", "", 20, 20),
        False: patch.add_box("object", "r #0-untimed", 20, 255),
    }
    for timed, top in ((True, 70), (False, 290)):
        names = [name for name in REPLIES if name not in INTERNAL_REPLIES and is_timed_reply(name) == timed]
        route = patch.add_box(
            "object", " ".join(["route", *(ADDRESS_PREFIX + name for name in names)]), 20, top
        )
        route.width_chars = round(ROUTE_OUTLET_SPACING_PX * len(names) / CHARACTER_WIDTH_PX)
        patch.connect_chain(sources[timed], route)
        outlet = patch.add_box("outlet", "", 300 if timed else 600, top + 130)
        for index, name in enumerate(names):
            prepend = patch.add_box(
                "object", f"prepend {name}", 20 + ROUTE_OUTLET_SPACING_PX * index, top + 40
            )
            patch.connect_boxes(route, prepend, index)
            patch.connect_chain(prepend, outlet)
        if timed:
            untimed_send = patch.add_box(
                "object", "s #0-untimed", 20 + ROUTE_OUTLET_SPACING_PX * len(names), top + 40
            )
            patch.connect_boxes(route, untimed_send, len(names))
        patch.width = max(patch.width, ROUTE_OUTLET_SPACING_PX * len(names) + 60)
    return patch


def _build_help() -> Patch:
    patch = Patch(760, 0)
    client = add_help_header(patch, "start", "r oscmem-examples")
    patch.add_box(
        "comment", "Arguments: the port (7744), the host (127.0.0.1), and a reply port.", 300, 150, 68
    )
    synth = patch.add_box("object", "oscmem-midi", 20, 265, 30)
    route = patch.add_box("object", "route connected beat spike", 300, 195)
    patch.connect_chain(client, synth)
    patch.connect_boxes(client, synth, 1, 1)
    patch.connect_boxes(client, patch.add_box("message", "", 40, 195, 20), 0, 1)
    patch.add_box("comment", "voice, pitch, velocity and duration in ms", 40, 220, 24)
    patch.connect_boxes(client, route, 1)
    patch.connect_chain(route, patch.add_box("led", "", 300, 232, ignoreclick=1))
    patch.connect_boxes(route, patch.add_box("message", "", 330, 232, 6), 1, 1)
    patch.connect_boxes(route, patch.add_box("object", "print reply", 465, 232), 3)
    patch.add_box("comment", "Right outlet: all other replies.", 500, 185, 28)
    patch.add_box(
        "comment", "See also oscmem-panel, oscmem-controls, oscmem-input~ and the examples.", 300, 265, 66
    )
    add_help_pages(patch, 310, "p", "s oscmem-examples")
    return patch


def _get_cell_position(index: int) -> tuple[int, int]:
    """Return the position in the patching view of the objects for control row `index`."""
    return 20 + index % CELLS_PER_ROW * CELL_WIDTH_PX, 420 + index // CELLS_PER_ROW * CELL_HEIGHT_PX


def _add_widget(
    patch: Patch, control: Control, x: int, y: int, presentation_position: tuple[int, int]
) -> PatchBox:
    attributes: dict[str, Any] = {"presentation_position": presentation_position, "hint": control.help}
    if isinstance(control.default, str):
        items = [word for choice in control.choices for word in (",", choice)][1:]
        return patch.add_box("umenu", "", x, y, size_px=(150, 22), items=items, **attributes)
    if is_switch(control):
        return patch.add_box("toggle", "", x, y, **attributes)
    kind = "number" if isinstance(control.default, int) else "flonum"
    return patch.add_box(
        kind, "", x, y, size_px=(58, 22), minimum=control.low, maximum=control.high, **attributes
    )


def _add_slider(
    patch: Patch, control: Control, route: PatchBox, presentation_position: tuple[int, int]
) -> PatchBox:
    """Add a slider that displays the values from `route`.

    A slider adds its `min` on output only, so its input is the offset from `control.low`.
    """
    position = patch.add_column(route.x + 110, route.y + 32, f"- {float(control.low)}", "prepend set")
    slider = patch.add_box(
        "slider",
        "",
        route.x + 110,
        route.y + 96,
        size_px=(90, 22),
        presentation_position=presentation_position,
    )
    slider.attributes |= {"floatoutput": 1, "min": control.low, "size": control.high - control.low}
    patch.connect_chain(route, position[0])
    patch.connect_chain(position[1], slider)
    return slider


def _add_control_row(
    patch: Patch, control: Control, bus: str, cell_index: int, presentation_position: tuple[int, int]
) -> None:
    """Add a labelled widget that displays values from `bus`-in and sends user input to `bus`-out."""
    x, y = _get_cell_position(cell_index)
    is_menu = isinstance(control.default, str)
    set_object = "prepend setsymbol" if is_menu else "prepend set"
    patch.add_box("comment", control.name, x + 120, y, presentation_position=presentation_position)
    _, route, value_source = patch.add_column(x, y, f"r {bus}-in", f"route {control.name}", set_object)
    widget = _add_widget(
        patch, control, x, y + 165, (presentation_position[0] + 125, presentation_position[1])
    )
    patch.connect_chain(value_source, widget)
    if isinstance(control.default, float):
        slider_position = presentation_position[0] + 185, presentation_position[1]
        patch.connect_chain(_add_slider(patch, control, route, slider_position), widget)
    patch.connect_boxes(
        widget, patch.add_column(x, y + 199, f"prepend {control.name}", f"s {bus}-out")[0], int(is_menu)
    )


def _add_panel_client(patch: Patch, indicator_position: tuple[int, int]) -> PatchBox:
    """Add an oscmem object that requests all values on connection and forwards them to the rows."""
    client = patch.add_column(20, 70, "r #0-all-out", "oscmem #1 #2 #3")[-1]
    route = patch.add_box("object", "route connected value status", 190, 150)
    patch.connect_boxes(client, route, 1)
    indicator = patch.add_box(
        "led",
        "",
        190,
        185,
        ignoreclick=1,
        presentation_position=indicator_position,
        hint="Lit while connected",
    )
    patch.connect_chain(
        route, indicator, patch.add_column(190, 220, "select 1", "t values status", "s #0-all-out")[0]
    )
    patch.connect_boxes(patch.boxes[-2], patch.boxes[-1], 1)
    patch.connect_boxes(route, patch.add_box("object", "s #0-all-in", 235, 185), 1)
    patch.connect_boxes(route, patch.add_column(330, 185, "route style", "prepend seed", "s #0-all-in")[0], 2)
    return client


def _build_panel() -> Patch:
    patch = Patch(ROW_WIDTH_PX + 10, 140, attributes={"openinpresentation": 1})
    client = _add_panel_client(patch, (255, 6))
    patch.connect_chain(patch.add_box("inlet", "", 190, 55), client)
    for outlet in range(2):
        patch.connect_boxes(client, patch.add_box("outlet", "", 20 + 90 * outlet, 330), outlet)
    commands = patch.add_box("object", "s #0-all-out", 460, 290)
    for index, name in enumerate(PANEL_COMMANDS):
        patch.connect_chain(
            patch.add_box("message", name, 460 + 60 * index, 240, presentation_position=(5 + 50 * index, 5)),
            commands,
        )
    browse = patch.add_box("button", "", 660, 60, presentation_position=(130, 58))
    patch.add_box("comment", "seed from a file", 690, 60, presentation_position=(5, 57))
    dialog = patch.add_column(660, 95, "opendialog", "prepend seed", "s #0-all-out")
    patch.connect_chain(browse, dialog[0])
    _add_control_row(
        patch,
        Control("seed", "", "A bundled style.", "", choices=tuple(list_style_names())),
        "#0-all",
        0,
        (5, 31),
    )
    for index, name in enumerate(("voltage", "tempo"), 1):
        _add_control_row(patch, CONTROLS[name], "#0-all", index, (5, 57 + index * ROW_HEIGHT_PX))
    return patch


def _build_controls_panel() -> Patch:
    layout = compute_panel_layout()
    width = ROW_WIDTH_PX * (max(column for column, _, _ in layout) + 1) + 10
    height = 40 + ROW_HEIGHT_PX * (max(row for _, row, _ in layout) + 1)
    patch = Patch(width, height, attributes={"openinpresentation": 1})
    patch.connect_chain(
        patch.add_box("object", "loadmess subscribe state", 150, 70), _add_panel_client(patch, (300, 6))
    )
    _add_voice_selector(patch)
    for cell_index, (column, row, entry) in enumerate(layout):
        presentation_position = (5 + column * ROW_WIDTH_PX, 35 + row * ROW_HEIGHT_PX)
        if isinstance(entry, str):
            patch.add_box(
                "comment",
                entry.upper(),
                *_get_cell_position(cell_index),
                20,
                presentation_position=presentation_position,
                fontface=1,
            )
        elif entry.choices or not isinstance(entry.default, str):
            _add_control_row(
                patch, entry, "#0-each" if entry.per_voice else "#0-all", cell_index, presentation_position
            )
    return patch


def _add_voice_selector(patch: Patch) -> None:
    """Route the per-voice rows to the selected voice. Voice 0 sets all voices and displays voice 1."""
    patch.add_box("comment", "voice (0: all)", 530, 20, presentation_position=(5, 5))
    number = patch.add_box(
        "number", "", 460, 20, minimum=0, maximum=MAX_VOICES, presentation_position=(130, 5)
    )
    trigger, *_ = patch.add_column(460, 55, "t values i", "s #0-all-out")
    patch.connect_chain(number, trigger)
    patch.connect_boxes(trigger, patch.add_box("object", "s #0-voice", 570, 87), 1)
    _, prefix, route, send = patch.add_column(
        460, 170, "r #0-each-out", "prepend 0", "route 0", "s #0-all-out"
    )
    send.y += 40
    patch.connect_chain(patch.add_column(590, 135, "r #0-voice", "prepend set")[-1], prefix)
    voice_prefix = patch.add_box("object", "prepend voice", 500, 266)
    patch.connect_boxes(route, voice_prefix, 1)
    patch.connect_chain(voice_prefix, send)
    _add_voice_filter(patch)


def _add_voice_filter(patch: Patch) -> None:
    """Split `voice/2/pan -1`, and forward `pan -1` to the rows if voice 2 is selected."""
    _, split, address_splitter, join, route = patch.add_column(
        800, 60, "r #0-all-in", "zl.slice 1", "fromsymbol @separator /", "zl.join", "route voice"
    )
    address_splitter.x -= 120
    patch.connect_boxes(split, join, 1, 1)
    selected_voice_route = patch.add_box("object", "route 1", 740, 290)
    rows = patch.add_box("object", "s #0-each-in", 840, 340)
    patch.connect_chain(route, selected_voice_route, rows)
    patch.connect_boxes(route, rows, 1)
    patch.connect_boxes(patch.add_column(640, 215, "r #0-voice", "maximum 1")[-1], selected_voice_route, 0, 1)


def _format_reference_xml() -> str:
    page = ElementTree.Element("c74object", name="oscmem", category="Network")
    ElementTree.SubElement(page, "digest").text = "Play an oscmem server"
    ElementTree.SubElement(
        page, "description"
    ).text = "Sends messages to an oscmem server, and outputs its notes at their exact scheduler time."
    methods = ElementTree.SubElement(page, "methodlist")
    for title, rows in build_reference_tables().items():
        for message, description in rows if title != "replies" else ():
            method = ElementTree.SubElement(methods, "method", name=message.split()[0])
            ElementTree.SubElement(method, "digest").text = message
            ElementTree.SubElement(method, "description").text = description
    ElementTree.indent(page)
    return ElementTree.tostring(page, "unicode", xml_declaration=True) + "\n"
