"""Simulations of the Max objects that the package uses, written from Max's reference.

A message is a list of atoms. Each handler takes a SimulatedBox, an inlet index and a message.
"""

import math
import operator
import random
import re

from oscmem.osc.codec import encode_message

BANG = ["bang"]
HANDLERS_BY_CLASS = {}
ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "maximum": max,
    "minimum": min, "==": operator.eq, ">": operator.gt, "<": operator.lt,
}  # fmt: skip


def parse_atoms(text):
    """Split `text` into ints, floats and strings, as Pd and Max do."""
    return [
        int(word)
        if re.fullmatch(r"-?\d+", word)
        else float(word)
        if re.fullmatch(r"-?\d*\.\d*", word)
        else word
        for word in text.split()
    ]


def register_handler(*names):
    return lambda function: HANDLERS_BY_CLASS.update(dict.fromkeys(names, function))


@register_handler("inlet", "defer", "r", "loadbang", "freebang", "midiin", "button", "led")
def _forward_message(box, inlet, message):
    box.send_output(0, message)


@register_handler("print", "noteout", "midiout")
def _record_output(box, inlet, message):
    box.state[inlet] = message
    if not inlet:
        box.simulator.output_log.append(
            (box.name, [atom for _, stored_message in sorted(box.state.items()) for atom in stored_message])
        )


@register_handler("loadmess")
def _handle_loadmess(box, inlet, message):
    box.send_output(0, box.args)


@register_handler("s")
def _handle_send(box, inlet, message):
    for receiver in box.simulator.find_boxes("r", *box.args):
        receiver.send_output(0, message)


@register_handler("message")
def _handle_message(box, inlet, message):
    if not inlet:
        for part in box.text.split(","):
            box.send_output(0, [message[int(a[1]) - 1] if str(a)[0] == "$" else a for a in parse_atoms(part)])


@register_handler("t")
def _handle_trigger(box, inlet, message):
    number = 0 if isinstance(message[0], str) else message[0]
    formats = {"b": BANG, "l": [0] if message == BANG else message, "i": [int(number)], "f": [float(number)]}
    for outlet, kind in reversed(list(enumerate(box.args))):
        box.send_output(outlet, formats.get(kind, [kind]))


@register_handler("route", "select")
def _handle_route(box, inlet, message):
    head = "int" if "int" in box.args and isinstance(message[0], int) else message[0]
    if inlet:
        box.args[inlet - 1] = message[0]
    elif head in box.args:
        rest = message[head != "int" :] if box.name == "route" else []
        box.send_output(box.args.index(head), rest or BANG)
    else:
        box.send_output(len(box.args), message)


@register_handler("prepend")
def _handle_prepend(box, inlet, message):
    if message[0] == "set":
        box.args = message[1:]
    else:
        box.send_output(0, box.args + message)


@register_handler("sprintf")
def _handle_sprintf(box, inlet, message):
    box.send_output(0, parse_atoms(box.args[0].replace("%ld", "%d") % tuple(message)))


@register_handler("fromsymbol")
def _handle_fromsymbol(box, inlet, message):
    box.send_output(0, parse_atoms(message[0].replace(box.attributes.get("separator", " "), " ")))


@register_handler("zl.slice", "zl.ecils")
def _handle_slice(box, inlet, message):
    split_index = box.args[0] if box.name == "zl.slice" else -box.args[0]
    box.send_output(1, message[split_index:])
    box.send_output(0, message[:split_index])


@register_handler("zl.join")
def _handle_join(box, inlet, message):
    if message == ["zlclear"]:
        box.state.clear()
    elif inlet:
        box.state["tail"] = message
    else:
        box.send_output(0, message + box.state.get("tail", []))


@register_handler("unpack")
def _handle_unpack(box, inlet, message):
    for outlet, (template, atom) in reversed(list(enumerate(zip(box.args, message, strict=False)))):
        box.send_output(outlet, [type(template)(atom)])


@register_handler("pack")
def _handle_pack(box, inlet, message):
    box.args[inlet] = type(box.args[inlet])(message[0])
    if not inlet:
        box.send_output(0, list(box.args))


@register_handler("int", "float")
def _handle_int_or_float(box, inlet, message):
    if message != BANG:
        box.args = message
    if not inlet:
        box.send_output(0, [{"int": int, "float": float}[box.name]((box.args or [0])[0])])


@register_handler(*ARITHMETIC)
def _handle_arithmetic(box, inlet, message):
    kind = type(box.args[0])  # Without a float argument, Max computes in integers.
    if inlet:
        box.args = [kind(message[0])]
    else:
        result = ARITHMETIC[box.name](kind(message[0]), box.args[0])
        box.send_output(0, [int(result) if isinstance(result, bool) else kind(result)])


@register_handler("abs", "clip")
def _handle_abs_or_clip(box, inlet, message):
    value = type(box.args[0])(message[0])
    box.send_output(0, [abs(value) if box.name == "abs" else min(box.args[1], max(box.args[0], value))])


@register_handler("expr")
def _handle_expr(box, inlet, message):
    box.state[inlet] = message[0]
    if not inlet:
        names = {f"{k.__name__[0]}{n + 1}": k(box.state.get(n, 0)) for n in range(9) for k in (int, float)}
        source = box.text.removeprefix("expr").replace("$", "").replace("||", "|")
        box.send_output(0, [eval(source, {"floor": math.floor}, names) + 0])


