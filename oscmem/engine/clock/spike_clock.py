"""The spike clock: each beat is a spike of a Matsuoka oscillator, whose time constant sets the tempo.

The oscillator is integrated one spike ahead. Until that spike the beat is a linear ramp in time, so a note
costs one multiplication and no result depends on the block size. A kick changes the oscillator's state, and
with it the following spikes. A player or a host sets a target grid, which the clock joins by scaling its time
constants, so the beat never jumps or runs backwards.
"""

import math
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from oscmem.engine.clock.groove import get_delay_table
from oscmem.engine.clock.host_follower import JUMP_BEATS, HostFollower
from oscmem.engine.clock.player_follower import PlayerFollower
from oscmem.engine.clock.pulse_estimate import FollowContext, PulseEstimate
from oscmem.physics import oscillator
from oscmem.physics.oscillator import MAX_CYCLE_TIME, OscillatorState, find_limit_cycle
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

KICK_FATIGUE = 0.05
"""The fatigue that a kick of strength 1 adds. It moves the next spike by about a twentieth of a beat."""
MAX_SPEED_RATIO = 1.8
"""How many times faster or slower than its tempo the clock may run to join a target grid."""
_MIN_RAMP_HISTORY = 256
"""How many past ramps are always kept for `get_beat_at`."""


@declare_stored_class("grid_point", {"time": "time", "beat": "beat"})
class GridPoint(NamedTuple):
    """With the clock's tempo, it defines a grid of beats."""

    time: float
    beat: float


@lru_cache(maxsize=16)
def _integrate_to_spike(state: OscillatorState, is_armed: bool) -> tuple[OscillatorState, float]:
    """Return the state at the next spike, and the time until then in periods of the limit cycle.

    An undisturbed oscillator returns to exactly the same state, so the cache serves almost every beat.
    """
    spike_state, _, elapsed = oscillator.run_to_spike(state, is_armed, MAX_CYCLE_TIME)
    return spike_state, elapsed / find_limit_cycle()[1]


