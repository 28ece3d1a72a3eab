"""Run the benchmarks and rewrite their sections of docs/benchmarks.md.

python -m benchmarks DATA_DIRECTORY [NAME ...]
"""

import ast
import re
import subprocess
import sys
from pathlib import Path

BENCHMARK_DIRECTORY = Path(__file__).parent
PAGE_PATH = BENCHMARK_DIRECTORY.parent / "docs" / "benchmarks.md"
FULL_LENGTH_ARGUMENTS = {
    "dashboard": ["--minutes", "3"],
    "host_timing": ["--minutes", "10"],
    "texture": ["--steps", "0", "--minutes", "60"],
}
TABLE_HEADER = "| Measure | Figure | Target | |\n|---|---|---|---|\n"


def find_benchmarks():
    """Return the title of each runnable benchmark by name: the first line of its docstring."""
    sources = {path.stem: path.read_text("utf-8") for path in sorted(BENCHMARK_DIRECTORY.glob("[a-z]*.py"))}
    return {
        name: ast.get_docstring(ast.parse(source)).partition("\n")[0].rstrip(".")
        for name, source in sources.items()
        if "__main__" in source and "report_" in source
    }


def run_benchmark(name, title, data_directory):
    """Run one benchmark and return its section of the page."""
    arguments = FULL_LENGTH_ARGUMENTS.get(name, [])
    command = [sys.executable, "-m", f"benchmarks.{name}", data_directory, *arguments]
    rows = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(rows, flush=True)
    options = f", with `{' '.join(arguments)}`" if arguments else ""
    return f"## {title}\n\n[`{name}`](../benchmarks/{name}.py){options}\n\n{TABLE_HEADER}{rows}"


def main(data_directory, *names):
    for name, title in find_benchmarks().items():
        if name in names or not names:
            section = run_benchmark(name, title, data_directory)
            introduction, *old_sections = re.split(r"\n(?=## )", PAGE_PATH.read_text("utf-8"))
            sections = {re.search(r"benchmarks/(\w+)\.py", text)[1]: text for text in old_sections}
            page = "\n".join([introduction, *(sections | {name: section}).values()])
            PAGE_PATH.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
