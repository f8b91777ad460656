"""One file format for every model: a skops archive with a version. Loading runs no code from it."""

import json
import zipfile
from pathlib import Path
from typing import Any

import skops.io

import sentlib.models.registry  # noqa: F401  (defines every class that a file may name)
from sentlib import __version__
from sentlib.errors import InputError, UnavailableError
from sentlib.features.state import PlainState
from sentlib.files import atomic

FORMAT = 1
_MANIFEST = "sentlib.json"
_PLAIN_DATA = {
    "imblearn.over_sampling._smote.base.SMOTE",
    "sentlib.models.base.TextPipeline",
    "sentlib.models.mssmote.MSSMOTE",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "scipy.sparse._csr.csr_matrix",
    "numpy.dtype",
    "pathlib.PosixPath",
    "pathlib.WindowsPath",
}


def _own_classes(base: type = PlainState) -> set[str]:
    names = {f"{base.__module__}.{base.__name__}"}.union(*map(_own_classes, base.__subclasses__()))
    return {name for name in names if name.startswith("sentlib.")}


def _foreign_types(path: Path) -> list[str]:
    return sorted(set(skops.io.get_untrusted_types(file=path)) - _own_classes() - _PLAIN_DATA)


def save(model: Any, path: str | Path) -> None:
    """Write a fitted model or a set of vectors to one file."""
    if hasattr(model, "predict") and not hasattr(model, "classes_"):
        raise InputError("This model is not fitted. Call its fit method before saving it.")
    with atomic(Path(path)) as scratch:
        skops.io.dump(model, scratch)
        if foreign := _foreign_types(scratch):
            raise InputError(
                f"A model file holds no code, so it cannot keep {', '.join(foreign)}. "
                "Apply that step outside the model, or use a cleaning recipe."
            )
        with zipfile.ZipFile(scratch, "a") as archive:
            archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "sentlib": __version__}))


def load(path: str | Path) -> Any:
    """Read what `save` wrote. Only sentlib's and scikit-learn's own classes are built."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > path.stat().st_size:
                raise ValueError("it is compressed")
            version = json.loads(archive.read(_MANIFEST))["format"]
        if version > FORMAT:
            raise UnavailableError(
                f"{path} is in format {version}; this sentlib reads {FORMAT}. Upgrade sentlib."
            )
        if foreign := _foreign_types(path):
            raise UnavailableError(
                f"{path} asks for code to be run ({foreign[0]}). Do not trust it."
            )
        return skops.io.load(path, trusted=[*_own_classes(), *_PLAIN_DATA])
    except UnavailableError:
        raise
    except Exception as error:  # damage can surface as almost any error
        raise InputError(
            f"{path} is damaged or is not a sentlib model ({error}). Copy or train it again."
        ) from error
