"""Extraction of the examples from the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page.stem: page.read_text("utf-8") for page in PAGES}
_FENCE = re.compile(r"```(\w*)\n(.*?)```", re.S)


def get_code_fences(page):
    """Return each fenced block's language and code."""
    return _FENCE.findall(TEXTS[page])


def get_code_blocks(page, language):
    return [code for block_language, code in get_code_fences(page) if block_language == language]


def get_code_spans(text):
    """Return the code inside prose and tables."""
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", _FENCE.sub("", text))]


def get_row_spans(page, label):
    """Return the code in the table row whose first cell is `label`."""
    return get_code_spans(re.search(rf"^\| {re.escape(label)} \|(.*)", TEXTS[page], re.M)[1])


def get_column_spans(page, heading):
    """Return the code in the first column of the table that starts with `heading`."""
    table = re.search(rf"^\| {re.escape(heading)} \|.*\n((?:\|.*\n)+)", TEXTS[page], re.M)[1]
    return get_code_spans(" ".join(re.findall(r"^\| (.*?) \| ", table, re.M)))


SPANS = [
    span for page in TEXTS if page not in ("reference", "benchmarks") for span in get_code_spans(TEXTS[page])
]
"""The inline code of every guide."""
