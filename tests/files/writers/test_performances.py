"""The writers on the output of a real instrument under random command sequences."""

from xml.etree import ElementTree

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.events import resolve_heard_events
from oscmem.files.writers.midi import write_midi
from oscmem.files.writers.musicxml import write_musicxml
from tests.support import select_notes

COMMANDS = [
    ("stop",), ("start",), ("reset",), ("step",), ("tap",), ("kick", 1), ("groove", 1), ("tempo", 25),
    ("tempo", 390), ("metre", "7/8"), ("metre", "6/8"), ("metre", "3/4"), ("sync", 101.3, 90),
]  # fmt: skip


@given(st.lists(st.tuples(st.sampled_from(COMMANDS), st.floats(0.01, 5)), min_size=1, max_size=12))
def test_any_command_sequence_gives_exact_note_times_and_full_bars(tmp_path_factory, script):
    instrument = Instrument("gale")
    events = instrument.take(notes=2)
    for command, seconds in script:
        instrument.send(*command)
        events += instrument.advance(instrument.time + seconds)
    events, directory = resolve_heard_events(events), tmp_path_factory.mktemp("performance")
    options = {"key": instrument.key, "metre": instrument.metre, "voices": []}

    write_midi(events, directory / "a.mid", **options)
    messages = list(mido.MidiFile(directory / "a.mid"))
    times = np.cumsum([m.time for m in messages])[[m.type == "note_on" for m in messages]]
    for note in select_notes(events):
        assert np.abs(times - note.time).min() == pytest.approx(0, abs=0.005)

    write_musicxml(events, directory / "a.musicxml", **options)
    for measure in ElementTree.parse(directory / "a.musicxml").iter("measure"):
        if (metre := measure.find(".//time")) is not None:
            bar_divisions = 96 * int(metre.findtext("beats")) // int(metre.findtext("beat-type"))
        assert (
            sum(int(n.findtext("duration")) for n in measure.iter("note") if n.find("chord") is None)
            == bar_divisions
        )
