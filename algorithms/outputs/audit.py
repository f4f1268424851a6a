"""The record of how a result was made, with a hash of all that it depends on."""

import hashlib
import json
import platform
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy
from qgis.core import Qgis, QgsMapLayer

from ...core.data.sample import Sample
from ...core.models.learning.fit import Learned
from ...core.results.fit import Fit
from ...core.workflows.comparison import density_cv
from ..about import version
from ..inputs.locations import crs_name
from ..inputs.study import Study
from ..run import Run


@dataclass(frozen=True)
class Audit:
    """Its keys and values are never translated, so that records compare across languages."""

    record: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.record, ensure_ascii=False, indent=1)

    def attach(self, layer: QgsMapLayer) -> None:
        metadata = layer.metadata()
        metadata.setAbstract(self.text)
        metadata.setIdentifier(self.record["config_hash"])
        layer.setMetadata(metadata)


def audit_of(run: Run, study: Study, fit: Fit | Learned, **options: Any) -> Audit:
    """`options` are the tool's own that affect the result."""
    sample, settings, locator = study.sample, study.settings, study.selection.table.locator
    configuration = {
        "tool": f"gwr:{run.tool.name()}",
        "dependent": sample.dependent,
        **({"event": sample.event} if sample.event else {}),
        "explanatory": [variable.name for variable in sample.variables],
        "global_fields": [variable.name for variable in sample.variables if variable.is_global],
        "reference_levels": {
            sample.variables[column].name: sample.variables[column].levels[level]
            for column, level in fit.frame.terms.references.items()
        },
        "exposure": study.schema.exposure or None,
        "time_field": study.schema.time or None,
        "settings": asdict(settings),
        **options,
        "crs": str(crs_name(locator.crs)),
        "data_sha256": digest(fit.frame.sample),
    }
    hashed = json.dumps([configuration, version()], sort_keys=True)
    found: dict[str, Any] = {
        "model_type": fit.family.name if isinstance(fit, Fit) else settings.family,
        "features_used": len(sample),
        "density_variation": round(density_cv(fit.frame), 6),
    }
    if fit.kind != "global":
        finite = [b for b in fit.bandwidths if np.isfinite(b)] if isinstance(fit, Fit) and fit.kind == "mgwr" else None
        found |= {
            "neighborhood": "number of neighbors" if settings.adaptive else "distance band",
            "distance": "table" if sample.pairs else "chord" if locator.on_globe else "plane",
            "bandwidth": finite or fit.bandwidth,
            "bandwidth_unit": study.unit.template,
            "search_range": fit.range and [fit.range.low, fit.range.high],
            "time_scale": fit.settings.time_scale,
        }
    versions = {
        "gwr_toolbox": version(),
        "qgis": Qgis.version(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
    }
    if isinstance(fit, Learned):
        import sklearn

        versions["scikit_learn"] = sklearn.__version__
    config_hash = run.results["CONFIG_HASH"] = hashlib.sha256(hashed.encode()).hexdigest()
    return Audit({"config_hash": config_hash, **configuration, **found, "versions": versions})


def digest(sample: Sample) -> str:
    """Of the values that the model sees. The frame's order makes it independent of the layer's."""
    arrays = [sample.coords, sample.X, sample.y, sample.exposure, sample.times]
    if pairs := sample.pairs:
        order = np.lexsort([pairs.destinations, pairs.origins])
        arrays += [pairs.origins[order], pairs.destinations[order], pairs.costs[order]]
    hasher = hashlib.sha256(json.dumps([variable.levels for variable in sample.variables]).encode())
    for values in arrays:
        hasher.update(b"-" if values is None else np.ascontiguousarray(values, "<f8"))
    return hasher.hexdigest()
