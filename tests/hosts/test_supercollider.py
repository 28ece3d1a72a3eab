"""The SuperCollider client, running in sclang with scsynth against a server process."""

import re
import shutil
import subprocess
import time

import psutil
import pytest
import soundfile

from oscmem.runtime.paths import PATCHES_DIRECTORY, STYLES_DIRECTORY
from tests.hosts.input_signal import INPUT_PITCHES, SAMPLE_RATE_HZ, synthesise_input
from tests.hosts.processes import PdProcess, SclangProcess, build_probe_patch, install_client_with_port
from tests.jack import run_jack_server
from tests.manual import TEXTS, get_code_blocks, get_code_spans, get_row_spans
from tests.support import LoopbackClient, find_free_port
from tools.patch_generator.features import FEATURES

QUARK_DIRECTORY = PATCHES_DIRECTORY / "supercollider"
LONG_NOTES_CODE = "o.set(\\tempo, 20, \\articulation, 1.5)"


@pytest.fixture(scope="module")
def running_sclang(tmp_path_factory, running_server):
    client_directory = install_client_with_port(
        "supercollider", tmp_path_factory.mktemp("sc") / "OscMem", running_server.port
    )
    with run_jack_server() as jack, SclangProcess(client_directory, jack) as sclang:
        yield sclang


@pytest.fixture
def sclang(running_sclang, server):
    running_sclang.clear_output()
    running_sclang.run_code("o = OscMem.new")
    running_sclang.wait_until("o.connected")
    yield running_sclang
    errors = running_sclang.error_lines
    running_sclang.evaluate_expression(
        "CmdPeriod.run; OscMem.all.values.do(_.free); Pdef.removeAll; TempoClock.default.tempo = 1"
    )
    assert errors == []


def test_handlers_fire_once_after_reevaluation_and_cmd_period(sclang):
    block = (
        'o = OscMem("localhost", o.addr.port); o.on(\\beat, { |e| "beat: % %".format(e.bar, e.beat).postln })'
    )
    sclang.run_code(f"{block}; {block}; CmdPeriod.run; {block}; CmdPeriod.run; o.start")
    sclang.expect_line("beat: 2 1")
    assert sclang.get_printed_words("beat")[:5] == [
        ["1", "1"],
        ["1", "2"],
        ["1", "3"],
        ["1", "4"],
        ["2", "1"],
    ]


def test_each_note_starts_one_synth_at_its_timetag(sclang):
    sclang.run_code("a = []; b = []; o.on(\\note, { |e| a = a.add(e[\\time]) })")
    sclang.run_code("f = { b = b.add(~latency + thisThread.seconds) }")
    sclang.run_code("2.do { o.play(\\default, nil, [\\callback, f]) }; o.start")
    sclang.expect_sound()
    sclang.wait_until("a.size > 6")
    assert sclang.evaluate_expression("a.size == b.size") == "true"
    assert float(sclang.evaluate_expression("(a - b).abs.median")) < 1e-6


def test_stop_releases_long_note(sclang):
    sclang.run_code(f"{LONG_NOTES_CODE}.play(\\default, nil, [\\sustain, 100]).start")
    sclang.wait_until("s.sendStatusMsg; s.numSynths > 0")
    sclang.run_code("o.stop")
    sclang.expect_silence()


def test_poscmem_yields_seeded_pitches(sclang):
    sclang.run_code(
        'o.on(\\done, { "seeded".postln }).set(\\voltage, 0.1).seed([60, 64, 67, 72].dup(8).flat, 0.25)'
    )
    sclang.expect_line("seeded")
    sclang.run_code('f = { "pitch: %".format(~midinote).postln }')
    sclang.run_code("Pdef(\\a, Pbind(\\midinote, Poscmem(o), \\dur, 0.05, \\callback, f))")
    sclang.run_code("Pdef(\\a).play(quant: 0)")
    sclang.expect_sound()
    for _ in range(8):
        sclang.expect_line(r"pitch: \d")
    pitches = [int(pitch) for (pitch,) in sclang.get_printed_words("pitch") if pitch.isdigit()]
    assert sum(pitch in (60, 64, 67, 72) for pitch in pitches) >= 6 and len(set(pitches)) > 2


