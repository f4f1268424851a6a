"""How results are tested."""

from ...core.support.messages import Message
from .kinds import Choice, Integer, Real, Switch

TEST_VARIATION = Switch(
    "TEST_VARIATION",
    Message("Test whether each coefficient varies"),
    Message("Compares the spread of each coefficient with that under 199 shuffles of the locations."),
    advanced=True,
)
STANDARDIZE = Switch(
    "STANDARDIZE",
    Message("Also give standardized coefficients"),
    Message("Adds a Z_ field for each coefficient, in standard deviations, so that their sizes can be compared."),
    advanced=True,
)
SIGNIFICANCE = Choice(
    "SIGNIFICANCE",
    Message("Significance"),
    Message(
        "Map-wide keeps to alpha the chance that a field with no effect is marked anywhere. The da "
        "Silva-Fotheringham correction, usual in papers, marks one on about a quarter of such maps."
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
