"""Thread priorities and interpreter settings for real-time processes.

On a busy machine a normal thread can wait for a core for longer than the lookahead. The timing thread
thus requests a real-time priority, below that of the audio threads of Pd and scsynth. Helper threads get the
next lower priority, because one that is preempted while it holds the GIL also delays the timing thread. A
core must remain for the hosts, so only one helper may do long work; on a single core, none is prioritised.
"""

import ctypes
import os
import sys
import threading
from contextlib import suppress
lazy from concurrent.futures import ThreadPoolExecutor

from oscmem.runtime.garbage_collection import disable_full_collections

HELPER_PRIORITY, TIMING_PRIORITY = 1, 2
"""Linux's two lowest real-time priorities. JACK gives its clients 5."""
LONG_WORK_LOCK = threading.Lock()
"""A helper thread holds it during long work. The timing thread never takes it."""
_GIL_SWITCH_INTERVAL_SECONDS = 0.0002
"""How long a thread may hold the GIL while another waits. Python's default is 5 ms."""
_BACKGROUND_NICE_INCREMENT, _BELOW_NORMAL_PRIORITY_CLASS = 10, 0x4000
_QOS_CLASS_USER_INTERACTIVE = 0x21
_CURRENT_THREAD, _THREAD_PRIORITY_HIGHEST = ctypes.c_void_p(-2), 2
_CURRENT_PROCESS, _PROCESS_POWER_THROTTLING, _POWER_THROTTLING_VERSION = ctypes.c_void_p(-1), 4, 1
_THROTTLE_EXECUTION_SPEED, _THROTTLE_TIMER_RESOLUTION = 0x1, 0x4


def configure_timing_thread() -> None:
    """Make the calling thread the timing thread. Call it once everything is loaded."""
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    disable_full_collections()
    request_precise_timers()
    raise_thread_priority(TIMING_PRIORITY)


def request_precise_timers() -> None:
    """On Windows, request 1 ms timers instead of 15.6 ms, and opt this process out of power throttling.

    Windows 11 otherwise ignores the request while the process's window is minimised or covered. An older
    Windows rejects the flag that it does not know, which is harmless.
    """
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        control_mask, state_mask = _THROTTLE_EXECUTION_SPEED | _THROTTLE_TIMER_RESOLUTION, 0
        state = (ctypes.c_uint32 * 3)(_POWER_THROTTLING_VERSION, control_mask, state_mask)
        ctypes.windll.kernel32.SetProcessInformation(
            _CURRENT_PROCESS, _PROCESS_POWER_THROTTLING, state, ctypes.sizeof(state)
        )


def raise_thread_priority(priority: int = HELPER_PRIORITY) -> None:
    """Give the calling thread real-time `priority`, if permitted. Its children do not inherit it."""
    if sys.platform == "linux":
        # A user who chose a priority, with nice or chrt, keeps it.
        has_normal_priority = os.sched_getscheduler(0) == os.SCHED_OTHER and os.nice(0) <= 0
        if has_normal_priority and (priority == TIMING_PRIORITY or len(os.sched_getaffinity(0)) > 1):
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))
    elif sys.platform == "darwin":
        ctypes.CDLL(None).pthread_set_qos_class_self_np(_QOS_CLASS_USER_INTERACTIVE, 0)
    elif sys.platform == "win32":
        ctypes.windll.kernel32.SetThreadPriority(_CURRENT_THREAD, _THREAD_PRIORITY_HIGHEST)


def lower_process_priority() -> None:
    """Let real-time processes preempt this one. Call it from the thread that does the work."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(_CURRENT_PROCESS, _BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_BACKGROUND_NICE_INCREMENT)


def create_helper_executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, initializer=raise_thread_priority)


def is_priority_refused() -> bool:
    """Return whether Linux would leave this user's timing thread at normal priority."""
    with ThreadPoolExecutor(1, initializer=raise_thread_priority, initargs=(TIMING_PRIORITY,)) as executor:
        return (
            sys.platform == "linux" and executor.submit(os.sched_getscheduler, 0).result() == os.SCHED_OTHER
        )


def release_memory() -> None:
    """Return freed heap memory to the system. glibc otherwise keeps the process at its peak size."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
