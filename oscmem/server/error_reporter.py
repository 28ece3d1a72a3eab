"""`/error` replies, and the console's lines about errors."""

from collections.abc import Callable

from oscmem.errors import OscmemError
from oscmem.instrument import Instrument
from oscmem.server.rate_limit import RateLimit
from oscmem.server.transport import Address, UdpTransport, encode_reply, sanitise_text

MAX_ERRORS_PER_SECOND = 200


def _encode_error(path: str, text: str) -> bytes:
    return encode_reply("error", sanitise_text(path), sanitise_text(text))


class ErrorReporter:
    """It also receives the engine's internal errors, which then no longer propagate."""

    def __init__(
        self, instrument: Instrument, transport: UdpTransport, log_message: Callable[[str], None]
    ) -> None:
        self._instrument, self._transport, self.log_message = instrument, transport, log_message
        self._rate_limit = RateLimit(MAX_ERRORS_PER_SECOND)
        instrument.engine.faults.on_fault = self.publish_fault

    def send_error(self, path: str, error: Exception, sender: Address | None) -> None:
        """Answer the command at `path`, or log `error` if it has no `sender`."""
        text = str(error)
        if not isinstance(error, OscmemError):
            self.report_fault(f"the command {path}", error)
            text = f"the command failed unexpectedly ({error!r})"
        if sender is None:
            self.log_message(f"{path}: {text}")
        elif not self._rate_limit.is_exceeded:
            self._rate_limit.take_tokens(1)
            self._transport.send_reply(_encode_error(path, text), sender)

    def publish_deferred_errors(self) -> None:
        """Send the errors of scheduled and quantised commands, whose senders are unknown, to subscribers."""
        errors = self._instrument.performance.deferred_errors
        while errors:
            self._transport.publish_packet(_encode_error(*errors.pop(0)), "state")

    def report_fault(self, component: str, error: Exception) -> None:
        """Publish an internal error, unless `component` has recently raised one of the same class."""
        self._instrument.engine.faults.report_error(component, error, self._instrument.time)

    def publish_fault(self, text: str) -> None:
        self.log_message(text)
        self._transport.publish_packet(_encode_error("internal", text), "state")
