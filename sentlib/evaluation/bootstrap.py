"""Resampling scored posts. Repeats of a post are drawn together: they are one piece of evidence."""

import numpy as np
import polars as pl

SAMPLES = 2000


def resample(cells: np.ndarray, groups: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Bootstrap counts, shaped (SAMPLES, models, size), of each post's cell under each model.

    Groups that fill the same cells are interchangeable, so one multinomial draw over the few
    distinct kinds replaces drawing every post.
    """
    shape = (size,) * len(cells)
    kinds = (
        pl.DataFrame({"group": groups, "cell": np.ravel_multi_index(tuple(cells), shape)})
        .group_by("group")
        .agg(pl.col("cell").sort())
        .group_by("cell")
        .len()
        .sort("cell")
    )
    members = kinds.with_row_index().explode("cell", empty_as_null=False)
    counts = np.zeros((len(kinds), len(cells), size))
    for model, cell in enumerate(np.unravel_index(members["cell"].to_numpy(), shape)):
        np.add.at(counts[:, model], (members["index"].to_numpy(), cell), 1)
    frequency = kinds["len"].to_numpy()
    draws = np.random.default_rng(seed).multinomial(
        int(frequency.sum()), frequency / frequency.sum(), SAMPLES
    )
    return np.tensordot(draws, counts, 1)
