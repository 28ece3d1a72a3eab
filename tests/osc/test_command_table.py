import subprocess
import sys

import pytest

from oscmem.instrument import handlers, jobs
from oscmem.osc.command_table import ARGUMENT_TYPES, COMMANDS, CONTROL_COMMANDS, Scheduling
from oscmem.osc.protocol import parse_command
from oscmem.server.queries import QueryHandlers

HANDLER_NAMESPACES = {
    Scheduling.QUERY: QueryHandlers,
    Scheduling.IMMEDIATE: handlers,
    Scheduling.QUANTISED: handlers,
    Scheduling.BACKGROUND: jobs,
}


def test_every_row_names_an_existing_handler_and_known_arguments():
    for row in (*COMMANDS.values(), *CONTROL_COMMANDS.values()):
        for spec in filter(None, (row, row.query)):
            assert callable(getattr(HANDLER_NAMESPACES[spec.scheduling], spec.handler))
    for spec in COMMANDS.values():
        assert {name.strip("[].") for name in spec.usage.split()} <= ARGUMENT_TYPES.keys()


@pytest.mark.parametrize(
    ("path", "args", "expected"),
    [
        ("voltage", [], Scheduling.QUERY),
        ("voltage", [1], Scheduling.QUANTISED),
        ("quantise", ["bar"], Scheduling.IMMEDIATE),
        ("random_seed", [], Scheduling.QUERY),
        ("random_seed", [2], Scheduling.BACKGROUND),
        ("junction", ["pitch", 60, 62], Scheduling.QUERY),
        ("junction", ["pitch", 60, 62, 0], Scheduling.QUANTISED),
    ],
)
def test_omitting_the_value_turns_a_command_into_a_query(path, args, expected):
    assert parse_command(path, args).spec.scheduling is expected


@pytest.mark.parametrize("package", ["oscmem.osc", "oscmem.runtime"])
def test_package_does_not_import_numba(package):
    script = f"""
import importlib, pkgutil, sys, {package}
for module in pkgutil.iter_modules({package}.__path__, "{package}."):
    importlib.import_module(module.name)
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
