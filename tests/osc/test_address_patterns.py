from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import OscmemError
from oscmem.controls import CONTROLS
from oscmem.osc import codec
from oscmem.osc.address_patterns import expand_pattern, match_names
from oscmem.osc.protocol import Command, parse_command
from tests.support import LoopbackClient, ServerProcess


@pytest.mark.parametrize(
    ("pattern", "expected_paths"),
    [
        ("/oscmem/voice/[1-2]/pan", ["voice/1/pan", "voice/2/pan"]),
        ("/oscmem/voice/1[!0-4]/pan", ["voice/15/pan", "voice/16/pan"]),
        ("/oscmem/voice/{3,12}/reward", ["voice/3/reward", "voice/12/reward"]),
        ("/*/p?ng", ["ping"]),
        ("/oscmem/lock_*", ["lock_pitch", "lock_rhythm"]),
        ("/oscmem/*", list(CONTROLS)),
    ],
)
def test_pattern_expands_to_addresses(pattern, expected_paths):
    assert list(expand_pattern(pattern)) == [f"/oscmem/{path}" for path in expected_paths]


@pytest.mark.parametrize(
    "pattern",
    ["/oscmem/[a", "/oscmem/a}", "/oscmem/[]", "/*", "/oscmem/" + "*?" * 120, "/oscmem/" + "*a" * 20],
)
def test_malformed_or_unmatched_pattern_is_rejected(pattern):
    with pytest.raises(OscmemError, match="pattern"):
        expand_pattern(pattern)


@given(st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]", "[b-c]"]), max_size=6), st.text("abc"))
def test_matching_agrees_with_fnmatch(tokens, name):
    assert bool(match_names("".join(tokens), [name])) == fnmatchcase(name, "".join(tokens))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(b",I\0\0", []), (b",N\0\0", []), (b",S\0\0jazz\0\0\0\0", ["jazz"]), (b",IiN\0\0\0\0\0\0\0\7", [7])],
)
def test_impulse_and_nil_are_dropped_and_symbol_is_a_string(arguments, expected):
    assert codec.decode_packet(b"/a\0\0" + arguments)[0].args == expected


@pytest.mark.parametrize("name", ["start", "fill", "reward", "step"])
def test_127_is_a_button_press(name):
    assert parse_command(name, [127]) == parse_command(name, [127.0]) == Command(name)


def test_server_sets_and_queries_every_matching_address():
    with ServerProcess("--preset", "gale") as server, LoopbackClient(server.port) as client:
        client.send("voice/[1-2]/pan", -1)
        client.send("voice/[1-3]/pan")
        assert [client.expect_message("value").args[1] for _ in range(3)] == [-1, -1, 0]
        client.send("nothing*")
        assert client.expect_message("error").args[0] == "nothing*"
