"""The output format of a benchmark: one Markdown table row for each figure, on stdout."""


def report_figure(measure, figure, target="", met=None):
    """Print one row. `met` is None for a figure that has no target."""
    verdict = "" if met is None else "met" if met else "**missed**"
    print(f"| {measure} | {figure} | {target} | {verdict} |", flush=True)
