"""Finds the worker of a `ServerProcess`."""

import time
from contextlib import suppress

import psutil

from oscmem.server import worker


def wait_for_worker(server):
    """Return the worker's `psutil.Process` once it has started."""
    while True:
        for child in psutil.Process(server.process.pid).children():
            with suppress(psutil.Error):
                if worker.__name__ in child.cmdline():
                    return child
        time.sleep(0.02)
