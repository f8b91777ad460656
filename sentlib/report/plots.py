"""Plots of scores: intervals drawn, published values hollow, the majority baseline a line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from sentlib.evaluation.measures import TITLES
from sentlib.evaluation.results import Evaluation
from sentlib.report.style import COLOURS, GREY, MARKERS, Plot, styled
from sentlib.report.tables import SCORE_COLUMNS, key_columns

_BASELINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}


def _series(rows: pd.DataFrame, table: pd.DataFrame, hue: str | None) -> Iterator[tuple[int, Any]]:
    """Each colour's number and rows. A name keeps its colour from panel to panel."""
    if hue is None:
        yield 0, rows
        return
    for number, name in enumerate(table[hue].unique()):
        yield number, rows[rows[hue] == name]


def _look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % 8], "marker": MARKERS[number % 8], "markersize": 5.5}


def _legend(figure: Plot, table: pd.DataFrame, hue: str | None) -> None:
    names = table[hue].unique() if hue else ["ours, with 95% interval"]
    handles = [Line2D([], [], label=str(name), **_look(n)) for n, name in enumerate(names)]
    if "published" in table and table["published"].notna().any():
        hollow: dict[str, Any] = {"marker": "o", "fillstyle": "none", "linestyle": ""}
        handles.append(Line2D([], [], label="published (hollow)", color=GREY, **hollow))
    handles.append(Line2D([], [], label="majority baseline", **_BASELINE))
    figure.legend(handles=handles, loc="outside right center")


def _panels(table: pd.DataFrame, panel: str, height: float, **shared: Any) -> tuple[Plot, Any]:
    groups = list(table.groupby(panel, sort=False))
    across = len(groups) if len(groups) <= 3 else 4 if len(groups) > 6 else (len(groups) + 1) // 2
    down = -(-len(groups) // across)
    figure = Plot(figsize=(5.8 + 2.6 * across, height * down))
    grid = figure.subplots(down, across, squeeze=False, **shared).ravel()
    for spare in grid[len(groups) :]:
        spare.remove()
    if panel != "measure":
        for axes, (name, _) in zip(grid, groups, strict=False):
            axes.set_title(str(name))
    return figure, [(axes, rows) for axes, (_, rows) in zip(grid, groups, strict=False)]


def _axis_and_hue(
    table: pd.DataFrame, axis: str | None, hue: str | None, panel: str
) -> tuple[str, str | None]:
    keys = [key for key in key_columns(table) if key != panel]
    axis = axis or keys[0]
    return axis, hue or next((key for key in keys if key != axis), None)


def _measure_title(rows: pd.DataFrame) -> str:
    return TITLES.get(rows["measure"].iloc[0], rows["measure"].iloc[0])


@styled()
def lines(
    table: pd.DataFrame, x: str | None = None, hue: str | None = None, panel: str = "measure"
) -> Plot:
    """Scores against a numeric setting: by default the first key, with a line for the second."""
    x, hue = _axis_and_hue(table, x, hue, panel)
    figure, panels = _panels(table, panel, 4.0, sharey=panel != "measure")
    for axes, rows in panels:
        for number, line in _series(rows, table, hue):
            look = _look(number)
            axes.plot(line[x], line["score"], **look)
            axes.fill_between(line[x], line.low, line.high, color=look["color"], alpha=0.15, lw=0)
            if "published" in line:
                axes.plot(line[x], line["published"], ":", fillstyle="none", lw=0.7, **look)
        baseline = rows.groupby(x)["baseline"].mean()
        axes.plot(baseline.index, baseline, **_BASELINE)
        axes.set(xlabel=x, ylabel=_measure_title(rows))
    _legend(figure, table, hue)
    return figure


@styled()
def dots(
    table: pd.DataFrame, y: str | None = None, hue: str | None = None, panel: str = "measure"
) -> Plot:
    """A row for each value of the first key, and in it a mark for each value of the second."""
    y, hue = _axis_and_hue(table, y, hue, panel)
    names, marks = list(table[y].unique()), table[hue].nunique() if hue else 1
    height = max(2.2, 1 + len(names) * (0.17 + 0.11 * marks))
    figure, panels = _panels(table, panel, height, sharey=True, sharex=panel != "measure")
    for axes, rows in panels:
        for number, line in _series(rows, table, hue):
            look = _look(number)
            places = np.array([names.index(name) for name in line[y]], float)
            places += (number - (marks - 1) / 2) * 0.7 / marks
            axes.hlines(places, line["low"], line["high"], color=look["color"])
            axes.plot(line["score"], places, linestyle="", **look)
            if "published" in line:
                axes.plot(line["published"], places, linestyle="", fillstyle="none", **look)
        for name, baseline in rows.groupby(y)["baseline"].mean().dropna().items():
            axes.vlines(baseline, names.index(name) - 0.5, names.index(name) + 0.5, **_BASELINE)
        for row in range(1, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", zorder=0)
        axes.set_yticks(range(len(names)), map(str, names))
        axes.set(xlabel=_measure_title(rows), ylim=(len(names) - 0.5, -0.5))
        axes.grid(axis="y", visible=False)
        axes.locator_params(axis="x", nbins=5)
    _legend(figure, table, hue)
    return figure


@styled()
def with_costs(table: pd.DataFrame) -> Plot:
    """The first measure, and a panel on a log scale for each further column of numbers."""
    rows = table[table["measure"] == table["measure"].iloc[0]]
    costs = [column for column in rows.select_dtypes("number") if column not in SCORE_COLUMNS]
    figure = dots(rows)
    figure.set_figwidth(6 + 2.4 * (len(costs) + 1))
    scores, grid = figure.axes[0], figure.add_gridspec(1, len(costs) + 1)
    scores.set_subplotspec(grid[0])
    for number, column in enumerate(costs, 1):
        axes = figure.add_subplot(grid[number], sharey=scores, xscale="log", xlabel=column)
        axes.plot(rows[column].clip(lower=0.01), range(len(rows)), "o", color=GREY)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(labelleft=False)
        axes.minorticks_off()
    return figure


@styled()
def confusion(evaluation: Evaluation) -> Plot:
    """Counts, shaded by their share of the true class."""
    counts = evaluation.confusion
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    side = 2.4 + 0.42 * len(counts)
    figure = Plot(figsize=(side + 1, side))
    axes = figure.subplots()
    picture = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    names = [str(name) for name in counts.index]
    axes.set_xticks(range(len(names)), names, rotation=0 if len(names) < 4 else 90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true label")
    axes.grid(visible=False)
    figure.colorbar(picture, label="share of the true class", shrink=0.8)
    return figure
