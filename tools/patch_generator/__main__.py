"""Writes the generated files to patches/."""

from oscmem.runtime.paths import PATCHES_DIRECTORY
from tools.patch_generator.outputs import generate_files

for name, content in generate_files().items():
    (PATCHES_DIRECTORY / name).parent.mkdir(parents=True, exist_ok=True)
    (PATCHES_DIRECTORY / name).write_bytes(content)
