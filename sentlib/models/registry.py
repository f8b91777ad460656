"""From a name to a classifier that takes raw text."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from sentlib.errors import InputError, choose, unknown
from sentlib.features import Cleaner, Doc2Vec, InferredVectors, MeanVectors, NGrams, Word2Vec
from sentlib.features.vectors import VectorLearner
from sentlib.models.base import Majority, TextPipeline
from sentlib.models.classical import GaussianNaiveBayes, LinearSVM, XGBoost
from sentlib.models.linear import LinearSentiment
from sentlib.text.languages import language_code

Factory = Callable[..., Any]

FEATURES: dict[str, Factory] = {
    "presence": partial(NGrams, "word", (1, 2), "presence", max_features=20_000),
    "counts": partial(NGrams, "word", (1, 2), "count", max_features=20_000),
    "tfidf": partial(NGrams, "word", (1, 2), "tfidf", max_features=20_000),
    "characters": partial(NGrams, "char", (2, 5), "tfidf", max_features=50_000),
    "word2vec": Word2Vec,
    "doc2vec": Doc2Vec,
}

# Each name's classifier, and its default features. With None it reads the text itself.
MODELS: dict[str, tuple[Factory, str | None]] = {
    "linear": (LinearSentiment, None),
    "majority": (Majority, None),
    "logistic-regression": (partial(LogisticRegression, max_iter=1000), "tfidf"),
    "multinomial-nb": (MultinomialNB, "counts"),
    "bernoulli-nb": (BernoulliNB, "presence"),
    "gaussian-nb": (GaussianNaiveBayes, "tfidf"),
    "svm": (LinearSVM, "tfidf"),
    "decision-tree": (partial(DecisionTreeClassifier, random_state=0), "tfidf"),
    "random-forest": (partial(RandomForestClassifier, random_state=0), "tfidf"),
    "xgboost": (XGBoost, "counts"),
    "mlp": (
        partial(
            MLPClassifier,
            hidden_layer_sizes=(32,),
            alpha=0.03,
            learning_rate_init=0.005,
            tol=0.005,
            n_iter_no_change=2,
            random_state=0,
        ),
        "tfidf",
    ),
}


def make_model(
    name: str = "linear",
    *,
    lang: str = "en",
    features: Any = None,
    recipe: str | None = None,
    **settings: Any,
) -> TextPipeline:
    """An unfitted scikit-learn pipeline from raw text to a label.

    Its steps are "cleaner" (if a `recipe` is named), "features" (a key of `FEATURES` or any
    transformer of text) and "classifier", which takes the other settings.

    >>> model = make_model("svm", C=0.5).fit(["great fun", "so dull"], ["up", "down"])
    >>> model.predict(["what fun"]).tolist()
    ['up']
    """
    factory, default_features = choose("model", re.sub("[_ ]", "-", str(name).lower()), MODELS)
    accepted = inspect.signature(factory).parameters
    for setting in settings.keys() - accepted.keys():
        raise unknown(f"{name} setting", setting, accepted)
    if "lang" in accepted:
        settings["lang"] = language_code(lang)
    classifier = factory(**settings)

    steps: list[tuple[str, Any]] = []
    if recipe is not None:
        # A paper's recipe knows its own language.
        steps.append(("cleaner", Cleaner(recipe, None if language_code(lang) == "en" else lang)))
    if default_features is None and features is not None:
        raise InputError(f"{name} makes its own features. Leave `features` out.")
    if default_features is not None:
        features = default_features if features is None else features
        if isinstance(features, str):
            features = choose("features", features, FEATURES)()
        steps.append(("features", features))
    signed = isinstance(features, VectorLearner | MeanVectors | InferredVectors)
    if signed and isinstance(classifier, MultinomialNB):
        steps.append(("non_negative", MinMaxScaler(clip=True)))
    return TextPipeline([*steps, ("classifier", classifier)])
