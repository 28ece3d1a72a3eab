import io

import pytest

from oscmem import Instrument
from oscmem.osc.protocol import parse_command
from oscmem.server.worker import read_message, write_message
from tests.support import select_notes


def transfer_message(message):
    pipe = io.BytesIO()
    write_message(message, pipe)
    pipe.seek(0)
    return read_message(pipe)


@pytest.mark.parametrize(
    "command",
    ["seed folk", "seed/add C4 D4", "seed/morph folk", "preset gale", "model gale", "evolve", "capture a"],
)
def test_job_gives_the_same_music_through_the_worker_pipe(command):
    path, *args = command.split()
    direct, piped = Instrument("solo"), Instrument("solo")
    for instrument in (direct, piped):
        instrument.take(bars=4)
    expected_text = direct.send(path, *args)
    result = transfer_message(transfer_message(piped.create_job(parse_command(path, args))).run())
    piped.commit_change(piped.prepare_change(result))
    assert result.text == expected_text
    assert select_notes(piped.take(bars=4)) == select_notes(direct.take(bars=4))
