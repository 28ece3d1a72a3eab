"""The manual's links and names exist, and its generated page is current."""

import re
from importlib.util import find_spec

import click

from oscmem import cli
from tests.manual import PAGES, SPANS, TEXTS, get_code_blocks, get_code_fences
from tools import generate_reference


def test_every_code_block_has_a_tested_language():
    kinds = {language for page in TEXTS for language, _ in get_code_fences(page)}
    assert kinds == {"python", "yaml", "json", "sh", "text", "supercollider"}
    for line in (
        line for page in TEXTS for code in get_code_blocks(page, "text") for line in code.splitlines()
    ):
        # Other lines run generators, whose output other tests check.
        assert line.startswith("/") or find_spec(re.fullmatch(r"uv run .*python -m (\S+).*", line)[1])


def test_commands_and_flags_in_prose_exist():
    def list_flags(command):
        return {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}

    def walk_commands(group):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            yield name, command
            if isinstance(command, click.Group):
                yield from ((f"{name} {inner}", each) for inner, each in walk_commands(command))

    commands = dict(walk_commands(cli.root_command))
    known_flags = {"--help", "--list"}.union(*map(list_flags, commands.values()))
    for span in SPANS:
        used_flags = set(re.findall(r"(?<!\S)--?[a-z][\w-]*", span))
        if match := re.match(r"oscmem (train \w+|[a-z]+)", span):
            assert used_flags <= list_flags(commands[match[1]]), span
        elif span.startswith("--"):
            assert used_flags <= known_flags, span


def test_links_resolve():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", TEXTS[page.stem]):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
                ], (page.name, anchor)


def test_reference_page_is_current():
    assert generate_reference.PAGE_PATH.read_text("utf-8") == generate_reference.render_page(), (
        "run: python -m tools.generate_reference"
    )
