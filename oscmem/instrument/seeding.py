"""Resolving the seeds that a user names, and loading them as a style."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.engine.stored_scores import remove_melody_copies, select_scores
from oscmem.engine.style import Style
from oscmem.errors import OscmemError
from oscmem.files import limits, melody_from_notes, read_seeds
from oscmem.files.seeds import WarningHandler, is_typed_seed, resolve_seed
from oscmem.instrument.fallback_melodies import build_fallback_melodies
from oscmem.models import load_model_class
from oscmem.music import Melody
from oscmem.osc.protocol import join_words
from oscmem.runtime import paths
from oscmem.storage.stored_types import declare_stored_class

type SeedSource = str | Path | Melody
type ProgressCallback = Callable[[int, int], object]
"""Receives the completed count and the total count."""
_MAX_STYLE_NAME_LENGTH = 80
_TRAINED_MODELS = {spec.trained_suffix: name for name, spec in MODEL_SPECS.items() if spec.trained_suffix}
"""Model names by the file suffix of their trained weights."""


@declare_stored_class("file_access", {"library_directory": "library_directory", "is_remote": "is_remote"})
class FileAccess(NamedTuple):
    """The files that the sender of a command may name."""

    library_directory: str | None = None
    is_remote: bool = False
    """Whether the sender is another machine, which may name only bundled and library files."""


def load_style(
    seeds: Sequence[SeedSource],
    models: Iterable[str],
    warn: WarningHandler,
    base: Style | None = None,
    track: str | None = None,
    progress: ProgressCallback | None = None,
) -> Style:
    """Read `seeds`, add them to the style `base` if it is given, and let `models` learn the result.

    Trained weights among the seeds go to their model; the other models learn melodies sampled from them.
    """
    seeds = [
        melody_from_notes(seed) if isinstance(seed, str) and is_typed_seed(seed) else seed for seed in seeds
    ]
    melodies = base.get_melodies() if base and not base.has_fallback_melodies else []
    learned = {name: base.learned[name] for name in _TRAINED_MODELS.values() if base and name in base.learned}
    files: list[str | Path] = []
    for seed in seeds:
        if isinstance(seed, Melody):
            melodies.append(seed)
        elif trained := _find_trained_model(seed):
            model, path = trained
            learned[model], samples = load_model_class(model).load_trained(path)
            melodies += samples
        else:
            files.append(seed)
    melodies += read_seeds(files, warn, track, progress)
    limits.check_limit(sum(map(len, melodies)), limits.MAX_STYLE_NOTES, "notes in a style")
    names = [seed.title or "notes" if isinstance(seed, Melody) else Path(seed).name for seed in seeds]
    name = " + ".join([base.name, *names] if base else names)
    new_scores = select_scores([melody.score for melody in melodies if melody.score])
    scores = select_scores([*(base.get_scores() if base else ()), *map(remove_melody_copies, new_scores)])
    own_melodies = [melody for melody in melodies if len(melody)]
    melodies = own_melodies or build_fallback_melodies(scores)
    style = Style.from_melodies(name[:_MAX_STYLE_NAME_LENGTH], melodies, learned, scores)
    return replace(style, has_fallback_melodies=not own_melodies).with_models_learned(models, melodies)


def _find_trained_model(seed: str | Path) -> tuple[str, Path] | None:
    """Return the model name and the file if `seed` is a path to, or the bundled name of, trained weights."""
    path = paths.list_lstm_paths().get(str(seed)) or Path(os.path.expanduser(seed))
    model = _TRAINED_MODELS.get(path.suffix.lower())
    return (model, path) if model else None


def get_input_paths(sources: Iterable[SeedSource]) -> list[str]:
    """Return the absolute path of each name in `sources`, for protection against overwriting."""
    return [os.path.abspath(os.path.expanduser(name)) for name in sources if not isinstance(name, Melody)]


def resolve_input_name(name: str, bundled_names: Iterable[str], access: FileAccess) -> str:
    """Return the bundled name or the path for `name`. Raise OscmemError if `access` does not permit it."""
    if name.lower() in bundled_names:
        return name.lower()
    name = paths.convert_max_path(name)
    if access.library_directory and (access.is_remote or not os.path.exists(name)):
        library_directory = Path(access.library_directory).resolve()
        with suppress(OscmemError):
            path, track = resolve_seed(library_directory / name)
            if path.resolve().is_relative_to(library_directory):
                return f"{path}#{track}" if track else str(path)
    if access.is_remote:
        raise OscmemError(f"{name[:80]!r}: another machine may name only what is bundled or under --library")
    return name


def parse_seed_arguments(args: Sequence[Any], accepts_notes: bool, access: FileAccess) -> list[SeedSource]:
    """Interpret OSC arguments as one path, as notes or chords (if `accepts_notes`), or as several names.

    Pd and Max split a path at its spaces, so the single path is tried first.
    """
    bundled_names, is_string = paths.list_seed_names(), [isinstance(arg, str) for arg in args]
    if any(is_string):
        with suppress(OscmemError):
            path = resolve_input_name(join_words(args), bundled_names, access)
            resolve_seed(path)
            return [path]
    if not all(is_string):
        if accepts_notes:
            return [melody_from_notes(args)]
        return [resolve_input_name(join_words(args), bundled_names, access)]
    if accepts_notes and args[0].lower() not in bundled_names:
        with suppress(OscmemError):
            return [melody_from_notes(args)]
    return [resolve_input_name(arg, bundled_names, access) for arg in args]
