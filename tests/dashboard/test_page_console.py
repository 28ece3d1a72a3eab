"""The mixer, the cues, the truth of what the page shows, and the guards against losing work."""

import pytest

from oscmem.engine.health import WINDOW_NOTE_COUNT
from tests.dashboard.pages import (
    BOOST_RGB,
    CORNER_JUNCTION,
    CUT_RGB,
    count_colored_pixels,
    expect,
    get_knob,
    hover_corner_junction,
    type_value,
)
from tests.dashboard.support import TUNE, query_value, wait_until

DROP_FILES_SCRIPT = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(autouse=True)
def _restore_preset(page, osc_client):
    yield
    for message in (("stop",), ("quantise", "now")):
        osc_client.send(*message)
    osc_client.run_command("preset", "gale")
    osc_client.send("voices", 2)
    osc_client.send("tempo", 240)
    expect(page.locator(".strip")).to_have_count(2)
    expect(page.locator("#bpm")).to_have_text("240.0")
    page.click("#all-voices")


def test_strip_sets_its_voice_and_solo_restores_mutes(page, osc_client):
    osc_client.send("voices", 3)
    for name in ("level", "voltage", "lock"):
        type_value(page, f"voice 2 {name}", "0.25")
        wait_until(lambda name=name: query_value(osc_client, f"voice/2/{name}") == 0.25)
        assert query_value(osc_client, f"voice/1/{name}") != 0.25
    page.get_by_label("voice 2 instrument").select_option("oboe")
    wait_until(lambda: query_value(osc_client, "voice/2/instrument") == "oboe")
    for label, expected_mutes in (
        ("mute voice 3", [0, 0, 1]),
        ("solo voice 2", [1, 0, 1]),
        ("solo voice 2", [0, 0, 1]),
    ):
        page.get_by_label(label).click()
        wait_until(
            lambda expected=expected_mutes: (
                [query_value(osc_client, f"voice/{n}/mute") for n in (1, 2, 3)] == expected
            )
        )


def test_drums_get_named_strip_legend_and_step_grid(page, osc_client):
    expect(page.locator("#drums")).to_be_hidden()
    osc_client.run_command("voice/2/role", "drums")
    expect(page.get_by_label("select voice 2")).to_have_text("2 Drums")
    expect(page.locator("#legend span")).to_have_text(["1 Melody", "2 Drums", "You"])
    page.click("#start")
    wait_until(lambda: count_colored_pixels(page, "drum-grid", [79, 201, 240]) > 100)


def test_cues_change_section_and_end_playback(page, osc_client):
    page.click("#fill")
    expect(page.get_by_role("alert")).to_contain_text("no effect while stopped")
    osc_client.send("tempo", 400)
    page.locator("#section-buttons").get_by_text("B", exact=True).click()
    expect(page.locator("#section-buttons .pending")).to_have_text("B")
    page.click("#start")
    expect(page.locator("#section")).to_have_text("B")
    page.dblclick("#end")
    wait_until(lambda: not osc_client.get_status()["running"])


def test_all_shows_mixed_value_and_excludes_single_voice_controls(page, osc_client):
    osc_client.send("voice/1/lock", 1)
    expect(get_knob(page, "lock")).to_have_attribute("aria-valuetext", "mixed")
    get_knob(page, "lock").press("Home")
    wait_until(lambda: query_value(osc_client, "voice/1/lock") == 0)
    expect(page.locator("[data-control=low] > [inert], [data-control=role] > [inert]")).to_have_count(2)


