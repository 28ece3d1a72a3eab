"""The page in a real browser, against a real server."""

import re
import socket
import unicodedata

import mido
import pytest

from oscmem.controls import CONTROLS
from tests.dashboard.pages import (
    CORNER_JUNCTION,
    count_colored_pixels,
    expect,
    get_knob,
    hover_corner_junction,
)
from tests.dashboard.support import BROWSER_NAME, TUNE, query_value, run_dashboard, wait_until
from tests.support import find_free_port


def test_knob_sends_drag_and_follows_other_clients(page, osc_client):
    knob = page.get_by_role("slider", name="voltage", exact=True)
    knob.hover()
    box = knob.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 72, steps=3)
    page.mouse.up()
    wait_until(lambda: query_value(osc_client, "voltage") == pytest.approx(0.8))
    osc_client.send("voltage", 0.5)
    expect(knob).to_have_attribute("aria-valuenow", "0.50")


def test_keyboard_changes_only_the_selected_voice(page, osc_client):
    page.get_by_label("select voice 2").press("Enter")
    expect(page.locator("[data-control=lock] code")).to_have_text("/oscmem/voice/2/lock")
    page.get_by_role("slider", name="lock", exact=True).press("PageUp")
    wait_until(lambda: query_value(osc_client, "voice/2/lock") == pytest.approx(0.1))
    assert query_value(osc_client, "voice/1/lock") == 0
    page.click("#all-voices")


def test_every_control_has_a_widget_with_its_address(page, osc_client):
    addresses = page.locator("[data-control] code").all_text_contents()
    assert sorted(addresses) == sorted(f"/oscmem/{name}" for name in CONTROLS)
    page.locator("#groups summary", has_text="notes").click()
    page.get_by_label("scale", exact=True).select_option("blues")
    wait_until(lambda: query_value(osc_client, "scale") == "blues")
    osc_client.send("scale", "auto")
    page.get_by_label("key", exact=True).fill("H")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("note name")
    expect(page.get_by_label("key", exact=True)).to_have_value(query_value(osc_client, "key"))


def test_click_boosts_junction_and_delete_key_cuts_it(page, osc_client):
    position = hover_corner_junction(page, "C4 → B5")
    assert query_value(osc_client, "junction", *CORNER_JUNCTION) == 0
    page.click("#matrix", position=position)
    wait_until(lambda: query_value(osc_client, "junction", *CORNER_JUNCTION) > 0.2)
    page.press("#matrix", "Delete")
    wait_until(lambda: query_value(osc_client, "junction", *CORNER_JUNCTION) == 0)


def test_playback_draws_every_canvas_and_capture_downloads_midi(page, osc_client, download_directory):
    page.click("#start")
    expect(page.locator("#beat-indicators .active")).to_have_count(1)
    spike_rgb, first_voice_rgb, pulse_rgb = [234, 250, 255], [255, 179, 71], [143, 227, 136]
    for canvas_color in (["matrix", spike_rgb], ["piano-roll", first_voice_rgb], ["scope", pulse_rgb]):
        wait_until(lambda canvas_color=canvas_color: count_colored_pixels(page, *canvas_color, tolerance=45))
    page.keyboard.press("Space")
    wait_until(lambda: not osc_client.get_status()["running"])
    page.click("#capture")
    # Playwright reports no download event from Firefox. Both browsers rename a complete file.
    wait_until(lambda: {path.suffix for path in download_directory.iterdir()} in ({""}, {".mid"}))
    (path,) = download_directory.iterdir()
    wait_until(lambda: path.stat().st_size)
    assert any(message.type == "note_on" for message in mido.MidiFile(path))


def test_markup_in_style_name_is_shown_as_text(page, osc_client, tmp_path):
    path = tmp_path / "<b>bold.abc"
    path.write_text(TUNE)
    osc_client.run_command("seed", str(path))
    expect(page.locator("#seed")).to_have_value("<b>bold.abc")
    page.select_option("#seed", "folk")
    wait_until(lambda: osc_client.get_status()["style"] == "folk")


@pytest.mark.parametrize("size", [(1366, 650), (1024, 768), (768, 1024), (390, 844)])
def test_no_panel_overflows_from_laptop_to_phone_size(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.evaluate("scrollTo(0, 0)")
    assert page.locator("#piano-roll").bounding_box()["y"] < 250
    page.locator("#groups").scroll_into_view_if_needed()
    for selector in ("#start", "#fill", "#section"):
        expect(page.locator(selector)).to_be_in_viewport()
    find_overflowing = """all => all.filter(e => e.scrollWidth > e.clientWidth + 1
        || (e.tagName != "HTML" && e.scrollHeight > e.clientHeight + 1)).map(e => e.id || e.tagName)"""
    assert (
        page.locator("section, header, html, .caption div, .row > button:not(.voice)").evaluate_all(
            find_overflowing
        )
        == []
    )


def test_roll_draws_player_notes(page, osc_client):
    osc_client.send("listen", 66, 120)
    wait_until(lambda: count_colored_pixels(page, "piano-roll", [255, 255, 255]) > 100)
    osc_client.send("listen", 66, 0)


def test_save_accepts_names_with_marks(page):
    for name in ("soire\u0301e d'e\u0301te\u0301", "संगीत"):
        page.fill("#snapshot-name", name)
        page.click("#save")
        expect(page.locator("#snapshots")).to_contain_text(unicodedata.normalize("NFC", name))


def test_vertical_swipe_on_knob_leaves_its_value(page, osc_client):
    knob = get_knob(page, "voltage")
    knob.hover()
    box = knob.bounding_box()
    points = [(box["x"] + 30 + offset / 20, box["y"] + 30 - offset) for offset in (0, 8, 60, 120)]
    if BROWSER_NAME == "chromium":
        session = page.context.new_cdp_session(page)
        for index, (x, y) in enumerate(points):
            event = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", event)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:  # Playwright has no touch input for Firefox.
        for index, (x, y) in enumerate(points):
            event = {"pointerType": "touch", "clientX": x, "clientY": y}
            knob.dispatch_event("pointermove" if index else "pointerdown", event)
        knob.dispatch_event("lostpointercapture")
    expect(knob).to_have_attribute("aria-valuenow", "0.50")
    assert query_value(osc_client, "voltage") == 0.5


def test_tab_reports_offline_buttons_and_reconnects_when_first_port_is_taken(browser, server, osc_client):
    for message in (("chord", "Dm7"), ("start",)):
        osc_client.send(*message)
    with socket.create_server(("127.0.0.1", 0)) as taken_listener, browser.new_page() as page:
        with socket.create_server(("127.0.0.1", 0)) as free_listener:
            ports = taken_listener.getsockname()[1], free_listener.getsockname()[1]
        with run_dashboard(find_free_port(), default_http_ports=ports) as (_, url):
            page.goto(url)
            expect(page.locator("#health")).to_have_text("reconnecting")
            for command in ("start", "tap", "fill", "capture", "save"):
                page.click(f"#{command}")
                expect(page.get_by_role("alert")).to_contain_text(re.compile(f"{command}: .*is offline"))
        with run_dashboard(server.port, default_http_ports=ports):
            expect(page.locator("#chord")).to_have_text("Dm7")
            expect(page.locator(".strip")).to_have_count(2)
    for message in (("chord", "none"), ("stop",)):
        osc_client.send(*message)
