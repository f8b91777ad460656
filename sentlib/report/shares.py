"""Shares of each class, overall, by group and over time."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.ticker import PercentFormatter

from sentlib.report.style import MARKERS, Plot, class_colour, styled

_Z = 1.959964
# The longest span in days for each period, its pandas code and its name.
_PERIODS = [
    (3, "h", "hour"),
    (90, "D", "day"),
    (730, "W", "week"),
    (7300, "M", "month"),
    (np.inf, "Y", "year"),
]


def shares(labels: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """For each group and label: posts, share, and Wilson's 95% interval."""
    counts = pd.crosstab(groups.rename("group"), labels.rename("label"))
    table = counts.stack().rename("posts").reset_index()
    total = table.groupby("group")["posts"].transform("sum")
    share, pull = table["posts"] / total, _Z**2 / total
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * np.sqrt(share * (1 - share) / total + pull / (4 * total)) / (1 + pull)
    return table.assign(
        share=share, low=(centre - margin).clip(0), high=(centre + margin).clip(0, 1)
    )


def periods(times: pd.Series) -> tuple[pd.Series, str]:
    """The start of each local time's period, and the period's name."""
    walls = times.dt.tz_localize(None)
    dates_only = (walls.dt.time == walls.min().time()).all()
    days = max((walls.max() - walls.min()).days, 4 * dates_only)
    code, name = next((code, name) for most, code, name in _PERIODS if days <= most)
    return walls.dt.to_period(code).dt.start_time, name


@styled()
def bars(table: pd.DataFrame) -> Plot:
    """A cluster of bars for each group, with intervals."""
    totals = table.groupby("group")["posts"].sum().sort_values(ascending=False, kind="stable")
    classes = table["label"].nunique()
    figure = Plot(figsize=(8, 1 + len(totals) * (0.15 + 0.2 * classes)))
    axes = figure.subplots()
    for number, (label, rows) in enumerate(table.groupby("label")):
        places = totals.index.get_indexer(rows["group"]) + 0.8 * (number + 0.5) / classes - 0.4
        colour = class_colour(label, number)
        axes.barh(places, rows["share"], 0.8 / classes, color=colour, label=f" {label}")
        axes.hlines(places, rows["low"], rows["high"], color="black", lw=1)
    axes.set_yticks(range(len(totals)), [f"{str(g)[:40]} ({n:,})" for g, n in totals.items()])
    axes.set(xlabel="share of posts, with 95% interval", ylim=(len(totals) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside right center")
    return figure


@styled()
def timeline(table: pd.DataFrame, period: str, zone: str) -> Plot:
    """Shares above, and below them the number of posts that they rest on."""
    figure = Plot(figsize=(8.5, 4.6))
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    for number, (label, rows) in enumerate(table.groupby("label")):
        colour, marker = class_colour(label, number), MARKERS[number % 8]
        upper.plot(
            rows["group"], rows["share"], marker=marker, ms=3, color=colour, label=f" {label}"
        )
        upper.fill_between(rows["group"], rows["low"], rows["high"], color=colour, alpha=0.15, lw=0)
    totals = table.groupby("group")["posts"].sum()
    lower.vlines(totals.index, 0, totals, color="0.5", lw=3)
    upper.set(ylabel="share, with 95% interval", ylim=(0, None))
    upper.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    lower.set(ylabel="posts", xlabel=f"{period}, in the time zone {zone}", ylim=(0, None))
    lower.xaxis.set_major_formatter(dates.ConciseDateFormatter(lower.xaxis.get_major_locator()))
    figure.legend(loc="outside right center")
    return figure
