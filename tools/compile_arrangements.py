"""Learn presets/arrangements/*.abc, and store the tables in presets/models/arrangements.zip.

Run `python -m tools.compile_arrangements` after a change to an arrangement, a bundled style or the way in
which songs are read or learned. An arrangement may have two directives in its header:

- `%%oscmem style NAME`: the bundled style whose tunes it suits. Without it, its own melody is the example.
- `%%oscmem groove N`: the `groove` that swings its eighths, which are written straight.
"""

import re
from pathlib import Path

import numpy as np

from oscmem.files import read_seeds
from oscmem.models.band.arrangements import ARCHIVE_FORMAT, ARCHIVE_PATH, compute_features
from oscmem.models.band.learning import learn_song, pack_songs
from oscmem.models.melody_expression import PartSummary
from oscmem.runtime.paths import ARRANGEMENTS_DIRECTORY
from oscmem.storage.archive import write_tree

SINGLE_EXAMPLE_LOG_PRIOR = -0.5
"""For an arrangement without a style, whose features come from one melody."""


def read_directives(path: Path) -> dict[str, str]:
    return dict(re.findall(r"^%%oscmem (\w+) (\S+)", path.read_text(encoding="utf-8"), re.MULTILINE))


def compile_arrangements() -> dict[str, np.ndarray]:
    paths = sorted(ARRANGEMENTS_DIRECTORY.glob("*.abc"))
    songs, features, styles = [], [], []
    for path in paths:
        directives, (melody,) = read_directives(path), read_seeds([path])
        songs.append(
            learn_song(melody.score)
            | {
                "song_groove": np.array([float(directives.get("groove", 0))]),
                "song_lead": np.array([PartSummary.from_part(melody.score.melody_part)], float),
            }
        )
        styles.append(directives.get("style", ""))
        examples = read_seeds([styles[-1]]) if styles[-1] else [melody]
        features.append(np.array([compute_features(example) for example in examples]))
    residuals = np.concatenate([rows - rows.mean(axis=0) for rows in features if len(rows) > 1])
    return pack_songs(songs) | {
        "names": np.array([path.stem for path in paths]),
        "styles": np.array(styles),
        "feature_means": np.array([rows.mean(axis=0) for rows in features]),
        # Bundled tunes are more alike than those of a real genre, so the spread of all tunes is added.
        "feature_scales": np.hypot(residuals.std(axis=0), np.concatenate(features).std(axis=0) / 2),
        "log_priors": np.array([0.0 if style else SINGLE_EXAMPLE_LOG_PRIOR for style in styles]),
    }


if __name__ == "__main__":
    write_tree(ARCHIVE_PATH, compile_arrangements(), *ARCHIVE_FORMAT)
