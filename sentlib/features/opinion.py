"""Opinion words: a score for each token, with negation, and features summed from those."""

import functools
from collections.abc import Mapping
from importlib import resources
from typing import Any

import numpy as np
import polars as pl

from sentlib.text import patterns
from sentlib.text.tokens import Tokens

# Model-labelled, on VADER's scale of -4 to 4. Emoji names mislead: "beating heart" is no beating.
_EMOJI = {
    3.0: "😍🥰😘🤩😻❤🧡💛💚💙💜🤍🤎🩷💓💕💖💗💘💝💞💟❣♥🎉🎊🥳🫶",
    2.0: "😀😃😄😁😆😊☺😇🙂😉😌😗😙😚😋😛😜😝🤗😎😺😸😽👍👏🙌👌💪💯🏆🥇💐🌹🎁🎂🎈🥂💃🕺💋",
    1.0: "😂🤣😹🙏✨⭐🌟🔥🌞☀🌈🌸🌺🌻✌🤞🤝✅🍾🍻🤤",
    -1.0: "😐😑😬🙄😪😴🥱😳😓😥😷💀☠❌🚫⚠🤦😭",
    -2.0: "😒😞😔😟😕🙁☹😣😖😫😩😢😨😰😱😧😦😤😿😾🤒🤕👎💩🤡🥀",
    -3.0: "😠😡🤬👿🤢🤮💔🖕",
}
_FACE = 2.0
# A negated word turns to the other side, but weakly: "not great" is milder than "awful".
_NEGATED = -0.75


@functools.cache
def english_words() -> Mapping[str, float]:
    """VADER's rated words (Hutto and Gilbert 2014), read from its package."""
    lines = (resources.files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8")
    fields = (line.split("\t") for line in lines.splitlines() if line)
    return {word: float(score) for word, score, *_ in fields if word.replace("'", "").isalpha()}


def word_scores(words: pl.Series, lexicon: Mapping[str, float]) -> np.ndarray:
    """Each word's score: by the lexicon, as typed or with its stretching undone, or as a face."""
    emoji = {symbol: score for score, symbols in _EMOJI.items() for symbol in symbols}
    word = pl.col("word").str.strip_prefix("#")
    stretched = [letter * 3 for letter in "abcdefghijklmnopqrstuvwxyz"]
    spellings = [pl.col("word"), word]
    spellings += [word.str.replace_many(stretched, [run[:n] for run in stretched]) for n in (2, 1)]
    as_float: dict[str, Any] = {"default": None, "return_dtype": pl.Float64}
    score = pl.coalesce(
        *(spelling.replace_strict(dict(lexicon), **as_float) for spelling in spellings),
        word.str.head(1).replace_strict(emoji, **as_float),
        pl.when(word.str.contains(patterns.whole(patterns.HAPPY))).then(_FACE),
        pl.when(word.str.contains(patterns.whole(patterns.SAD))).then(-_FACE),
        0.0,
    )
    return words.to_frame("word").select(score).to_series().to_numpy()


def token_scores(tokens: Tokens, lexicon: Mapping[str, float], lang: str) -> np.ndarray:
    scores = word_scores(tokens.words, lexicon)[tokens.ids]
    return np.where(tokens.negated(lang), _NEGATED * scores, scores)


def polarity_totals(tokens: Tokens, scores: np.ndarray) -> np.ndarray:
    """For each post, the sum of its positive scores and of its negative ones."""
    rows = tokens.rows()
    sides = (np.maximum(sign * scores, 0) for sign in (1, -1))
    return np.column_stack([np.bincount(rows, side, len(tokens)) for side in sides])
