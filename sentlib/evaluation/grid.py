"""`compare`: many models on the same folds, in parallel and through the cache."""

import functools
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from sentlib.cache import content_key, file_stamps, method_key, recall, remember
from sentlib.data.labels import as_labels, training_labels
from sentlib.data.splits import Split, folds
from sentlib.errors import InputError
from sentlib.evaluation.cells import Cell, Stages, fit_cells, transform_all
from sentlib.evaluation.results import Comparison, Evaluation, check_same_labels
from sentlib.jobs import run_jobs
from sentlib.models.registry import make_model
from sentlib.text.column import Texts, as_column
from sentlib.text.repeats import repeat_groups

CellName = tuple[Hashable, int]  # a model's name, and a fold


def _seeded_models(models: Any, seed: int) -> dict[Hashable, Any]:
    if isinstance(models, str) or hasattr(models, "fit"):
        models = [models]
    if not isinstance(models, Mapping):
        names = [
            model if isinstance(model, str) else f"model {n}" for n, model in enumerate(models)
        ]
        models = dict(zip(names, models, strict=True))
    if not models:
        raise InputError("There is nothing to compare. Pass at least one model or model name.")
    seeded = {}
    for name, model in models.items():
        model = make_model(model) if isinstance(model, str) else clone(model)
        unseeded = [
            setting
            for setting, value in model.get_params().items()
            if setting.endswith("random_state") and value is None
        ]
        seeded[name] = model.set_params(**dict.fromkeys(unseeded, seed))
    return seeded


def _compute(
    missing: Sequence[CellName],
    models: Mapping[Hashable, Any],
    texts: np.ndarray,
    labels: np.ndarray,
    splits: Sequence[Split],
    n_jobs: int,
    score_training: bool,
) -> Any:
    """Yield (name, cell) as each missing cell ends."""
    stages = {name: Stages.of(models[name]) for name in dict(missing)}
    sources = {name: content_key(stage.per_post) for name, stage in stages.items()}
    shared = {name: content_key(stage.per_fold) for name, stage in stages.items()}
    sources = {name: key or f"own {name!r}" for name, key in sources.items()}

    steps = {sources[name]: stage.per_post for name, stage in stages.items() if stage.per_post}
    jobs = [functools.partial(transform_all, chain, texts) for chain in steps.values()]
    prepared: dict[Any, Any] = defaultdict(lambda: (texts, 0.0))
    for number, result in run_jobs(jobs, "Preparing features", n_jobs):
        prepared[list(steps)[number]] = result

    teams = defaultdict(list)
    for name, fold in missing:
        together = shared[name] if stages[name].per_fold else None
        teams[sources[name], together or ("own", name), fold].append(name)
    work = [(names, fold) for (_, _, fold), names in teams.items()]
    if len(work) < joblib.effective_n_jobs(n_jobs):  # an idle core costs more than shared work
        work = [([name], fold) for name, fold in missing]
    fits = [
        functools.partial(
            fit_cells,
            stages[names[0]].per_fold,
            {name: stages[name].rest for name in names},
            prepared[sources[names[0]]],
            labels,
            splits[fold],
            score_training,
        )
        for names, fold in work
    ]
    for number, cells in run_jobs(fits, "Fitting", n_jobs):
        yield from (((name, work[number][1]), cell) for name, cell in cells.items())


def _test_split(groups: np.ndarray, training: int) -> Split:
    repeated = np.isin(groups[:training], groups[training:])
    if repeated.all():
        raise InputError("Every training post is also a test post. Hold some posts out, or use cv.")
    if repeated.any():
        message = f"{repeated.sum()} training posts repeat a test post, and were left out."
        warnings.warn(message, stacklevel=3)
    return np.flatnonzero(~repeated), np.arange(training, len(groups))


def _with_test(posts: np.ndarray, truth: np.ndarray, test: Any) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("Pass the test set as test=(texts, labels).")
    test_posts = as_column(test[0]).to_numpy()
    test_truth = as_labels(test[1], len(test_posts))
    check_same_labels(truth, test_truth)
    return np.concatenate([posts, test_posts]), np.concatenate([truth, test_truth])


