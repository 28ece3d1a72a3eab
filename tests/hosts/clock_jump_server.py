"""A fake server whose clock wraps and then jumps back by JUMP_MS, as a client observes after a stall."""

import socket
import threading
import time

from oscmem.osc.codec import decode_packet, encode_bundle
from oscmem.osc.protocol import CLOCK_WRAP_MS
from oscmem.server.transport import encode_reply


class ClockJumpServer:
    """Each beat is bundled with a pong. Clients output pongs immediately, so the gap is the beat's delay."""

    BEAT_COUNT, WAIT_MS, JUMP_MS = 12, 50.0, 250

    def __enter__(self):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(30)
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(target=self._send_events)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._thread.join()
        self._socket.close()

    def _send_events(self):
        packet, (host, port) = self._socket.recvfrom(1024)
        client = host, int(decode_packet(packet)[0].args[0]) or port
        start = time.monotonic()
        for tick in range(1, 5 * self.BEAT_COUNT + 1):
            time.sleep(0.02)
            clock_ms = ((time.monotonic() - start) * 1000 - 50 - self.JUMP_MS * (tick > 10)) % CLOCK_WRAP_MS
            messages = [encode_reply("clock", clock_ms)]
            if tick % 5 == 0:
                messages += [
                    encode_reply("pong", ""),
                    encode_reply("beat", tick // 5, 1, self.WAIT_MS, clock_ms),
                ]
            self._socket.sendto(encode_bundle(messages, time.time()), client)
