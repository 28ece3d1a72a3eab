"""Generates Pd's help patch, its two panels, its reply decoder and its drum kit."""

from oscmem.controls import CONTROLS, MAX_VOICES, Control
from oscmem.osc.protocol import REPLIES
from oscmem.runtime.paths import list_style_names
from tools.patch_generator.drum_kit import list_drum_sounds
from tools.patch_generator.help_pages import add_help_header, add_help_pages
from tools.patch_generator.patch import Patch, PatchBox
from tools.patch_generator.pd_format import CHARACTER_WIDTH_PX, format_patch
from tools.patch_generator.tables import PANEL_COMMANDS, compute_panel_layout, is_switch, is_timed_reply

ROW_WIDTH_PX, ROW_HEIGHT_PX = 345, 26
GUI_STYLE = "0 12 #fcfcfc #000000 #000000"


def generate_files() -> dict[str, str]:
    return {
        "pd/oscmem-help.pd": format_patch(_build_help()),
        "pd/oscmem-panel.pd": format_patch(_build_panel()),
        "pd/oscmem-controls.pd": format_patch(_build_controls_panel()),
        "pd/parts/oscmem-decode.pd": format_patch(_build_decoder()),
        "pd/parts/oscmem-kit.txt": "".join(f"{' '.join(map(str, sound))};\n" for sound in list_drum_sounds()),
    }


def _build_decoder() -> Patch:
    names = list(filter(is_timed_reply, REPLIES))
    patch = Patch(165 * len(names) + 100, 260)
    patch.add_box("comment", "Left outlet: timed replies. Right outlet: all other replies.", 90, 20, 80)
    route = patch.add_box(
        "object", " ".join(["route", *names]), 20, 60, 165 * len(names) // CHARACTER_WIDTH_PX
    )
    patch.connect_chain(patch.add_box("object", "inlet", 20, 20), route)
    timed_outlet = patch.add_box("object", "outlet", 75 * len(names) - 50, 220)
    for index, name in enumerate(names):
        prepend = patch.add_box("object", f"list prepend {name}", 20 + 165 * index, 100)
        patch.connect_boxes(route, prepend, index)
        patch.connect_chain(prepend, timed_outlet)
    patch.connect_boxes(route, patch.add_box("object", "outlet", 30 + 165 * len(names), 220), len(names))
    return patch


def _build_help() -> Patch:
    patch = Patch(750, 0)
    client = add_help_header(patch, "start; pd dsp 1", "r $0-examples")
    patch.add_box("comment", "Arguments: the port (7744) and the host (127.0.0.1).", 300, 150, 60)
    synth, audio_output = patch.add_column(20, 260, "oscmem-synth~", "dac~")
    synth.width_chars = audio_output.width_chars = 30
    route = patch.add_box("object", "route connected beat spike", 300, 195)
    for source, target in ((client, synth), (synth, audio_output)):
        patch.connect_boxes(source, target, 1, 1)
    patch.connect_chain(client, synth)
    patch.connect_chain(client, patch.add_box("listbox", "22 0 0 0 - - - 0", 40, 195))
    patch.add_box("comment", "voice, pitch, velocity and duration in ms", 40, 218, 24)
    patch.connect_boxes(client, route, 1)
    patch.connect_chain(
        route, patch.add_box("object", _format_indicator("empty", "connected 0 30"), 300, 232)
    )
    patch.connect_boxes(route, patch.add_box("listbox", "7 0 0 0 - - - 0", 385, 232), 1)
    patch.connect_boxes(route, patch.add_box("object", "print reply", 480, 232), 3)
    patch.add_box("comment", "Right outlet: all other replies.", 510, 185, 28)
    patch.add_box(
        "comment",
        "See also oscmem-panel, oscmem-controls, oscmem-midi, oscmem-input~ and the examples. "
        "In your own patch, write oscmem/ before these and before oscmem-synth~.",
        300,
        278,
        60,
    )
    add_help_pages(patch, 340, "pd", "s $0-examples")
    return patch


def _format_indicator(receive_name: str, label: str) -> str:
    return f"tgl 18 0 empty {receive_name} {label} 0 12 #fcfcfc #009900 #000000 0 1"


def _add_button(patch: Patch, name: str, x: int, y: int) -> None:
    patch.add_box("object", f"bng 18 250 50 0 $0-{name} empty {name} 22 9 {GUI_STYLE}", x, y)


def _format_control_object(control: Control, bus: str) -> str:
    if isinstance(control.default, str):
        return " ".join(["parts/oscmem-menu", bus, control.name, *control.choices])
    if is_switch(control):
        return f"parts/oscmem-switch {bus} {control.name}"
    return f"parts/oscmem-slider {bus} {control.name} {control.low:g} {control.high:g}"