def test_poscmem_bind_advances_once_per_note(sclang):
    report = '{ "step: % %".format(~step, ~midinote).postln }'
    sclang.run_code(f"Pdef(\\a, PoscmemBind(o, 1, \\step, Pseries(), \\callback, {report})).play(quant: 0)")
    sclang.run_code(
        'o.on(\\note, { |e| "note: %".format(e[\\pitch]).postln }); SystemClock.sched(0.05) { o.start; nil }'
    )
    sclang.expect_line("step: 5")
    assert sclang.get_printed_words("step")[:5] == [
        [str(n), *note] for n, note in enumerate(sclang.get_printed_words("note")[:5])
    ]


def test_follow_matches_tempo_and_bar_of_tempo_clock(sclang):
    sclang.run_code("~clock = TempoClock(5, 1001.5).permanent_(true)")
    sclang.run_code("o.set(\\tempo, 100).follow(~clock, 0.2); CmdPeriod.run; o.start")
    sclang.run_code(
        'o.on(\\beat, { |e| "at: % % %".format(e.bar, e.beat, ~clock.secs2beats(e[\\time] - 0.2)).postln })'
    )
    sclang.expect_line("at: 2 2")
    sclang.run_code("~clock.stop")
    beats = sclang.get_printed_words("at")
    assert beats[0][:2] == ["1", "1"]
    for _, count, position in beats:
        assert (float(position) - int(count) + 3) % 4 == pytest.approx(2, abs=0.02)


def test_non_ascii_path_seeds_and_errors_are_posted(sclang, tmp_path):
    tune = shutil.copy(STYLES_DIRECTORY / "folk.abc", tmp_path / "Mélodie d'été.abc")
    sclang.run_code(f'o.on(\\done, {{ |e| "done: %".format(e[\\text]).postln }}).seed("{tune}")')
    sclang.expect_line("done: .*Mélodie d'été")
    sclang.run_code("o.setVoice(1, \\transpose, 3).get('voice/1/transpose').set(\\voltag, 1)")
    sclang.expect_line("ERROR: oscmem: voltag: .*voltage")
    sclang.wait_until("o.values['voice/1/transpose'] == 3")
    sclang.clear_output()


def test_pd_and_supercollider_get_the_same_notes(sclang, server, tmp_path):
    sclang.run_code(
        'o.on(\\note, { |e| "note: % % %".format(e[\\voice], e[\\pitch], e[\\velocity]).postln })'
    )
    with PdProcess(
        install_client_with_port("pd", tmp_path, server.port), build_probe_patch(o="oscmem")
    ) as pd:
        pd.expect_line("o: connected 1")
        sclang.evaluate_expression("o.start")
        for _ in range(8):
            pd.expect_line("o-notes:")
            sclang.expect_line("note:")
    assert [note[:3] for note in pd.get_printed_words("o-notes")[:8]] == sclang.get_printed_words("note")[:8]


def test_client_releases_notes_and_reboots_after_server_is_killed(sclang):
    sclang.run_code(f'o = OscMem("127.0.0.1", {find_free_port()}).boot(["--preset", "gale"]).boot')
    sclang.run_code(f"{LONG_NOTES_CODE}.play(\\default, nil, [\\sustain, 100]).start")
    sclang.wait_until("s.sendStatusMsg; s.numSynths > 0")
    (child,) = [
        process for process in psutil.Process(sclang.process.pid).children() if "serve" in process.cmdline()
    ]
    child.kill()
    sclang.expect_line("oscmem: lost")
    sclang.expect_silence()
    sclang.run_code('o.boot(["--preset", "gale"]).start')
    sclang.expect_sound()
    sclang.evaluate_expression("o.quit")
    assert not [
        process for process in psutil.Process(sclang.process.pid).children() if "serve" in process.cmdline()
    ]


def test_boot_recovers_from_failed_launch_and_restarts_after_quit(sclang):
    sclang.run_code(f'o = OscMem("127.0.0.1", {find_free_port()}); p = OscMem.program')
    sclang.run_code('OscMem.program = "/moved/oscmem"; o.boot')
    sclang.expect_line("ERROR: oscmem: /moved/oscmem is missing")
    sclang.clear_output()
    sclang.run_code('OscMem.program = p; o.boot("--preset=gael")')
    sclang.expect_line("oscmem: unknown preset 'gael'")
    sclang.run_code('o.boot("--preset=gale").get(\\model)')
    sclang.expect_line("model = gale", 20)
    sclang.run_code('o.quit.boot(["--preset", "gale", "--tempo", 77]).get(\\tempo)')
    sclang.expect_line("tempo = 77")


