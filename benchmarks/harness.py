"""Timing and reporting, shared by the benchmarks. Each one rewrites its own part of the docs."""

import gc
import os
import re
import tempfile
import time
from pathlib import Path

import pandas as pd

from sentlib import load_corpus
from sentlib.cache import cache_folder
from sentlib.files import write_text
from sentlib.report.pages import markdown_table

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def timed(job, repeats=1):
    """The fastest of some runs, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def semeval():
    posts = load_corpus("semeval2017")
    return posts[posts.split == "train"], posts[posts.split == "test"]


def use_empty_cache():
    """Call it after loading corpora. The folder lasts as long as the returned object."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    folder = tempfile.TemporaryDirectory(dir=cache_folder())
    os.environ["SENTLIB_CACHE"] = folder.name
    return folder


def report(name, rows):
    table = markdown_table(pd.DataFrame(rows).fillna(""))
    print(table)
    block = rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    page = PAGE.read_text(encoding="utf-8")
    write_text(PAGE, re.sub(block, lambda found: f"{found[1]}{table}\n{found[2]}", page))
