"""Which language and script a post is written in."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
import pycld2

from sentlib.text import patterns
from sentlib.text.tokens import Tokens

LEAST_WORDS = 5
SAMPLE = 400
# These scripts put no space between words, so two letters count as one word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = rf"{_UNSPACED}{{1,2}}|[[\p{{L}}\p{{M}}'’]--{_UNSPACED}]+"
_NOT_PROSE = rf"{patterns.URL}|[@#&]\S+|\p{{C}}"


def prose(posts: pl.Series) -> pl.Series:
    """Without links, mentions and hashtags, which belong to no language."""
    return posts.str.replace_all(_NOT_PROSE, " ")


def sample(batches: Iterable[pl.Series]) -> pl.Series:
    """Random posts of five or more words. How the posts are cut into batches does not matter."""
    random, kept, keys = np.random.default_rng(0), pl.Series(dtype=pl.String), np.zeros(0)
    for posts in batches:
        too_short = (posts.str.len_bytes() < 3 * LEAST_WORDS).to_numpy()
        keys = np.concatenate([keys, random.random(len(posts)) + too_short])
        rows = np.argpartition(keys, min(SAMPLE, len(keys)) - 1)[:SAMPLE]
        kept, keys = pl.concat([kept, posts]).gather(rows), keys[rows]
    kept = prose(kept)
    return kept.filter(kept.str.count_matches(_WORD) >= LEAST_WORDS)


def _foreign_language(post: str) -> str | None:
    doubt = {"hintLanguage": "en"} if len(post.split()) < 8 else {}
    reliable, _, ((name, *_), *_) = pycld2.detect(post, isPlainText=True, **doubt)
    # X_ names a script with no language.
    sure = reliable and not name.startswith(("ENGLISH", "SCOTS", "Unknown", "X_"))
    return name.replace("ChineseT", "Chinese").title() if sure else None


def foreign_languages(posts: pl.Series, english: pl.Series) -> pl.Series:
    """The name of each post's language if it is confidently not English, else null.

    CLD2 is rash on a few words, so English gets the benefit of the doubt in three ways: a hint on
    short posts; Scots, which is how it sees slang; and posts made almost wholly of `english` words.

    >>> posts = pl.Series(["de trein was weer veel te laat", "so late again"])
    >>> foreign_languages(posts, pl.Series(["was", "late"])).to_list()
    ['Dutch', None]
    """
    names = pl.Series(map(_foreign_language, posts.str.head(1000).to_list()), dtype=pl.String)
    if len(suspects := names.is_not_null().arg_true()):
        tokens = Tokens.of(posts.gather(suspects).str.to_lowercase().str.extract_all(r"\p{L}+"))
        known = tokens.words.is_in(english.implode()).to_numpy()[tokens.ids]
        counts = tokens.totals(known & tokens.matches("^[a-z]+$"))
        names = names.scatter(suspects.filter(counts >= 0.85 * tokens.lengths()), None)
    return names


def likeliest_languages(posts: pl.Series) -> np.ndarray:
    """A language code for each post, however unsure; "un" if there is nothing to go on."""
    starts = prose(posts).str.head(1000).to_list()
    return np.array(
        [pycld2.detect(post, isPlainText=True, bestEffort=True)[2][0][1] for post in starts], str
    )


def outside_scripts(posts: pl.Series, scripts: Sequence[str]) -> np.ndarray:
    """For each post, whether most of its letters are in none of these Unicode scripts.

    >>> outside_scripts(pl.Series(["राम्रो छ ok", "fine ツ", "😊"]), ["Latin"]).tolist()
    [True, False, False]
    """
    known = "[" + "".join(rf"\p{{{script}}}" for script in [*scripts, "Common", "Inherited"]) + "]"
    other = rf"[[\p{{L}}\p{{M}}]--{known}]"
    flags = posts.str.contains(other).to_numpy().copy()
    if flags.any():
        mixed = prose(posts.filter(flags)).str
        flags[flags] = mixed.count_matches(other) > mixed.count_matches(rf"[\p{{L}}&&{known}]")
    return flags
