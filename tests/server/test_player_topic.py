"""The echo of a player's input to subscribers."""

from oscmem import Instrument
from tests.server.simulation import Simulation


def test_player_topic_echoes_notes_pedal_and_chord():
    commands = [("subscribe", 0, "player"), ("sustain", 1), ("listen", 38, 100, 10)]
    commands += [("listen", pitch, 80) for pitch in (52, 56, 59)]
    simulation = Simulation(Instrument("solo"), [*((0, each) for each in commands), (0.2, ("ping",))]).run()
    assert simulation.select_messages("pedal")[0].args[0] == 1
    assert simulation.select_messages("played")[0].args[:3] == [38, 100, 10]
    assert simulation.select_messages("heard")[-1].args[:2] == ["E", "4 8 11"]
