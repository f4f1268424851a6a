"""gwr:learn"""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from ..core.models.learning.learners import Learning
from ..core.support.messages import GwrError, Message
from .fit_tool import FitTool
from .needs import LEARNING, RUNNING
from .parameters import data, inference, learning, outputs, windows
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

if TYPE_CHECKING:
    from .outputs.fits import Presentation


class Learn(FitTool):
    NAME = "learn"
    KIND = "learn"
    STAGES = (0.03, 0.7, 0.85, 0.88, 0.98)
    NEEDS = (*RUNNING, *LEARNING)

    def displayName(self) -> str:
        return tr("Geographically weighted machine learning")

    def keywords(self) -> str:
        return tr("random forest,gradient boosting,ridge,classification,scikit-learn,gwlearn,importance,dask,blend")

    def shortHelpString(self) -> str:
        return tr(
            "Fits a random forest, gradient boosting or a penalized linear model around each small group of "
            "features, giving nearer features more weight. Or it fits a blend of GWR, boosting and the nearest "
            "features' values, which is the one to try if only predictions matter.\n\n"
            "Every prediction in the output is held out: its model never saw that feature's group. The output also "
            "maps the local fit and the importance of each field. The report sets the learner beside a global one "
            "and linear GWR.\n\n"
            "It needs the Python package scikit-learn, and says how to install it if it is missing."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            *data.FIELDS,
            learning.TASK,
            data.WEIGHT,
            *windows.OTHER_DISTANCES,
            data.EVENT_LEVEL,
            learning.LEARNER,
            windows.NEIGHBORHOOD,
            windows.KERNEL,
            windows.BANDWIDTH,
            *learning.OPTIONS,
            learning.SCHEDULER,
            *windows.LIMITS,
            inference.ALPHA,
            inference.SEED,
            *data.READING,
            *data.PREDICTION,
            *outputs.fit_outputs(Message("Held-out results")),
            outputs.FIGURE,
            *outputs.accuracy_figures(ratios=False, rival=True),
            *results(BANDWIDTH=tr("Bandwidth"), TIME_SCALE=tr("Time scale"), GWR_RMSE=tr("RMSE of linear GWR")),
        ]

    def present(self, run: Run, study: Any, analysis: Any) -> "Presentation":
        from .outputs.fits import learner_styles, report_accuracy
        from .outputs.reports.held_out import learner_report

        rivals = analysis.rivals
        report_accuracy(run, rivals.local, rivals.everywhere)
        run.give(BANDWIDTH=analysis.fit.bandwidth, **{"GWR_RMSE": rivals.linear["RMSE"]} if rivals.linear else {})
        return learner_styles(analysis.fit), learner_report(run, study, analysis)

    def execute(self, run: Run) -> None:
        from ..core.models.learning.cluster import cluster_task

        options = Learning(**{each.name.lower(): run[each] for each in (learning.LEARNER, *learning.OPTIONS)})
        address = run[learning.SCHEDULER].strip()
        if address and options.is_blend:
            raise GwrError(Message("The blend works on this computer. Clear the Dask scheduler (SCHEDULER)."))
        with cluster_task(address, run.progress) if address else nullcontext(run.task) as run.task:
            self.fit(run, options)
