"""The generated files are current, and an instrument accepts the examples in them."""

import pytest

from oscmem import Instrument
from oscmem.osc.protocol import parse_command
from oscmem.runtime.paths import PATCHES_DIRECTORY
from tests.hosts.max_objects import parse_atoms
from tools.patch_generator.features import FEATURES
from tools.patch_generator.supercollider import translate_message
lazy from tools.patch_generator.outputs import generate_files


def test_generated_files_are_current():
    pytest.importorskip("py2max")
    stale_names = [
        name
        for name, content in generate_files().items()
        if (PATCHES_DIRECTORY / name).read_bytes() != content
    ]
    assert not stale_names, "run: python -m tools.patch_generator"


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)
def test_instrument_accepts_help_examples(feature):
    instrument = Instrument()
    instrument.take(bars=1)
    for message in ",".join(feature.examples).split(","):
        path, *args = parse_atoms(message)
        if path == "voice":
            path, args = f"voice/{args[0]}/{args[1]}", args[2:]
        assert parse_command(path, args).path == path
        if path != "status":  # Only a server has a status.
            instrument.send(path, *args)


def test_examples_are_translated_into_sclang():
    assert translate_message("voice 2 model gale") == 'o.setVoice(2, \\model, "gale");'
    assert translate_message("seed/notes 60 0.5") == "o.send('seed/notes', 60, 0.5);"
    assert translate_message("voice 1 reward") == "o.send('voice/1/reward');"
