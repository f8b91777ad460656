"""Seconds from starting a process to its end."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import report, timed

commands = {
    "`import sentlib`": [sys.executable, "-c", "import sentlib"],
    "`sentlib --help`": [Path(sys.executable).with_name("sentlib"), "--help"],
    "`import nltk`, for comparison": [sys.executable, "-c", "import nltk"],
}
run = partial(subprocess.run, check=True, capture_output=True)
report(
    "startup",
    [
        {"Command": name, "Seconds": f"{timed(partial(run, command), 3)[0]:.3f}"}
        for name, command in commands.items()
    ],
)
