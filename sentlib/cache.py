"""The one disk cache, and the parallel loop that fills it."""

import functools
import hashlib
import multiprocessing
import os
import pickle
import site
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, TypeVar

import joblib
import numpy as np
import platformdirs
import polars as pl
from joblib.externals.loky import process_executor
from tqdm import tqdm

from sentlib import cluster
from sentlib.files import atomic

T = TypeVar("T")

warnings.filterwarnings("ignore", "IProgress not found")  # text bars are wanted in notebooks too

METHOD_PACKAGES = ("text", "features", "models")
METHOD_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "polars", "PyStemmer", "simplemma", "gensim", "numba"),
    *("xgboost", "xgboost-cpu", "imbalanced-learn", "keras", "jax", "torch", "transformers"),
    *("tokenizers", "onnxruntime"),
)

# The keys that this process read and wrote, so that a reported time can say what it covers.
RECALLED: set[str] = set()
COMPUTED: set[str] = set()


def cache_folder() -> Path:
    """Where downloads and results are kept: SENTLIB_CACHE, else the user's cache folder."""
    return Path(os.environ.get("SENTLIB_CACHE") or platformdirs.user_cache_dir("sentlib"))


@functools.cache
def library_versions() -> dict[str, str]:
    versions = {"python": sys.version.split()[0]}
    for name in METHOD_LIBRARIES:
        for found in metadata.distributions(name=name):
            versions[name] = found.version
    return versions


@functools.cache
def _method_digest() -> str:
    return repr(library_versions()) + cluster.source_digest(*METHOD_PACKAGES)


@functools.cache
def _installed_version(module: str) -> str:
    """Raises for a user's own code, whose edits no version number would reveal."""
    top = sys.modules[module.partition(".")[0]]
    if top.__name__ in ("sentlib", *sys.stdlib_module_names):
        return ""
    source = Path(getattr(top, "__file__", None) or "")
    if not any(map(source.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()])):
        raise pickle.PicklingError(module)
    return str(getattr(top, "__version__", ""))


class _Hasher(pickle.Pickler):
    """Pickles by value, so that equal inputs give equal bytes in any process."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            if "<" in value.__qualname__:  # a lambda or closure has no name to know it by
                raise pickle.PicklingError(value.__qualname__)
            return f"{value.__module__}.{value.__qualname__} {_installed_version(value.__module__)}"
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, pl.Series):
            return value.to_list()
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        return getattr(value, "cache_key", None)


def content_key(*parts: Any) -> str | None:
    """A digest of `parts` alone, or None if they hold code that a digest cannot follow."""
    digest = hashlib.sha256()
    hasher = _Hasher(SimpleNamespace(write=digest.update), protocol=4)
    hasher.fast = True  # no memo: which objects happen to be shared must not matter
    try:
        hasher.dump(parts)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError):
        return None
    return digest.hexdigest()


def method_key(*parts: Any) -> str | None:
    """As content_key, but it changes with sentlib's methods and the libraries' versions."""
    return content_key(_method_digest(), *parts)


def file_stamps(model: Any) -> list[tuple[int, int]]:
    """Sizes and times of the files that a model's settings name, so that an edit is noticed."""
    named = [value for value in model.get_params().values() if isinstance(value, str | Path)]
    paths = [Path(value) for value in named if os.path.exists(value)]  # noqa: PTH110 (never raises)
    files = [
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


def _entry(key: str) -> Path:
    return cache_folder() / "results" / f"{key}.joblib"


def recall(key: str | None) -> Any:
    """The stored result, or None. Arrays are mapped from disk, so workers share them."""
    if key is None:
        return None
    try:
        large = _entry(key).stat().st_size > 2**22  # each mapping holds a file open
        result = joblib.load(_entry(key), mmap_mode="r" if large else None)
    except Exception:  # a missing or damaged entry is simply computed again
        return None
    RECALLED.add(key)
    return result


def remember(key: str | None, result: T) -> T:
    if key is not None:
        with atomic(_entry(key)) as scratch:
            joblib.dump(result, scratch)
        COMPUTED.add(key)
    return result


def _numbered(number: int, job: Callable[[], T]) -> tuple[int, T]:
    # joblib takes 300 MB of growth for a leak and restarts the worker. Importing JAX takes more.
    process_executor._MAX_MEMORY_LEAK_SIZE = 3 * 10**9
    return number, job()


def run_jobs(jobs: Sequence[Callable[[], T]], title: str, n_jobs: int) -> Iterator[tuple[int, T]]:
    """Run jobs in separate processes, yielding (position, result) as each ends.

    The processes are a cluster's if SENTLIB_SCHEDULER gives its address.
    """
    if not jobs:
        return
    address = os.environ.get(cluster.ADDRESS_VARIABLE) if n_jobs != 1 else None
    with cluster.backend(address):
        parallel = joblib.Parallel(
            n_jobs=n_jobs if address or len(jobs) > 1 else 1,
            batch_size=1,
            return_as="generator_unordered",
        )
    results = parallel(joblib.delayed(_numbered)(*job) for job in enumerate(jobs))
    yield from progress(results, title, total=len(jobs))


def run_in_order(jobs: Iterable[Callable[[], T]], address: str | None) -> Iterator[T]:
    """Each job's result, from this process or a cluster. Jobs are made only as they are needed."""
    with cluster.backend(address):
        parallel = joblib.Parallel(-1 if address else 1, batch_size=1, return_as="generator")
    return parallel(joblib.delayed(job)() for job in jobs)


def run_cached(
    jobs: Sequence[tuple[str | None, Callable[[], T]]], title: str, n_jobs: int = -1
) -> list[T]:
    """The result of each (key, job). Each is stored as it ends, so a killed run resumes."""
    results = [recall(key) for key, _ in jobs]
    missing = [position for position, result in enumerate(results) if result is None]
    for number, result in run_jobs([jobs[position][1] for position in missing], title, n_jobs):
        position = missing[number]
        remember(jobs[position][0], result)
        stored = recall(jobs[position][0])
        results[position] = result if stored is None else stored
    return results


def progress(steps: Any, title: str, total: int | None = None) -> Any:
    """A bar with the time left, on stderr, for work that takes over a second."""
    in_worker = multiprocessing.parent_process() is not None  # the parent has the bar
    return tqdm(steps, title, total, leave=False, delay=1, mininterval=1, disable=in_worker)
