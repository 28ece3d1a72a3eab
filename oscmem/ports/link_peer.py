"""Ableton Link. With peers, the session's tempo, bar phase, start and stop are sent to the server.

Without peers the session follows the server, so the first peer to join adopts the server's tempo and phase.
Link shares only the phase within a bar, so the server keeps its own bar number.
"""

import time
from collections import deque
from typing import Any

lazy from link import Link

from oscmem.controls import CONTROLS
from oscmem.errors import OscmemError, format_extra_remedy
from oscmem.music import Metre
from oscmem.osc.client import RequestSender, ServerReply

POLL_INTERVAL_SECONDS = 0.04
START_NOTICE_SECONDS = 0.6
"""A start is sent this long before its bar line, which exceeds the maximum lookahead."""
_SENT_TEMPO_HISTORY_LENGTH = 25
_TEMPO_TOLERANCE_BPM = 0.02


class LinkPeer:
    """Times are in seconds of `time.perf_counter`, and `session` is a captured Link session state."""

    def __init__(self, send_requests: RequestSender) -> None:
        try:
            self._link = Link(float(CONTROLS["tempo"].default))
        except ImportError as error:
            raise OscmemError(
                f"Ableton Link needs LinkPython-extern; {format_extra_remedy('link')}"
            ) from error
        self._link.startStopSyncEnabled = True
        self._send_requests = send_requests
        self._bar_beats = 4.0
        self._sent_tempos: deque[float] = deque(maxlen=_SENT_TEMPO_HISTORY_LENGTH)
        """The server echoes these. Any other change of its tempo was made by the user."""
        self._server_bpm: float | None = None
        self._origin_beat: float | None = None
        """The session's beat at the server's beat 0, or None while the server is stopped."""
        self._is_session_playing = self._is_start_pending = False
        self._start_time = self._next_poll_time = 0.0

    def handle_reply(self, reply: ServerReply) -> None:
        match reply.name, reply.args:
            case "tempo", [bpm, *_]:
                self._handle_server_tempo(bpm, reply.time)
            case "position", [beat, bar_start, *_] if reply.time >= self._start_time - POLL_INTERVAL_SECONDS:
                self._handle_server_position(beat, bar_start, reply.time)
            case "status", ["metre", metre]:
                self._bar_beats = Metre.parse(metre).bar_beats
            case "off", _:
                self._origin_beat = None
            case "lost", _:
                self._origin_beat = self._server_bpm = None

    def process_due(self, now: float) -> float:
        if now >= self._next_poll_time:
            self._next_poll_time = now + POLL_INTERVAL_SECONDS
            if self._link.numPeers():
                session = self._link.captureAppSessionState()
                self._follow_transport(session, now)
                if not self._is_start_pending and now >= self._start_time:
                    self._send_sync(now, self._get_server_beat(session, now), session)
        return self._next_poll_time

    def close(self) -> None:
        self._link.enabled = False

    def _handle_server_tempo(self, bpm: float, event_time: float) -> None:
        """Pass the user's tempo changes to the session. A new or restarted server never changes it."""
        previous_bpm, self._server_bpm = self._server_bpm, bpm
        is_user_change = previous_bpm and all(
            abs(bpm - known_bpm) > _TEMPO_TOLERANCE_BPM for known_bpm in (previous_bpm, *self._sent_tempos)
        )
        if is_user_change or not self._link.numPeers():
            session = self._link.captureAppSessionState()
            session.setTempo(bpm, self._to_link_micros(event_time))
            self._link.commitAppSessionState(session)
        if not self._link.enabled:
            self._link.enabled = True

    def _handle_server_position(self, beat: float, bar_start: float, event_time: float) -> None:
        session, bar_beats = self._link.captureAppSessionState(), self._bar_beats
        phase = beat - bar_start
        if not self._link.numPeers():
            session.requestBeatAtTime(phase, self._to_link_micros(event_time), bar_beats)
            self._link.commitAppSessionState(session)
        bar_count = round(
            (session.beatAtTime(self._to_link_micros(event_time), bar_beats) - phase) / bar_beats
        )
        self._origin_beat = bar_count * bar_beats - bar_start

    def _follow_transport(self, session: Any, now: float) -> None:
        """Apply a peer's start on the session's next bar line, and a peer's stop immediately."""
        if session.isPlaying() != self._is_session_playing:
            self._is_session_playing = self._is_start_pending = session.isPlaying()
            if self._is_session_playing:
                session.requestBeatAtStartPlayingTime(0.0, self._bar_beats)
                self._link.commitAppSessionState(session)
                self._origin_beat = None
            self._send_requests(("stop",))
            if self._start_time > now:  # Cancel the start that the server has already scheduled.
                self._send_requests(("stop",), at=self._start_time + 0.001)
        if self._is_start_pending:
            wait_seconds = (session.timeAtBeat(0.0, self._bar_beats) - self._to_link_micros(now)) / 1e6
            if wait_seconds <= START_NOTICE_SECONDS:
                self._is_start_pending, self._start_time = False, now + wait_seconds
                self._send_sync(self._start_time, 0.0, session, start=True)

    def _get_server_beat(self, session: Any, now: float) -> float:
        """Return the beat for `/sync`. A stopped server stays in bar 1, so its `/start` is in phase."""
        beat: float = session.beatAtTime(self._to_link_micros(now), self._bar_beats)
        return beat % self._bar_beats if self._origin_beat is None else beat - self._origin_beat

    def _send_sync(self, event_time: float, beat: float, session: Any, start: bool = False) -> None:
        self._sent_tempos.append(float(CONTROLS["tempo"].coerce_value(session.tempo())))
        if beat >= 0:
            self._send_requests(("sync", beat, self._sent_tempos[-1]), *[("start",)] * start, at=event_time)

    def _to_link_micros(self, local_time: float) -> int:
        return self._link.clock().micros() + round((local_time - time.perf_counter()) * 1e6)
