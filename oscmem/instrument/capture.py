"""The recent events that `/capture` writes."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from oscmem.controls.voice_controls import VoiceControls
from oscmem.errors import OscmemError
from oscmem.events import Beat, ChordChange, Event, Note, Off, Section, Tempo, Value, resolve_heard_events
from oscmem.music.midi_encoder import MIDI_CONTROLS

MAX_CAPTURE_EVENTS = 60_000
MAX_CAPTURE_VALUES = 30_000
CAPTURE_SECONDS = 600
_EVENT_CLASSES: dict[str, Any] = {cls.__name__: cls for cls in (Note, Beat, Tempo, ChordChange, Section, Off)}
_ROW_PREFIXES = {cls: (name,) for name, cls in _EVENT_CLASSES.items()}


class CaptureBuffer:
    def __init__(self, voices: Sequence[Mapping[str, Any]]) -> None:
        self.controls = VoiceControls(voices)
        """The voices' controls before `value_rows`."""
        self.value_rows: deque[tuple[Any, ...]] = deque()
        """The fields of each change of a control that MIDI carries."""
        self.rows: deque[tuple[Any, ...]] = deque(maxlen=MAX_CAPTURE_EVENTS)
        """(class name, *fields). The garbage collector stops tracking plain tuples, unlike named ones."""

    def add_events(self, events: list[Event]) -> None:
        self.rows.extend(
            [_ROW_PREFIXES[type(event)] + event for event in events if type(event) in _ROW_PREFIXES]
        )
        for event in events:
            if type(event) is Value and event.name.rpartition("/")[2] in MIDI_CONTROLS:
                self.value_rows.append((*event,))
                if len(self.value_rows) > MAX_CAPTURE_VALUES:
                    self.controls.apply_change(*self.value_rows.popleft()[2:])


def select_capture_events(rows: Iterable[Sequence[Any]], tempo: float) -> list[Event]:
    """Return the audible events of the last `CAPTURE_SECONDS` of `rows`, starting on a beat.

    `tempo` (bpm) applies if there are no beats, which means that the notes came from `/step`.
    """
    events: list[Event] = resolve_heard_events(_EVENT_CLASSES[name](*fields) for name, *fields in rows)
    notes = [event for event in events if type(event) is Note]
    if not notes:
        raise OscmemError("nothing has been played yet")
    first_note_time = next(note.time for note in notes if note.time >= notes[-1].time - CAPTURE_SECONDS)
    earlier_beat_times = (
        event.time for event in events if type(event) is Beat and event.time <= first_note_time
    )
    start_time = max(earlier_beat_times, default=first_note_time)
    events = [event for event in events if event.time >= start_time]
    if not any(type(event) is Beat for event in events):
        events.insert(0, Tempo(start_time, 0.0, tempo))
    return events