def test_preset_morph_target_key_and_chord_are_shown_after_reload_and_recall(page, osc_client):
    get_knob(page, "morph").press("PageUp")
    expect(page.get_by_role("alert")).to_contain_text("no effect")
    osc_client.run_command("seed/morph", "folk")
    for message in (("key", "D"), ("scale", "minor"), ("chord", "Dm7"), ("start",)):
        osc_client.send(*message)
    expect(page.locator("#chord")).to_have_text("Dm7")
    page.reload()
    expect(page.locator("#chord")).to_have_text("Dm7")
    expect(page.locator("#key")).to_have_text("D minor")
    expect(page.locator("#preset")).to_have_value("gale")
    expect(page.locator("#morph-target")).to_have_value("folk")
    osc_client.run_command("save", "verse")
    page.select_option("#preset", "solo")
    expect(page.locator("#morph-target")).to_have_value("")
    page.select_option("#snapshots", "verse")
    page.click("#recall")
    expect(page.locator("#preset")).to_have_value("gale")
    expect(page.locator("#morph-target")).to_have_value("folk")


def test_quantised_key_presses_accumulate_as_pending(page, osc_client):
    for message in (("tempo", 20), ("metre", "12/4"), ("quantise", "bar"), ("start",)):
        osc_client.send(*message)
    expect(page.locator("#bar")).to_have_text("1")
    for _ in range(3):
        get_knob(page, "voltage").press("PageUp")
        page.wait_for_timeout(300)
    expect(page.locator("#activity")).to_contain_text("waiting for the bar: voltage")
    expect(page.locator("[data-control=voltage] .pending .knob")).to_have_attribute("aria-valuenow", "0.80")
    osc_client.send("quantise", "now")
    wait_until(lambda: query_value(osc_client, "voltage") == pytest.approx(0.8))


def test_matrix_names_sounding_pitches_and_edits_are_marked_and_undone(page, osc_client):
    osc_client.send("transpose", 5)
    osc_client.send("lock", 1)
    hover_corner_junction(page, "F4 → E6")
    page.locator("#matrix").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("locked loop")
    wait_until(lambda: count_colored_pixels(page, "matrix", BOOST_RGB))
    page.locator("#tools").get_by_text("Cut").press("Enter")
    page.locator("#matrix").press("Enter")
    wait_until(lambda: count_colored_pixels(page, "matrix", CUT_RGB))
    page.click("#undo")
    wait_until(lambda: query_value(osc_client, "junction", *CORNER_JUNCTION) > 0.2)
    page.click("#undo")
    wait_until(lambda: query_value(osc_client, "junction", *CORNER_JUNCTION) == 0)
    page.locator("#tools").get_by_text("Boost").click()


def test_matrix_names_pitches_of_chosen_key(page, osc_client):
    osc_client.send("key", "Cm")
    hover_corner_junction(page, "C4 → Bb5")


def test_cut_outlasts_automatic_recovery(page, osc_client):
    """With C4 to D4 cut, the voice repeats C4, which the health monitor detects as resting."""
    for message in (("low", 60), ("high", 62), ("key", "C"), ("recover", 1)):
        osc_client.send(*message)
    osc_client.run_command("seed/notes", "C4 C4 D4 C4 C4 D4 C4 C4")
    assert query_value(osc_client, "junction", "pitch", 60, 62) > 0
    page.click("#matrix", position=hover_corner_junction(page, "C4 → D4"), modifiers=["Shift"])
    wait_until(lambda: query_value(osc_client, "junction", "pitch", 60, 62) == 0)
    for _ in range(2 * WINDOW_NOTE_COUNT + 1):
        osc_client.send("step")
    expect(page.locator("#health")).to_have_text("resting")
    assert query_value(osc_client, "junction", "pitch", 60, 62) == 0
    wait_until(lambda: count_colored_pixels(page, "matrix", CUT_RGB))


def test_low_of_bass_passes_through_48(page, osc_client):
    osc_client.run_command("preset", "solo")
    osc_client.send("voices", 2)
    osc_client.run_command("voice/2/role", "bass")
    page.get_by_label("select voice 2").click()
    page.locator("#groups summary", has_text="notes").click()
    expect(get_knob(page, "low")).to_have_attribute("aria-valuenow", "28")
    type_value(page, "low", "47")
    get_knob(page, "low").press("ArrowUp")
    wait_until(lambda: query_value(osc_client, "voice/2/low") == 48)
    for low in (49, 48):
        osc_client.send("low", low)
        expect(get_knob(page, "low")).to_have_attribute("aria-valuenow", str(low))
        assert query_value(osc_client, "voice/2/low") == low
    page.locator("#groups summary", has_text="notes").click()


