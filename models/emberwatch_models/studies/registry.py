"""Every model by its name. A model's module loads on first use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from emberwatch_models.errors import UserError

if TYPE_CHECKING:
    from emberwatch_models.studies.model import Model

MODELS = {
    "artm": "artm",
    "islda": "islda",
    "dynamic-nmf": "dynamic_nmf",
    "generators": "generators",
    "plsa": "plsa",
    "lda": "lda",
    "lsi": "lsi",
    "hdp": "hdp",
    "hlda": "hlda",
    "dtm": "dtm",
    "labeled-lda": "labeled_lda",
    "tot": "tot",
    "tdt": "tdt",
}
_OPTIONAL = {"sklearn": "scikit-learn", "tomotopy": "tomotopy"}


def load(name: str) -> Model:
    """The `fit` function of the model's module."""
    if name not in MODELS:
        raise UserError(f"{name!r} is not a model: choose from {', '.join(MODELS)}")
    try:
        fit: Model = import_module(f"{__package__}.{MODELS[name]}").fit
    except ModuleNotFoundError as error:
        if not (library := _OPTIONAL.get(str(error.name).partition(".")[0])):
            raise
        raise UserError(
            f"the model {name} needs {library}: run pip install 'emberwatch[study]'"
        ) from None
    return fit
