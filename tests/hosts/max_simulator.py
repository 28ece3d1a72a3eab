"""Runs the shipped Max patchers without Max, against a real server.

The simulator follows Max's reference: messages pass depth first and right to left, and the scheduler reads
the network once per audio buffer. Each message that reaches an object is validated against the reference.
"""

import heapq
import itertools
import json
import re
import socket
import time
from contextlib import suppress

from py2max.m4l import unpack_amxd
from py2max.maxref import get_object_info

from oscmem.osc.codec import decode_packet
from oscmem.runtime.paths import PATCHES_DIRECTORY
from tests.hosts.max_objects import BANG, HANDLERS_BY_CLASS, parse_atoms

BUFFER_MS = 256 / 48
_serial_numbers = itertools.count(1001)


def load_patcher(name):
    (path,) = (PATCHES_DIRECTORY / "max").glob(f"*/{name}" if "." in name else f"*/{name}.maxpat")
    text = unpack_amxd(path.read_bytes())[0] if path.suffix == ".amxd" else path.read_bytes()
    return json.loads(text)["patcher"]


class SimulatedBox:
    def __init__(self, simulator, record, arguments):
        self.simulator, self.x, self.state, self.cords = simulator, record["patching_rect"][0], {}, []
        self.record = record
        self.text = re.sub(
            r"#(\d)", lambda match: str(arguments.get(int(match[1]), 0)), record.get("text", "")
        )
        head, *attributes = self.text.split(" @")
        self.name, *self.args = parse_atoms(head) if record["maxclass"] == "newobj" else [record["maxclass"]]
        self.attributes = dict(attribute.split() for attribute in attributes if self.name != "comment")
        self.inlets = None
        if "patcher" in record:
            self._load_subpatcher(record["patcher"], arguments)
        elif self.name == "bpatcher" or self.name.startswith("oscmem"):
            abstraction_arguments = [next(_serial_numbers), *record.get("args", self.args)]
            self._load_subpatcher(
                load_patcher(record.get("name", self.name)), dict(enumerate(abstraction_arguments))
            )
        for value in (
            record.get("saved_attribute_attributes", {}).get("valueof", {}).get("parameter_initial", [])
        ):
            self.state["value"] = value
        simulator.boxes.append(self)

    def _load_subpatcher(self, patcher, arguments):
        boxes = {
            entry["box"]["id"]: SimulatedBox(self.simulator, entry["box"], arguments)
            for entry in patcher["boxes"]
        }
        for entry in patcher["lines"]:
            source, outlet = entry["patchline"]["source"]
            target, inlet = entry["patchline"]["destination"]
            boxes[source].cords.append((outlet, boxes[target], inlet))
        boxes_left_to_right = sorted(boxes.values(), key=lambda box: box.x)
        self.inlets = [box for box in boxes_left_to_right if box.name == "inlet"]
        for index, box in enumerate(box for box in boxes_left_to_right if box.name == "outlet"):
            box.receive_message = lambda _, message, index=index: self.send_output(index, message)

    def receive_message(self, inlet, message):
        if self.inlets is not None:
            self.inlets[inlet].send_output(0, message)
            return
        reference = get_object_info(self.name)
        accepted_selectors = {*reference["methods"], *reference["attributes"]}
        if isinstance(message[0], str) and not inlet:
            assert {message[0], "anything"} & accepted_selectors, f"{self.name} does not understand {message}"
        HANDLERS_BY_CLASS[self.name](self, inlet, message)

    def send_output(self, outlet, message):
        if message:
            for source_outlet, target, inlet in sorted(self.cords, key=lambda cord: -cord[1].x):
                if source_outlet == outlet:
                    target.receive_message(inlet, message)

    def schedule_action(self, delay_ms, action):
        heapq.heappush(
            self.simulator.timers, (self.simulator.now_ms + delay_ms, next(_serial_numbers), self, action)
        )

    def cancel_actions(self):
        """Cancel this box's timers and return their actions."""
        actions = [timer[3] for timer in self.simulator.timers if timer[2] is self]
        self.simulator.timers = sorted(timer for timer in self.simulator.timers if timer[2] is not self)
        return actions


class MaxSimulator:
    """Simulates the object `text`, such as `oscmem-panel`. Its packets are redirected to loopback `port`."""

    def __init__(self, text, port):
        self.port, self.boxes, self.timers, self.sockets = port, [], [], {}
        self.output_log = []
        """(class name, atoms) for each message to `print`, `noteout` or `midiout`."""
        self.sent_messages = []
        """((host, port), OSC message) for each packet from `udpsend`."""
        self.outputs = []
        """(time in ms, outlet, atoms) for each output of the simulated object."""
        self.now_ms, self.live_beat, self.live_bpm = time.monotonic() * 1000, 0.0, 120.0
        self.object = SimulatedBox(self, {"maxclass": "newobj", "text": text, "patching_rect": [0]}, {})
        self.object.send_output = lambda outlet, message: self.outputs.append((self.now_ms, outlet, message))

    def __enter__(self):
        for box in self.boxes:
            if box.name in ("loadbang", "loadmess"):
                box.receive_message(0, BANG)
        return self

    def __exit__(self, *error):
        for box in self.find_boxes("freebang"):
            box.send_output(0, BANG)
        for udp_socket in self.sockets.values():
            udp_socket.close()

    def find_boxes(self, name, *args):
        return [box for box in self.boxes if box.name == name and box.args[: len(args)] == list(args)]

    def type_message(self, text):
        self.object.receive_message(0, parse_atoms(text))

    def send_packet(self, box, packet, address):
        self.sent_messages.append((address, decode_packet(packet)[0]))
        if box not in self.sockets:
            self.bind_socket(box, 0)
        self.sockets[box].sendto(packet, ("127.0.0.1", self.port))

    def bind_socket(self, box, port):
        if box in self.sockets:
            self.sockets[box].close()
        self.sockets[box] = socket.socket(type=socket.SOCK_DGRAM)
        self.sockets[box].setblocking(False)
        with suppress(OSError):  # Max also continues if the port is in use.
            self.sockets[box].bind(("127.0.0.1", port))

    def get_replies(self, *head):
        return [
            message for _, outlet, message in self.outputs if outlet and message[: len(head)] == list(head)
        ]

    def run_until(self, condition, timeout_seconds=20):
        deadline_ms = self.now_ms + 1000 * timeout_seconds
        while not condition():
            assert self.now_ms < deadline_ms, f"timed out; the last outputs were {self.outputs[-5:]}"
            self.run_buffer()

    def run_buffer(self):
        end_ms = self.now_ms + BUFFER_MS
        time.sleep(max(0, end_ms / 1000 - time.monotonic()))
        while self.timers and self.timers[0][0] <= end_ms:
            self.now_ms, _, _, action = heapq.heappop(self.timers)
            action()
        self.now_ms = end_ms
        for box in self.find_boxes("udpreceive"):
            with suppress(BlockingIOError):
                while True:
                    for message in decode_packet(self.sockets[box].recv(65536)):
                        box.send_output(0, [message.address, *message.args])
