"""Undoing junction edits, and keeping them through automatic recovery."""

import pytest

from oscmem.instrument import Instrument


@pytest.mark.parametrize(
    "controls", [{"model": "gale"}, {"model": "memristor"}, {"model": "circuit"}, {"role": "bass"}]
)
def test_restore_returns_cut_junction_to_its_seeded_level(controls):
    instrument = Instrument("solo", **controls)
    labels, before, _ = instrument.picture()
    before = before.copy()
    row, column = divmod(int(before.argmax()), len(labels))
    junction = "pitch", labels[row], labels[column]
    instrument.send("junction", *junction, 0)
    assert instrument.send("junction", *junction) < before.max() / 10
    instrument.send("junction/restore", *junction)
    assert instrument.picture().conductance == pytest.approx(before, abs=1e-3)
    assert not instrument.performance.junction_edits.rows


@pytest.mark.parametrize("command", [("pan", 0), ("reset",), ("seed", "folk")])
def test_recovery_keeps_cut_junction(monkeypatch, command):
    instrument = Instrument("gale", recover=1)
    instrument.send(*command)
    labels, conductance, _ = instrument.picture()
    row, column = divmod(int(conductance.argmax()), len(labels))
    instrument.send("junction", "pitch", labels[row], labels[column], 0)
    monkeypatch.setattr(type(instrument.engine.voices[0].monitor), "detect_fault", lambda *args: True)
    instrument.take(bars=1)
    assert instrument.send("junction", "pitch", labels[row], labels[column]) == 0
