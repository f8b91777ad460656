"""Every measure, from confusion matrices: rows are true classes, columns predicted ones.

Leading axes are kept, so one call scores every fold of every bootstrap sample.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

TITLES = {
    "accuracy": "Accuracy",
    "avg_rec": "AvgRec (balanced accuracy)",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_f1": "Macro F1",
    "mcc": "Matthews correlation (MCC)",
    "f1_pn": "F1-PN",
    "precision": "Precision",
    "recall": "Recall (sensitivity)",
    "specificity": "Specificity",
    "npv": "Negative predictive value",
    "f1": "F1 of the positive class",
}
ALIASES = {"balanced_accuracy": "avg_rec", "sensitivity": "recall"}


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def _mean_over(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    return _ratio((values * present).sum(axis=-1), present.sum(axis=-1))


def measure(
    confusion: np.ndarray, classes: Sequence[Any], pair: tuple[int, int] | None = None
) -> dict[str, np.ndarray]:
    """The measures that apply. `pair` places the negative and positive class of a two-class task.

    >>> scores = measure(np.array([[8, 2], [5, 5]]), ["no", "yes"], (0, 1))
    >>> float(scores["avg_rec"]), float(scores["specificity"])
    (0.65, 0.8)
    """
    confusion = confusion.astype(float)
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    true, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total, seen = true.sum(axis=-1), true + predicted > 0
    precision, recall = _ratio(right, predicted), _ratio(right, true)
    f1 = _ratio(2 * right, true + predicted)
    spread = (total**2 - (true**2).sum(axis=-1)) * (total**2 - (predicted**2).sum(axis=-1))
    scores = {
        "accuracy": _ratio(right.sum(axis=-1), total),
        "avg_rec": _mean_over(recall, true > 0),
        "macro_precision": _mean_over(precision, seen),
        "macro_recall": _mean_over(recall, seen),
        "macro_f1": _mean_over(f1, seen),
        "mcc": _ratio(right.sum(axis=-1) * total - (true * predicted).sum(axis=-1), spread**0.5),
    }
    poles = [str(name).lower() in ("positive", "negative") for name in classes]
    if sum(poles) == 2:
        scores["f1_pn"] = f1[..., poles].mean(axis=-1)
    if pair:
        negative, positive = pair
        scores |= {
            "precision": precision[..., positive],
            "recall": recall[..., positive],
            "specificity": recall[..., negative],
            "npv": precision[..., negative],
            "f1": f1[..., positive],
        }
    return scores
