"""What GWR and multiscale GWR share, which is all but the fit and its bandwidths."""

from collections.abc import Iterable

from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import results
from .run import Run
from .text import tr


class LocalTool(Tool):
    GROUP = "fit"

    def own_definitions(self) -> Iterable[Definition]:
        raise NotImplementedError

    def definitions(self) -> Iterable[Definition]:
        return [
            *parameters.data(),
            *parameters.neighborhood(),
            *self.own_definitions(),
            *parameters.search(),
            *parameters.limits(),
            *parameters.categories(),
            *parameters.global_terms(),
            *parameters.standardize(),
            *parameters.dispersion(),
            *parameters.significance(),
            *parameters.alpha(),
            *parameters.seed(),
            *parameters.coordinates(),
            *parameters.decimal_mark(),
            *parameters.other_distances(),
            *parameters.prediction(),
            *parameters.fit_outputs(tr("Local results")),
            *parameters.coefficient_rasters(),
            *parameters.fit_figures(),
            *results(TIME_SCALE=tr("Time scale")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.results.significance import METHODS
        from ..core.workflows.analysis import analyze
        from ..core.workflows.recipe import LINEAR_KINDS
        from .inputs.study import read_study
        from .outputs.audit import audit_of
        from .outputs.fits import report_figures, write_local_layer
        from .outputs.products import Products
        from .outputs.reports.local import local_report

        study = read_study(run, run.stage(tr("Reading"), 0, 0.07))
        products = Products.read(run, study, run.task.part(0.07, 0.08))

        fit = LINEAR_KINDS[self.NAME](study.sample, study.settings, run.stage(tr("Fitting"), 0.08, 0.55))
        options = {
            "method": run.choice("SIGNIFICANCE", METHODS),
            "alpha": run.number("ALPHA"),
            "test_variation": run.flag("TEST_VARIATION"),
        }
        analysis = analyze(fit, run.stage(tr("Testing"), 0.55, 0.75), **options)
        run.warn(*analysis.warnings)

        audit = audit_of(run, study, fit, inference=options, standardize=run.flag("STANDARDIZE"))
        write_local_layer(run, study, analysis, audit, run.stage(tr("Writing"), 0.75, 0.85))
        products.write(run, study, fit, audit, run.task.part(0.85, 0.95))
        local_report(run, study, analysis, audit).save(run.task.part(0.95, 1))
        report_figures(run, fit, analysis.moran)
        if fit.kind == "mgwr":
            run.results["BANDWIDTHS"] = ",".join(f"{fit.bandwidths[j]:.17g}" for j in fit.frame.terms.local)
        else:
            run.give(BANDWIDTH=fit.bandwidth)
            if analysis.interval:
                run.give(BANDWIDTH_LOW=analysis.interval[0], BANDWIDTH_HIGH=analysis.interval[1])
