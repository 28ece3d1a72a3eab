"""Every example in the manual runs. tests/hosts runs the hosts' own."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
import soundfile

from oscmem import Instrument, cli, melody_from_notes, write
from oscmem.controls import CONTROLS
from oscmem.events import ChordChange
from oscmem.instrument.presets import load_preset
from oscmem.models.texture.model import TextureModel
from oscmem.osc.protocol import COMMANDS, DEFAULT_PORT, REPLIES
from oscmem.runtime.paths import STYLES_DIRECTORY
from oscmem.server.server import OscServer
from oscmem.synth import EXIT_NO_AUDIO
from tests.hosts.max_objects import parse_atoms
from tests.manual import (
    ROOT,
    SPANS,
    TEXTS,
    get_code_blocks,
    get_code_spans,
    get_column_spans,
    get_row_spans,
)
from tests.support import LoopbackClient, ServerProcess, find_free_port, select_notes

SILENT_ENVIRONMENT = {"JACK_DEFAULT_SERVER": "oscmem-none", "JACK_NO_START_SERVER": "1", "BROWSER": "true"}
MESSAGE_TEMPLATES = (
    "/listen pitch velocity",
    "/oscmem/listen pitch velocity",
    "/weight from to w",
    "/junction pitch",
    "/oscmem/subscribe PORT",
)
"""Messages that the manual shows with placeholders."""


def list_examples(language):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page in TEXTS
        for number, code in enumerate(get_code_blocks(page, language), 1)
    ]


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("home")
    solo, duet = (Instrument("gale", ["folk"], voices=voices) for voices in (1, 2))
    for name in ("tune.mid", "my-tunes/one.mid", "my-tunes/two.mid"):
        write(solo.take(bars=16), directory / name, solo)
    write(duet.take(bars=16), directory / "song.mid", duet)
    (directory / "tunes").mkdir()
    shutil.copy(STYLES_DIRECTORY / "folk.abc", directory / "tunes/reel.abc")
    return directory


@pytest.fixture(autouse=True)
def working_directory(example_files, tmp_path, monkeypatch):
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "OSCMEM_DATA"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.parametrize("code", list_examples("python"))
def test_python_examples_run(code):
    exec(compile(code, "example", "exec"), {})


@pytest.mark.parametrize("code", list_examples("yaml"))
def test_preset_examples_play(code):
    Path("example.yaml").write_text(code, encoding="utf-8")
    assert Instrument(load_preset("example.yaml")).take(bars=28)


def test_preset_lines_in_prose_load():
    lines = [span for span in SPANS if re.fullmatch(r"\w+: [\w-]{2,}", span)]
    assert "form: twelve-bar" in lines
    for line in lines:
        Path("line.yaml").write_text(line, encoding="utf-8")
        load_preset("line.yaml")


@pytest.mark.parametrize("code", list_examples("json"))
def test_example_event_has_the_fields_of_a_rendered_event(code):
    run_command_line("render --preset gale --notes 1 -o one.jsonl")
    shown, events = json.loads(code), map(json.loads, Path("one.jsonl").read_text("utf-8").splitlines())
    assert {tuple(event) for event in events if event["type"] == shown["type"]} == {tuple(shown)}


@pytest.mark.parametrize("code", list_examples("sh"))
def test_commands_run(code):
    for line in code.replace("\\\n", "").splitlines():
        program, _, rest = re.sub(r"^(pip install uv && )?uv run (--\w+ \w+ )*", "", line).partition(" ")
        if program == "python":
            run_client_process(shlex.split(rest))
        elif program != "pytest":
            assert program == "oscmem"
            run_command_line(rest)


def run_command_line(line):
    """Run `oscmem LINE` in this process, without its slow steps, which have tests of their own."""
    args = shlex.split(line, comments=True)
    assert "--link" not in args, "Link is tested only in a private network namespace"
    with ExitStack() as stack:
        if args[0] == "train":
            pytest.importorskip("jax", reason="needs the extra `neural`")
            stub_training(stack)
        elif args[0] in ("play", "serve"):
            args = [
                re.sub(r"(?<=^127.0.0.1:)\d+$", str(find_free_port()), arg) for arg in [*args, "--port", "0"]
            ]
            stub_server_loop(stack)
        elif re.search(r"-o \S+\.(wav|flac)", line) and not {"--bars", "--replay"} & set(args):
            args += ["--bars", "2"]
        assert not cli.root_command.main(args, standalone_mode=False)


def stub_training(stack):
    """Make each trainer write a stored model, and keep its signature."""

    def copy_model(*_, output, **__):
        shutil.copy(ROOT / f"tests/stored/v1{output.suffix}", output)
        return TextureModel.read_file(output) if output.suffix == ".texture" else None

    for target in ("oscmem.cli.train_audio.train_texture_model", "oscmem.models.lstm.training.train_lstm"):
        stack.enter_context(patch(target, autospec=True, side_effect=copy_model))
    stack.enter_context(patch.dict("oscmem.cli.train_audio.PREVIEW_SECONDS", small=0.5))


def stub_server_loop(stack):
    """Make a server play one bar and return, without child processes, signal handlers or a priority."""

    def play_one_bar(server):
        assert select_notes(server.instrument.take(bars=1))

    for name in ("SupervisedProcess", "_install_shutdown_handlers", "priorities"):
        stack.enter_context(patch(f"oscmem.cli.session.{name}"))
    run = stack.enter_context(patch.object(OscServer, "run", autospec=True, side_effect=play_one_bar))
    stack.callback(run.assert_called_once)


@contextmanager
def start_server(line, port):
    """Run the `play` command `line` in a process without sound, and yield a client."""
    name, *args = shlex.split(line, comments=True)
    with (
        LoopbackClient(port) as client,
        ServerProcess(*args, "--backend", "jack", port=port, command=name, env=SILENT_ENVIRONMENT),
    ):
        client.send("subscribe")
        yield client


def run_client_process(args):
    """Run a client with stdin closed, so that it exits as soon as it is ready."""
    args[args.index("--server") + 1] = f"127.0.0.1:{find_free_port()}"
    if "--port" in args:
        args[args.index("--port") + 1] = "0"
    environment = os.environ | SILENT_ENVIRONMENT
    result = subprocess.run(
        [sys.executable, *args], input="", capture_output=True, text=True, env=environment
    )
    is_device_missing = "--device" in args and result.returncode == EXIT_NO_AUDIO
    assert (result.stdout.startswith("ready") or is_device_missing) and not result.stderr, result


def test_ports_command_in_prose_is_accepted():
    (line,) = [span for span in SPANS if "-m oscmem.ports" in span]
    _, args = line.split("python ")
    subprocess.run([sys.executable, *args.split(), "--list"], check=True, env=os.environ | SILENT_ENVIRONMENT)


def test_circuit_figures_are_drawn():
    (script,) = [span.split()[1] for span in get_code_spans(TEXTS["circuit"]) if span.startswith("python ")]
    runpy.run_path(ROOT / script)["main"](Path())
    assert {path.name for path in Path().glob("*.png")} == set(
        re.findall(r"images/(.*png)", TEXTS["circuit"])
    )


def list_example_messages():
    """Yield each message that has literal arguments. Every other must have an existing address."""
    lines = [line for code in get_code_blocks("playing", "text") for line in code.splitlines()]
    typed = [
        span for span in SPANS if span not in get_code_spans(TEXTS["pd"]) and span.split()[0] in CONTROLS
    ]
    for text in [*lines, *typed, *(span for span in SPANS if re.match(r"/(?!oscmem/?$)[a-z]", span))]:
        path, *args = parse_atoms(text.removeprefix("/oscmem").removeprefix("/"))
        name = re.sub(r"^voice/[^/]+/", "", path)
        spec = COMMANDS.get(name) or CONTROLS.get(name)
        assert spec or name in REPLIES, text
        usage = getattr(spec, "usage", None)
        if spec and args and " ".join(map(str, args)) != usage and text not in MESSAGE_TEMPLATES:
            yield path, args


def test_example_messages_are_accepted_recorded_and_replayed():
    record, replay = (span.removeprefix("oscmem ") for span in get_row_spans("playing", "Keep a whole set"))
    port = find_free_port()
    sent = sorted(
        list_example_messages(), key=lambda message: message[0] == "quantise"
    )  # Last, since it delays later commands.
    assert len(sent) > 20
    for name in ("verse", f"autosave-{port}"):  # The snapshots of an earlier run.
        Instrument("gale").send("save", name)
    with start_server(record, port) as client:
        client.expect_message("note")
        for path, args in sent:
            client.send(
                path,
                *(arg.replace(str(DEFAULT_PORT), str(port)) if type(arg) is str else arg for arg in args),
            )
            client.wait_for_jobs()
    run_command_line(replay)
    assert soundfile.read(replay.split()[-1])[0].max() > 0.01


def test_python_calls_in_prose_run():
    instrument = Instrument("gale", voices=2)
    for call in get_row_spans("playing", "Python"):
        exec(call, {"instrument": instrument})
    assert instrument.get("voice/2/mute") and instrument.engine.memory.style.name == "blues"


@pytest.mark.parametrize("text", get_column_spans("seeds", "Typed"))
def test_typed_notes_are_read(text):
    needs_notes = text[0] in "r-#"
    assert len(melody_from_notes([f"60 1 62 1 {text}" if needs_notes else text])) >= 2


@pytest.mark.parametrize("text", get_column_spans("chords", "Text"))
def test_progressions_are_played(text):
    events = Instrument("solo", chords=text).take(bars=4)
    assert len({event.symbol for event in events if type(event) is ChordChange}) >= 2
