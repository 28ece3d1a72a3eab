"""A bass plays down to 28 until `low` is set, to any value."""

import pytest

from oscmem import Instrument
from oscmem.instrument.migrations.snapshot_v1 import engine as engine_v1


def load_bass_preset(tmp_path, text):
    (tmp_path / "bass.yaml").write_text(f"seeds: [C4 E4 G4]\nvoices: [{{role: bass}}]\n{text}")
    return Instrument(tmp_path / "bass.yaml")


@pytest.mark.parametrize("path", ["low", "voice/1/low"])
def test_low_of_48_is_applied_and_saved(tmp_path, path):
    instrument = load_bass_preset(tmp_path, "")
    instrument.send("save", "unset")
    instrument.send(path, 48)
    instrument.send("save", "set")
    for name, expected_low in (("unset", 28), ("set", 48)):
        instrument.send("recall", name)
        assert instrument.get("voice/1/low") == instrument.engine.voices[0].context.low == expected_low


@pytest.mark.parametrize(
    ("text", "expected_low"), [("low: 48", 28), ("low: 47", 47), ("version: 2\nlow: 48", 48)]
)
def test_version_1_preset_keeps_its_meaning_of_48(tmp_path, text, expected_low):
    assert load_bass_preset(tmp_path, text).get("voice/1/low") == expected_low


def test_reset_undoes_scheduled_low(tmp_path):
    instrument = load_bass_preset(tmp_path, "schedule: [{bar: 1, set: {low: 40}}]")
    instrument.take(bars=1)
    assert instrument.get("voice/1/low") == 40
    instrument.send("reset")
    assert instrument.get("voice/1/low") == 28


def test_version_1_snapshot_keeps_its_meaning_of_48():
    overrides = [{"low": 48}, {"role": "bass", "low": 48}]
    settings = engine_v1._migrate_settings({"shared": {"role": "melody", "low": 48}, "overrides": overrides})
    assert (settings["is_low_set"], [each["low"] for each in settings["overrides"]]) == (False, [48, 28])
