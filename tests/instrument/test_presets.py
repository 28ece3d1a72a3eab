import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError
from oscmem.events import Value
from oscmem.instrument import presets
from oscmem.instrument.presets import load_preset
from oscmem.runtime.paths import list_preset_names
from tests.support import select_notes

PRESET = """\
version: 1
seeds: [folk]
model: gale
tempo: 90
key: F#
metre: 6/8
voices:
  - pan: -0.5
  - mute: yes
    voltage: 0.3
cc:
  74: voltage
"""


def write_preset(directory, text, encoding="utf-8"):
    path = directory / "mine.yaml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", list_preset_names())
def test_bundled_preset_has_description_and_plays(name):
    assert load_preset(name).description
    assert len(select_notes(Instrument(name).piece(16))) > 15


def test_argument_overrides_preset_and_preset_overrides_default(tmp_path):
    instrument = Instrument(write_preset(tmp_path, PRESET), tempo=100)
    paths = ["tempo", "voices", "voice/1/pan", "voice/2/mute", "voice/2/voltage", "voice/1/voltage"]
    assert [instrument.get(path) for path in paths] == [100, 2, -0.5, 1, 0.3, 0.5]
    assert (str(instrument.key), str(instrument.metre)) == ("F# major", "6/8")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PRESET, "utf-8-sig"),
        (PRESET, "utf-16"),
        (PRESET.replace("\n", "\r\n"), "utf-8"),
        (PRESET.replace("\n", "\t\n"), "utf-8"),
        ("# café\n---\n" + PRESET, "cp1252"),
        (
            PRESET.replace("tempo: 90", "Tempo:  '90 bpm'").replace("[folk]", "folk").replace("gale", "Gale"),
            "utf-8",
        ),
    ],
)
def test_encoding_and_spelling_variants_parse_identically(tmp_path, text, encoding):
    assert load_preset(write_preset(tmp_path, text, encoding)) == load_preset(write_preset(tmp_path, PRESET))


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ("tempo:", "temp:", "line 4: unknown setting 'temp'; did you mean 'tempo'"),
        ("mute:", "mutte:", "line 9: .*did you mean 'mute'"),
        ("gale", "gail", "line 3: .*did you mean 'gale'"),
        ("90", "900", "line 4: tempo takes a number from 20 to 400"),
        ("0.3", "0,3", "line 10: voltage takes a number"),
        ("voltage: 0.3", "tempo: 80", "line 10: tempo is for the whole instrument"),
        ("key: F#", "tempo: 80", "line 5: tempo is given twice"),
        ("  74", "\t74", "line 12: .*a tab"),
        ("version: 1", "```yaml", "line 1: a Markdown code fence"),
        ("version: 1", "version: 3", "line 1: .*update"),
        ("90", "!!python/object/apply:os.getpid []", "line 4: expected a single value"),
        ("[folk]", "[" * 5000, "line 2: too long or too deeply nested"),
    ],
)
def test_error_names_its_line(tmp_path, old, new, expected_message):
    with pytest.raises(OscmemError, match=expected_message):
        load_preset(write_preset(tmp_path, PRESET.replace(old, new)))


def test_alias_expansion_counts_towards_entry_limit(tmp_path):
    text = "schedule: [&a {commands: [&b [wipe]" + ", *b" * 2000 + "]}" + ", *a" * 2000 + "]"
    with pytest.raises(OscmemError, match="at most"):
        load_preset(write_preset(tmp_path, text))


@settings(max_examples=200)
@given(st.integers(0, len(PRESET)), st.integers(0, 6), st.text("[]{}:,-&*!|>#'\" \n\tae1.", max_size=6))
def test_mutated_preset_parses_or_raises_one_line_error(tmp_path_factory, index, deleted_count, new):
    path = write_preset(
        tmp_path_factory.getbasetemp(), PRESET[:index] + new + PRESET[index + deleted_count :]
    )
    try:
        assert load_preset(path).name == "mine"
    except OscmemError as error:
        assert "line" in str(error) and "\n" not in str(error)


def test_migration_converts_older_preset_and_keeps_line_numbers(tmp_path, monkeypatch):
    def rename_speed_key(root):
        for key_node, _ in root.value:
            key_node.value = key_node.value.replace("speed", "tempo")
        return root

    monkeypatch.setattr(presets, "PRESET_VERSION", 2)
    monkeypatch.setattr(presets, "PRESET_MIGRATIONS", {1: rename_speed_key})
    assert load_preset(write_preset(tmp_path, "speed: 90")).controls[0][:2] == ("tempo", (90,))
    with pytest.raises(OscmemError, match="line 2: tempo"):
        load_preset(write_preset(tmp_path, "version: 1\nspeed: 900"))


def test_relative_seed_path_starts_from_preset_directory(tmp_path):
    (tmp_path / "my tune.txt").write_text("C4 E4 G4 C4")
    notes = select_notes(Instrument(write_preset(tmp_path, "seeds: my tune.txt\nmodel: gale")).take(notes=20))
    assert {note.pitch for note in notes} == {60, 64, 67}


def test_schedule_steps_glides_and_rewinds_on_reset(tmp_path):
    text = "model: gale\nschedule:\n- {bar: 2, set: {pan: 1}, over: 1}\n- {bar: 4, set: {voice/1/mute: on}}"
    instrument = Instrument(write_preset(tmp_path, text))
    events = instrument.take(bars=6)
    changes = [(round(event.beat, 6), event.value) for event in events if type(event) is Value]
    assert changes == [(5, 0.25), (6, 0.5), (7, 0.75), (8, 1), (12, 1)]
    assert max(note.beat for note in select_notes(events)) < 12
    instrument.send("reset")
    assert [note[1:5] for note in select_notes(instrument.take(bars=6))] == [
        note[1:5] for note in select_notes(events)
    ]