class SpikeClock(Stateful):
    """Times are in seconds. In the `follow_` methods, `time` may be earlier than the clock's own time."""

    STATE = {
        "tempo": "tempo",
        "time": "time",
        "anchor_state": "_anchor_state",
        "anchor_is_armed": "_anchor_is_armed",
        "anchor_beat": "_anchor_beat",
        "spike_state": "_spike_state",
        "spike_beat": "_spike_beat",
        "spike_time": "_spike_time",
        "periods_per_beat": "_periods_per_beat",
        "kick_total": "_kick_total",
        "target": "_target",
        "ramp_times": "_ramp_times",
        "ramp_beats": "_ramp_beats",
        "player_follower": "_player_follower",
        "host_follower": "_host_follower",
    }

    def __init__(self, tempo: float) -> None:
        self.tempo = tempo
        self._player_follower = PlayerFollower()
        self._host_follower = HostFollower()
        get_delay_table()  # Computed now, so that the first groove does not delay a note.
        self.seek_to_beat(0.0, 0.0)

    @property
    def output(self) -> float:
        """The oscillator's current output y."""
        return oscillator.compute_output(self._compute_current_state()[0])

    @property
    def is_following_host(self) -> bool:
        return self._host_follower.is_receiving(self.time, self.tempo)

    def seek_to_beat(self, time: float, beat: float, keeps_player: bool = False) -> None:
        """Start or jump so that `beat` falls at `time`. `keeps_player` keeps the player's pulse."""
        self.time = time
        self._ramp_times, self._ramp_beats = [time], [beat]  # The start of each recent ramp.
        self._target: GridPoint | None = None
        if not keeps_player:
            self._player_follower.clear_hypotheses()
        self._begin_cycle(find_limit_cycle()[0], float(math.floor(beat)))

    def advance_to_beat(self, beat: float, until: float) -> float | None:
        """Run to `beat` and return its time, if that is before `until`; else run to `until`."""
        while beat >= self._spike_beat and until >= self._spike_time:
            self._pass_spike()
        start_time, start_beat = self._ramp_times[-1], self._ramp_beats[-1]
        time = start_time + (beat - start_beat) * (self._spike_time - start_time) / (
            self._spike_beat - start_beat
        )
        if time < self.time:
            time = self.time
        if time < until and beat < self._spike_beat:
            self.time = time
            return time
        self.time = max(self.time, until)
        return None

    def get_beat_at(self, time: float) -> float:
        """Return the beat at a recent `time`, or at a future one if the tempo does not change."""
        if time > self._spike_time:
            return self._spike_beat + (time - self._spike_time) * self.tempo / 60
        times, beats = self._ramp_times, self._ramp_beats
        index = bisect_right(times, time)
        if index == 0:
            return beats[0] + (time - times[0]) * self.tempo / 60
        end_time, end_beat = (
            (times[index], beats[index]) if index < len(times) else (self._spike_time, self._spike_beat)
        )
        start_time, start_beat = times[index - 1], beats[index - 1]
        return start_beat + (time - start_time) * (end_beat - start_beat) / max(end_time - start_time, 1e-12)

    def estimate_time(self, beat: float) -> float:
        """Return when the clock will reach the nearby position `beat` at the current tempo."""
        return self.time + max(0.0, beat - self.get_beat_at(self.time)) * 60 / self.tempo

    def set_tempo(self, bpm: float) -> None:
        """Change the time constants and keep the phase."""
        if bpm != self.tempo:
            self._player_follower.clear_hypotheses()
            self._set_target(bpm, None)

    def apply_kick(self, strength: float) -> None:
        """Perturb the oscillator: a `strength` up to 1 advances the next beats, and down to -1 delays them.

        The magnitudes within one beat are limited to a total of 1, so repeated kicks cannot stall the clock.
        """
        magnitude = min(abs(strength), 1 - self._kick_total)
        if magnitude <= 0:
            return
        self._kick_total += magnitude
        state, is_armed = self._compute_current_state()
        self._begin_ramp_now()
        kicked_state = oscillator.add_fatigue(state, math.copysign(magnitude, strength) * KICK_FATIGUE)
        self._predict_spike(kicked_state, is_armed, self._ramp_beats[-1])
        self._target = None
        self._schedule_spike()

    def follow_tap(self, time: float, context: FollowContext) -> float | None:
        """Take a player's tap on a beat. If it moves the bar line, return the beat to seek to now."""
        return self._join_pulse(
            self._player_follower.observe_tap(time, self.get_beat_at(time), self.tempo, context)
        )

    def follow_note(self, time: float, pitch: int, velocity: int, context: FollowContext) -> float | None:
        """As `follow_tap`, for a note on or off the beat. It is ignored if `context.follow` is 0."""
        if not context.follow:
            return None
        beat = self.get_beat_at(time)
        return self._join_pulse(
            self._player_follower.observe_note(time, pitch, velocity, beat, self.tempo, context)
        )

    def follow_host(self, time: float, beat: float, bpm: float | None) -> bool:
        """Take a host's position and tempo. Return True if it has jumped, and the caller must seek."""
        beat, tempo = self._host_follower.observe_position(time, beat, bpm, self.tempo)
        has_jumped = abs(beat - self.get_beat_at(time)) > JUMP_BEATS
        self._set_target(tempo, None if has_jumped else GridPoint(time, beat))
        return has_jumped

    def _join_pulse(self, estimate: PulseEstimate | None) -> float | None:
        if not estimate:
            return None
        self._set_target(
            estimate.tempo, None if estimate.is_jump else GridPoint(estimate.time, estimate.beat)
        )
        return estimate.beat + (self.time - estimate.time) * estimate.tempo / 60 if estimate.is_jump else None

    def _set_target(self, tempo: float, target: GridPoint | None) -> None:
        self._begin_ramp_now()
        self.tempo, self._target = tempo, target
        self._schedule_spike()

    def _begin_ramp_now(self) -> None:
        beat = min(self.get_beat_at(self.time), math.nextafter(self._spike_beat, -math.inf))
        self._begin_ramp(self.time, beat)

    def _begin_ramp(self, time: float, beat: float) -> None:
        if len(self._ramp_times) > 2 * _MIN_RAMP_HISTORY:
            del self._ramp_times[:_MIN_RAMP_HISTORY], self._ramp_beats[:_MIN_RAMP_HISTORY]
        self._ramp_times.append(time)
        self._ramp_beats.append(beat)

    def _pass_spike(self) -> None:
        if self.time < self._spike_time:
            self.time = self._spike_time
        self._begin_ramp(self._spike_time, self._spike_beat)
        if self._target and abs(self._get_spike_time_on_grid(self._target) - self._spike_time) < 1e-9:
            self._target = None
        self._begin_cycle(self._spike_state, self._spike_beat)

    def _begin_cycle(self, state: OscillatorState, beat: float) -> None:
        self._spike_beat, self._kick_total = beat + 1, 0.0
        self._predict_spike(state, False, beat)
        self._schedule_spike()

    def _predict_spike(self, state: OscillatorState, is_armed: bool, beat: float) -> None:
        """Anchor the oscillator at `state` on `beat`, and integrate it to the next spike."""
        self._anchor_state, self._anchor_is_armed, self._anchor_beat = state, is_armed, beat
        self._spike_state, periods = _integrate_to_spike(state, is_armed)
        self._periods_per_beat = periods / (self._spike_beat - beat)  # 1 on the limit cycle.

    def _schedule_spike(self) -> None:
        """Set the time of the next spike, from the target grid if there is one, within the speed limits."""
        start_time = self._ramp_times[-1]
        nominal_seconds = (self._spike_beat - self._ramp_beats[-1]) * 60 / self.tempo
        if self._target:
            seconds = self._get_spike_time_on_grid(self._target) - start_time
        else:
            seconds = nominal_seconds * self._periods_per_beat
        shortest, longest = nominal_seconds / MAX_SPEED_RATIO, nominal_seconds * MAX_SPEED_RATIO
        self._spike_time = start_time + (
            shortest if seconds < shortest else longest if seconds > longest else seconds
        )

    def _get_spike_time_on_grid(self, grid: GridPoint) -> float:
        return grid.time + (self._spike_beat - grid.beat) * 60 / self.tempo

    def _compute_current_state(self) -> tuple[OscillatorState, bool]:
        """Return the oscillator's state at the clock's time, and whether it is armed to spike."""
        periods = (self.get_beat_at(self.time) - self._anchor_beat) * self._periods_per_beat
        elapsed = periods * find_limit_cycle()[1]
        return oscillator.run_to_spike(self._anchor_state, self._anchor_is_armed, elapsed)[:2]
