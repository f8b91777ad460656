"""The peers as their own docs use them. As a command: peers.py NAME MODEL IN.csv OUT.csv"""

import csv
import re
import sys


def fasttext_cleaning(text):
    """That of fastText's tutorial: lower case, and spaces around punctuation."""
    return re.sub(r"([.!?,'/()])", r" \1 ", text).lower().replace("\n", " ")


def vader(_):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    scores = SentimentIntensityAnalyzer().polarity_scores

    def label(text):
        compound = scores(text)["compound"]
        return "positive" if compound >= 0.05 else "negative" if compound <= -0.05 else "neutral"

    return lambda texts: [label(text) for text in texts]


def fasttext(path):
    import fasttext

    model = fasttext.load_model(path)
    return lambda texts: [
        labels[0].removeprefix("__label__")
        for labels in model.predict([fasttext_cleaning(text) for text in texts])[0]
    ]


def pipeline(name):
    """Its head is untrained, which costs the same time as a trained one."""
    import transformers

    transformers.logging.set_verbosity_error()
    classify = transformers.pipeline(
        "text-classification", name, model_kwargs={"num_labels": 3}, device="cpu"
    )
    return lambda texts: [row["label"] for row in classify(texts, batch_size=32, truncation=True)]


if __name__ == "__main__":
    name, model, source, target = sys.argv[1:]
    with open(source, encoding="utf-8", newline="") as file:  # noqa: PTH123
        texts = [row["text"] for row in csv.DictReader(file)]
    with open(target, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        labels = globals()[name](model)(texts)
        csv.writer(file).writerows([("text", "sentiment"), *zip(texts, labels, strict=True)])
