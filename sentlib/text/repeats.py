"""Finding posts that say the same thing."""

import numpy as np

from sentlib.text import patterns
from sentlib.text.cleaning import RECIPES
from sentlib.text.column import Texts, as_column
from sentlib.text.tokens import distinct_values

_COMPARABLE = RECIPES["none"].switched(unescape=True, normalize=True, lowercase=True)


def repeat_groups(texts: Texts) -> np.ndarray:
    """A number for each post, shared by posts that match once case and URLs are ignored.

    >>> repeat_groups(["Big news https://example.org/a", "other", "BIG NEWS"]).tolist()
    [0, 1, 0]
    """
    posts = as_column(texts).str.replace_all(patterns.URL + "|<url>", " ")
    return distinct_values(_COMPARABLE.apply(posts))[1]
