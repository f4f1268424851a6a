"""All the statistics: arrays in, arrays out, and no QGIS."""

from typing import TYPE_CHECKING, Any

from .support.messages import Canceled, GwrError

if TYPE_CHECKING:
    from .api.fitting import fit_global, fit_gwr, fit_learner, fit_mgwr, predict

__all__ = ["Canceled", "GwrError", "fit_global", "fit_gwr", "fit_learner", "fit_mgwr", "predict"]


def __getattr__(name: str) -> Any:
    # QGIS imports this package when it starts, and should not wait for SciPy then.
    if name not in __all__:
        raise AttributeError(name)
    from .api import fitting

    return getattr(fitting, name)
