"""From packets to validated commands."""

from collections import deque
from collections.abc import Callable

from oscmem.controls import CONTROLS
from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.osc import codec
from oscmem.osc.address_patterns import expand_pattern, is_address_pattern
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import ADDRESS_PREFIX, Command, is_button_command, parse_command
from oscmem.server.error_reporter import ErrorReporter
from oscmem.server.rate_limit import RateLimit
from oscmem.server.transport import Address, UdpTransport

MAX_PATTERN_MATCHES_PER_SECOND = 5000
"""One pattern can stand for hundreds of messages, so a flood of them would delay every other sender."""


class MessageReader:
    """`on_command` receives each command with its sender and timetag, and may raise `OscmemError`."""

    def __init__(
        self,
        transport: UdpTransport,
        errors: ErrorReporter,
        on_command: Callable[[Command, Address, float | None], None],
    ) -> None:
        self._transport, self._errors, self._on_command = transport, errors, on_command
        self.messages: deque[tuple[codec.DecodedMessage, Address]] = deque()
        """Decoded, and not yet handled."""
        self._pattern_limit = RateLimit(MAX_PATTERN_MATCHES_PER_SECOND)

    def read_packet(self, timeout: float) -> bool:
        """Decode one packet into `messages`. Return False if none arrives in `timeout` seconds."""
        if not self._transport.wait_for_packet(timeout):
            return False
        if received := self._transport.receive_packet():
            packet, sender = received
            try:
                self.messages.extend((decoded, sender) for decoded in codec.decode_packet(packet))
            except OscmemError as error:
                self._errors.send_error("packet", error, sender)
        return True

    def handle_next_message(self) -> None:
        message, sender = self.messages.popleft()
        path = message.address.removeprefix(ADDRESS_PREFIX)
        try:
            if is_address_pattern(message.address):
                self._queue_pattern_matches(message, sender)
            elif path == message.address:
                addresses = (ADDRESS_PREFIX + name for name in (*CONTROLS, *COMMANDS))
                raise make_unknown_name_error("address", path, addresses)
            # Answering another server's /error with /error would loop for ever.
            elif path != "error" and not (message.args == [0] and is_button_command(path)):
                self._on_command(parse_command(path, message.args), sender, message.timetag)
        except OscmemError as error:
            self._errors.send_error(path, error, sender)

    def _queue_pattern_matches(self, message: codec.DecodedMessage, sender: Address) -> None:
        if self._pattern_limit.is_exceeded:
            raise OscmemError(
                f"patterns may match {MAX_PATTERN_MATCHES_PER_SECOND} addresses a second; send fewer"
            )
        addresses = expand_pattern(message.address)
        self._pattern_limit.take_tokens(len(addresses))
        self.messages.extendleft((message._replace(address=each), sender) for each in reversed(addresses))
