import os
import subprocess
import sys
from contextlib import closing

from oscmem.runtime.processes import SupervisedProcess

WATCH_STDIN_SCRIPT = """
import os
from oscmem.runtime.processes import create_shutdown_event
shutdown = create_shutdown_event()
print(os.read(0, 1), shutdown.is_set(), flush=True)
shutdown.wait()
"""


def test_stdin_is_detached_and_its_closure_ends_the_child():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WATCH_STDIN_SCRIPT], text=True, **pipes) as child:
        assert child.stdout.readline() == "b'' False\n"
        child.stdin.close()
        assert child.wait(30) == os.EX_OK


def test_process_that_fails_at_startup_is_never_ready():
    ready_texts = []
    with closing(SupervisedProcess("no_such_module", [], lambda line: None, ready_texts.append)) as process:
        assert process.startup_finished.wait(30) and not ready_texts
