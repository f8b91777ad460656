"""Checking a student's function against cases, in words that say what is wrong."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TOLERANCE = 0.001


@dataclass(frozen=True)
class Case:
    arguments: tuple[Any, ...]
    gives: Any
    hint: str


def when(*arguments: Any, gives: Any, hint: str) -> Case:
    """One case of a check: these arguments must give this answer, or the hint is shown."""
    return Case(arguments, gives, hint)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _same(answer: Any, wanted: Any) -> bool:
    """A list may come as an array or a Series, a dict as a Series, and a number a little off."""
    if isinstance(wanted, Mapping):
        keys = list(answer.keys()) if hasattr(answer, "keys") else None
        same_keys = keys is not None and set(keys) == set(wanted)
        return same_keys and all(_same(answer[key], wanted[key]) for key in wanted)
    answer, wanted = _plain(answer), _plain(wanted)
    if isinstance(wanted, list | tuple):
        same_length = isinstance(answer, list | tuple) and len(answer) == len(wanted)
        return same_length and all(map(_same, answer, wanted))
    if isinstance(wanted, numbers.Real) and isinstance(answer, numbers.Real):
        return math.isclose(answer, wanted, abs_tol=TOLERANCE)
    return isinstance(answer, type(wanted)) and answer == wanted


def _short(value: Any) -> str:
    text = " ".join(repr(_plain(value)).split())
    return text if len(text) <= 70 else f"{text[:67]}..."


def fault(function: Callable[..., Any], cases: Sequence[Case]) -> str | None:
    """What is wrong with the first case that fails, or None.

    >>> fault(abs, [when(-2, gives=2, hint=""), when(3, gives=-3, hint="Mind the sign.")])
    'abs(3) gave 3, but should give -3. Mind the sign.'
    """
    for case in cases:
        call = f"{function.__name__}({', '.join(map(_short, case.arguments))})"
        try:
            answer = function(*case.arguments)
        except Exception as error:
            return f"{call} raised {type(error).__name__}: {error}. {case.hint}"
        if answer is None:
            return f"{function.__name__} returns nothing yet. Write its body, with a `return`."
        if not _same(answer, case.gives):
            return (
                f"{call} gave {_short(answer)}, but should give {_short(case.gives)}. {case.hint}"
            )
    return None
