"""Splitting hashtags into words, by capitals and by how common each word is in a corpus."""

import math
import re
from collections.abc import Mapping

import polars as pl

from sentlib.text.tokens import index_tokens

_LONGEST_WORD = 24


def word_costs(column: pl.Series) -> dict[str, float]:
    """Each word's negative log probability in these posts."""
    tokens = index_tokens(column)
    counts = tokens.counts().tolist()
    return {
        word: math.log(len(tokens.ids) / count)
        for word, count in zip(tokens.words, counts, strict=True)
        # Single letters would let any unknown tag be spelt out.
        if word[0].isalpha() and (len(word) > 1 or word in "ai")
    }


def _likeliest_split(text: str, costs: Mapping[str, float]) -> list[str]:
    best = [(0.0, 0)]  # for each end: the lowest cost, and where its last word starts
    for end in range(1, len(text) + 1):
        best.append(
            min(
                (best[start][0] + costs.get(text[start:end].lower(), math.inf), start)
                for start in range(max(0, end - _LONGEST_WORD), end)
            )
        )
    if best[-1][0] == math.inf:
        return [text]
    words, end = [], len(text)
    while end:
        words.append(text[best[end][1] : end])
        end = best[end][1]
    return words[::-1]


def split_hashtag(tag: str, costs: Mapping[str, float]) -> str:
    """The tag's words. A tag that known words do not cover stays whole.

    >>> split_hashtag("#BestDay2024", {}), split_hashtag("#bestday", {"best": 1, "day": 1})
    ('Best Day 2024', 'best day')
    """
    marked = re.sub(
        r"(?<=[a-zà-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)|_",
        " ",
        tag.removeprefix("#"),
    ).split()
    return " ".join(_likeliest_split(marked[0], costs) if len(marked) == 1 else marked)
