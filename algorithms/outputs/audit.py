"""The audit record, as layers and reports carry it."""

import json
from dataclasses import dataclass
from typing import Any

from qgis.core import Qgis, QgsMapLayer

from ...core.data.sample import Sample
from ...core.results.fitted import Fitted
from ...core.workflows.analysis.base import Inference
from ...core.workflows.audit import audit_record, digest, sealed
from ...core.workflows.recipe import Recipe
from ..inputs.locations import crs_name
from ..inputs.study import MappedStudy
from ..run import Run


@dataclass(frozen=True)
class Audit:
    record: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.record, ensure_ascii=False, indent=1)

    def attach(self, layer: QgsMapLayer) -> None:
        metadata = layer.metadata()
        metadata.setAbstract(self.text)
        metadata.setIdentifier(self.record["config_hash"])
        layer.setMetadata(metadata)


def audit_of(run: Run, study: MappedStudy, recipe: Recipe, inference: Inference, fit: Fitted) -> Audit:
    crs = str(crs_name(study.locator.crs))
    record = audit_record(run.tool.name(), study, recipe, inference, fit, crs, qgis=str(Qgis.version()))
    run.results["CONFIG_HASH"] = record["config_hash"]
    return Audit(record)


def plain_audit(run: Run, study: MappedStudy, ordered: Sample, **asked: Any) -> Audit:
    """For a tool that gives no single fit. `ordered` is the sample in a frame's order."""
    configuration = {"tool": f"gwr:{run.tool.name()}", **json.loads(json.dumps(asked, default=vars))}
    configuration |= {"crs": str(crs_name(study.locator.crs)), "data_sha256": digest(ordered)}
    return Audit(sealed(configuration, {"features_used": len(ordered)}, qgis=str(Qgis.version())))
