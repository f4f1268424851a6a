"""All the statistics: arrays in, arrays out, and no QGIS."""

from .api import fit_global, fit_gwr, fit_learner, fit_mgwr, predict
from .messages import Canceled, GwrError

__all__ = ["Canceled", "GwrError", "fit_global", "fit_gwr", "fit_learner", "fit_mgwr", "predict"]