def _add_panel_client(patch: Patch, x: int, y: int) -> PatchBox:
    """Add an oscmem object that requests all values on connection and forwards them to the rows."""
    client = patch.add_column(x, y, "r $0-all-out", "oscmem $1 $2")[-1]
    route = patch.add_box("object", "route connected value", x + 170, y + 70)
    patch.connect_boxes(client, route, 1)
    trigger, select = patch.add_column(x + 170, y + 105, "t f f", "select 1")
    patch.connect_chain(route, trigger)
    patch.connect_boxes(trigger, patch.add_box("object", "s $0-light", x + 240, y + 137), 1)
    values_request = patch.add_box("message", "values", x + 170, y + 169)
    patch.connect_chain(select, values_request, patch.add_box("object", "s $0-all-out", x + 170, y + 201))
    patch.connect_boxes(route, patch.add_box("object", "s $0-all-in", x + 330, y + 105), 1)
    return client


def _build_panel() -> Patch:
    messages = {name: name for name in PANEL_COMMANDS} | {name: f"seed {name}" for name in list_style_names()}
    patch, subpatch = Patch(760, 620), Patch(640, 680)
    for index, name in enumerate(PANEL_COMMANDS):
        _add_button(patch, name, 28 + 114 * (index % 3), 28 + ROW_HEIGHT_PX * (index // 3))
    patch.add_box("object", _format_indicator("$0-light", "connected 22 9"), 256, 28 + ROW_HEIGHT_PX)
    for index, name in enumerate([*list_style_names(), "file..."]):
        top = 88 + ROW_HEIGHT_PX * (index // 3)
        _add_button(patch, name, 28 + 114 * (index % 3), top)
    for row, name in enumerate(("voltage", "tempo"), 1):
        patch.add_box(
            "object", _format_control_object(CONTROLS[name], "$0-all"), 24, top + 4 + row * ROW_HEIGHT_PX
        )
    patch.attributes["graph_on_parent"] = (20, 20, ROW_WIDTH_PX + 3, top - 12 + 3 * ROW_HEIGHT_PX)
    subpatch.add_column(20, 20, "r $0-file...", "openpanel", "list prepend seed", "s $0-all-out")
    for index, (name, text) in enumerate(messages.items()):
        x, y = 20 + 150 * (index % 4), 180 + 120 * (index // 4)
        receiver, message = (
            subpatch.add_box("object", f"r $0-{name}", x, y),
            subpatch.add_box("message", text, x, y + 32),
        )
        subpatch.connect_chain(receiver, message, subpatch.add_box("object", "s $0-all-out", x, y + 64))
    patch.add_subpatch("pd buttons", 420, 70, subpatch)
    patch.add_box(
        "comment", "oscmem-panel [port] [host]: an oscmem object with a user interface.", 420, 20, 40
    )
    client = _add_panel_client(patch, 20, 280)
    patch.connect_chain(patch.add_box("object", "inlet", 190, 275), client)
    for outlet in range(2):
        patch.connect_boxes(client, patch.add_box("object", "outlet", 20 + 80 * outlet, 530), outlet)
    return patch


def _build_controls_panel() -> Patch:
    layout = compute_panel_layout()
    width = ROW_WIDTH_PX * (max(column for column, _, _ in layout) + 1) + 5
    height = 42 + ROW_HEIGHT_PX * (max(row for _, row, _ in layout) + 1)
    patch = Patch(width + 40, height + 110, attributes={"graph_on_parent": (20, 20, width, height)})
    radio = f"hradio 16 1 0 {MAX_VOICES + 1} $0-voice empty voice\\ (first:\\ all) -130 8 {GUI_STYLE} 0"
    patch.add_box("object", radio, 160, 28)
    patch.add_box("object", _format_indicator("$0-light", "connected 22 9"), 480, 28)
    for column, row, entry in layout:
        x, y = 24 + column * ROW_WIDTH_PX, 56 + row * ROW_HEIGHT_PX
        if isinstance(entry, str):
            heading = f"cnv 15 {ROW_WIDTH_PX - 5} 20 empty empty {entry} 6 10 0 12 #dfdfdf #000000 0"
            patch.add_box("object", heading, x, y + 2)
        else:
            patch.add_box(
                "object", _format_control_object(entry, "$0-each" if entry.per_voice else "$0-all"), x, y
            )
    subpatch = Patch(620, 400)
    topics = subpatch.add_box("message", "subscribe state", 130, 52)
    subpatch.connect_chain(
        subpatch.add_box("object", "loadbang", 130, 20), topics, _add_panel_client(subpatch, 20, 52)
    )
    subpatch.add_box("object", "parts/oscmem-voices $0", 20, 320)
    patch.add_subpatch("pd routing", 20, height + 40, subpatch)
    patch.add_box(
        "comment", "oscmem-controls [port] [host]: every control of the server.", 120, height + 40, 70
    )
    return patch
