"""How results are tested."""

from ...core.support.messages import Message
from .kinds import Choice, Integer, Real, Switch

TEST_VARIATION = Switch(
    "TEST_VARIATION",
    Message("Also test variation by shuffling"),
    Message(
        "Every run tests whether each slope varies. This adds the slower test that is usual in papers, by 199 "
        "shuffles of the locations, which assumes independent and equal noise and no curves."
    ),
    advanced=True,
)
STANDARDIZE = Switch(
    "STANDARDIZE",
    Message("Also give standardized coefficients"),
    Message("Adds a Z_ field for each coefficient, in standard deviations, so that their sizes can be compared."),
    advanced=True,
)
SHRINKAGE = Choice(
    "SHRINKAGE",
    Message("Shrinkage"),
    Message(
        "Draws the local slopes toward the global model's. It is needed when the searched bandwidth predicts "
        "left-out features much worse than another does, and the report then says so."
    ),
    {"automatic": Message("When needed"), "never": Message("Never"), "always": Message("Always")},
    advanced=True,
)
STANDARD_ERRORS = Choice(
    "STANDARD_ERRORS",
    Message("Standard errors"),
    Message(
        "Robust errors and prediction intervals allow for noise that is unequal, heavy-tailed, alike in nearby "
        "features or shared within a site. Classic ones, as in GWR4 and ArcGIS, often mark a field that has no "
        "effect on real data."
    ),
    {"robust": Message("Robust"), "classic": Message("Classic")},
    advanced=True,
)
SIGNIFICANCE = Choice(
    "SIGNIFICANCE",
    Message("Significance"),
    Message(
        "Map-wide aims at alpha for the chance that a field with no effect is marked anywhere. The da "
        "Silva-Fotheringham correction, usual in papers, marks such a field more often."
    ),
    {
        "map-wide": Message("Map-wide"),
        "da-silva-fotheringham": "da Silva-Fotheringham",
        "uncorrected": Message("Uncorrected"),
    },
    advanced=True,
)
ALPHA = Real(
    "ALPHA",
    Message("Alpha"),
    Message("The level of tests, and one minus the coverage of prediction intervals."),
    0.05,
    least=0.001,
    most=0.5,
    advanced=True,
)
SEED = Integer(
    "SEED",
    Message("Random seed"),
    Message("Starts the random numbers. The same seed gives the same result."),
    0,
    most=2**31 - 1,
    advanced=True,
)
