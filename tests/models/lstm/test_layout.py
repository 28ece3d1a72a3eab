from dataclasses import replace

from oscmem.models.lstm.layout import infer_layout
from oscmem.music import Key, Metre
from tests.support import parse_melody

COMMON_TIME = parse_melody("55 1 60 2 64 1 62 2")
WALTZ_WITH_PICKUP = replace(COMMON_TIME, onsets=COMMON_TIME.onsets + 2, key=Key(), metre=Metre(3, 4))


def test_pickup_is_encoded_at_end_of_loop():
    layout, _ = infer_layout([WALTZ_WITH_PICKUP], print)
    hold = layout.hold_unit
    expected = [5, hold, hold, hold, 9, hold, 7, hold, hold, hold, 0, hold]
    assert layout.slice_melody(WALTZ_WITH_PICKUP).melody_units.tolist() == expected


def test_melodies_in_minority_metre_are_excluded_with_warning():
    warnings = []
    _, included = infer_layout([WALTZ_WITH_PICKUP, WALTZ_WITH_PICKUP, COMMON_TIME], warnings.append)
    assert len(included) == 2 and warnings == ["left out 1 of 3 tunes that are not in 3/4"]