def test_seed_array_accepts_rests(sclang):
    sclang.run_code('o.on(\\done, { "seeded".postln })')
    for notes in ("[60, Rest(), 62, \\rest]", "[[60, 1], [Rest(), 1], [62, 2]]"):
        sclang.run_code(f"o.seed({notes})")
        sclang.expect_line("seeded")


def test_manual_examples_run_in_order(sclang, tmp_path):
    tune = shutil.copy(STYLES_DIRECTORY / "folk.abc", tmp_path / "reel.abc")
    sclang.run_code('o.on(\\done, { |e| "done: %".format(e[\\command]).postln }, \\test)')
    for line in "".join(get_code_blocks("supercollider", "supercollider")).splitlines():
        sclang.run_code(line.replace("~/tunes/reel.abc", str(tune)))
        if match := re.search(r"\.(seed)\(|send\(.(\w+)", line):
            sclang.expect_line(f"done: {match[1] or match[2]}")
        if ".start" in line:
            sclang.expect_sound()
    sclang.run_code("o.set(\\voices, 2)")
    settings = [span for span in get_code_spans(TEXTS["supercollider"]) if span.startswith("o.set(")]
    for call in [*settings, *get_row_spans("playing", "SuperCollider")]:
        sclang.run_code(call)
    sclang.expect_line("done: seed")
    sclang.wait_until("o.values['voice/2/mute'] == 1")


@pytest.mark.parametrize(
    "example",
    [span for span in get_code_spans(TEXTS["supercollider"]) if re.match(r"(P\w+|o\.play)\(", span)],
)
def test_manual_pattern_makes_sound(sclang, example):
    sclang.expect_silence()
    sclang.run_code(f"TempoClock.default.beats = -0.1; x = {example}; if(x !== o) {{ x.play }}")
    sclang.run_code("o.set(\\voices, 2).start")
    sclang.expect_sound()


def test_live_set_example_runs_in_order(sclang):
    code_blocks = re.findall(
        r"^\(\n(.*?)^\)", (QUARK_DIRECTORY / "examples/live-set.scd").read_text(), re.M | re.S
    )
    sclang.run_code(
        'TempoClock.default.beats = -0.2; o.on(\\done, { |e| "done: %".format(e[\\command]).postln }, \\test)'
    )
    for block in code_blocks:
        sclang.run_code(block)
        if "SynthDef" in block:
            sclang.wait_until("SynthDescLib.global[\\kick].notNil")
        if ".start" in block:
            sclang.expect_sound()
        for command in re.findall(r"send\(.(save|recall|capture)", block):
            sclang.expect_line(f"done: {command}")
        time.sleep(0.1)


@pytest.mark.parametrize("page", sorted(path.stem for path in QUARK_DIRECTORY.rglob("*.schelp")))
def test_help_parses_and_its_code_compiles(running_sclang, page):
    (path,) = QUARK_DIRECTORY.rglob(f"{page}.schelp")
    assert running_sclang.evaluate_expression(f'SCDoc.parseFileFull("{path}").notNil') == "true"
    for block in re.findall(r"^code::\n(.*?)^::", path.read_text(), re.M | re.S):
        for region in re.split(r"^[()]$", block, flags=re.M):
            literal = region.replace("\\", "\\\\").replace('"', '\\"')
            assert running_sclang.evaluate_expression(f'"nil; {literal}".compile.notNil') == "true", region


def test_help_covers_every_method_and_feature(running_sclang):
    page = (QUARK_DIRECTORY / "HelpSource/Classes/OscMem.schelp").read_text()
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"^(?:method|private)::(.*)", page, re.M))))
    assert (
        set(running_sclang.evaluate_expression('OscMem.methods.collect(_.name).join(" ")').split())
        <= documented
    )
    guide = (QUARK_DIRECTORY / "HelpSource/Guides/OscMem-Features.schelp").read_text()
    assert guide.count("code::\n") == len(FEATURES) + 1


@pytest.mark.parametrize(("initial_lookahead", "expect_raised"), [(40, True), (30, False)])
def test_long_audio_buffer_raises_only_default_lookahead(sclang, server, initial_lookahead, expect_raised):
    sclang.wait_until("OscMemLatency.minimumSeconds > 0.06")  # Three buffers of 1,024 samples.
    sclang.evaluate_expression(f"o.set(\\lookahead, {initial_lookahead}).free; o = OscMem.new")
    sclang.wait_until("o.connected and: { o.values[\\lookahead].notNil }")
    with LoopbackClient(server.port) as client:
        sclang.evaluate_expression("o.send(\\ping)")
        client.send("lookahead")
        lookahead = client.expect_message("value").args[1]
        client.send("lookahead", 40)
    assert lookahead > 60 if expect_raised else lookahead == initial_lookahead


