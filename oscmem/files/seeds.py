"""Conversion of seeds (files, directories, bundled styles and typed text) to melodies."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from oscmem.analysis.pipeline import extract_melody
from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.files import formats, limits
from oscmem.files.typed_music import has_chords_prefix, parse_typed_music
from oscmem.music import Melody
from oscmem.runtime import paths

type WarningHandler = Callable[[str], None]


class _SeedFile(NamedTuple):
    path: Path
    source: str
    """The name for messages and for `Melody.source`."""
    track: str | None
    is_required: bool
    """True if the user named the file; False if it was found in a directory."""


def read_seeds(
    seeds: Sequence[str | Path] | str | Path,
    warn: WarningHandler = lambda message: None,
    track: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> list[Melody]:
    """Return the melodies of files, directories, bundled styles and typed text: at least one for each seed.

    `Melody.score` has all parts of a tune. A drums-only file or a chord chart gives a melody with no notes.

    An invalid file in a directory, or an invalid tune in a book, is reported to `warn` and skipped; any other
    fault raises `OscmemError`. `track` selects the melody's part by name or number, or assigns roles, as
    `song.mid#2` or `song.mid#bass=3` does for one seed.
    `progress` is called with the number of files read and their total.
    """
    seeds = [seeds] if isinstance(seeds, str | Path) else seeds
    files_by_seed = [(seed, _expand_seed(seed, track, warn)) for seed in seeds]
    file_count = sum(len(files) for _, files in files_by_seed)
    melodies: list[Melody] = []
    files_read = note_count = score_note_count = 0
    for seed, files in files_by_seed:
        if is_typed_seed(seed):
            melodies.append(melody_from_notes(str(seed)))
            continue
        previous_count, advice = len(melodies), "put MIDI, ABC or MusicXML files in it"
        for file in files:
            file_melodies, errors = _read_file(file, warn, limits.MAX_STYLE_NOTES - note_count)
            if file.is_required and not file_melodies:
                raise OscmemError(errors[0])
            for error in errors:
                warn(f"skipped {error}")
                advice = error
            score_note_count += sum(melody.score.note_count for melody in file_melodies if melody.score)
            if score_note_count > limits.MAX_SCORE_NOTES and not file.is_required:
                file_melodies = [
                    replace(melody, score=None) if len(melody) else melody for melody in file_melodies
                ]
            melodies += file_melodies
            files_read += 1
            note_count += sum(map(len, file_melodies))
            limits.check_limit(note_count, limits.MAX_STYLE_NOTES, "notes in a style")
            if progress:
                progress(files_read, file_count)
        if len(melodies) == previous_count:
            raise OscmemError(f"{seed}: no melody in this directory; {advice}")
    return melodies


def require_melodies(melodies: Sequence[Melody]) -> list[Melody]:
    """Return the `melodies` that have notes. Raise `OscmemError` if none has."""
    if not (pitched_melodies := [melody for melody in melodies if len(melody)]):
        raise OscmemError("the tunes have only drums or chords; choose a file with a melody, or name a track")
    return pitched_melodies


def melody_from_notes(items: Sequence[float | str]) -> Melody:
    """Return a melody of exactly these notes, given as `pitch beats pitch beats ...` or as note-list text.

    Text that is a chord progression gives a chord chart: a melody with chords and no notes.
    """
    items = [items] if isinstance(items, str) else items
    text = " ".join(f"{float(item):.7g}" if isinstance(item, Real) else str(item) for item in items)
    return extract_melody(parse_typed_music(text), "notes")


def is_typed_seed(seed: str | Path) -> bool:
    """Return whether `seed` is notes or chords and not a name. A single word is always a name."""
    if isinstance(seed, Path) or os.path.exists(os.path.expanduser(seed)):
        return False
    if has_chords_prefix(seed):
        return True
    with suppress(OscmemError):
        return len(seed.split()) > 1 and bool(parse_typed_music(seed))
    return False


def resolve_seed(seed: str | Path) -> tuple[Path, str | None]:
    """Return the file or directory that `seed` names, and the track after its `#`, if any.

    A string that is a bundled style's name always means that style; a directory of the same name is `./jazz`.
    """
    text = str(seed)
    is_bare_name = not any(character in text for character in "./\\")
    may_be_style = is_bare_name and (isinstance(seed, str) or not os.path.exists(seed))
    if may_be_style and text.lower() in paths.list_style_names():
        return paths.STYLES_DIRECTORY / f"{text.lower()}.abc", None
    before_hash, _, after_hash = text.rpartition("#")
    for path, track in ((text, None), (before_hash, after_hash)):
        if "\0" not in path and os.path.exists(expanded := os.path.expanduser(path)):
            return Path(expanded), track
    if text.lower() in paths.list_preset_names():
        raise OscmemError(f"{text} is a preset, not a style; load it with --preset or /preset")
    if is_bare_name:
        raise make_unknown_name_error("style, file or directory", text, paths.list_style_names())
    raise OscmemError(f"{text[:300]}: no such file or directory; check the path")


def list_seed_files(seed: str | Path) -> list[Path]:
    """Return the files that `read_seeds` would parse for `seed`."""
    return [file.path for file in _expand_seed(seed, None, lambda message: None)]


def _expand_seed(seed: str | Path, default_track: str | None, warn: WarningHandler) -> list[_SeedFile]:
    if is_typed_seed(seed):
        return []
    path, track = resolve_seed(seed)
    track = track or default_track
    if path.is_dir():
        file_paths = sorted(_walk_directory(path, warn))
        # Beside scores, audio files are usually renderings or samples.
        file_paths = list(filterfalse(formats.is_recording, file_paths)) or file_paths
        return [_SeedFile(file_path, str(file_path), track, is_required=False) for file_path in file_paths]
    if path.parent == paths.STYLES_DIRECTORY:
        return [_SeedFile(path, path.stem, None, is_required=True)]
    return [_SeedFile(path, str(path), track, is_required=True)]


def _walk_directory(directory: Path, warn: WarningHandler) -> Iterator[Path]:
    """Yield the music files under `directory`, visiting each symbolic link's target once.

    Hidden names, such as the `._tune.mid` that macOS adds, are skipped.
    """

    def report_error(error: OSError) -> None:
        warn(f"skipped {error.filename}: {error.strerror}")

    entry_count = 0
    visited = set()
    for root, subdirectories, names in os.walk(directory, onerror=report_error, followlinks=True):
        entry_count += len(subdirectories) + len(names)
        limits.check_limit(entry_count, limits.MAX_DIRECTORY_ENTRIES, f"files under {directory}")
        if (real_path := os.path.realpath(root)) in visited:
            subdirectories.clear()
            continue
        visited.add(real_path)
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        yield from filter(
            formats.is_seed_file, (Path(root, name) for name in names if not name.startswith("."))
        )


def _read_file(file: _SeedFile, warn: WarningHandler, note_budget: int) -> tuple[list[Melody], list[str]]:
    """Return the file's melodies and a message for each invalid tune. Stop once `note_budget` is exceeded."""
    melodies: list[Melody] = []
    errors = []
    try:
        tunes = formats.read_tunes(file.path)
    except OscmemError as error:
        return [], [str(error)]
    for tune in tunes:
        try:
            score = tune.parse_score()
            if not score.title:
                score = replace(score, title=file.path.stem)
            melodies.append(extract_melody(score, file.source, file.track))
        except OscmemError as error:
            errors.append(f"{file.source}{tune.label}: {error}")
        else:
            note_budget -= len(melodies[-1])
            if score.warning:
                warn(f"{file.source}: {score.warning}; using the rest")
        if len(errors) == limits.MAX_INVALID_TUNES:
            return melodies, [*errors, f"the rest of {file.source}, after {len(errors)} invalid tunes"]
        if note_budget < 0:
            break
    return melodies, errors
