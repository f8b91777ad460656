"""A user's own file of posts."""

from pathlib import Path

import pandas as pd

from sentlib.errors import InputError


def read(path: str | Path) -> pd.DataFrame:
    """A UTF-8 CSV or JSON Lines file with a `text` column, and `label` if it has labels."""
    if Path(path).suffix == ".jsonl":
        posts = pd.read_json(path, lines=True, dtype=False)
    else:
        posts = pd.read_csv(path, dtype=str, keep_default_na=False)
    if "text" not in posts:
        raise InputError(f"{path} has no column named text. It has: {', '.join(posts.columns)}.")
    return posts
