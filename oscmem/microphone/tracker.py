"""From input samples to `/listen` messages."""

from oscmem.analysis.transcription.pitch_frames import SILENCE_DB, PitchAnalyser
from oscmem.analysis.transcription.segmenter import NoteSegmenter, TrackedNote
from oscmem.microphone.echo_gate import EchoGate
from oscmem.osc.client import RequestSender
from oscmem.storage.state import Array


class InputTracker:
    def __init__(self, send_requests: RequestSender) -> None:
        self.echo_gate = EchoGate()
        self._send_requests = send_requests
        self._analyser, self._segmenter = PitchAnalyser(), NoteSegmenter()
        self._sent_note: TrackedNote | None = None
        self._peak_db = SILENCE_DB

    def process_samples(self, samples: Array, start_time: float) -> None:
        """`start_time` is the local time of the stream's first sample, as currently estimated."""
        for frame in self._analyser.analyse_block(samples):
            self._peak_db = max(self._peak_db, frame.level_db)
            note = self.echo_gate.filter_note(frame, self._segmenter.process_frame(frame), start_time)
            if note is self._sent_note:
                continue
            if self._sent_note:
                self._send_requests(("listen", self._sent_note.pitch, 0), at=start_time + self._sent_note.end)
            if note:
                self._send_requests(("listen", note.pitch, note.velocity), at=start_time + note.onset)
            self._sent_note = note

    def pop_peak_level(self) -> float:
        """Return the highest level in dB since the last call."""
        peak_db, self._peak_db = self._peak_db, SILENCE_DB
        return peak_db

    def close(self) -> None:
        if self._sent_note:
            self._send_requests(("listen", self._sent_note.pitch, 0))
