"""Labels and probabilities for new posts."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from sentlib.errors import InputError
from sentlib.models.storage import load
from sentlib.text.column import Texts, as_column
from sentlib.text.tokens import segment


def fitted_model(model: Any) -> Any:
    """The model itself, or the one saved at a path."""
    if model is None:
        raise InputError(
            "Name a saved model with --model PATH (model=). `sentlib train` makes one."
        )
    model = load(model) if isinstance(model, str | Path) else model
    if not hasattr(model, "classes_") or not hasattr(model, "predict_proba"):
        raise InputError(
            "This is not a fitted classifier with probabilities. Fit one from make_model."
        )
    return model


def has_text(posts: pl.Series) -> np.ndarray:
    return posts.str.contains(r"[^\s\p{Cf}\p{Cc}]").to_numpy()


def predictions(posts: pl.Series, model: Any) -> pl.DataFrame:
    """sentiment and p_<class>; all missing for a post with no text."""
    rows, classes = has_text(posts), pl.Series("sentiment", np.asarray(model.classes_).tolist())
    chances = np.full((len(posts), len(classes)), np.nan)
    if rows.any():
        chances[rows] = model.predict_proba(posts.filter(rows).to_numpy())
    table = pl.DataFrame(chances, [f"p_{name}" for name in classes], orient="row").fill_nan(None)
    labels = classes.gather(chances.argmax(axis=1)).scatter(np.flatnonzero(~rows), None)
    return table.insert_column(0, labels)


def predict(texts: Texts, model: Any = None) -> pd.DataFrame:
    """`sentiment`, and `p_<class>` for each class. `model` is a fitted model or a saved one's path.

    A post with no text gets no label. A Series keeps its index.

    >>> from sentlib import make_model
    >>> predict(["what a lovely day", ""], make_model("lexicon")).sentiment.tolist()
    ['positive', nan]
    """
    found = predictions(as_column(texts), fitted_model(model))
    table = found.to_pandas()
    if found["sentiment"].dtype.is_integer():
        table["sentiment"] = table["sentiment"].astype("Int64")
    return table.set_index(texts.index) if isinstance(texts, pd.Series) else table


def word_effects(text: str, model: Any, label: Any) -> list[tuple[str, float]]:
    """Each of a post's first tokens, and how far the log odds of `label` fall without it."""
    words = segment(as_column(text)).lists()[0][:80]
    variants = [" ".join(words[:n] + words[n + 1 :]) for n in range(len(words) + 1)]
    chance = model.predict_proba(variants)[:, list(model.classes_).index(label)].clip(
        1e-9, 1 - 1e-9
    )
    odds = np.log(chance / (1 - chance))
    return list(zip(words, (odds[-1] - odds[:-1]).tolist(), strict=True))
