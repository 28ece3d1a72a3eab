"""Simulated players and hosts. As in a server, the clock runs `LOOKAHEAD_SECONDS` ahead of their events."""

import math

import numpy as np

from oscmem.engine.clock import FollowContext, SpikeClock

LOOKAHEAD_SECONDS = 0.05
PLAYER_JITTER_SECONDS = 0.015


def simulate_clock(tempo, event_times, handle_event, end_time):
    """Call `handle_event(clock, index)` at each of `event_times`, and seek to the beat that it may return.

    Return the times and the numbers of the clock's beats.
    """
    clock, beat_times, beats, beat = SpikeClock(tempo), [], [], 0
    for index, event_time in enumerate([*event_times, end_time]):
        while (time := clock.advance_to_beat(beat, event_time + LOOKAHEAD_SECONDS)) is not None:
            beat_times.append(time)
            beats.append(beat)
            beat += 1
        if index < len(event_times) and (target := handle_event(clock, index)) is not None:
            clock.seek_to_beat(clock.time, target, keeps_player=True)
            beat = math.ceil(target)
    return np.array(beat_times), np.array(beats)


def simulate_player(tempo, events, end_time, context):
    """`events` are (time,) for a tap and (time, pitch, velocity) for a note. Return as `simulate_clock`."""

    def handle_event(clock, index):
        follow_event = clock.follow_tap if len(events[index]) == 1 else clock.follow_note
        return follow_event(*events[index], context)

    return simulate_clock(tempo, [event[0] for event in events], handle_event, end_time)


def simulate_taps(tempo, taps, end_time, follow=0.0):
    return simulate_player(tempo, [(time,) for time in taps], end_time, FollowContext(follow))[0]


def simulate_onsets(tempo, onsets, end_time, follow):
    """The notes have no accents: they alternate between two pitches at one velocity."""
    events = [(time, 60 + index % 2, 80) for index, time in enumerate(onsets)]
    return simulate_player(tempo, events, end_time, FollowContext(follow))[0]


def measure_errors(beat_times, intended_times):
    """Return the seconds from each of `intended_times` to the nearest of `beat_times`."""
    return np.abs(beat_times[None, :] - intended_times[:, None]).min(axis=1)


def measure_tempo_step(old_tempo, new_tempo, random_seed, missed_share=0.0):
    """Tap 16 beats at `old_tempo` and 32 at `new_tempo`, with jitter.

    Return the first beat at the new tempo, counted from 1, of 8 in a row within 30 ms of the intended beats,
    and the mean error in seconds from there on.
    """
    random = np.random.default_rng(random_seed)
    intended_times = np.cumsum([60 / old_tempo] * 16 + [60 / new_tempo] * 32)
    taps = intended_times + random.normal(0, PLAYER_JITTER_SECONDS, len(intended_times))
    beat_times = simulate_taps(
        old_tempo, taps[random.random(len(taps)) >= missed_share], intended_times[-1] + 1
    )
    errors = measure_errors(beat_times, intended_times[16:])
    lock_index = next((index for index in range(25) if errors[index : index + 8].max() < 0.03), None)
    if lock_index is None or abs(np.diff(beat_times)[-8:].mean() * new_tempo / 60 - 1) > 0.05:
        return math.inf, errors.mean()
    return lock_index + 1, errors[lock_index:].mean()


def generate_rubato(onset_beats, random_seed, tempo=108, depth=0.08):
    """Return the jittered times of `onset_beats`, and the intended time of each beat.

    The tempo varies sinusoidally by the fraction `depth`, with a period of 48 to 96 beats.
    """
    random = np.random.default_rng(random_seed)
    beats = np.arange(math.ceil(onset_beats[-1]) + 1)
    tempi = tempo * (1 + random.choice([-1, 1]) * depth * np.sin(math.tau * beats / random.uniform(48, 96)))
    intended_times = np.concatenate([[0], np.cumsum(60 / tempi[:-1])])
    jitter = random.normal(0, PLAYER_JITTER_SECONDS, len(onset_beats))
    return np.sort(np.interp(onset_beats, beats, intended_times) + jitter), intended_times
