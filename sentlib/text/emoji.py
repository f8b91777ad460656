"""What emoji mean, for models whose vocabulary or training posts have none."""

import unicodedata
from collections.abc import Callable

import polars as pl

from sentlib.text import patterns

# Model-labelled, on VADER's scale of -4 to 4. Names mislead: "beating heart" is no beating.
SCORES = {
    3.0: "😍🥰😘🤩😻❤🧡💛💚💙💜🤍🤎🩷💓💕💖💗💘💝💞💟❣♥🎉🎊🥳🫶",
    2.0: "😀😃😄😁😆😊☺😇🙂😉😌😗😙😚😋😛😜😝🤗😎😺😸😽👍👏🙌👌💪💯🏆🥇💐🌹🎁🎂🎈🥂💃🕺💋",
    1.0: "😂🤣😹🙏✨⭐🌟🔥🌞☀🌈🌸🌺🌻✌🤞🤝✅🍾🍻🤤",
    -1.0: "😐😑😬🙄😪😴🥱😳😓😥😷💀☠❌🚫⚠🤦😭",
    -2.0: "😒😞😔😟😕🙁☹😣😖😫😩😢😨😰😱😧😦😤😿😾🤒🤕👎💩🤡🥀",
    -3.0: "😠😡🤬👿🤢🤮💔🖕",
}
_TYPED = {3.0: ":) <3", 2.0: ":)", -2.0: ":(", -3.0: "ugh :("}
_FACES = {emoji: face for score, face in _TYPED.items() for emoji in SCORES[score]}


def name(emoji: str) -> str:
    words = unicodedata.name(emoji[0], "emoji").lower()
    return "flag" if "regional" in words else words


def face_or_name(emoji: str) -> str:
    """An emoji with a clear feeling as people typed it before emoji; any other by its name.

    >>> face_or_name("💓"), face_or_name("🚲")
    (':) <3', 'bicycle')
    """
    return _FACES.get(emoji[0]) or name(emoji)


def spell_out(column: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    found = column.str.extract_all(patterns.EMOJI).explode(empty_as_null=False).unique()
    longest_first = {emoji: f" {spell(emoji)} " for emoji in sorted(found, key=len, reverse=True)}
    return column.str.replace_many(longest_first, leftmost=True) if longest_first else column
