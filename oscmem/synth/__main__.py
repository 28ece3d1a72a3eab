"""The live synth. Prints `ready` or one line of error, and exits when its standard input closes."""

import argparse
import json
import os
from functools import partial
from pathlib import Path

from oscmem.errors import OscmemError
from oscmem.osc.protocol import DEFAULT_PORT
from oscmem.runtime.processes import silence_native_output
from oscmem.synth import BACKENDS, EXIT_NO_AUDIO, NoAudioError

# These load pyo, which must follow `silence_native_output` and may raise OscmemError.
lazy from oscmem.synth.devices import describe_devices
lazy from oscmem.synth.live import play_live


def main() -> int:
    parser = argparse.ArgumentParser("python -m oscmem.synth", description=__doc__)
    parser.add_argument("--server", default=f"127.0.0.1:{DEFAULT_PORT}", metavar="HOST:PORT")
    parser.add_argument("--backend", default="auto", help=", ".join(BACKENDS))
    parser.add_argument("--device", help="a PortAudio output: its number, or part of its name")
    parser.add_argument("--texture", type=Path, metavar="FILE", help="a model from `oscmem train audio`")
    parser.add_argument("--soundfont", type=Path, metavar="FILE", help="an .sf2 or .sf3 file")
    parser.add_argument("--list", action="store_true", help="print the audio devices as JSON")
    options = parser.parse_args()
    print_line = partial(print, file=silence_native_output())
    try:
        if options.list:
            print_line(json.dumps(describe_devices()))
        else:
            play_live(
                options.server,
                options.backend,
                options.device,
                options.texture,
                options.soundfont,
                print_line,
            )
    except OscmemError as error:
        print_line(error)
        return EXIT_NO_AUDIO if isinstance(error, NoAudioError) else 1
    return 0


if __name__ == "__main__":
    os._exit(main())  # Skips interpreter finalisation, during which the audio thread would still be running.
