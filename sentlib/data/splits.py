"""Folds and held-out sets that keep the repeats of a post on one side."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from sentlib.data.labels import as_labels, require_class_size
from sentlib.errors import InputError
from sentlib.text.column import Texts
from sentlib.text.repeats import repeat_groups

Split = tuple[np.ndarray, np.ndarray]


def folds(labels: np.ndarray, groups: np.ndarray, cv: Any, seed: int) -> list[Split]:
    """Split one post of each group, by a fold count or any splitter; its repeats follow it."""
    _, firsts, member_of = np.unique(groups, return_index=True, return_inverse=True)
    if isinstance(cv, int | np.integer) and cv >= 2:
        remedy = "Add posts to it, merge it with another class, or lower cv."
        require_class_size(labels, groups, int(cv), f"cv={cv}", remedy)
        cv = StratifiedKFold(int(cv), shuffle=True, random_state=seed)
    if not hasattr(cv, "get_n_splits"):
        raise InputError(f"cv must be 2 or more, or a scikit-learn splitter, not {cv!r}.")
    by_group = groups[firsts] if "Group" in type(cv).__name__ else None
    sides = list(cv.split(firsts, labels[firsts], by_group))
    if max(side.max() for split in sides for side in split) >= len(firsts):
        raise InputError("This splitter names fixed rows, which may part repeats. Add groups=None.")
    return [
        (np.flatnonzero(np.isin(member_of, train)), np.flatnonzero(np.isin(member_of, test)))
        for train, test in sides
    ]


def held_out(texts: Texts, labels: Any, share: float = 0.2, seed: int = 0) -> np.ndarray:
    """True for about `share` of each class. Every class keeps at least one post for training.

    >>> int(held_out(list("abcdefghij"), [0] * 5 + [1] * 5, share=0.2).sum())
    2
    """
    return held_out_groups(repeat_groups(texts), labels, share, seed)


def row_groups(rows: Any) -> np.ndarray:
    """A number for each row of features, shared by equal rows: repeats, once the text is gone."""
    fingerprints = (rows @ np.random.default_rng(0).random(rows.shape[1])).astype(np.float32)
    return pd.factorize(fingerprints)[0]


def held_out_groups(groups: np.ndarray, labels: Any, share: float, seed: int) -> np.ndarray:
    firsts = np.unique(groups, return_index=True)[1]
    group_labels = as_labels(labels, len(groups))[firsts]
    random, chosen = np.random.default_rng(seed), np.zeros(len(firsts), bool)
    for label in np.unique(group_labels):
        members = random.permutation(np.flatnonzero(group_labels == label))
        chosen[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return chosen[groups]


def split_posts(
    posts: pd.DataFrame, share: float = 0.2, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and held-out rows of a table with `text` and `label`."""
    held = held_out(posts["text"], posts["label"], share, seed)
    return posts[~held], posts[held]
