"""Polarity first, then the emotion within that polarity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from sentlib.errors import InputError, require_one_of
from sentlib.models.base import ProbabilityClassifier
from sentlib.text.column import Texts, as_column

# As Sathya et al. 2023 file them, with "neutral" under positive.
_POSITIVE = ["enthusiasm", "fun", "love", "happiness", "neutral", "relief", "surprise"]
_NEGATIVE = ["anger", "boredom", "hate", "empty", "sadness", "worry"]
EMOTIONS = dict.fromkeys(_POSITIVE, "positive") | dict.fromkeys(_NEGATIVE, "negative")


@dataclass(eq=False, repr=False)
class TwoStage(ProbabilityClassifier):
    """`first` picks a group, and a `second` model for each group picks the label within it.

    `groups` maps each label to its group. Under "hard" routing the first model's choice is final;
    under "soft" the two stages' probabilities are multiplied.
    """

    first: Any
    second: Any
    groups: Mapping[Any, Any] | None = None
    routing: str = "hard"

    def fit(self, X: Texts, y: Any) -> Self:
        texts, groups = as_column(X).to_numpy(), self.groups or EMOTIONS
        require_one_of("routing", self.routing, ["hard", "soft"])
        codes = self._encode(y, len(texts))
        if missing := [label for label in self.classes_.tolist() if label not in groups]:
            raise InputError(
                f"These labels are in no group: {missing}. Pass groups={{label: group}}."
            )
        labels = self.classes_[codes]
        group_of = np.array([groups[label] for label in self.classes_])
        self.first_ = clone(self.first).fit(texts, group_of[codes])
        self.members_ = [np.flatnonzero(group_of == group) for group in self.first_.classes_]
        inside = [np.isin(codes, members) for members in self.members_]
        self.second_ = [
            clone(self.second).fit(texts[rows], labels[rows]) if len(members) > 1 else None
            for rows, members in zip(inside, self.members_, strict=True)
        ]
        return self

    def predict_proba(self, X: Texts) -> np.ndarray:
        check_is_fitted(self)
        texts = as_column(X).to_numpy()
        routes = self.first_.predict_proba(texts)
        if self.routing == "hard":
            routes = np.eye(routes.shape[1])[routes.argmax(axis=1)]
        chances = np.zeros((len(texts), len(self.classes_)))
        for route, members, model in zip(routes.T, self.members_, self.second_, strict=True):
            if len(rows := np.flatnonzero(route)):
                within = 1 if model is None else model.predict_proba(texts[rows])
                chances[np.ix_(rows, members)] = route[rows, None] * within
        return chances
