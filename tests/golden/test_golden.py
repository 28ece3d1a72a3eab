import pytest

from tests.golden.cases import CASE_NAMES, read_case, render_case


@pytest.mark.parametrize("name", CASE_NAMES)
def test_notes_match_golden_file(name):
    actual, expected = render_case(name), read_case(name)
    for line_number, (actual_line, expected_line) in enumerate(zip(actual, expected, strict=False), 1):
        assert actual_line == expected_line, f"line {line_number}; if intended, run tools.regenerate_golden"
    assert len(actual) == len(expected) > 1
