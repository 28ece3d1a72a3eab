"""Commands whose timetag is in the future."""

import heapq
import math
from itertools import count
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.osc.protocol import Command
from oscmem.server.transport import Address

MAX_SCHEDULED_COMMANDS = 4096
MAX_DELAY_SECONDS = 3600


class ScheduledCommand(NamedTuple):
    time: float
    """In engine time."""
    sequence_number: int
    command: Command
    sender: Address


class CommandScheduler:
    """Two heaps, because the engine runs ahead of the wall clock."""

    def __init__(self) -> None:
        self.engine_commands: list[ScheduledCommand] = []
        """Immediate and quantised commands, which are due when the engine reaches their time."""
        self.wall_clock_commands: list[ScheduledCommand] = []
        """Queries and background commands, which are due when the wall clock reaches their time."""
        self._sequence_numbers = count()

    @property
    def next_wall_clock_time(self) -> float:
        return self.wall_clock_commands[0].time if self.wall_clock_commands else math.inf

    def add_command(
        self, command: Command, sender: Address, now: float, delay_seconds: float, is_for_engine: bool
    ) -> None:
        command_count = len(self.engine_commands) + len(self.wall_clock_commands)
        if delay_seconds > MAX_DELAY_SECONDS or command_count >= MAX_SCHEDULED_COMMANDS:
            raise OscmemError(
                f"at most {MAX_SCHEDULED_COMMANDS} timetagged messages can wait, at most an hour ahead"
            )
        entry = ScheduledCommand(now + delay_seconds, next(self._sequence_numbers), command, sender)
        heapq.heappush(self.engine_commands if is_for_engine else self.wall_clock_commands, entry)

    def pop_engine_command(self, until: float) -> ScheduledCommand | None:
        """Remove and return the earliest engine command, if its time is before `until`."""
        is_due = self.engine_commands and self.engine_commands[0].time < until
        return heapq.heappop(self.engine_commands) if is_due else None

    def pop_wall_clock_command(self, now: float) -> ScheduledCommand | None:
        """Remove and return the earliest wall-clock command, if it is due at the engine time `now`."""
        return heapq.heappop(self.wall_clock_commands) if self.next_wall_clock_time <= now else None
