"""The model `fast`: one convolution over word pieces, scored by table look-ups in NumPy."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from sentlib.errors import InputError, require
from sentlib.features import hub
from sentlib.features.batches import equal_lengths
from sentlib.features.word_pieces import WordPieces
from sentlib.models.calibration import Calibrated
from sentlib.models.targets import Targets
from sentlib.text.column import Texts, as_column
from sentlib.text.tokens import in_blocks

_BATCH_TOKENS = 2048  # their activations fit in a core's own cache


def damping(pieces: Any) -> Any:
    """What a post's summed responses are divided by. Past a tweet's length, more is no surer."""
    return np.maximum(np.sqrt(pieces), pieces / 8)


class _Tables:
    """Up to its ReLU the network is linear, so a piece's effect on each filter can be stored.

    The sums are of integers, which makes a post's score independent of its batch. Rows are
    computed when a piece is first seen, so that a few posts do not pay for the whole vocabulary.
    """

    def __init__(self, vectors: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> None:
        self.vectors, self.kernel, self.bias = vectors, kernel.astype(np.float32), bias
        self.effects = np.zeros((len(kernel), len(vectors), len(bias)), np.int16)
        self.missing = np.ones(len(vectors), bool)
        longest = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32).max())
        # By Cauchy and Schwarz, no window's sum can leave an int16 in these units.
        reach = longest * np.linalg.norm(self.kernel, axis=1).sum(axis=0) + np.abs(bias)
        self.unit = np.float32(reach.max() / 32000)
        self._fill(np.array([0]))  # padding

    def _fill(self, new: np.ndarray) -> None:
        effects = self.vectors[new].astype(np.float32) @ self.kernel
        effects[0] += self.bias
        self.effects[:, new] = np.rint(effects / self.unit)
        self.missing[new] = False

    def pooled(self, ids: np.ndarray, offsets: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """Batches of rows, with each filter's largest and summed response in those posts."""
        self._fill(np.unique(ids[self.missing.take(ids)]))
        width = len(self.effects)
        for rows, length in equal_lengths(np.diff(offsets), _BATCH_TOKENS):
            windows = max(length, 1)
            pieces = np.zeros((windows + width - 1, len(rows)), np.intp)
            pieces[width // 2 :][:length] = ids.take(offsets[rows] + np.arange(length)[:, None])
            total = self.effects[0].take(pieces[:windows], axis=0)
            for place in range(1, width):
                total += self.effects[place].take(pieces[place : place + windows], axis=0)
            np.maximum(total, np.zeros_like(total[0]), out=total)  # a scalar takes 10x as long
            summed = total.sum(axis=0, dtype=np.float32) / np.float32(damping(windows))
            yield rows, np.hstack([total.max(axis=0), summed]) * self.unit


@dataclass(eq=False, repr=False, kw_only=True)
class PieceConvolution(Calibrated):
    """Filters over `width` word pieces, pooled by maximum and by sum, and one hidden layer.

    Training starts from `model`'s word-piece vectors and needs PyTorch; scoring needs neither.
    Words that the training posts use `least_uses` times get a piece of their own. It reads
    whole posts.
    """

    model: str = hub.SMALL_MODEL
    revision: str | None = None
    size: int = 144
    filters: int = 160
    width: int = 3
    hidden: int = 64
    least_uses: int = 15
    dropout: float = 0.2
    epochs: int = 5
    learning_rate: float = 3e-3
    batch_size: int = 256
    class_weight: str | None = "balanced"
    random_state: int = 0

    def fit(self, X: Texts, y: Any, distil: tuple[Texts, Any] | None = None) -> Self:
        """`distil` is more posts, and a better model's probabilities for them, to imitate."""
        texts = as_column(X)
        targets = Targets.of(self._encode(y, len(texts)), self.class_weight)
        wanted = np.eye(len(self.classes_))[targets.codes] * targets.weights[:, None]
        if distil is not None:
            more, chances = as_column(distil[0]), np.asarray(distil[1], float)
            if chances.shape != (len(more), len(self.classes_)):
                raise InputError("distil needs a probability for each of its posts and each class.")
            texts, wanted = pl.concat([texts, more]), np.concatenate([wanted, chances])
        training = require("sentlib.models.convolution_training", "transformers")
        self._forget()
        self.vocabulary_, self.weights_ = training.train(self, texts, wanted)
        return self

    @functools.cached_property
    def _pieces(self) -> WordPieces:
        return WordPieces(self.vocabulary_)

    @functools.cached_property
    def _tables(self) -> _Tables:
        return _Tables(*(self.weights_[name] for name in ("vectors", "kernel", "bias")))

    def _raw_logits(self, posts: pl.Series) -> np.ndarray:
        pieces, tables, weights = self._pieces, self._tables, self.weights_

        def score(block: pl.Series) -> np.ndarray:
            tokens = pieces(block)
            logits = np.zeros((len(block), len(self.classes_)))
            for rows, pooled in tables.pooled(tokens.ids, tokens.offsets):
                # A product for each post: BLAS would start threads of its own for a larger one.
                hidden = np.maximum(
                    np.vecmat(pooled, weights["hidden"]) + weights["hidden bias"], 0
                )
                logits[rows] = np.vecmat(hidden, weights["head"]) + weights["head bias"]
            return logits

        return np.concatenate(list(in_blocks(posts, score)))
