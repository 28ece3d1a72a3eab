"""The engine's output. `time` is in seconds of engine time, and `beat` in quarter notes from the start."""

from collections.abc import Iterable
from typing import Any, NamedTuple

_MAX_DISORDER_SECONDS = 2.0
"""The engine runs ahead of real time, so a command's event can be timed before events already output."""


class Note(NamedTuple):
    time: float
    """The onset, including groove and onset offset."""
    beat: float
    """The written position."""
    voice: int
    pitch: float
    """A MIDI note number: an int, or a float while a tuning is set."""
    velocity: int
    duration: float
    """The sounding duration in seconds."""
    length: float
    """The written length in beats, before articulation."""


class Beat(NamedTuple):
    """One pulse of the metre. `bar` and `pulse` start at 1."""

    time: float
    beat: float
    bar: int
    pulse: int


class Tempo(NamedTuple):
    time: float
    beat: float
    bpm: float


class Spike(NamedTuple):
    """The firing of a junction of the `pitch` or `rhythm` network, or of an oscillator of the `clock`."""

    time: float
    beat: float
    voice: int
    network: str
    source: int
    target: int
    strength: float


class ChordChange(NamedTuple):
    time: float
    beat: float
    symbol: str
    pitch_classes: tuple[int, ...]
    """Root first."""


class Section(NamedTuple):
    """The start of a section, such as `intro`, `B` or one that the preset names."""

    time: float
    beat: float
    name: str
    bar: int


class Signal(NamedTuple):
    """A sample of a continuous quantity: a `node`'s output, a circuit's `current` or the clock's `pulse`."""

    time: float
    beat: float
    name: str
    number: int
    value: float


class Health(NamedTuple):
    """A change of the worst state among the voices: `alive`, `resting`, `epileptic` or `dead`."""

    time: float
    beat: float
    state: str


class Value(NamedTuple):
    """A change of a control. `name` is an address such as `voltage` or `voice/2/pan`."""

    time: float
    beat: float
    name: str
    value: float | int | str


class Off(NamedTuple):
    """Releases every note, and cancels the events already output for a later time."""

    time: float
    beat: float


class PlayerNote(NamedTuple):
    """A key that the player has pressed, or released if `velocity` is 0."""

    time: float
    beat: float
    pitch: int
    velocity: int
    channel: int
    """From 1 to 16. Channel 10 is the drum pads."""


class PlayerPedal(NamedTuple):
    """A change of the player's sustain pedal."""

    time: float
    beat: float
    is_down: int
    """0 or 1."""


class HeardChord(NamedTuple):
    """A change of the chord that the player is playing. It is `N.C.` once the player has stopped."""

    time: float
    beat: float
    symbol: str
    pitch_classes: tuple[int, ...]
    """Root first."""


PlayerEvent = PlayerNote | PlayerPedal | HeardChord
Event = Note | Beat | Tempo | Spike | ChordChange | Section | Signal | Health | Value | Off | PlayerEvent

STORED_EVENT_KEYS: dict[Any, tuple[str, tuple[str, ...]]] = {
    Note: ("note", ("time", "beat", "voice", "pitch", "velocity", "duration", "length")),
    Beat: ("beat", ("time", "beat", "bar", "pulse")),
    Tempo: ("tempo", ("time", "beat", "bpm")),
    Spike: ("spike", ("time", "beat", "voice", "network", "from", "to", "strength")),
    ChordChange: ("chord", ("time", "beat", "symbol", "pitch_classes")),
    Section: ("section", ("time", "beat", "name", "bar")),
    Signal: ("signal", ("time", "beat", "name", "number", "value")),
    Health: ("health", ("time", "beat", "state")),
    Value: ("value", ("time", "beat", "name", "value")),
    Off: ("off", ("time", "beat")),
    PlayerNote: ("played", ("time", "beat", "pitch", "velocity", "channel")),
    PlayerPedal: ("pedal", ("time", "beat", "down")),
    HeardChord: ("heard", ("time", "beat", "symbol", "pitch_classes")),
}
"""Each event class's stored type and the stored keys of its fields. A new field goes last, with a default."""


def resolve_heard_events(events: Iterable[Event]) -> list[Event]:
    """Return a live stream of `events` in time order, without those that an `Off` cancelled."""
    heard: list[Event] = []
    for event in events:
        if type(event) is Off:
            start = len(heard)
            while start and heard[start - 1].time > event.time - _MAX_DISORDER_SECONDS:
                start -= 1
            heard[start:] = [earlier for earlier in heard[start:] if not is_dropped(earlier, event)]
        heard.append(event)
    return sorted(heard, key=lambda event: event.time)


def is_dropped(event: Event, off: Off) -> bool:
    """Return whether `off` cancels `event`, which was output before it."""
    return event.time > off.time and isinstance(event, Note | Beat | Spike | ChordChange | Section | Signal)
