"""Labels from corpora that do not all have the same classes, and calibrating on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from sentlib.data.labels import as_labels
from sentlib.models.base import class_weights

_RULED_OUT = -1e4


@dataclass
class Targets:
    """Each post's class, its weight, and what is added to its logits before they are judged.

    A class that a post's source never uses is left out of that post's softmax. A corpus of only
    positive and negative posts then says nothing of neutral, rather than that it never occurs.
    """

    codes: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, class_weight: str | None, sources: Any = None) -> "Targets":
        """Classes are balanced within each source."""
        sources = np.zeros(len(codes)) if sources is None else as_labels(sources, len(codes))
        weights = np.zeros(len(codes))
        offsets = np.full((len(codes), codes.max() + 1), _RULED_OUT, np.float32)
        for source in np.unique(sources):
            rows = np.flatnonzero(sources == source)
            used, own_codes = np.unique(codes[rows], return_inverse=True)
            weights[rows] = class_weights(own_codes, class_weight)[own_codes]
            offsets[np.ix_(rows, used)] = 0
        return cls(codes, weights, offsets)

    def __getitem__(self, rows: Any) -> "Targets":
        return Targets(self.codes[rows], self.weights[rows], self.offsets[rows])

    def chances(self, logits: np.ndarray) -> np.ndarray:
        return special.softmax(logits.astype(float) + self.offsets, axis=1)
