"""The parameters of a learner, and their reading."""

from ...core.models.learning.learners import LEARNERS, STRATEGIES, Learning
from ..run import Run
from ..text import tr
from .kinds import Parameter, advanced, choice, integer, real, string


def learner() -> Parameter:
    return choice(
        "LEARNER",
        tr("Learner"),
        tr("Forests and boosting find curves and interactions. The linear learner is steadier in small windows."),
        [tr("Random forest"), tr("Gradient boosting"), tr("Ridge or penalized logistic")],
    )


def options() -> list[Parameter]:
    return advanced(
        integer(
            "TREES",
            tr("Number of trees"),
            tr("In each forest, or the stages of boosting."),
            Learning.trees,
            minValue=1,
            maxValue=5000,
        ),
        integer(
            "MAX_DEPTH",
            tr("Maximum depth of a tree"),
            tr("By default unlimited in a forest, and 3 in boosting."),
            minValue=1,
        ),
        integer(
            "MIN_LEAF",
            tr("Minimum features in a leaf"),
            tr("More gives smoother trees."),
            Learning.min_leaf,
            minValue=1,
        ),
        real(
            "MAX_FEATURES",
            tr("Share of fields tried at a split"),
            tr("By default all of them, or their square root in a binary forest."),
            minValue=0.01,
            maxValue=1,
        ),
        real(
            "LEARNING_RATE",
            tr("Learning rate"),
            tr("How much each stage of boosting adds."),
            Learning.learning_rate,
            minValue=0.001,
            maxValue=1,
        ),
        real(
            "PENALTY",
            tr("Penalty"),
            tr("The strength of the linear learner's L2 penalty, on standardized fields."),
            Learning.penalty,
        ),
        integer(
            "GROUP_SIZE",
            tr("Features per model"),
            tr(
                "Nearby features share a model that leaves them all out; by default, about a twelfth of a window. "
                "1 gives each its own, and is slow."
            ),
            minValue=1,
        ),
        choice(
            "STRATEGY",
            tr("Prediction strategy"),
            tr("At a new place, average the nearby models with the kernel's weights, or ask the nearest alone."),
            [tr("Ensemble"), tr("Nearest model")],
        ),
        real(
            "GLOBAL_WEIGHT",
            tr("Weight of the global model"),
            tr("Predictions are (local + weight × global) / (1 + weight). At 0 they are purely local."),
            Learning.global_weight,
        ),
        string(
            "SCHEDULER",
            tr("Dask scheduler address"),
            tr(
                "Such as tcp://host:8786, to fit the local models on a cluster. It receives your data, so use only one "
                "that you trust. Leave it empty to work on this computer."
            ),
        ),
    )


def read(run: Run) -> Learning:
    return Learning(
        learner=run.choice("LEARNER", LEARNERS),
        trees=run.integer("TREES") or Learning.trees,
        max_depth=run.integer("MAX_DEPTH"),
        min_leaf=run.integer("MIN_LEAF") or Learning.min_leaf,
        max_features=run.number("MAX_FEATURES"),
        learning_rate=run.number("LEARNING_RATE") or Learning.learning_rate,
        penalty=run.number("PENALTY") or 0.0,
        group_size=run.integer("GROUP_SIZE"),
        strategy=run.choice("STRATEGY", STRATEGIES),
        global_weight=run.number("GLOBAL_WEIGHT") or 0.0,
    )
