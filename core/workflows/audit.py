"""The record of how a result was made, with a hash of all that it depends on."""

import hashlib
import json
import math
import platform
from dataclasses import asdict
from typing import Any

import numpy as np
import scipy

from ..data.sample import Sample
from ..data.study import Study
from ..results.fitted import Fitted
from ..support.version import version
from .analysis.base import Inference
from .comparison import density_cv
from .recipe import Recipe


def audit_record(
    tool: str, study: Study, recipe: Recipe, inference: Inference, fit: Fitted, crs: str, **versions: str
) -> dict[str, Any]:
    """Its keys and values are never translated, so that records compare across languages."""
    sample, settings = study.sample, recipe.settings
    configuration = {
        "tool": f"gwr:{tool}",
        "dependent": sample.dependent,
        **({"event": sample.event} if sample.event else {}),
        **({"classes": list(sample.classes)} if sample.classes else {}),
        "explanatory": [variable.name for variable in sample.variables],
        "global_fields": [variable.name for variable in sample.variables if variable.is_global],
        "curved_fields": [variable.name for variable in sample.variables if variable.is_curved],
        "log_fields": [sample.dependent] * sample.log_y + [each.name for each in sample.variables if each.is_logged],
        "reference_levels": {
            sample.variables[column].name: sample.variables[column].levels[level]
            for column, level in fit.frame.terms.references.items()
        },
        "exposure": study.schema.exposure or None,
        "trials": study.schema.trials or None,
        "weight": study.schema.weight or None,
        "panel_field": study.schema.panel or None,
        "time_field": study.schema.time or None,
        "settings": asdict(settings),
        "inference": asdict(inference),
        **({"learning": asdict(recipe.learning)} if recipe.learning else {}),
        "crs": crs,
        "data_sha256": digest(fit.frame.sample),
    }
    located = {"x_field": study.schema.x, "y_field": study.schema.y} if study.schema.x else {}
    found = {
        "features_used": len(sample),
        "density_variation": round(density_cv(fit.frame), 6),
        **located,
        **fit.describe(),
    }
    settled = asdict(fit.settled())
    found["settled"] = {name: value for name, value in settled.items() if value != getattr(settings, name)}
    if math.isfinite(fit.bandwidth):
        found |= {
            "neighborhood": "number of neighbors" if settings.adaptive else "distance band",
            "distance": "table" if sample.pairs else "chord" if on_globe(study) else "plane",
            "bandwidth_unit": study.unit.template,
            "search_range": fit.range and [fit.range.low, fit.range.high],
            "time_scale": fit.settings.time_scale,
        }
    if recipe.learning:
        import sklearn

        versions["scikit_learn"] = sklearn.__version__
    return sealed(configuration, found, **versions)


def sealed(configuration: dict[str, Any], found: dict[str, Any], **versions: str) -> dict[str, Any]:
    """A record of what was asked for, under its hash, and of what was found."""
    versions |= {"python": platform.python_version(), "numpy": np.__version__, "scipy": scipy.__version__}
    config_hash = hashlib.sha256(json.dumps([configuration, version()], sort_keys=True).encode()).hexdigest()
    return {"config_hash": config_hash, **configuration, **found, "versions": {"gwr_toolbox": version(), **versions}}


def on_globe(study: Study) -> bool:
    return bool(study.schema.crs) and study.sample.coords.shape[1] == 3


def digest(sample: Sample) -> str:
    """Of the values that the model sees. The frame's order makes it independent of the layer's."""
    arrays = [getattr(sample, name) for name in Sample.VALUES]
    if pairs := sample.pairs:
        order = np.lexsort([pairs.destinations, pairs.origins])
        arrays += [pairs.origins[order], pairs.destinations[order], pairs.costs[order]]
    hasher = hashlib.sha256(json.dumps([variable.levels for variable in sample.variables]).encode())
    for values in arrays:
        hasher.update(b"-" if values is None else np.ascontiguousarray(values, "<f8"))
    return hasher.hexdigest()
