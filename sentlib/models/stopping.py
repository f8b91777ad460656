"""Early stopping and batching, shared by the Keras and transformer models."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sentlib.errors import choose


class HasHistory:
    notes_: dict[str, Any]

    @property
    def history_(self) -> pd.DataFrame:
        return pd.DataFrame(self.notes_["history"])


@dataclass
class Watcher:
    """Scores each epoch on the validation posts, and knows which was best."""

    monitor: str
    patience: int
    history: list[dict[str, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        choose("monitor", self.monitor, dict.fromkeys(["loss", "accuracy"]))

    def record(
        self, loss: float, chances: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> None:
        """Validation scores weigh each post as the training loss does."""
        epoch = {"epoch": len(self.history) + 1, "training loss": float(loss)}
        if len(codes):
            surprise = -np.log(np.maximum(chances[np.arange(len(codes)), codes], 1e-9))
            right = chances.argmax(axis=1) == codes
            epoch["validation loss"] = float(np.average(surprise, weights=weights))
            epoch["validation accuracy"] = float(np.average(right, weights=weights))
        self.history.append(epoch)

    @property
    def epochs_since_best(self) -> int:
        sign = 1 if self.monitor == "loss" else -1
        scores = [
            sign * e.get(f"validation {self.monitor}", -sign * e["epoch"]) for e in self.history
        ]
        return len(scores) - 1 - int(np.argmin(scores))

    @property
    def should_stop(self) -> bool:
        return bool(self.history) and self.epochs_since_best >= max(self.patience, 1)


def length_batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Batches of posts of like length, in random order, and different in every epoch."""
    order = np.lexsort((random.random(len(lengths)), lengths))
    batches = np.split(order, range(size, len(order), size))
    return [batches[number] for number in random.permutation(len(batches))]
