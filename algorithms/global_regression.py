"""gwr:globalregression"""

from collections.abc import Iterable

from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import results
from .run import Run
from .text import tr


class GlobalRegression(Tool):
    NAME = "globalregression"
    GROUP = "explore"

    def displayName(self) -> str:
        return tr("Global regression")

    def keywords(self) -> str:
        return tr("ols,least squares,glm,logistic,poisson,linear,regression,vif,moran")

    def shortHelpString(self) -> str:
        return tr(
            "Fits one regression for the whole area: least squares, logistic, Poisson or negative binomial.\n\n"
            "Run it first. Its report says in plain words which assumption fails, and whether the residuals call for "
            "a spatial model."
        )

    def definitions(self) -> Iterable[Definition]:
        return [
            *parameters.data(),
            *parameters.categories(),
            *parameters.dispersion(),
            *parameters.alpha(),
            *parameters.seed(),
            *parameters.coordinates(),
            *parameters.decimal_mark(),
            *parameters.prediction(),
            *parameters.fit_outputs(tr("Global residuals")),
            *parameters.fit_figures(),
            *results(F="F", MORAN_P=tr("p-value of Moran's I")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.models.global_model import check_assumptions, global_regression, verdicts
        from .inputs.study import read_study
        from .outputs.audit import audit_of
        from .outputs.columns import global_columns, moran_columns
        from .outputs.fits import report_figures, residual_style
        from .outputs.layers import write_features
        from .outputs.products import Products
        from .outputs.reports.overall import global_report
        from .outputs.styles import apply_styles

        study, alpha = read_study(run, run.stage(tr("Reading"), 0, 0.25)), run.number("ALPHA") or 0.05
        products = Products.read(run, study, run.task.part(0.25, 0.3))

        fit = global_regression(study.sample, study.settings, run.stage(tr("Fitting"), 0.3, 0.4))
        found = check_assumptions(fit, run.task.part(0.4, 0.5))
        run.warn(*fit.warnings, *verdicts(fit, found, alpha))

        audit = audit_of(run, study, fit, inference={"alpha": alpha})
        columns = [*global_columns(fit, found.p_values < alpha), *moran_columns(found.moran, alpha)]
        written = write_features(run, "OUTPUT", study.selection, columns, fit.flags, run.stage(tr("Writing"), 0.5, 0.8))
        apply_styles(run, written, [residual_style(fit)], audit)
        products.write(run, study, fit, audit, run.task.part(0.8, 0.9))
        global_report(run, study, fit, found, alpha, audit).save(run.task.part(0.9, 1))
        report_figures(run, fit, found.moran)
        run.give(MORAN_P=found.moran.p, **{"F": found.overall.statistic} if fit.family.linear else {})
