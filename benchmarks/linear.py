"""`linear` against textbook TF-IDF with logistic regression, on SemEval-2017."""

from functools import partial

from harness import report, semeval, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import sentlib

train, test = semeval()
models = {
    "`linear`": sentlib.make_model("linear"),
    "TF-IDF 1-2 grams, logistic regression": make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(max_iter=1000)
    ),
}
rows = []
for name, model in models.items():
    small = timed(partial(model.fit, train.text[::10], train.label[::10]), 2)[0]
    seconds = timed(partial(model.fit, train.text, train.label))[0]
    scoring = timed(partial(model.predict_proba, test.text), 3)[0]
    score = 100 * sentlib.evaluate(model, test.text, test.label).scores.loc["avg_rec"]
    rows.append(
        {
            "Model": name,
            "AvgRec": f"{score.score:.1f} [{score.low:.1f}, {score.high:.1f}]",
            "Fit, s": f"{seconds:.1f}",
            "Fit on a tenth, s": f"{small:.2f}",
            "Scoring, posts/s": f"{len(test) / scoring:,.0f}",
        }
    )
report("linear", rows)
