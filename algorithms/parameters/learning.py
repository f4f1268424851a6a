"""A learner's options."""

from ...core.models.learning.learners import Learning
from ...core.support.messages import Message
from .data import MODEL_TYPE
from .kinds import Choice, Integer, Real, Text

TASK = MODEL_TYPE.but(
    help=Message(
        "Continuous for measurements. Classes for two outcomes such as 0 and 1, or for more, such as land use."
    ),
    options={
        "gaussian": Message("Continuous (regression)"),
        "binomial": Message("Two or more classes (classification)"),
    },
)
LEARNER = Choice(
    "LEARNER",
    Message("Learner"),
    Message(
        "Forests and boosting find curves and interactions. The linear learner is steadier in small windows. The "
        "blend is for when only predictions matter: it combines GWR, boosting and the nearest features' values."
    ),
    {
        "forest": Message("Random forest"),
        "boosting": Message("Gradient boosting"),
        "linear": Message("Ridge or penalized logistic"),
        "blend": Message("Blend"),
    },
)
TREES = Integer(
    "TREES",
    Message("Number of trees"),
    Message("In each forest, or the stages of boosting. The blend takes up to 1.6 times as many."),
    Learning.trees,
    least=1,
    most=5000,
    advanced=True,
)
MAX_DEPTH = Integer(
    "MAX_DEPTH",
    Message("Maximum depth of a tree"),
    Message("By default unlimited in a forest, and 3 in boosting."),
    least=1,
    advanced=True,
)
MIN_LEAF = Integer(
    "MIN_LEAF",
    Message("Minimum features in a leaf"),
    Message("More gives smoother trees."),
    Learning.min_leaf,
    least=1,
    advanced=True,
)
MAX_FEATURES = Real(
    "MAX_FEATURES",
    Message("Share of fields tried at a split"),
    Message("By default all of them, or their square root in a binary forest."),
    least=0.01,
    most=1,
    advanced=True,
)
LEARNING_RATE = Real(
    "LEARNING_RATE",
    Message("Learning rate"),
    Message("How much each stage of boosting adds."),
    Learning.learning_rate,
    least=0.001,
    most=1,
    advanced=True,
)
PENALTY = Real(
    "PENALTY",
    Message("Penalty"),
    Message("The strength of the linear learner's L2 penalty, on standardized fields."),
    Learning.penalty,
    advanced=True,
)
GROUP_SIZE = Integer(
    "GROUP_SIZE",
    Message("Features per model"),
    Message(
        "Nearby features share a model that leaves them all out; by default, about a twelfth of a window. "
        "1 gives each its own, and is slow."
    ),
    least=1,
    advanced=True,
)
STRATEGY = Choice(
    "STRATEGY",
    Message("Prediction strategy"),
    Message("At a new place, average the nearby models with the kernel's weights, or ask the nearest alone."),
    {"ensemble": Message("Ensemble"), "nearest": Message("Nearest model")},
    advanced=True,
)
GLOBAL_WEIGHT = Real(
    "GLOBAL_WEIGHT",
    Message("Weight of the global model"),
    Message("Predictions are (local + weight × global) / (1 + weight). At 0 they are purely local."),
    Learning.global_weight,
    advanced=True,
)
SCHEDULER = Text(
    "SCHEDULER",
    Message("Dask scheduler address"),
    Message(
        "Such as tcp://host:8786, to fit the local models on a cluster. It receives your data, so use only one "
        "that you trust. Leave it empty to work on this computer."
    ),
    advanced=True,
)

OPTIONS = (TREES, MAX_DEPTH, MIN_LEAF, MAX_FEATURES, LEARNING_RATE, PENALTY, GROUP_SIZE, STRATEGY, GLOBAL_WEIGHT)
"""With `LEARNER`, the fields of `Learning` under their own names."""
