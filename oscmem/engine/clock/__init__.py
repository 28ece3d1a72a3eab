"""The spike clock, and the followers that estimate a player's or a host's beat for it."""

from oscmem.engine.clock.groove import get_played_beat
from oscmem.engine.clock.pulse_estimate import FollowContext
from oscmem.engine.clock.spike_clock import SpikeClock

__all__ = ["FollowContext", "SpikeClock", "get_played_beat"]
