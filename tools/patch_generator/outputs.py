"""The list of generated files."""

import json

from py2max.m4l import MAX_EPOCH_OFFSET, ensure_amxd_project_block, pack_amxd

from oscmem.runtime.paths import PATCHES_DIRECTORY
from tools.patch_generator import max_patches, pd_patches, supercollider


def generate_files() -> dict[str, bytes]:
    """Return the content of each generated file, by its path relative to patches/."""
    texts = pd_patches.generate_files() | max_patches.generate_files() | supercollider.generate_files()
    copies = {"supercollider/examples/set.yaml": (PATCHES_DIRECTORY / "pd/examples/set.yaml").read_bytes()}
    device = {"max/devices/oscmem.amxd": _pack_live_device()}
    return {name: text.encode() for name, text in texts.items()} | copies | device


def _pack_live_device() -> bytes:
    """Wrap the device's patcher in Live's container, with a fixed date so that the bytes are reproducible."""
    patcher = json.loads((PATCHES_DIRECTORY / "max/examples/oscmem-live-device.maxpat").read_bytes())
    ensure_amxd_project_block(patcher, "midi_effect", MAX_EPOCH_OFFSET)
    return pack_amxd(
        json.dumps(patcher), device_type="midi_effect", patcher_filename="oscmem.amxd", mtime=MAX_EPOCH_OFFSET
    )
