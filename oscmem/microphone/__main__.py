"""Send the notes of an audio input to a server, until stdin closes.

Prints `ready` and then the input level ten times a second, or one line of error.
"""

import argparse
import os
from functools import partial

from oscmem.errors import OscmemError
from oscmem.osc.protocol import DEFAULT_PORT
from oscmem.runtime.processes import silence_native_output

# This loads pyo, which must follow `silence_native_output` and may raise OscmemError.
lazy from oscmem.microphone.live import listen_live


def main() -> int:
    parser = argparse.ArgumentParser("python -m oscmem.microphone", description=__doc__)
    parser.add_argument("--server", default=f"127.0.0.1:{DEFAULT_PORT}", metavar="HOST:PORT")
    parser.add_argument("--backend", default="auto", help="`portaudio` ignores a running JACK server")
    parser.add_argument("--device", help="a PortAudio input: its number, or part of its name")
    options = parser.parse_args()
    print_line = partial(print, file=silence_native_output())
    try:
        listen_live(options.server, options.backend, options.device, print_line)
    except OscmemError as error:
        print_line(f"--audio-in: {error}")
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main())  # Skips interpreter finalisation, during which the audio thread would still be running.
