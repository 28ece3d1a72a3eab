"""Controls of the default model's context length and of musical form."""

import re

from oscmem.controls.control import Control
from oscmem.errors import OscmemError

CHART_FORMS = ("chart", "fours", "backing")
FORMS = ("auto", "free", "twelve-bar", *CHART_FORMS)
MAX_SECTIONS = 12


def _validate_form(text: str) -> None:
    if not re.fullmatch(f"[A-H]{{1,{MAX_SECTIONS}}}", text.upper()):
        raise OscmemError(
            f"{text[:40]!r} is not a form; use {', '.join(FORMS)}, "
            f"or up to {MAX_SECTIONS} letters from A to H such as AABA"
        )


# fmt: off
CONTROLS = (
    Control("memory", 1.0, "How much context the network uses: from one note to the whole piece, with its "
            "themes.", "form", per_voice=True),
    Control("form", "auto", "The order of the sections, such as AABA; auto takes the forms of the seeds, and "
            "free never repeats a section. chart plays the first seed's own head and changes; fours also "
            "trades fours with you, and backing leaves the melody to you.", "form",
            choices=("auto", "free", "twelve-bar", "aaba", "aabb", "abac", *CHART_FORMS),
            parse=_validate_form),
    Control("arrange", 1, "Gives a band an intro, breaks, a climax and dynamics. When off, the melody never "
            "rests or changes its level.", "form"),
    Control("phrase", 4, "The length of a phrase. A section is two phrases.", "form", 1, 16, "bars"),
    Control("variation", 0.3, "How much a theme changes when it recurs; 0 repeats it exactly.", "form",
            per_voice=True),
)
# fmt: on