@register_handler("change")
def _handle_change(box, inlet, message):
    if message != box.state.get("last", [0]):
        box.state["last"] = message
        box.send_output(0, message)


@register_handler("gate")
def _handle_gate(box, inlet, message):
    if not inlet:
        box.state["open"] = message[0]
    elif outlet_number := box.state.get("open", box.args[1] if len(box.args) > 1 else 0):
        box.send_output(outlet_number - 1, message)


@register_handler("counter")
def _handle_counter(box, inlet, message):
    box.state["count"] = (box.state.get("count", -1) + 1) % (box.args[0] + 1)
    box.send_output(0, [box.state["count"]])


@register_handler("random")
def _handle_random(box, inlet, message):
    box.send_output(0, [random.randrange(box.args[0])])


@register_handler("coll")
def _handle_coll(box, inlet, message):
    if len(message) > 1:
        box.state[message[0]] = message[1:]
    else:
        box.send_output(0, box.state[message[0]])


@register_handler("timer")
def _handle_timer(box, inlet, message):
    if inlet:
        box.send_output(0, [box.simulator.now_ms - box.state["start"]])
    else:
        box.state["start"] = box.simulator.now_ms


@register_handler("delay")
def _handle_delay(box, inlet, message):
    box.cancel_actions()
    if message == BANG:
        box.schedule_action(box.args[0], lambda: box.send_output(0, BANG))


@register_handler("metro")
def _handle_metro(box, inlet, message):
    box.cancel_actions()
    if message != [0]:
        box.schedule_action(box.args[0], lambda: box.receive_message(0, [1]))
        box.send_output(0, BANG)


@register_handler("pipe")
def _handle_pipe(box, inlet, message):
    if inlet:
        box.args[1] = message[0]
    elif message == ["clear"]:
        box.cancel_actions()
    else:
        box.schedule_action(box.args[1], lambda: box.send_output(0, message))


@register_handler("makenote")
def _handle_makenote(box, inlet, message):
    def output_note(pitch, velocity, *channel):
        for outlet, atom in reversed(list(enumerate((pitch, velocity, *channel)))):
            box.send_output(outlet, [atom])

    if inlet:
        box.args[inlet - 1] = message[0]
    elif message == ["stop"]:
        for release in box.cancel_actions():
            release()
    else:
        velocity, duration_ms, *channel = box.args
        output_note(message[0], velocity, *channel)
        box.schedule_action(duration_ms, lambda: output_note(message[0], 0, *channel))


@register_handler("midiformat")
def _handle_midiformat(box, inlet, message):
    box.send_output(0, [0x90, *message])


@register_handler("midiparse")
def _handle_midiparse(box, inlet, message):
    box.send_output({0x90: 0, 0xB0: 2}[message[0]], message[1:])


@register_handler("xbendout")
def _handle_xbendout(box, inlet, message):
    if inlet:
        box.state["channel"] = message[0]
    else:
        box.send_output(0, [0xDF + box.state["channel"], message[0] & 127, message[0] >> 7])


@register_handler("table")
def _handle_table(box, inlet, message):
    if message[0] == "const":
        box.state = dict.fromkeys(range(128), message[1])
    elif len(message) == 2:
        box.state[message[0]] = message[1]
    else:
        box.send_output(0, [box.state.get(message[0], 0)])


@register_handler("split")
def _handle_split(box, inlet, message):
    box.send_output(int(not box.args[0] <= message[0] <= box.args[1]), message)


@register_handler("ftom")
def _handle_ftom(box, inlet, message):
    box.send_output(0, [69 + 12 * math.log2(message[0] / 440)])


@register_handler("atodb")
def _handle_atodb(box, inlet, message):
    box.send_output(0, [20 * math.log10(message[0])])


@register_handler("slider")
def _handle_slider(box, inlet, message):
    """The input is the position, from 0 to `size`. `min` is added on output only."""
    box.state["position"] = min(max(message[-1], 0), max(1, box.record["size"]))
    if message[0] != "set":
        box.send_output(0, [box.state["position"] + box.record["min"]])


@register_handler("transport")
def _handle_transport(box, inlet, message):
    box.send_output(7, [box.simulator.live_beat * 480.0])
    box.send_output(4, [box.simulator.live_bpm])


@register_handler("flonum", "number", "toggle", "umenu", "live.toggle", "live.dial", "live.numbox")
def _handle_widget(box, inlet, message):
    if message != BANG:
        box.state["value"] = message[-1]
    if message[0] not in ("set", "setsymbol"):
        box.send_output(int(box.name == "umenu"), [box.state["value"]])


@register_handler("udpsend")
def _handle_udpsend(box, inlet, message):
    if message[0] in ("host", "port"):
        box.args[message[0] == "port"] = message[1]
    else:
        box.simulator.send_packet(box, encode_message(message[0], message[1:]), tuple(box.args))


@register_handler("udpreceive")
def _handle_udpreceive(box, inlet, message):
    if message[0] == "port":
        box.simulator.bind_socket(box, message[1])
