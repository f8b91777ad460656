"""Rebuild `accurate`: an adapter over RoBERTa-base, with `fast` to settle the easy posts.

`fast` learns from this adapter, so run fast.py first: it trains the adapter if need be.
"""

import numpy as np
from corpora import part
from shipping import ENGLISH, ship, trained
from sklearn.metrics import balanced_accuracy_score, log_loss

import sentlib

MOST_LOST = 0.002  # of validation AvgRec, for the sake of speed


def adapter():
    validation = part("validation", "semeval2017")
    model = trained("accurate", part("train", "semeval2017"), epochs=2)
    return model.calibrate(validation.text, validation.label)


def main():
    fast, careful = sentlib.load("fast"), adapter()
    validation = part("validation", "semeval2017")
    quick, slow = (model.predict_proba(validation.text) for model in (fast, careful))
    chosen, best = 1.0, None
    for sure in np.arange(100, 49, -5) / 100:
        settled = quick.max(axis=1) >= sure
        chances = np.where(settled[:, None], quick, slow)
        score = balanced_accuracy_score(validation.label, fast.classes_[chances.argmax(axis=1)])
        loss, best = log_loss(validation.label, chances), best or score
        print(f"sure {sure:.2f}: {settled.mean():.0%} settled, AvgRec {score:.4f}, loss {loss:.3f}")
        if score < best - MOST_LOST:
            break
        chosen = float(sure)
    model = sentlib.make_model("cascade", sure=chosen)
    model[-1].of_fitted(fast, careful)
    ship(model, "accurate", ENGLISH)


if __name__ == "__main__":
    main()