def _group_numbers(groups: Any, posts: np.ndarray) -> np.ndarray:
    if groups is None:
        return np.arange(len(posts))
    if isinstance(groups, str) and groups == "repeats":
        return repeat_groups(posts).astype(np.int64)
    if np.shape(groups) != posts.shape:
        raise InputError(f"groups must be 'repeats', None, or one for each of {len(posts)} posts.")
    return pd.factorize(pd.Series(list(groups)), use_na_sentinel=False)[0]


def compare(
    models: Any,
    texts: Texts,
    labels: Any,
    *,
    cv: Any = None,
    test: tuple[Texts, Any] | None = None,
    groups: Any = "repeats",
    positive: Any = None,
    score_training: bool = False,
    seed: int = 0,
    n_jobs: int = -1,
    cache: bool = True,
) -> Comparison:
    """Fit clones of `models` (a dict, or a list of models or names) and score each alike.

    `cv` is a number of folds (5 by default) or a splitter; `test` is (texts, labels) instead.
    Posts that match, ignoring case and URLs, stay on one side: `groups=None` turns that off, and
    an array gives groups of your own, such as authors, covering the test posts too.

    >>> posts = [f"{word} day {n}" for n in range(6) for word in ("good", "bad")]
    >>> compare(["majority", "linear"], posts, ["up", "down"] * 6, cv=2, n_jobs=1).best()
    'linear'
    """
    if cv is not None and test is not None:
        raise InputError("Pass either cv or test, not both.")
    models = _seeded_models(models, seed)
    posts = as_column(texts).to_numpy()
    truth, training = training_labels(labels, len(posts)), len(posts)
    if test is not None:
        posts, truth = _with_test(posts, truth, test)
    groups = _group_numbers(groups, posts)
    if test is None:
        splits = folds(truth, groups, 5 if cv is None else cv, seed)
    else:
        splits = [_test_split(groups, training)]

    data = method_key(posts.tolist(), truth.tolist(), splits, score_training)
    keys: dict[CellName, str | None] = {}
    for name, model in models.items():
        method = content_key(model, file_stamps(model)) if cache else None
        keys |= {(name, n): method and content_key(data, method, n) for n in range(len(splits))}
    cells: dict[CellName, Cell] = {name: recall(key) for name, key in keys.items()}
    missing = [name for name, cell in cells.items() if cell is None]
    for name, cell in _compute(missing, models, posts, truth, splits, n_jobs, score_training):
        cells[name] = remember(keys[name], cell)
    for message, count in Counter(w for cell in cells.values() for w in cell.warnings).items():
        warnings.warn(f"In {count} of {len(cells)} fits: {message}", stacklevel=2)

    def scored(side: int, predicted: list[Any]) -> pd.DataFrame:
        rows = np.concatenate([split[side] for split in splits])
        return pd.DataFrame(
            {
                "position": rows - (training if test is not None and side else 0),
                "fold": np.repeat(range(len(splits)), [len(split[side]) for split in splits]),
                "group": groups[rows],
                "label": truth[rows],
                "predicted": np.concatenate(predicted),
            }
        )

    def evaluation(own: list[Cell]) -> Evaluation:
        seen = [cell.predicted_in_training for cell in own]
        return Evaluation(
            scored(1, [cell.predicted for cell in own]),
            positive,
            float(np.mean([cell.fit_seconds for cell in own])),
            float(np.mean([cell.predict_seconds for cell in own])),
            own[0].notes,
            Evaluation(scored(0, seen), positive) if score_training else None,
        )

    classes, counts = np.unique(truth[:training], return_counts=True)
    majority = classes[counts == counts.max()][-1:]
    votes = [majority.repeat(len(held)) for _, held in splits]
    return Comparison(
        {name: evaluation([cells[name, n] for n in range(len(splits))]) for name in models},
        Evaluation(scored(1, votes), positive),
    )
