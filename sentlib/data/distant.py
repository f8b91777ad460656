"""Distant supervision: letting a post's emoticons stand in for a label."""

from typing import Any

import numpy as np

from sentlib.text.column import Texts, as_column, like
from sentlib.text.tokens import segment

# Only plain smiles and frowns: a wink or a tongue says too little to stand for a label.
_SMILE = r"^:-?(?:\)+|D+)$"
_FROWN = r"^:'?-?\(+$"


def emoticon_labels(texts: Texts) -> Any:
    """For each post: positive, negative, mixed or none. Remove the emoticons before training.

    >>> emoticon_labels(["home :-)", "late :(", "won :D but ill :(", "see http://example.org"])
    ['positive', 'negative', 'mixed', 'none']
    """
    tokens = segment(as_column(texts), tidy=True)
    happy, sad = (tokens.totals(tokens.matches(face)) > 0 for face in (_SMILE, _FROWN))
    names = np.array(["none", "positive", "negative", "mixed"])
    return like(texts, names[happy + 2 * sad].tolist())
