"""`sentlib predict`: stream a file out again with a prediction in each row."""

import functools
import tempfile
import warnings
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from sentlib.cache import progress, run_in_order
from sentlib.cluster import Shared, connect
from sentlib.data import columns
from sentlib.data.opening import open_table
from sentlib.data.reading import checked_batches
from sentlib.data.table import BATCH_ROWS, Options, Table
from sentlib.data.writing import require_format, require_other_file, write_table
from sentlib.features.hub import PostsCut
from sentlib.models.predicting import fitted_model, predictions
from sentlib.models.screening import Screen
from sentlib.text.column import as_column

_SLOW_CHUNK = 2000  # for networks and transformers, so that a cluster has many to share


@dataclass
class Tally:
    labels: Counter[Any] = field(default_factory=Counter)
    unlabelled: Counter[str] = field(default_factory=Counter)  # by reason
    cut: int = 0


def _score(posts: pl.Series, model: Shared, screen: Screen) -> tuple[Any, Any, list[Any]]:
    with warnings.catch_warnings(record=True) as caught:  # a worker's would go unseen
        warnings.simplefilter("always", PostsCut)
        found, unlabelled = predictions(posts, model.value, screen)
    rounded = found.with_columns(pl.selectors.starts_with("p_").round(6))
    return rounded, unlabelled, [warning.message for warning in caught]


def _is_slow(model: Any) -> bool:
    return any(hasattr(step, "truncated") for _, step in getattr(model, "steps", []))


def _new_names(names: list[str], added: pl.Schema) -> dict[str, str]:
    """ "previous" is never read as a label, so old predictions cannot pass for the truth."""
    earlier = columns.our_predictions(names)
    return {
        name: columns.free_name(f"{name}_{'previous' if name in earlier else 'original'}", names)
        for name in names
        if name.lower() in added or name in earlier
    }


def predict_file(
    source: str,
    output: Path | None,
    model: Any,
    options: Options,
    lang: str | None = None,
    scheduler: str | None = None,
) -> Tally:
    """The whole file is read first, to disk, so that a refusal comes before any output."""
    if output:
        require_other_file(source, output)
        require_format(output)
    if scheduler:
        connect(scheduler)
    model, tally = fitted_model(model), Tally()
    with open_table(source, options) as table, tempfile.TemporaryDirectory() as folder:
        text = str(columns.find("text", table, options, required=True))
        size, files = _SLOW_CHUNK if _is_slow(model) else BATCH_ROWS, list[Path]()

        def set_aside() -> Iterator[pl.Series]:
            for batch, texts in checked_batches(table, text):
                for chunk in batch.iter_slices(size):
                    files.append(Path(folder, str(len(files))))
                    chunk.write_ipc(files[-1])
                yield texts

        screen = Screen.of(model, (reading := set_aside()), lang)
        deque(reading, maxlen=0)  # a model that reads every language asks for no sample
        added = predictions(as_column([]), model, Screen())[0].schema
        renamed, shared = _new_names(list(table.schema), added), Shared(model)

        def chunks() -> Iterator[pl.DataFrame]:
            return (pl.read_ipc(file.read_bytes()) for file in files)

        def scored() -> Iterator[pl.DataFrame]:
            texts = (as_column(chunk[text].cast(pl.String)) for chunk in chunks())
            jobs = (functools.partial(_score, posts, shared, screen) for posts in texts)
            results = progress(run_in_order(jobs, scheduler), "Scoring", len(files))
            for chunk, (found, unlabelled, said) in zip(chunks(), results, strict=True):
                tally.labels.update(dict(found["sentiment"].drop_nulls().value_counts().rows()))
                tally.unlabelled.update(unlabelled)
                for message in said:
                    if isinstance(message, PostsCut):
                        tally.cut += message.args[0]
                    else:
                        warnings.warn(message, stacklevel=1)
                yield chunk.rename(renamed).hstack(found)

        schema = pl.Schema({renamed.get(n, n): dtype for n, dtype in table.schema.items()} | added)
        nested = {renamed.get(name, name) for name in table.nested}
        write_table(Table(table.name, schema, scored(), nested), output)
    return tally
