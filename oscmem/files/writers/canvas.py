"""The colours and style of all plots. Figures are drawn without a GUI backend."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

from matplotlib import style
from matplotlib.figure import Figure

BACKGROUND_COLOUR = "#0d1015"
PANEL_COLOUR = "#191e27"
LINE_COLOUR = "#2b3340"
MUTED_COLOUR = "#66738a"
TEXT_COLOUR = "#d9dfe9"
VOICE_COLOURS = (
    "#ffb347",
    "#4fc9f0",
    "#ff6f91",
    "#8fe388",
    "#b79cff",
    "#f4e869",
    "#4fe0c0",
    "#f2f2f2",
    "#c9762b",
    "#3f7fe0",
    "#d9405a",
    "#3fa85a",
    "#e07be0",
    "#a8a338",
    "#2a9d9f",
    "#9aa3b2",
)

_STYLE: dict[str, Any] = {
    "figure.facecolor": BACKGROUND_COLOUR,
    "axes.facecolor": PANEL_COLOUR,
    "axes.edgecolor": LINE_COLOUR,
    "axes.labelcolor": TEXT_COLOUR,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "text.color": TEXT_COLOUR,
    "text.parse_math": False,  # Dollar signs in users' text stay literal.
    "xtick.color": MUTED_COLOUR,
    "ytick.color": MUTED_COLOUR,
    "xtick.labelcolor": TEXT_COLOUR,
    "ytick.labelcolor": TEXT_COLOUR,
    "font.size": 9,
    "legend.frameon": False,
}


def get_voice_colour(voice: int) -> str:
    return VOICE_COLOURS[(voice - 1) % len(VOICE_COLOURS)]


@contextmanager
def create_figure(path: Path, width_inches: float, height_inches: float) -> Iterator[Figure]:
    """Yield a figure, then save it to `path` in the format of its extension."""
    with style.context(["default", _STYLE]), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing")
        new_figure = Figure(figsize=(width_inches, height_inches), dpi=100, layout="constrained")
        yield new_figure
        new_figure.savefig(path)
