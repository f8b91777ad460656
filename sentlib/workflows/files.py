"""`sentlib train`, `evaluate` and `predict`: a model and a user's file."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from sentlib.cache import progress
from sentlib.data import columns
from sentlib.data.labels import require_class_size, training_labels
from sentlib.data.opening import open_table
from sentlib.data.reading import checked_batches, read_posts
from sentlib.data.splits import split_posts
from sentlib.data.table import Options, Table
from sentlib.data.writing import require_other_file, write_table
from sentlib.errors import InputError
from sentlib.evaluation.grid import compare
from sentlib.evaluation.results import evaluate
from sentlib.models.predicting import fitted_model, has_text, predictions
from sentlib.models.storage import save
from sentlib.text.column import as_column
from sentlib.text.repeats import repeat_groups


def _labelled(source: str, options: Options) -> pd.DataFrame:
    posts = read_posts(source, options, ["label"], required=["label"])
    usable = has_text(as_column(posts["text"])) & posts["label"].notna()
    if not usable.all():
        warnings.warn(
            f"{(~usable).sum()} rows have no text or no label, and are left out.", stacklevel=2
        )
    return posts[usable]


def train_file(source: str, output: Path, model: Any, options: Options) -> pd.DataFrame:
    """Score on a fifth of the posts, then fit on all and save. Returns the scores."""

    require_other_file(source, output)
    posts = _labelled(source, options)
    training_labels(posts["label"], len(posts))
    distinct = posts.assign(group=repeat_groups(posts["text"])).drop_duplicates(["group", "label"])
    remedy = "Check that label's spelling, add posts to it, or remove it."
    require_class_size(distinct["label"].to_numpy(), 3, "a held-out score", remedy)
    train, test = split_posts(posts)
    held = (test["text"], test["label"])
    scores = compare({"model": model}, train["text"], train["label"], test=held, cache=False)
    save(model.fit(posts["text"], posts["label"]), output)
    table = scores.table(list(scores["model"].by_fold)).set_index("measure").drop(columns="model")
    table.attrs["posts"] = len(test), len(posts)
    return table.rename(columns={"baseline": "majority baseline"})


def evaluate_file(
    source: str, model: Any, mapping: Mapping[str, str], options: Options
) -> tuple[Any, pd.DataFrame]:
    """The evaluation and its mistakes. `mapping` renames labels; one mapped to "" is left out."""

    model, posts = fitted_model(model), _labelled(source, options)
    classes = {str(name).lower(): name for name in model.classes_.tolist()}
    spelt = posts["label"].astype(str).replace(dict(mapping))
    if strange := sorted(set(spelt) - set(classes) - {""}):
        raise InputError(
            f"The model answers {', '.join(classes)}, "
            f"but the file also has {', '.join(strange[:20])}. "
            f"Map each label, as in --map {strange[0]}={next(iter(classes))}, or leave it out with "
            f"--map {strange[0]}="
        )
    if (spelt == "").any():
        warnings.warn(f"{(spelt == '').sum()} rows are left out by --map.", stacklevel=2)
    texts = posts["text"][spelt != ""]
    result = evaluate(model, texts, spelt[spelt != ""].map(classes))
    return result, result.mistakes(texts)


def predict_file(source: str, output: Path | None, model: Any, options: Options) -> Counter[Any]:
    """Stream every row out again with its prediction. Returns how many got each label, or None."""
    if output:
        require_other_file(source, output)
    model, counts = fitted_model(model), Counter[Any]()
    with open_table(source, options) as table:
        text = str(columns.find("text", table, options, required=True))
        names, added = list(table.schema), predictions(as_column([]), model).schema
        earlier = columns.our_predictions(names)
        # "previous" is never read as a label, so old predictions cannot pass for the truth.
        renamed = {
            name: columns.free_name(
                f"{name}_{'previous' if name in earlier else 'original'}", names
            )
            for name in names
            if name.lower() in added or name in earlier
        }

        def batches() -> Iterator[pl.DataFrame]:
            for batch, texts in progress(checked_batches(table, text), "Batches"):
                found = predictions(texts, model).with_columns(
                    pl.selectors.starts_with("p_").round(6)
                )
                counts.update(dict(found["sentiment"].value_counts().rows()))
                yield batch.rename(renamed).hstack(found)

        schema = pl.Schema({renamed.get(n, n): dtype for n, dtype in table.schema.items()} | added)
        nested = {renamed.get(name, name) for name in table.nested}
        write_table(Table(table.name, schema, batches(), nested), output)
    return counts
