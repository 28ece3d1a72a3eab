"""Actions on the page, and Playwright's `expect`. Importing this module skips a test without Playwright."""

import pytest

from tests.dashboard.support import wait_until

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

CORNER_JUNCTION = ("pitch", 60, 83)
"""The bottom right cell of the `gale` preset's matrix."""
CUT_RGB, BOOST_RGB = [255, 111, 125], [143, 227, 136]


def get_knob(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def type_value(page, name, text):
    field = page.get_by_label(f"{name} value", exact=True)
    field.fill(text)
    field.press("Enter")


def hover_corner_junction(page, expected_text):
    matrix = page.locator("#matrix")
    box = matrix.bounding_box()
    position = {"x": box["width"] - 14, "y": box["height"] - 26}
    wait_until(lambda: matrix.hover(position=position) or page.text_content("#junction") == expected_text)
    return position


def count_colored_pixels(page, canvas_id, rgb, tolerance=8):
    return page.locator(f"#{canvas_id}").evaluate(
        """(canvas, [rgb, tolerance]) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const isNear = (index) => rgb.every((level, i) => Math.abs(data[index + i] - level) < tolerance);
            let count = 0;
            for (let index = 0; index < data.length; index += 4) {
                count += data[index + 3] > 100 && isNear(index);
            }
            return count;
        }""",
        [rgb, tolerance],
    )
