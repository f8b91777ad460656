"""One spelling for text that can be typed in several ways."""

import html
import re
from collections.abc import Callable

import numpy as np
import polars as pl

_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,9}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_PLAIN = {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "…": "...", "\xad": ""}


def rewrite(
    column: pl.Series, where: pl.Series | str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a slow change only to the few rows that need it: those flagged, or that match."""
    rows = (column.str.contains(where) if isinstance(where, str) else where).arg_true()
    return column.clone().scatter(rows, change(column.gather(rows))) if len(rows) else column


def each(change: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    return lambda column: pl.Series([change(text) for text in column.to_list()], dtype=pl.String)


def not_ascii(column: pl.Series) -> pl.Series:
    return column.str.len_bytes() != column.str.len_chars()


def unescape(column: pl.Series) -> pl.Series:
    # html.unescape alone would read "this&nothing" as holding the entity "&not".
    entity = re.compile(_ENTITY)

    def decode(found: re.Match[str]) -> str:
        decoded = html.unescape(found[0])
        return decoded if len(decoded) <= 2 else found[0]

    return rewrite(column, _ENTITY, each(lambda text: entity.sub(decode, text)))


def normalize(column: pl.Series) -> pl.Series:
    """Composed accents and straight quotes."""
    return rewrite(
        column,
        not_ascii(column),
        lambda rows: (
            rows.str.normalize("NFC")
            .str.replace_many(_PLAIN)
            .str.replace_all(r"(\p{L})´(\p{L})", "${1}'${2}")
        ),
    )


def lowercase(column: pl.Series) -> pl.Series:
    # Ⓜ is the one emoji that has a lower case.
    return column.str.to_lowercase().str.replace_all("ⓜ", "Ⓜ", literal=True)


def limit_repeats(column: pl.Series, most: int) -> pl.Series:
    """Cut "sooooo" and "!!!!!" short. Digits and emoji are left alone."""
    run = re.compile(rf"([^\W\d_ℹ]|[!?.()ा-ौ])\1{{{most},}}")
    return rewrite(
        column, _has_run(column, most + 1), each(lambda text: run.sub(r"\1" * most, text))
    )


def _has_run(column: pl.Series, length: int) -> pl.Series:
    """Polars has no back-references, and Python's regex is slow on the many rows without a run."""
    characters = np.frombuffer(column.str.join("\n").item().encode("utf-32-le"), np.uint32)
    starts = np.flatnonzero(characters[1:] == characters[:-1])
    for step in range(2, length):
        starts = starts[starts + step < len(characters)]
        starts = starts[characters[starts + step] == characters[starts]]
    ends = (column.str.len_chars().cast(pl.Int64) + 1).cum_sum().to_numpy()
    found = np.zeros(len(column), bool)
    found[np.searchsorted(ends, starts, side="right")] = True
    return pl.Series(found)
