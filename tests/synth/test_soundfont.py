"""SoundFonts, stems and FLAC, from the synthesizer to the commands."""

import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from click.testing import CliRunner

from oscmem import Instrument, write
from oscmem.cli import doctor, play, render
from oscmem.events import Off, Value
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.synth.offline import SAMPLE_RATE, write_audio
from oscmem.synth.soundfont_files import list_soundfonts
from tests.synth.soundfonts import write_soundfont
from tests.synth.support import find_onsets, make_note, measure_cents_error, measure_level_db, slice_seconds


def measure_pitch(samples):
    return round(69 + 12 * np.log2(np.abs(np.fft.rfft(samples, SAMPLE_RATE)).argmax() / 440))


@settings(max_examples=10)
@given(st.integers(0, 5000), st.floats(40, 90))
def test_note_is_within_one_millisecond_and_one_cent(render_audio, soundfont_file, start, pitch):
    samples = render_audio([make_note(start / SAMPLE_RATE, pitch, duration=1)], soundfont=soundfont_file)[
        :, 0
    ]
    assert abs(find_onsets(samples)[0] - start) < SAMPLE_RATE / 1000
    assert abs(measure_cents_error(samples[start:][:SAMPLE_RATE], SAMPLE_RATE, pitch_to_hz(pitch))) < 1


def test_overlapping_notes_on_one_key_keep_their_tuning_and_duration(render_audio, soundfont_file):
    notes = [make_note(0, 68.7, duration=2), make_note(0.2, 69.4, duration=0.3)]
    samples = slice_seconds(render_audio(notes, soundfont=soundfont_file)[:, 0], 1, 2)
    assert abs(measure_cents_error(samples, SAMPLE_RATE, pitch_to_hz(68.7))) < 1


@pytest.mark.parametrize(
    ("controls", "expected_pitch"),
    [
        ({"instrument": "piano"}, 60),
        ({"instrument": "finger-bass"}, 48),
        ({"instrument": "slap-bass"}, 48),
        ({"instrument": "flute"}, 60),
        ({"instrument": "jazz-drums"}, 72),
        ({"instrument": "finger-bass", "role": "drums"}, 72),
    ],
)
@pytest.mark.parametrize("voice", [10, 16])
def test_voice_plays_its_preset_or_nearest_one(render_audio, soundfont_file, controls, expected_pitch, voice):
    samples = render_audio([make_note(0, 60, voice=voice)], [{}] * 16, soundfont_file, **controls)
    assert measure_pitch(samples[:, 0]) == expected_pitch


def test_font_without_kit_leaves_drums_silent(render_audio, soundfont_file, tmp_path):
    font = write_soundfont(tmp_path / "piano.sf2", {(0, 0): 0})
    assert not render_audio([make_note(0, 38)], soundfont=font, instrument="drums").any()


def test_mixer_program_change_and_off_apply(render_audio, soundfont_file):
    changes = [Value(0.9, 0, "instrument", "finger-bass"), Value(0.9, 0, "voice/1/pan", 1.0), Off(2, 0)]
    samples = render_audio(
        [make_note(0), make_note(1, duration=5), *changes], soundfont=soundfont_file, pan=-1.0
    )
    assert [measure_pitch(samples[:, 0]), measure_pitch(samples[SAMPLE_RATE:, 1])] == [69, 57]
    assert not slice_seconds(samples[:, 1], 0, 0.8).any() and not slice_seconds(samples, 2.1, 9).any()


def test_installed_sf3_plays_band_without_clipping(render_audio, soundfont_file):
    if not (font := next((path for path in list_soundfonts() if path.suffix == ".sf3"), None)):
        pytest.skip("needs an .sf3 SoundFont")
    voices = [{"instrument": name} for name in ("drums", "slap-bass", "clavinet", "tenor-sax")]
    notes = [
        make_note(0.5 * voice, pitch, 127, voice=voice + 1) for voice in range(4) for pitch in range(48, 58)
    ]
    samples = render_audio(notes, voices, font, level=1.0)
    assert min(measure_level_db(slice_seconds(samples, t / 2, t / 2 + 0.2)) for t in range(4)) > -20
    assert np.abs(samples).max() < 0.9


