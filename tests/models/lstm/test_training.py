from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from oscmem import Instrument
from oscmem.cli.train_lstm import command
from oscmem.errors import OscmemError
from oscmem.models.lstm import blues, generate_melodies
from oscmem.models.lstm.layout import infer_layout
from oscmem.models.lstm.network import create_zero_state, step_layer
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.models.lstm.training import train_lstm
from oscmem.music import Chord, ChordSpan, Key, Metre
from tests.support import parse_melody, select_notes

jax = pytest.importorskip("jax")

WALTZ = replace(
    parse_melody("67 1 71 1 74 1 72 2 76 1 74 1.5 72 .5 69 1 67 2"),
    key=Key(7),
    metre=Metre(3, 4),
    chords=tuple(
        ChordSpan(3.0 * bar, Chord.parse(symbol)) for bar, symbol in enumerate(["G", "C", "D7", "G"])
    ),
)


def invoke_command(*args):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False)


def test_step_layer_agrees_between_numpy_and_jax():
    layer = TrainedLstm.create_untrained(blues.LAYOUT).weights.chords
    args = (layer, create_zero_state(layer), blues.LAYOUT.chord_vectors[0])
    assert step_layer(*args)[1] == pytest.approx(np.array(jax.jit(step_layer)(*args)[1]), abs=1e-5)


def test_model_trained_on_one_waltz_reproduces_its_chords_and_notes(tmp_path):
    path, (layout, _) = tmp_path / "waltz.lstm", infer_layout([WALTZ], print)
    model = train_lstm(layout, [layout.slice_melody(WALTZ)], steps=200, output=path)
    (melody,) = generate_melodies(model.to_learned_arrays(), 1)
    assert [(beat, str(chord)) for beat, chord in melody.chords[:4]] == [
        (0, "C"),
        (3, "F"),
        (6, "G7"),
        (9, "C"),
    ]
    instrument = Instrument(preset="solo", seeds=[path], model="lstm", key="G", voltage=0.45)
    notes = [(note.beat, note.pitch % 12, note.length) for note in select_notes(instrument.take(bars=4))]
    assert instrument.metre == Metre(3, 4)
    assert notes == list(zip(WALTZ.onsets, WALTZ.pitches % 12, WALTZ.durations, strict=True))


def test_resumed_training_matches_command_which_reports_chord_errors(tmp_path):
    resumed_path, uninterrupted_path, steps = tmp_path / "resumed.lstm", tmp_path / "uninterrupted.lstm", []

    def train_chords(progress):
        pieces = blues.build_training_set()
        train_lstm(blues.LAYOUT, pieces, steps=12, chords_only=True, output=resumed_path, progress=progress)

    def interrupt_at_step_5(step, _):
        if step == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_chords(interrupt_at_step_5)
    train_chords(lambda step, _: steps.append(step))
    assert steps[0] == 6
    assert "--steps" in invoke_command("--experiment", 1, "--steps", 12, "-o", uninterrupted_path).output
    np.testing.assert_equal(
        *(TrainedLstm.read_file(path).weights for path in (resumed_path, uninterrupted_path))
    )


@pytest.mark.parametrize(("args", "message"), [((), "already exists"), (("-o", "tune.mid"), r"\.lstm")])
def test_command_rejects_existing_default_output_and_wrong_extension(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.lstm").write_text("existing")
    with pytest.raises(OscmemError, match=message):
        invoke_command(*args)
