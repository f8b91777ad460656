"""MS-SMOTE (Rashidi et al. 2025): SMOTE that only keeps points deep inside their own class."""

import numbers
import warnings
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import validate_data

from sentlib.data.labels import require_class_size, require_finite
from sentlib.errors import require

_imblearn = require("imblearn.over_sampling.base", "imbalance")
_check_target_type = require("imblearn.utils", "imbalance").check_target_type
_TRIES = 3
_BATCH = 20_000


def _stack(parts: list[Any]) -> Any:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)


class MSSMOTE(_imblearn.BaseOverSampler):  # type: ignore[name-defined]
    """An imbalanced-learn sampler. Every new point has k original neighbours, all of its class.

    A new point lies between an anchor and one of its k nearest classmates. That classmate must be
    smooth: its own k nearest posts all have its label. An anchor gets three tries in a pass, and
    sampling ends when a whole pass adds nothing, so a class may stay short. `made_` says how many
    points each class got.

    >>> rows = np.r_[np.arange(8.0), 100 + np.arange(4.0)][:, None]
    >>> sampler = MSSMOTE(k_neighbors=2, random_state=0)
    >>> len(sampler.fit_resample(rows, [0] * 8 + [1] * 4)[0]), sampler.made_
    (16, {1: 4})
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **_imblearn.BaseOverSampler._parameter_constraints,
        "k_neighbors": [Interval(numbers.Integral, 1, None, closed="left")],
    }

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, k_neighbors: int = 5
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors

    def _check_X_y(self, X: Any, y: Any, accept_sparse: Any = None) -> tuple[Any, Any, bool]:
        y, binarize = _check_target_type(y, indicate_one_vs_all=True)
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_all_finite=False)
        return require_finite(X), y, binarize

    def _make(
        self, rows: Any, inside: np.ndarray, wanted: int, search: Any, random: Any
    ) -> list[Any]:
        k, members = self.k_neighbors, rows[np.flatnonzero(inside)]

        def among_own(points: Any, count: int) -> np.ndarray:
            return inside[search.kneighbors(points, count, return_distance=False)].all(axis=1)

        smooth = among_own(members, k + 1)  # each finds itself as well
        partners = NearestNeighbors(n_neighbors=k).fit(members).kneighbors(return_distance=False)
        anchors, made = np.flatnonzero(smooth[partners].any(axis=1)), []
        while wanted and len(anchors):
            before = wanted
            order = np.resize(random.permutation(anchors), max(len(anchors), wanted))
            while wanted and len(order):
                batch, order = np.split(order, [min(max(wanted, 256), _BATCH)])
                lottery = (1 + random.random_sample((len(batch), k))) * smooth[partners[batch]]
                towards = partners[batch, lottery.argmax(axis=1)]
                for _ in range(_TRIES):
                    gaps = sparse.diags(random.random_sample(len(batch)))
                    points = members[batch] - gaps @ members[batch] + gaps @ members[towards]
                    points = points.astype(rows.dtype)  # before the check, as rounding moves them
                    kept = among_own(points, k)
                    made.append(points[np.flatnonzero(kept)[:wanted]])
                    wanted -= made[-1].shape[0]
                    batch, towards = batch[~kept], towards[~kept]
                    if not wanted or not len(batch):
                        break
            if wanted == before:
                break
        return made

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        random, k = check_random_state(self.random_state), self.k_neighbors
        search = NearestNeighbors().fit(X)
        parts, labels, self.made_ = [X], [y], {}
        for label, wanted in self.sampling_strategy_.items():
            name, made = np.asarray(label).item(), []
            if wanted:
                remedy = "Lower k_neighbors, or add posts to that class."
                require_class_size(
                    y[y == label], np.flatnonzero(y == label), k + 1, f"k_neighbors={k}", remedy
                )
                made = self._make(X, y == label, int(wanted), search, random)
            self.made_[name] = count = sum(part.shape[0] for part in made)
            if count < wanted:
                message = (
                    f"MS-SMOTE made {count} of {wanted} points for class {name!r}: no more qualify."
                )
                warnings.warn(message, stacklevel=2)
            parts += made
            labels.append(np.full(count, label, y.dtype))
        return _stack(parts), np.concatenate(labels)
