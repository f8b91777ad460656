"""Checks on labels and features, shared by fitting and scoring."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sentlib.errors import InputError
from sentlib.text.column import as_column, has_text


def as_labels(labels: Any, posts: int) -> np.ndarray:
    """One label for each of `posts` posts, with none missing."""
    if labels is None or np.ndim(labels) != 1:
        raise InputError("Pass the labels as a list or one column, such as posts['label'].")
    if len(labels) != posts:
        raise InputError(f"There are {posts} texts but {len(labels)} labels. Pass one for each.")
    if not posts:
        raise InputError("There are no posts. Check the filter or file that they came from.")
    values = pd.Series(list(labels))
    missing = np.flatnonzero(values.isna() | (values == ""))
    if len(missing):
        raise InputError(
            f"{len(missing)} labels are missing, the first at position {missing[0]}. "
            "Label those posts or leave them out."
        )
    if values.dtype == object:
        raise InputError("The labels mix text and numbers. Write them all in one way.")
    return values.to_numpy()


def training_labels(labels: Any, posts: int) -> np.ndarray:
    values = as_labels(labels, posts)
    if len(set(values)) < 2:
        raise InputError(
            f"Every post has the label {values.tolist()[0]!r}. Add posts of another class."
        )
    return values


def can_be_counted(posts: pd.DataFrame) -> pd.Series:
    """For each row, whether it has both text and a label."""
    return posts["label"].notna() & has_text(as_column(posts["text"]))


def require_class_size(
    labels: np.ndarray, groups: np.ndarray, least: int, purpose: str, remedy: str
) -> None:
    """A class counts once in each group of repeats that holds it."""
    counts = pd.Series(groups).groupby(labels).nunique().sort_values(ascending=False)
    if counts.iloc[-1] < least:
        raise InputError(
            f"Class {counts.index.tolist()[-1]!r} has only {counts.iloc[-1]} distinct posts, "
            f"but {purpose} needs {least}. {remedy}"
        )


def require_finite(rows: Any) -> Any:
    """The rows, if they hold no NaN or infinity."""
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        cells = sparse.coo_array(rows)
        first = np.flatnonzero(~np.isfinite(cells.data))[0]
        raise InputError(
            f"Row {cells.row[first]}, column {cells.col[first]} of the features is "
            f"{cells.data[first]}. Remove or fill every NaN and inf first."
        )
    return rows
