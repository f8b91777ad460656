"""Classifiers of feature rows, where the stock one does not fit text as it is."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

from sentlib.errors import require
from sentlib.models.base import ProbabilityClassifier, class_weights


@dataclass(eq=False, repr=False)
class GaussianNaiveBayes(ProbabilityClassifier):
    """scikit-learn's GaussianNB for sparse rows too. A dense bag of words takes gigabytes."""

    var_smoothing: float = 1e-9

    @staticmethod
    def _with_squares(rows: Any) -> tuple[Any, Any]:
        rows = (sparse.csr_array if sparse.issparse(rows) else np.asarray)(rows, dtype=float)
        return rows, rows * rows

    def fit(self, X: Any, y: Any) -> Self:
        rows, squares = self._with_squares(X)
        codes = self._encode(y, rows.shape[0])
        members = np.eye(len(self.classes_))[codes].T
        self.priors_ = members.mean(axis=1)
        members /= members.sum(axis=1, keepdims=True)
        self.means_, mean_squares = members @ rows, members @ squares
        overall = self.priors_ @ mean_squares - (self.priors_ @ self.means_) ** 2
        floor = self.var_smoothing * (overall.max() or 1)
        self.variances_ = np.maximum(mean_squares - self.means_**2, 0) + floor
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows, squares = self._with_squares(X)
        scaled = self.means_ / self.variances_
        at_zero = (self.means_ * scaled + np.log(self.variances_)).sum(axis=1)
        distances = squares @ (1 / self.variances_).T - 2 * (rows @ scaled.T) + at_zero
        return special.softmax(np.log(self.priors_) - distances / 2, axis=1)


@dataclass(eq=False, repr=False)
class LinearSVM(ProbabilityClassifier):
    """LinearSVC with probabilities. Temperature scaling leaves the SVM's decisions as they are."""

    C: float = 1.0
    class_weight: str | None = None
    random_state: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        codes = self._encode(y, X.shape[0])
        everything = np.arange(len(codes))
        self.calibrated_ = CalibratedClassifierCV(
            LinearSVC(C=self.C, class_weight=self.class_weight, random_state=self.random_state),
            method="temperature",
            # A class too small for folds leaves only the training margins to scale by.
            cv=3 if np.bincount(codes).min() >= 3 else [(everything, everything)],
            ensemble=False,
        ).fit(X, codes)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.calibrated_.predict_proba(X)


@dataclass(eq=False, repr=False)
class XGBoost(ProbabilityClassifier):
    """XGBClassifier for labels of any kind, with class weights. Defaults are XGBoost's."""

    n_estimators: int = 100
    max_depth: int = 6
    learning_rate: float = 0.3
    _: KW_ONLY
    max_bin: int = 256
    class_weight: str | None = None
    random_state: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        codes, settings = self._encode(y, X.shape[0]), self.get_params()
        weights = class_weights(codes, settings.pop("class_weight"))[codes]
        trees = require("xgboost", "xgboost").XGBClassifier(**settings)
        trees.fit(X, codes, sample_weight=weights)
        self.trees_ = np.frombuffer(trees.get_booster().save_raw(), np.uint8)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        trees = require("xgboost", "xgboost").XGBClassifier()
        trees.load_model(bytearray(self.trees_))
        return trees.predict_proba(X)