def test_save_lists_and_protects_saves_of_other_clients(page, osc_client):
    osc_client.run_command("save", "chorus")
    expect(page.locator("#snapshots [label=Saved]")).to_contain_text("chorus")
    page.fill("#snapshot-name", "Chorus")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()


def test_save_asks_before_replacing_and_double_click_saves_once(page, osc_client):
    saved_names = page.locator("#snapshots option", has_text="F# blues")
    page.fill("#snapshot-name", "F# blues")
    page.dblclick("#save")
    page.keyboard.press("Escape")  # In Firefox the clicks arrive as single ones, and open the dialog.
    expect(saved_names).to_have_count(1)
    type_value(page, "tempo", "92,5")
    expect(page.locator("#bpm")).to_have_text("92.5")
    page.click("#save")
    page.get_by_role("button", name="Cancel").click()
    page.click("#recall")
    expect(page.locator("#bpm")).to_have_text("240.0")
    expect(saved_names).to_have_count(1)
    page.click("#save")
    page.click("#replace")
    expect(saved_names).to_have_count(2)


def test_drop_after_quantised_style_reads_valid_file_and_lists_skipped_one(page, osc_client):
    for message in (("tempo", 20), ("metre", "12/4"), ("quantise", "bar"), ("start",)):
        osc_client.send(*message)
    expect(page.locator("#bar")).to_have_text("1")
    page.select_option("#seed", "folk")
    expect(page.locator("#activity")).to_have_text("loading seed…")
    expect(page.locator("#seed.pending")).to_have_value("folk")
    page.evaluate(DROP_FILES_SCRIPT, [["Gran's waltz.ABC", TUNE], ["broken.mid", "not MIDI"]])
    expect(page.locator("#file-report")).to_have_text("reading…")
    wait_until(lambda: osc_client.get_status()["jobs"] == 2)
    osc_client.send("stop")
    expect(page.locator("#file-report .read")).to_contain_text("Gran's waltz.ABC: read, melody")
    expect(page.locator("#file-report .skipped")).to_contain_text("broken.mid: skipped")
    expect(page.locator("#file-report")).not_to_contain_text("dropped")
    assert osc_client.get_status()["style"] == "Gran's waltz.ABC"


def test_arrow_keys_load_no_preset_until_enter(page, osc_client):
    expect(page.locator("#preset")).to_have_value("gale")
    for key in ("ArrowDown", "ArrowDown", "Home"):
        page.locator("#preset").press(key)
    page.keyboard.type("solo")
    status = osc_client.get_status()
    assert (status["preset"], status["jobs"]) == ("gale", 0)
    page.keyboard.press("Enter")
    wait_until(lambda: osc_client.get_status()["preset"] == "solo")


def test_typed_seed_under_oscillator_voices_gives_notice(page, osc_client):
    osc_client.run_command("model", "oscillator")
    expect(page.locator("#junction")).to_contain_text("No network")
    page.fill("#typed-seed", "C4 E4 G4 E4")
    page.click("#seed-notes")
    expect(page.get_by_role("alert")).to_contain_text("do not learn tunes")


def test_typed_notes_and_chords_are_seeded_or_looped(page, osc_client):
    page.fill("#typed-seed", "A7 D7 E7")
    for button, expected_style in (("#seed-notes", "notes"), ("#seed-chords", "A7 D7 E7")):
        page.click(button)
        expect(page.locator("#seed")).to_have_value(expected_style)
    page.click("#loop-chords")
    wait_until(lambda: query_value(osc_client, "chords") == "A7 D7 E7")
