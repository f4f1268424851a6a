"""All the statistics, without QGIS. See docs/python.md, and `help(fit_gwr)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.applying import load_model, predict, validate
    from .api.distances import contiguity_distances, network_distances
    from .api.downscaling import downscale
    from .api.explaining import explain_place
    from .api.exploring import compare_models, local_statistics, select_variables
    from .api.fitting import compare_neighborhoods, fit_global, fit_gwr, fit_learner, fit_mgwr
    from .support.messages import Canceled, GwrError

__all__ = [
    "Canceled",
    "GwrError",
    "compare_models",
    "compare_neighborhoods",
    "contiguity_distances",
    "downscale",
    "explain_place",
    "fit_global",
    "fit_gwr",
    "fit_learner",
    "fit_mgwr",
    "load_model",
    "local_statistics",
    "network_distances",
    "predict",
    "select_variables",
    "validate",
]
_HOMES = {
    **dict.fromkeys(["Canceled", "GwrError"], "support.messages"),
    **dict.fromkeys(["compare_neighborhoods", "fit_global", "fit_gwr", "fit_learner", "fit_mgwr"], "api.fitting"),
    **dict.fromkeys(["load_model", "predict", "validate"], "api.applying"),
    **dict.fromkeys(["contiguity_distances", "network_distances"], "api.distances"),
    **dict.fromkeys(["compare_models", "local_statistics", "select_variables"], "api.exploring"),
    "explain_place": "api.explaining",
    "downscale": "api.downscaling",
    "GWRRegressor": "api.estimator",  # not in __all__, since it needs scikit-learn
}


def __getattr__(name: str) -> Any:
    # QGIS imports this package when it starts, and should not wait for SciPy then.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> "list[str]":
    return sorted(_HOMES)
