"""The pattern that one voice plays in one bar."""

from typing import NamedTuple

from oscmem.models.band import drums
from oscmem.models.band.bar_network import BarNetwork, BarWalk
from oscmem.models.band.casting import must_fill_in
from oscmem.models.band.song import Pattern, SongPart
from oscmem.models.base import StepContext
from oscmem.music import Metre
from oscmem.storage.stored_types import declare_stored_class

_VARIATION_CHANCE = 0.8
"""Of a variation in a bar, at full voltage. It falls with the square of the voltage."""


@declare_stored_class(
    "band.bar_plan",
    {"slot": "slot", "part": "part", "bar": "bar", "second_bar": "second_bar", "has_crash": "has_crash"},
)
class BarPlan(NamedTuple):
    slot: int
    """The song."""
    part: int
    bar: int
    second_bar: int
    """The bar of the song that supplies the second half."""
    has_crash: bool

    def build_pattern(self, part: SongPart, metre: Metre) -> Pattern:
        last_bar = len(part.plays_in_bar) - 1
        pattern = part.get_pattern(min(self.bar, last_bar), metre)
        if self.second_bar != self.bar:
            middle = (metre.pulse_count + 1) // 2 * metre.pulse_beats
            second = part.get_pattern(min(self.second_bar, last_bar), metre)
            pattern = (
                *[onset for onset in pattern if onset.position < middle],
                *[onset for onset in second if onset.position >= middle],
            )
        return drums.add_crash(pattern) if self.has_crash else pattern


def plan_bar(
    network: BarNetwork, walk: BarWalk, part: SongPart, context: StepContext, draw: float, has_crash: bool
) -> BarPlan:
    """Return the band's bar, with its second half varied if `draw` (0 to 1) is low enough."""
    bar = walk.bar % network.song.bar_count
    second_bar = walk.alternate_bar % network.song.bar_count
    if not part.plays_in_bar[bar] and (
        context.phrase.final or must_fill_in(network.song, part, bar, context)
    ):
        bar = network.find_played_bar(part, bar)
    if part.plays_bass_line or part.role == "drums":
        draw = walk.variation_draw
    varies = draw < _VARIATION_CHANCE * context.voltage**2 and not network.is_fill[bar]
    if not (varies and part.plays_in_bar[bar] and part.plays_in_bar[second_bar]):
        second_bar = bar
    return BarPlan(network.song.slot, part.index, bar, second_bar, has_crash and bool(part.plays_in_bar[bar]))
