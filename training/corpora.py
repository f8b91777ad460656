"""The posts that the ready-made models learn from, are calibrated on, and are scored on."""

import functools

import numpy as np
import pandas as pd

import sentlib
from sentlib.data.distant import emoticon_labels
from sentlib.data.splits import held_out
from sentlib.text.repeats import repeat_groups

LANGUAGES = {
    "semeval2017": "en",
    "albanian": "sq",
    "albana": "sq",
    "nepali": "ne",
    "dutch-headlines": "nl",
    "dutch-tweets": "nl",
}


def _nepali() -> pd.DataFrame:
    posts = sentlib.load_corpus("nepali")
    posts = posts.assign(label=emoticon_labels(posts.text))
    posts = posts[posts.label.isin(["negative", "positive"]) & ~posts.text.str.contains(r"\bRT\b")]
    return posts.assign(text=sentlib.clean(posts.text, "none", remove_emoticons=True))


@functools.cache
def labelled(name: str) -> pd.DataFrame:
    """text, label, source, and a split: train, validation or test.

    A corpus with no official test set gives a fifth of its posts to one. Outside the test set a
    post stands once, and never if the test set has it.
    """
    posts = _nepali() if name == "nepali" else sentlib.load_corpus(name)
    test = (posts.split == "test").to_numpy()
    if not test.any():
        test = held_out(posts.text, posts.label, 0.2)
    groups = repeat_groups(posts.text)
    rest = posts[~np.isin(groups, groups[test]) & ~pd.Series(groups).duplicated().to_numpy()]
    held = held_out(rest.text, rest.label, 0.08, seed=1)
    rest = rest.assign(split=np.where(held, "validation", "train"))
    both = pd.concat([rest, posts[test].assign(split="test")], ignore_index=True)
    return both[["text", "label", "split"]].assign(source=name)


def part(split: str, *names: str) -> pd.DataFrame:
    posts = pd.concat([labelled(name) for name in names], ignore_index=True)
    return posts[posts.split == split]
