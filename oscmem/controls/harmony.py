"""Controls of the chords and the band."""

from oscmem.controls.control import Control
from oscmem.controls.model_registry import ROLES
from oscmem.music.progression import Progression
from oscmem.runtime.paths import ARRANGEMENTS_DIRECTORY

FEELS = tuple(sorted(path.stem for path in ARRANGEMENTS_DIRECTORY.glob("*.abc")))

# fmt: off
CONTROLS = (
    Control("role", "melody", "The voice's part in the band.", "harmony", choices=ROLES, per_voice=True),
    Control("chords", "auto", "A progression to loop, such as C | Am | F G7 or I vi IV V; auto composes "
            "chords in the style of the seeds, and none leaves the band to follow the melody.", "harmony",
            choices=("auto", "none"), parse=Progression.parse),
    Control("feel", "auto", "The bundled arrangement that an accompanying voice plays; auto takes the seeds' "
            "own band, or else the nearest arrangement.",
            "harmony", choices=("auto", *FEELS), per_voice=True),
)
# fmt: on
