"""Labels, dates and numbers, from the ways in which files spell them."""

import zoneinfo
from typing import Any

import pandas as pd
import polars as pl

from sentlib.data.table import Options
from sentlib.errors import InputError

_NUMERIC_DATE = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b"
_ZONES = {
    "PDT": "-0700",
    "PST": "-0800",
    "EDT": "-0400",
    "EST": "-0500",
    "CEST": "+0200",
    "CET": "+0100",
}
_HAS_ZONE = r"(?i)\d:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]m )?(?:z\b|utc|gmt|[+-]\d\d)"


def as_label(column: pl.Series) -> pl.Series:
    """Case and spaces make no new class. Numbers stay numbers, and blanks are missing."""
    labels = (
        column.cast(pl.String).str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    )
    labels = labels.replace("", None)
    numbers = labels.str.replace("−", "-").str.replace(r"^(-?\d+),(\d{1,2})$", "${1}.${2}")
    numbers = numbers.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() > labels.replace("nan", None).null_count():
        return labels
    return numbers.cast(pl.Int64, strict=False) if (numbers % 1 == 0).all() else numbers


def as_number_if_plain(column: pl.Series) -> pl.Series:
    """A column of plain numbers as numbers. "007" and anything as long as an id stay text."""
    if column.dtype != pl.String:
        return column
    filled = column.replace("", None)
    plain = filled.str.contains(r"^-?(0|[1-9]\d{0,8})(\.\d+)?(e-\d+)?$")
    if filled.null_count() == len(filled) or not plain.all():
        return column
    return filled.cast(pl.Float64 if filled.str.contains("[.e]").any() else pl.Int64)


def time_zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"Unknown time zone {name!r}. Use a name such as Europe/Tirane.") from None


def _year_first(texts: pl.Series, dayfirst: bool | None, name: str) -> pl.Series:
    """Dates such as 03/04/2024 in ISO order. The whole column decides which part is the day."""
    parts = texts.str.extract_groups(_NUMERIC_DATE).struct.unnest().cast(pl.Int32)
    first, second, year = parts.get_columns()
    if dayfirst is None:
        dayfirst = bool((first > 12).any())
        unclear = (first != second).fill_null(False)
        if not dayfirst and not (second > 12).any() and unclear.any():
            raise InputError(
                f"In {name}, the date {texts.filter(unclear)[0]!r} could be day first or "
                "month first. "
                "Pass --day-first or --month-first (dayfirst=)."
            )
    day, month = (first, second) if dayfirst else (second, first)
    year = year + 2000 * (year < 100).cast(pl.Int32)
    day, month, year = (part.cast(pl.String).str.zfill(2) for part in (day, month, year))
    return (year + "-" + month + "-" + day + texts.str.replace(_NUMERIC_DATE, "")).zip_with(
        first.is_not_null(), texts
    )


def _parse(texts: pd.Series) -> pd.Series:
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    for spelling in ["ISO8601", "%a %b %d %H:%M:%S %z %Y", "mixed"]:
        left = texts[dates.isna() & texts.notna()]
        if spelling == "mixed":  # it would guess a missing year, or swap a 13th month for the day
            left = left[
                left.str.contains(r"\d{4}|-\d\d$") & ~left.str.match(r"\d{4}-(1[3-9]|[2-9])")
            ]
        dates[left.index] = pd.to_datetime(
            left, format=spelling, utc=True, errors="coerce"
        ).dt.as_unit("us")
    return dates


def as_date(column: pl.Series, options: Options, name: str) -> pd.Series | None:
    """Times in UTC, or None if no value is one. Times with no zone are in `options.timezone`."""
    texts = column.cast(pl.String).str.strip_chars().replace("", None)
    stamps = texts.str.contains(r"^\d{9,13}(\.\d+)?$")
    if stamps.any() and stamps.all():
        seconds: Any = texts.cast(pl.Float64).to_pandas()
        return pd.to_datetime(
            seconds.where(seconds < 1e11, seconds / 1000), unit="s", utc=True
        ).dt.as_unit("us")
    serials = texts.str.contains(r"^[34]\d{4}([.,]\d+)?$")  # a spreadsheet's days since 1899
    if serials.any() and serials.all():
        seconds = ((texts.str.replace(",", ".").cast(pl.Float64) - 25569) * 86400).round()
        texts = pl.from_epoch(seconds.cast(pl.Int64)).cast(pl.String)
    tidy = _year_first(texts, options.dayfirst, name).str.replace_many(_ZONES).to_pandas()
    dates = _parse(tidy)
    if dates.isna().all() and not options.date and column.name != "created_at":
        return None  # only its name looked like a date's
    if (unread := dates.isna() & tidy.notna()).any():
        row = int(unread.idxmax())
        raise InputError(
            f"{name}, row {row + 1}: {texts[row][:40]!r} in column {column.name} is not a date. "
            "Fix it, or name another column with --date (date=)."
        )
    local = ~tidy.str.contains(_HAS_ZONE, na=False)
    walls = dates[local].dt.tz_localize(None)
    # In the hour that clocks repeat, the later one is taken.
    dates[local] = walls.dt.tz_localize(
        time_zone(options.timezone), False, "shift_forward"
    ).dt.tz_convert("UTC")
    return dates
