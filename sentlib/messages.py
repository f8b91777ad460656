"""What the user sees while work goes on. It all goes to stderr."""

import multiprocessing
import re
import sys
from typing import Any


def printable(text: object) -> str:
    """One line, without the control characters by which a post could drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text))


def say(message: object) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress(steps: Any, title: str, total: int | None = None) -> Any:
    """A bar with the time left, on stderr, for work that takes over a second."""
    from tqdm import tqdm

    in_worker = multiprocessing.parent_process() is not None  # the parent has the bar
    return tqdm(steps, title, total, leave=False, delay=1, mininterval=1, disable=in_worker)
