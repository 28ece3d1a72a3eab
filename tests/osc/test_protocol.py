import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import OscmemError
from oscmem.controls import CONTROLS
from oscmem.errors import make_unknown_name_error
from oscmem.osc import protocol
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import Command, parse_command
from tests.osc.packets import TEXT


@settings(max_examples=500)
@given(st.sampled_from([*CONTROLS, *COMMANDS]), st.lists(st.floats() | st.integers() | TEXT, max_size=4))
def test_parse_command_is_idempotent_or_raises(name, args):
    try:
        command = parse_command(name, args)
    except OscmemError as error:
        assert str(error)
    else:
        assert parse_command(command.path, command.args) == command


@pytest.mark.parametrize(
    ("path", "args", "expected"),
    [
        ("voltage", [7], Command("voltage", (1.0,))),
        ("voltage", [float("-inf")], Command("voltage", (0.0,))),
        ("voice/16/transpose", [2.6], Command("transpose", (3,), 16)),
        ("key", ["D", "minor"], Command("key", ("D minor",))),
        ("start", [1.0], Command("start")),
        ("listen", [60.0, 400], Command("listen", (60, 127))),
    ],
)
def test_parse_command_clamps_and_coerces_arguments(path, args, expected):
    assert parse_command(path, args) == expected


@pytest.mark.parametrize(
    ("path", "args", "expected_text"),
    [
        ("volage", [1], "did you mean 'voltage'"),
        ("voltage", [float("nan")], "number from 0 to 1"),
        ("voltage", ["high"], "number from 0 to 1"),
        ("model", ["gail"], "did you mean 'gale'"),
        ("voice/0/pan", [0], "count from 1"),
        ("voice/2/tempo", [90], "whole instrument"),
        ("listen", [60], "arguments `pitch velocity"),
        ("*" * 200, [], "unknown address"),
    ],
)
def test_parse_command_error_names_the_valid_input(path, args, expected_text):
    with pytest.raises(OscmemError, match=expected_text):
        parse_command(path, args)


def test_names_are_unique_and_replies_use_basic_type_tags():
    assert not CONTROLS.keys() & COMMANDS.keys()
    assert set("".join(protocol.REPLY_TYPES.values())) == set("ifs")


def test_only_switches_accept_on_and_off():
    assert (parse_command("mute", ["on"]).args, parse_command("recover", ["Off"]).args) == ((1,), (0,))
    with pytest.raises(OscmemError, match="takes a number"):
        parse_command("voltage", ["on"])


def test_unknown_name_error_suggests_the_nearest_name_or_lists_all():
    assert str(make_unknown_name_error("snapshot", "nothing", ["verse", "coda"])).endswith(
        "; try verse, coda"
    )
    assert str(make_unknown_name_error("snapshot", "vers", ["verse", "coda"])).endswith(
        "did you mean 'verse'?"
    )
