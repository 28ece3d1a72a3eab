"""The project metadata declares every package that oscmem imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def list_imported_packages():
    for path in (ROOT / "oscmem").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def normalise_name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_import_is_a_dependency_or_an_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [requirement for extra in project["optional-dependencies"].values() for requirement in extra]
    declared = set(map(normalise_name, [*project["dependencies"], *extras]))
    installed = packages_distributions()
    third_party = set(list_imported_packages()) - {"oscmem", *sys.stdlib_module_names}
    assert "numpy" in third_party & installed.keys()
    assert not [
        name
        for name in third_party & installed.keys()
        if declared.isdisjoint(map(normalise_name, installed[name]))
    ]
