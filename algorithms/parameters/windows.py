"""Which features a window holds, and how its bandwidth is found."""

from ...core.support.messages import Message
from .kinds import Choice, Field, Integer, Layer, Real, Text

NEIGHBORHOOD = Choice(
    "NEIGHBORHOOD",
    Message("Neighborhood"),
    Message(
        "A number of neighbors widens where features are sparse, and suits most data. A distance band is "
        "the same size everywhere, and suits evenly spread features."
    ),
    {True: Message("Number of neighbors"), False: Message("Distance band")},
)
KERNEL = Choice(
    "KERNEL",
    Message("Kernel"),
    Message(
        "How weight falls with distance. Bisquare, tricube and boxcar reach zero at the bandwidth. The others "
        "never do, so their bandwidths are smaller and their fits slower."
    ),
    {
        "bisquare": Message("Bisquare"),
        "gaussian": Message("Gaussian"),
        "gaussian-arcgis": Message("Gaussian (ArcGIS form)"),
        "exponential": Message("Exponential"),
        "tricube": Message("Tricube"),
        "boxcar": Message("Boxcar"),
    },
)
BANDWIDTH = Real(
    "BANDWIDTH",
    Message("Bandwidth (empty to search)"),
    Message(
        "A number of neighbors, the feature itself included, or a distance in meters. With a distance table "
        "it is in the table's unit, and without a CRS in the layer's own."
    ),
)
BANDWIDTHS = Text(
    "BANDWIDTHS",
    Message("Bandwidths (empty to search)"),
    Message(
        "Separated by commas, the intercept's first, then one for each local field in order. A blank is searched, "
        "as in 90,,150."
    ),
)
SEARCH = Choice(
    "SEARCH",
    Message("Search method"),
    Message(
        "Automatic scans from local to global and refines. Golden section is the classic method, and can "
        "stop at a local minimum. Manual intervals try every step between the limits."
    ),
    {"automatic": Message("Automatic"), "golden": Message("Golden section"), "intervals": Message("Manual intervals")},
    advanced=True,
)
CRITERION = Choice(
    "CRITERION",
    Message("Criterion"),
    Message("What the search minimizes. AICc balances fit against complexity; BIC prefers wider bandwidths."),
    {"aicc": "AICc", "cv": Message("Cross-validation"), "aic": "AIC", "bic": "BIC"},
    advanced=True,
)
STEP = Real(
    "STEP",
    Message("Step for manual intervals"),
    Message("In neighbors or meters. By default, a twentieth of the range."),
    advanced=True,
)
MIN_BANDWIDTH = Real(
    "MIN_BANDWIDTH",
    Message("Minimum bandwidth"),
    Message("The smallest to try, in neighbors or meters."),
    advanced=True,
)
MAX_BANDWIDTH = Real(
    "MAX_BANDWIDTH", Message("Maximum bandwidth"), Message("The largest to try, in neighbors or meters."), advanced=True
)
NEIGHBOR_LIMIT = Integer(
    "NEIGHBOR_LIMIT",
    Message("Neighbor limit"),
    Message("Keeps only the nearest so many features in each window, as ArcGIS does at 1,000. By default, all."),
    least=2,
    advanced=True,
)
TIME_FIELD = Field(
    "TIME_FIELD",
    Message("Time field"),
    Message("A date, a date and time, or a number. Features are then near if they are close in both space and time."),
)
TIME_SCALE = Real(
    "TIME_SCALE",
    Message("Time scale (empty to search)"),
    Message("The meters that one day is worth, or one unit of a numeric time field."),
    advanced=True,
)
TIME_SCALES = Text(
    "TIME_SCALES",
    Message("Time scale of each term"),
    Message(
        "Written like the bandwidths. By default each term's is searched, unless the one time scale or every "
        "bandwidth is given."
    ),
    advanced=True,
)
DISTANCES = Layer(
    "DISTANCES",
    Message("Distance table"),
    Message(
        "Replaces straight lines. It has the columns origin_id, destination_id and distance, or comes from "
        "QGIS's Distance matrix tool. A missing pair is unreachable."
    ),
    optional=True,
    advanced=True,
)
ID_FIELD = Field(
    "ID_FIELD",
    Message("ID field"),
    Message("The field whose values stand for the features in the distance table. They must be unique."),
    advanced=True,
)
NEIGHBORS = Integer(
    "NEIGHBORS",
    Message("Nearest features to keep"),
    Message("For each feature, with any ties. If this and the limit are both empty, 200."),
    least=1,
)
MAX_DISTANCE = Real(
    "MAX_DISTANCE",
    Message("Distance limit"),
    Message("Keeps only pairs within it: meters, minutes if there is a speed field, or steps between polygons."),
)

SEARCHING = (SEARCH, CRITERION, STEP)
LIMITS = (MIN_BANDWIDTH, MAX_BANDWIDTH, NEIGHBOR_LIMIT)
OTHER_DISTANCES = (TIME_FIELD, TIME_SCALE, DISTANCES, ID_FIELD)
TABLE_ID = ID_FIELD.but(optional=False, advanced=False)
TABLE_REACH = (NEIGHBORS, MAX_DISTANCE)