def test_set_example_plays_three_sections_and_ends(sclang):
    sclang.run_code(f'"{QUARK_DIRECTORY}/examples/set.scd".load')
    sclang.expect_line("section verse at bar 1")
    sclang.run_code('o.set(\\tempo, 400, \\metre, "2/4").on(\\off, { "stopped".postln })')
    for line in ("section refrain at bar 5", "section bridge at bar 9", "section ending", "stopped"):
        sclang.expect_line(line)


def test_drums_example_plays_kit_and_cues_break(sclang):
    sclang.run_code('o.on(\\section, { |e| "section: %".format(e[\\name]).postln })')
    for line in (QUARK_DIRECTORY / "examples/drums-cues-input.scd").read_text().splitlines()[2:]:
        sclang.run_code(line)
        if ".start" in line:
            sclang.expect_line("section:")
            report = '{ "synth: % %".format(~instrument, o.isDrums(~voice)).postln }'
            sclang.run_code(f"o.set(\\tempo, 300).play(\\default, nil, [\\callback, {report}])")
            sclang.expect_line("synth: oscmemDrum")
        if "break" in line:
            sclang.expect_line("section: break")
    assert set(map(tuple, sclang.get_printed_words("synth"))) == {
        ("default", "false"),
        ("oscmemDrum", "true"),
    }


def test_drum_synth_sounds_and_frees_itself(sclang):
    sclang.expect_silence()
    sclang.run_code(
        "Routine { 30.do { OscMemDrums.convertEvent((amp: 0.3), (pitch: 38)).play; 0.05.wait } }.play"
    )
    sclang.expect_sound()
    sclang.evaluate_expression("CmdPeriod.run; OscMemDrums.convertEvent((), (pitch: 36)).play")
    sclang.wait_until("s.sendStatusMsg; s.numSynths == 1")
    sclang.expect_silence()


def test_fractional_pitch_reaches_synth(sclang):
    sclang.run_code('o.play(\\default, nil, [\\callback, { "hz: %".format(~freq.value).postln }])')
    sclang.run_code("o.prHandleReply(\\note, [nil, 1, 69.5, 90, 100, 40, 0], thisThread.seconds + 0.2)")
    assert float(sclang.expect_line("hz: (.*)")[1]) == pytest.approx(440 * 2 ** (0.5 / 12))


def test_audio_input_sends_each_note_and_its_release(sclang, tmp_path):
    soundfile.write(tmp_path / "input.wav", synthesise_input(), SAMPLE_RATE_HZ)
    sclang.run_code(
        'o.subscribe(\\player).on(\\played, { |e| "played: % %".format(e[\\pitch], e[\\velocity]).postln })'
    )
    source = "{ PlayBuf.ar(1, buffer, BufRateScale.kr(buffer)) }"
    sclang.run_code(f'Buffer.read(s, "{tmp_path}/input.wav", action: {{ |buffer| o.listen({source}) }})')
    sclang.expect_line(f"played: {INPUT_PITCHES[-1]} 0")
    notes = [(int(pitch), velocity != "0") for pitch, velocity in sclang.get_printed_words("played")]
    assert notes == [(pitch, is_on) for pitch in INPUT_PITCHES for is_on in (True, False)]


@pytest.mark.parametrize("argument", [r"C:\Program Files\oscmem.exe", "C:\\my tunes\\", r'a \"b" c'])
def test_windows_quoting_agrees_with_subprocess(running_sclang, argument):
    code = f"OscMemProcess.quoteArgument({list(argument.encode())}.collectAs(_.asAscii, String))"
    assert running_sclang.evaluate_expression(code) == subprocess.list2cmdline([argument])


def test_server_exits_on_request_while_its_pipe_is_open(sclang):
    port = find_free_port()
    arguments = f'[OscMem.program, "serve", "--preset=gale", "--port", {port}, "--until-stdin-closes"]'
    sclang.run_code(f'p = OscMemProcess({arguments}); o = OscMem("127.0.0.1", {port})')
    sclang.wait_until("o.connected")
    sclang.run_code("p.requestExit")
    sclang.expect_line("oscmem: lost")
    assert sclang.evaluate_expression("p.close; true") == "true"
