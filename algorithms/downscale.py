"""gwr:downscale"""

from collections.abc import Iterable
from typing import cast

from qgis.core import QgsProcessingOutputString

from ..core.support.messages import Message
from .base import Tool
from .parameters import inference, outputs, rasters, windows
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr


class Downscale(Tool):
    NAME = "downscale"
    GROUP = "fit"

    def displayName(self) -> str:
        return tr("Downscale a raster")

    def keywords(self) -> str:
        return tr("downscaling,sharpening,disaggregation,resolution,raster,precipitation,temperature,remote sensing")

    def shortHelpString(self) -> str:
        return tr(
            "Brings a coarse raster to the resolution of finer ones that explain it, such as rainfall or temperature "
            "by elevation and vegetation.\n\n"
            "It fits GWR to the coarse cells, applies it to the fine ones, and adds the smoothed residuals back, so "
            "that every coarse cell keeps its mean. The detail is right only as far as what holds between coarse "
            "cells also holds within them."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            rasters.COARSE,
            rasters.FINER,
            windows.NEIGHBORHOOD,
            windows.KERNEL,
            windows.BANDWIDTH,
            rasters.BAND,
            rasters.KEEP_POSITIVE,
            windows.MIN_BANDWIDTH,
            windows.MAX_BANDWIDTH,
            inference.SHRINKAGE,
            outputs.CELL_SIZE,
            outputs.EXTENT,
            outputs.MASK,
            outputs.PREDICTION_RASTER.but(label=Message("Downscaled"), help=Message("A GeoTIFF on the fine grid.")),
            outputs.UNCERTAINTY,
            *outputs.REPORTING,
            outputs.MODEL,
            *results(FEATURES_USED=tr("Features used"), BANDWIDTH=tr("Bandwidth")),
            *outputs.fit_figures(),
            QgsProcessingOutputString("CONFIG_HASH", tr("Configuration hash")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.results.fit import Fit
        from ..core.workflows.analysis.base import Inference
        from ..core.workflows.analysis.local import analyze_local
        from ..core.workflows.downscaling import Coarsened, Downscaler
        from ..core.workflows.recipe import Recipe
        from .inputs.masks import read_outline
        from .inputs.scales import TwoScales
        from .outputs.audit import audit_of
        from .outputs.fits import report_figures
        from .outputs.names import model_name
        from .outputs.prediction_rasters import prediction_files, write_downscaled
        from .outputs.products import write_model
        from .outputs.reports.downscaling import downscaling_report

        scales, files, reading = TwoScales.read(run), prediction_files(run), run.stage(tr("Reading"), 0, 0.15)
        outline = read_outline(run, scales.grid, reading.local())
        found = Coarsened.of(scales.coarse, scales.blocks, reading)
        study = scales.study(run, found)

        recipe = Recipe("gwr", study.sample, study.settings)
        run.model = model_name(recipe)
        fit = cast(Fit, recipe.fit(run.stage(tr("Fitting"), 0.15, 0.45)))
        analysis = analyze_local(fit, Inference(), run.stage(tr("Testing"), 0.45, 0.6))
        run.warn(*analysis.warnings)

        task, audit = run.stage(tr("Predicting"), 0.6, 0.96), audit_of(run, study, recipe, Inference(), fit)
        downscaler = Downscaler.of(
            fit, found, scales.blocks, task.part(0, 0.4), keep_positive=run[rasters.KEEP_POSITIVE]
        )
        write_downscaled(run, files, scales, downscaler, outline, audit, task.part(0.4, 1))
        write_model(run, study, recipe, fit, audit)
        report_figures(run, fit, analysis.moran)
        run.give(BANDWIDTH=fit.bandwidth)
        run.results["FEATURES_USED"] = len(study.sample)
        downscaling_report(run, study, analysis, scales, downscaler).save(audit, run.stage(tr("Writing"), 0.96, 1))
