"""Diagrams of boxes and arrows, drawn by code."""

import itertools
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch

from sentlib.report.style import COLOURS, GREY, Plot, styled

_WIDTH, _GAP, _LINE = 1.55, 0.5, 0.17  # inches


@styled()
def flow(
    stages: Mapping[str, Sequence[str]], links: Iterable[tuple[str, str]] | None = None
) -> Plot:
    """A headed column of boxes for each stage. By default each box points to all in the next."""
    labels = {
        box: "\n".join(textwrap.fill(line, 21) for line in box.split("\n"))
        for boxes in stages.values()
        for box in boxes
    }
    height = 0.2 + _LINE * max(label.count("\n") + 1 for label in labels.values())
    top = max(map(len, stages.values())) * (height + 0.16) / 2
    figure = Plot(figsize=(len(stages) * (_WIDTH + _GAP) - 0.3, 2 * top + 0.9))
    axes = figure.subplots()
    axes.set(xlim=(-0.1, len(stages) * (_WIDTH + _GAP) - _GAP + 0.1), ylim=(-top, top + 0.3))
    axes.axis("off")
    places = {}
    for number, (heading, boxes) in enumerate(stages.items()):
        left, colour = number * (_WIDTH + _GAP), COLOURS[number % 6]
        axes.text(left + _WIDTH / 2, top + 0.08, heading, ha="center", color=GREY)
        for row, box in enumerate(boxes):
            middle = ((len(boxes) - 1) / 2 - row) * (height + 0.16)
            places[box] = left, middle
            corner, shape = (left, middle - height / 2), "round,pad=0,rounding_size=0.06"
            axes.add_patch(
                FancyBboxPatch(corner, _WIDTH, height, shape, ec=colour, fc=to_rgba(colour, 0.12))
            )
            axes.text(left + _WIDTH / 2, middle, labels[box], ha="center", va="center", size=8.5)
    if links is None:
        pairs = itertools.pairwise(stages.values())
        links = [link for before, after in pairs for link in itertools.product(before, after)]
    arrow = {"arrowstyle": "-|>", "color": GREY, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
    for source, target in links:
        (left, middle), end = places[source], places[target]
        start = left + _WIDTH, middle
        if end[0] == left:  # down the same column
            start = left + _WIDTH / 2, middle - height / 2
            end = start[0], end[1] + height / 2
        axes.annotate("", end, start, arrowprops=arrow)
    return figure


def steps(stages: Mapping[str, Sequence[str]]) -> Plot:
    """One path: down each column, then on to the next."""
    return flow(stages, itertools.pairwise(box for boxes in stages.values() for box in boxes))
