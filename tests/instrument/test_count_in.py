"""A player's count-in, through the instrument's commands."""

import numpy as np
import pytest

import oscmem
from oscmem.events import Beat, Note

PERIOD_SECONDS = 0.77


def count_in(instrument, command, times):
    for time in times:
        instrument.advance(time)
        instrument.send(*command)


@pytest.mark.parametrize("command", [("tap",), ("listen", 60, 90)], ids=["taps", "notes"])
@pytest.mark.parametrize("is_running", [False, True])
def test_beat_after_four_even_events_is_a_downbeat_at_their_tempo(command, is_running):
    instrument = oscmem.Instrument("solo", tempo=120, follow=0.7)
    if is_running:
        instrument.send("start")
    times = 1.3 + PERIOD_SECONDS * np.arange(12)
    count_in(instrument, command, times[:4])
    events = instrument.advance(times[-1] + 0.1)
    beats = [event for event in events if isinstance(event, Beat) and event.time > times[3] + 0.1]
    assert [beat.time for beat in beats] == pytest.approx(times[4:], abs=0.005)
    assert beats[0].beat % 4 == 0 and (is_running or beats[0].beat == 0)
    assert any(isinstance(event, Note) for event in events)


@pytest.mark.parametrize(("follow", "times"), [(0, [1, 1.5, 2, 2.5]), (0.7, [1, 1.5, 2.3, 2.6])])
def test_taps_do_not_start_playback_at_follow_zero_or_if_uneven(follow, times):
    instrument = oscmem.Instrument("solo", follow=follow)
    count_in(instrument, ("tap",), times)
    assert not any(isinstance(event, Beat) for event in instrument.advance(6))
