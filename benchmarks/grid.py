"""The Nepali study's skip-gram grid against the plain loop of gensim and cross_val_score.

With --full it runs at the study's own size, which takes about 20 minutes.
"""

import sys

import gensim
import numpy as np
from harness import report, timed, use_empty_cache
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import sentlib
from sentlib.data.distant import emoticon_labels
from sentlib.features import MeanVectors, train_vectors

FULL = "--full" in sys.argv
SIZES = [50, *range(100, 1001, 100)] if FULL else [50, 100, 200, 300]
SETTINGS = {"window": 10, "min_count": 3, "sample": 0.001, "hs": 1, "negative": 0}
CLASSIFIERS = [LogisticRegression(), RandomForestClassifier(random_state=0), GaussianNB()]

raw = sentlib.load_corpus("nepali").sample(frac=1, random_state=0)
posts = raw.assign(label=emoticon_labels(raw.text), text=sentlib.clean(raw.text, "nepali"))
posts = posts[posts.text != ""].drop_duplicates("text")
unlabelled = posts.text[posts.label == "none"].head(50_000 if FULL else 20_000)
labelled = posts[posts.label.isin(["positive", "negative"])].groupby("label")
labelled = labelled.head(2119 if FULL else 1000)
truth = (labelled.label == "positive").to_numpy()


def plain():
    sentences, scores = sentlib.tokenize(unlabelled).tolist(), []
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    for size in SIZES:
        model = gensim.models.Word2Vec(
            sentences, vector_size=size, sg=1, workers=1, seed=0, **SETTINGS
        )
        known = [
            [word for word in post if word in model.wv] for post in sentlib.tokenize(labelled.text)
        ]
        rows = np.array(
            [
                model.wv[words].mean(axis=0, dtype=float) if words else np.zeros(size)
                for words in known
            ],
            np.float32,
        )
        scores += [
            cross_val_score(c, rows, truth, cv=folds, scoring="f1").mean() for c in CLASSIFIERS
        ]
    return np.array(scores)


def ours():
    vectors = train_vectors(unlabelled, "skipgram", SIZES, lang="ne", **SETTINGS)
    grid = {
        (size, type(classifier).__name__): make_pipeline(MeanVectors(vectors[size]), classifier)
        for size in SIZES
        for classifier in CLASSIFIERS
    }
    scores = sentlib.compare(grid, labelled.text, truth, cv=10)
    return np.array([result["f1"] for result in scores.values()])


with use_empty_cache():
    runs = {
        "Plain loop": timed(plain),
        "sentlib": timed(ours),
        "sentlib, from the cache": timed(ours),
    }
peer_seconds, peer_scores = runs["Plain loop"]
report(
    "grid",
    [
        {
            "Run": name,
            "Cells": len(scores),
            "Seconds": f"{seconds:.1f}",
            "Ratio": f"{peer_seconds / seconds:.2f}",
            "Largest difference in F1": f"{np.abs(scores - peer_scores).max():.4f}",
        }
        for name, (seconds, scores) in runs.items()
    ],
)
