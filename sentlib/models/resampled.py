"""A sampler and a classifier as one step, so that only training posts are ever resampled."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from sentlib.data.labels import training_labels
from sentlib.models.base import ProbabilityClassifier


@dataclass(eq=False, repr=False)
class Resampled(ProbabilityClassifier):
    sampler: Any
    classifier: Any

    def fit(self, X: Any, y: Any) -> Self:
        rows, labels = clone(self.sampler).fit_resample(X, training_labels(y, X.shape[0]))
        self.classifier_ = clone(self.classifier).fit(rows, labels)
        self.classes_ = self.classifier_.classes_
        self.notes_ = {"points made": len(labels) - X.shape[0]}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.classifier_.predict_proba(X)
