"""The choice of a Windows output, with a fake that prints and returns what pyo's `ad_portaudio.c` does."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem.synth import NoAudioError, devices

_OUTPUTS = {
    1: ("Speakers", 0, 44100),
    2: ("USB Audio", 0, 44100),
    6: ("USB Audio", 1, 96000),
    7: ("Speakers", 1, 48000),
}


def open_windows_output(monkeypatch, query=None, wasapi_default=7, busy_numbers=()):
    """Return the number and the sample rate of the device that was opened."""

    def list_host_apis():
        print("Host APIS:\nindex: 0, id: 2, name: MME, num devices: 3, default in: 0, default out: 1")
        print(
            "index: 1, id: 13, name: Windows WASAPI, num devices: 2, "
            f"default in: -1, default out: {wasapi_default}"
        )

    def create_server(rate, *_, **__):
        server = Mock(rate=rate)
        server.boot().getIsBooted = lambda: server.setOutputDevice.call_args.args[0] not in busy_numbers
        return server

    infos = {
        key: dict(zip(("name", "host api index", "default sr"), row, strict=True))
        for key, row in _OUTPUTS.items()
    }
    fake = SimpleNamespace(
        pa_list_host_apis=list_host_apis,
        pa_get_default_output=lambda: 1,
        pa_get_devices_infos=lambda: ({}, infos),
        Server=create_server,
    )
    monkeypatch.setattr(devices, "pyo", fake)
    with devices.open_output("portaudio", query) as server:
        return *server.setOutputDevice.call_args.args, server.rate


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (7, 48000)),
        ({"query": "usb"}, (6, 96000)),
        ({"query": "2"}, (2, 44100)),
        ({"wasapi_default": -1}, (1, 44100)),
        ({"busy_numbers": [7]}, (1, 44100)),
    ],
)
def test_wasapi_is_preferred_where_it_works(monkeypatch, options, expected):
    assert open_windows_output(monkeypatch, **options) == expected


def test_named_device_is_never_replaced_by_another(monkeypatch):
    with pytest.raises(NoAudioError, match="'USB Audio' is busy"):
        open_windows_output(monkeypatch, "usb", busy_numbers=[6])