@pytest.mark.parametrize(
    ("corrupt_content", "cause"),
    [
        (lambda _: b"", "not a SoundFont"),
        (lambda _: b"<html>Not found</html>", "not a SoundFont"),
        (lambda content: content[:-100], "truncated"),
        (lambda content: content.replace(b"phdr", b"xxxx"), "damaged"),
    ],
)
def test_bad_font_is_one_error_and_no_file(soundfont_file, tmp_path, capfd, corrupt_content, cause):
    font = tmp_path / "bad.sf2"
    font.write_bytes(corrupt_content(soundfont_file.read_bytes()))
    with pytest.raises(OscmemError, match=cause):
        write([make_note(0)], tmp_path / "piece.wav", Instrument("gale"), soundfont=font)
    assert list(tmp_path.iterdir()) == [font] and capfd.readouterr() == ("", "")


def test_missing_library_is_one_line(soundfont_file, tmp_path):
    arguments = [
        "render",
        "--preset",
        "gale",
        "--bars",
        "1",
        "-o",
        tmp_path / "x.wav",
        "--soundfont",
        soundfont_file,
    ]
    environment = os.environ | {"OSCMEM_FLUIDSYNTH": str(tmp_path / "none")}
    result = subprocess.run(
        [sys.executable, "-m", "oscmem", *arguments], env=environment, capture_output=True, text=True
    )
    assert result.returncode and "needs the FluidSynth 2 library" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_preset_key_is_relative_to_preset_and_flag_wins(soundfont_file, tmp_path, monkeypatch):
    sibling = write_soundfont(tmp_path / "up.sf2", {(0, 0): 7})
    (preset := tmp_path / "set.yaml").write_text("model: gale\nsoundfont: up.sf2\n")
    sessions = []
    monkeypatch.setattr(play, "run_session", lambda _, arguments: sessions.append(arguments))
    for font, expected_pitch in ((None, 76), (soundfont_file, 69)):
        write([make_note(0)], tmp_path / "x.wav", Instrument(preset), soundfont=font)
        assert measure_pitch(soundfile.read(tmp_path / "x.wav")[0][:, 0]) == expected_pitch
        CliRunner().invoke(
            play.command, ["--preset", str(preset), *(["--soundfont", str(font)] if font else [])]
        )
    assert sessions == [[f"--soundfont={sibling}"], [f"--soundfont={soundfont_file}"]]


def test_doctor_lists_fonts_in_data_directory(soundfont_file, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(soundfont_file.parent))
    assert ("SoundFont", str(soundfont_file), "") in doctor.check_soundfonts()


@pytest.mark.parametrize("is_sampled", [False, True])
def test_stems_sum_to_dry_mix_while_limiting(soundfont_file, tmp_path, is_sampled):
    notes = [make_note(0.4 * i, 50 + i + 5 * j, 127, 0.6, 1 + i % 2) for i in range(6) for j in range(4)]
    stem_paths = {voice: tmp_path / f"{voice}.wav" for voice in (1, 2)}
    controls = [{"reverb": 0.0, "level": 1.0, "pan": pan} for pan in (-0.5, 0.5)]
    events = [*notes, Value(1, 0, "volume", 1.0)]
    write_audio(
        events, tmp_path / "mix.flac", controls, None, soundfont_file if is_sampled else None, stem_paths
    )
    mix, *stems = (soundfile.read(path)[0] for path in (tmp_path / "mix.flac", *stem_paths.values()))
    assert np.abs(mix).max() > 0.8 and np.allclose(sum(stems), mix, atol=1e-5)
    assert not slice_seconds(stems[1], 0, 0.39).any()


def test_render_writes_flac_and_named_stems(tmp_path):
    flags = ["--preset", "gale", "--bars", "2", "--voices", "2", "--instrument", "Alto Sax"]
    result = CliRunner().invoke(
        render.command, [*flags, "-o", f"{tmp_path}/a.FLAC", "--stems", f"{tmp_path}/stems"]
    )
    assert result.exit_code == 0 and soundfile.info(tmp_path / "a.FLAC").format == "FLAC"
    assert sorted(os.listdir(tmp_path / "stems")) == ["a-01-alto-sax.wav", "a-02-alto-sax.wav"]
