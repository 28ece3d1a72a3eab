"""Events that have been generated and wait for the clock to reach their position."""

from bisect import insort
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from oscmem.events import STORED_EVENT_KEYS, ChordChange, Event, Note
from oscmem.models.base import new_tuple
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

# Declared here so that `oscmem.events` needs no numpy.
for _event_class, (_type_name, _keys) in STORED_EVENT_KEYS.items():
    declare_stored_class(f"event.{_type_name}", dict(zip(_keys, _event_class._fields, strict=True)))(
        _event_class
    )


_get_position = attrgetter("position")


@declare_stored_class("pending_batch", {"position": "position", "events": "events"})
class PendingBatch(NamedTuple):
    position: float
    """In beats of the clock, after groove and onset offset."""
    events: tuple[Event, ...]


class PendingEvents(Stateful):
    """A queue ordered by position and not by time, so that tempo changes and kicks move its events."""

    STATE = {"entries": "entries"}

    def __init__(self) -> None:
        self.entries: list[PendingBatch] = []

    def add_events(self, position: float, events: tuple[Event, ...]) -> None:
        """Queue `events` after any others at `position`."""
        insort(self.entries, new_tuple(PendingBatch, (position, events)), key=_get_position)

    def pop_events(self, time: float, output: list[Event]) -> None:
        """Move every event at the first position to `output`, with its time set to `time`."""
        entries = self.entries
        position = entries[0].position
        while entries and entries[0].position == position:
            for event in entries.pop(0).events:
                fields = [*event]
                fields[0] = time
                output.append(new_tuple(type(event), fields))

    def discard_chord_changes(self) -> None:
        for index, (position, events) in enumerate(self.entries):
            if ChordChange in map(type, events):
                kept = tuple(event for event in events if type(event) is not ChordChange)
                self.entries[index] = PendingBatch(position, kept)

    def replace_notes(self, replace_note: Callable[[Note], Note]) -> None:
        """Pass each note through `replace_note`, and drop one that then repeats another of its voice."""
        seen: set[tuple[float, int, float]] = set()
        for index, (position, events) in enumerate(self.entries):
            kept: list[Event] = []
            for event in events:
                if type(event) is Note:
                    event = replace_note(event)
                    if (identity := (event.beat, event.voice, event.pitch)) in seen:
                        continue
                    seen.add(identity)
                kept.append(event)
            self.entries[index] = PendingBatch(position, tuple(kept))

    def clear(self) -> None:
        self.entries.clear()
