"""Parts of speech, opinion words and negation, counted for each English post."""

from typing import Any

import numpy as np

from sentlib.errors import require
from sentlib.features import opinion
from sentlib.features.base import PerPost
from sentlib.text.column import Texts
from sentlib.text.tokens import index_tokens

_PARTS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB", "pronoun": "PR"}
_OTHERS = ["positive words", "negative words", "negated words"]


class LinguisticFeatures(PerPost):
    """Counts of five parts of speech, of opinion words after negation, and of negated words.

    >>> LinguisticFeatures().transform(["they were not happy"]).tolist()
    [[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0]]
    """

    def transform(self, texts: Texts) -> np.ndarray:
        tokens = index_tokens(texts)
        parser = require("textblob.en", "lexicons").parser  # needs no download, unlike NLTK's
        tags = np.array(
            [tag[:2] for post in tokens.lists() for _, tag in parser.find_tags(post)], "U2"
        )
        is_word = tokens.matches(r"^\p{L}")
        scores = opinion.token_scores(tokens, opinion.english_words(), "en")
        flags = [is_word & (tags == tag) for tag in _PARTS.values()]
        flags += [scores > 0, scores < 0, tokens.negated("en")]
        return np.column_stack([tokens.totals(flag) for flag in flags])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([*_PARTS, *_OTHERS], object)
