"""The handlers of the queries that need no server. Each returns the value that was asked for."""

from typing import TYPE_CHECKING, Any

from oscmem.osc.protocol import Command

if TYPE_CHECKING:
    from oscmem.instrument.instrument import Instrument


def get_control(instrument: Instrument, command: Command) -> Any:
    return instrument.engine.settings.get_value(command.name, command.voice)


def get_junction(instrument: Instrument, command: Command) -> float:
    network, source, target = command.args
    return instrument.get_conductance(network, source, target, command.voice or 1)


def get_health(instrument: Instrument, command: Command) -> str:
    return instrument.engine.health
