import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from oscmem.controls import MAX_VOICES
from oscmem.music.instruments import INSTRUMENTS, get_instrument, get_instrument_for_program
from oscmem.music.instruments.tone import MAX_LAYERS
from oscmem.music.midi_channels import DRUM_CHANNEL, get_midi_route


@given(st.sampled_from(list(INSTRUMENTS)), st.floats(0, 127), st.floats(0, 1))
def test_every_instrument_builds_a_playable_tone(name, pitch, force):
    tone = INSTRUMENTS[name].build_tone(pitch, force)
    assert 0 < len(tone.layers) <= MAX_LAYERS
    assert all(layer.gain >= 0 and layer.decay_seconds > 0 for layer in tone.layers)
    assert 0 < tone.get_held_seconds(1) + tone.release_seconds <= 4.5


def test_every_program_has_a_name_that_selects_it():
    names = [get_instrument_for_program(program).upper() for program in range(128)]
    assert [get_instrument(name).program for name in names] == list(range(128))


def test_instrument_table_imports_neither_pyo_nor_numba():
    script = "import sys, oscmem.music.instruments; print(*{'pyo', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


def test_every_voice_has_a_distinct_melodic_route():
    routes = {get_midi_route(voice, lambda _: False) for voice in range(1, MAX_VOICES + 1)}
    assert len(routes) == MAX_VOICES
    assert {route.channel for route in routes} == set(range(16)) - {DRUM_CHANNEL}
