"""gwr:learn"""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict

from .base import Definition, Tool
from .needs import LEARNING, RUNNING
from .parameters import common as parameters
from .parameters import learning
from .parameters.kinds import results
from .run import Run
from .text import tr


class Learn(Tool):
    NAME = "learn"
    GROUP = "fit"
    NEEDS = (*RUNNING, *LEARNING)

    def displayName(self) -> str:
        return tr("Geographically weighted machine learning")

    def keywords(self) -> str:
        return tr("random forest,gradient boosting,ridge,classification,scikit-learn,gwlearn,importance,dask")

    def shortHelpString(self) -> str:
        return tr(
            "Fits a random forest, gradient boosting or a penalized linear model around each small group of "
            "features, giving nearer features more weight.\n\n"
            "Every prediction in the output is held out: its model never saw that feature's group. The output also "
            "maps the local fit and the importance of each field. The report sets the learner beside a global one "
            "and linear GWR.\n\n"
            "It needs the Python package scikit-learn, and says how to install it if it is missing."
        )

    def definitions(self) -> Iterable[Definition]:
        return [
            *parameters.data(counts=False),
            learning.learner(),
            *parameters.neighborhood(),
            parameters.bandwidth(),
            *learning.options(),
            *parameters.limits(),
            *parameters.categories(),
            *parameters.alpha(),
            *parameters.seed(),
            *parameters.coordinates(),
            *parameters.decimal_mark(),
            *parameters.other_distances(),
            *parameters.prediction(),
            *parameters.fit_outputs(tr("Held-out results")),
            *parameters.accuracy_figures(),
            *results(BANDWIDTH=tr("Bandwidth"), TIME_SCALE=tr("Time scale"), GWR_RMSE=tr("RMSE of linear GWR")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.models.learning.cluster import cluster_task
        from ..core.models.learning.fit import learn
        from ..core.models.learning.rivals import compare_rivals
        from .inputs.study import read_study
        from .outputs.audit import audit_of
        from .outputs.fits import report_accuracy, write_learned_layer
        from .outputs.products import Products
        from .outputs.reports.held_out import learner_report

        address, options = run.text("SCHEDULER").strip(), learning.read(run)
        with cluster_task(address, run.progress) if address else nullcontext(run.task) as run.task:
            study = read_study(run, run.stage(tr("Reading"), 0, 0.02))
            products = Products.read(run, study, run.task.part(0.02, 0.03))

            fit = learn(study.sample, study.settings, options, run.stage(tr("Fitting"), 0.03, 0.7))
            rivals = compare_rivals(fit, run.stage(tr("Testing"), 0.7, 0.85))
            run.warn(*fit.warnings)

            audit = audit_of(run, study, fit, learning=asdict(options))
            write_learned_layer(run, study, fit, audit, run.stage(tr("Writing"), 0.85, 0.88))
            products.write(run, study, fit, audit, run.task.part(0.88, 0.98), options)
            learner_report(run, study, fit, rivals, audit).save(run.task.part(0.98, 1))
        report_accuracy(run, rivals.local, rivals.everywhere)
        run.give(BANDWIDTH=fit.bandwidth, **{"GWR_RMSE": rivals.linear["RMSE"]} if rivals.linear else {})
