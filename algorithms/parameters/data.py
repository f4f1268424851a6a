"""What to model, and how to read it."""

from ...core.families import FAMILIES
from ...core.support.messages import Message
from .kinds import Choice, Crs, Field, Fields, FileToRead, Layer, Switch, Text

INPUT = Layer(
    "INPUT",
    Message("Input layer"),
    Message("Points, lines or polygons in any CRS, located at their centroids; or a table with X and Y fields."),
)
DEPENDENT = Field(
    "DEPENDENT",
    Message("Dependent field"),
    Message("What the model explains. Features without a value stay in the output, with the reason in STATUS."),
    optional=False,
    starts_blank=True,
)
EXPLANATORY = Fields(
    "EXPLANATORY",
    Message("Explanatory fields"),
    Message(
        "What may explain it: numbers, also if they are stored as text, or dates, which count in years. An intercept "
        "is always added. Without any field, the dependent one is smoothed by itself."
    ),
)
REQUIRED_FIELDS = Fields(
    "REQUIRED_FIELDS",
    Message("Fields to keep in any case"),
    Message("Such as known confounders. The selection decides only whether they vary."),
)
MODEL_TYPE = Choice(
    "MODEL_TYPE",
    Message("Model type"),
    Message(
        "Continuous for measurements; binary for two outcomes such as 0 and 1, or for cases out of trials; count for "
        "numbers of events; positive amounts for costs or rainfall, whose spread grows with their size."
    ),
    {key: family.label for key, family in FAMILIES.items()},
)
EXPOSURE = Field(
    "EXPOSURE",
    Message("Exposure (count models)"),
    Message("The population, area or expected count that each count arises from. Give it raw, not as a logarithm."),
)
TRIALS = Field(
    "TRIALS",
    Message("Trials (binary models)"),
    Message("For prevalence: how many were tested. The dependent field then counts the cases among them."),
)
WEIGHT = Field(
    "WEIGHT",
    Message("Case weights"),
    Message(
        "How much each feature counts, such as its survey weight. Their scale does not matter, so they do not stand "
        "for repeated rows. A feature whose weight is not above zero is left out."
    ),
)
LOG_FIELDS = Fields(
    "LOG_FIELDS",
    Message("Logarithms"),
    Message(
        "Fields to model as natural logarithms, such as prices and areas: the dependent one, or any that is to "
        "explain it. Predictions come back in the original unit, as medians."
    ),
)
PANEL_FIELD = Field(
    "PANEL_FIELD",
    Message("Panel field (continuous models)"),
    Message(
        "For sites that were measured repeatedly: the field that identifies the site. Each gets its own level, so "
        "slopes rest on changes within sites. To allow for trends that all sites share, add the year as a category."
    ),
    advanced=True,
)
RESIST_OUTLIERS = Switch(
    "RESIST_OUTLIERS",
    Message("Resist outliers (continuous models)"),
    Message(
        "Features whose dependent value misses the model by far get little or no weight, in the search too. The "
        "field OUTLIER_W has each one's."
    ),
    advanced=True,
)
EVENT_LEVEL = Text(
    "EVENT_LEVEL",
    Message("Event (binary models)"),
    Message(
        "The value of the dependent field whose probability is modeled. By default 1, true or yes, or "
        "the later of two words in the alphabet."
    ),
    advanced=True,
)
CATEGORICAL = Fields(
    "CATEGORICAL",
    Message("Categorical fields"),
    Message(
        "Text or coded fields, whether or not they are among the explanatory ones. Each level but the "
        "reference becomes a term of its own. At most 100 levels."
    ),
)
REFERENCE_LEVELS = Text(
    "REFERENCE_LEVELS",
    Message("Reference levels"),
    Message("One per categorical field, separated by semicolons. By default, each field's most frequent level."),
    advanced=True,
)
GLOBAL_FIELDS = Fields(
    "GLOBAL_FIELDS",
    Message("Global fields"),
    Message(
        "Fields with one coefficient for the whole area, whether or not they are among the explanatory "
        "ones. Use it for a field that is constant within some windows, such as a region."
    ),
    advanced=True,
)
CURVED_FIELDS = Fields(
    "CURVED_FIELDS",
    Message("Curved fields"),
    Message(
        "Fields with one smooth curve for the whole area, whether or not they are among the explanatory ones. "
        "The report names those that need it."
    ),
    advanced=True,
)
LOCAL_CATEGORIES = Switch(
    "LOCAL_CATEGORIES",
    Message("Let categorical effects vary locally"),
    Message("Categories are global by default, since most windows lack some of the levels."),
    advanced=True,
)
DISPERSION = Choice(
    "DISPERSION",
    Message("Dispersion (counts and trials)"),
    Message(
        "Counts, and cases out of trials, often vary more than chance allows, and a plain model then invents local "
        "effects. Automatic tests for that, and allows for it if it is found."
    ),
    {
        "automatic": Message("Automatic"),
        "poisson": Message("Poisson or binomial"),
        "negative-binomial": Message("Negative binomial or beta-binomial"),
    },
    advanced=True,
)
X_FIELD = Field(
    "X_FIELD",
    Message("X field"),
    Message("Easting or longitude. It locates the rows of a table, or replaces centroids."),
    advanced=True,
)
Y_FIELD = Field("Y_FIELD", Message("Y field"), Message("Northing or latitude, to go with the X field."), advanced=True)
FIELDS_CRS = Crs(
    "FIELDS_CRS",
    Message("CRS of the X and Y fields"),
    Message("By default the layer's own, or WGS 84 for fields named like longitude and latitude."),
    advanced=True,
)
DECIMAL_MARK = Choice(
    "DECIMAL_MARK",
    Message("Decimal mark"),
    Message("Only for numbers in text that could be read either way, such as 1.033 among whole numbers."),
    {None: Message("Automatic"), "point": Message("Point"), "comma": Message("Comma")},
    advanced=True,
)
DATE_ORDER = Choice(
    "DATE_ORDER",
    Message("Order of dates"),
    Message("Only for dates in text that could be read either way, such as 01/02/2024."),
    {
        None: Message("Automatic"),
        "day": Message("Day first"),
        "month": Message("Month first"),
        "year": Message("Year first"),
    },
    advanced=True,
)
PREDICTION_INPUT = Layer(
    "PREDICTION_INPUT",
    Message("Places to predict at"),
    Message("Points or polygons to predict at, in any CRS, with the model's explanatory fields."),
    optional=True,
    advanced=True,
)
PREDICTION_FIELDS = Fields(
    "PREDICTION_FIELDS",
    Message("Fields for prediction"),
    Message(
        "Leave it empty if they are named as in the model. Otherwise list one for each explanatory field, then "
        "any for the exposure, time, trials and panel. Those with the model's names are matched by name, and the rest "
        "in order."
    ),
    of="PREDICTION_INPUT",
    advanced=True,
)
PREDICTION_TIME = Text(
    "PREDICTION_TIME",
    Message("Date to predict at"),
    Message(
        "One date for all the places, as 2024-12-31, or a number if the model's time is one. It takes the place of "
        "their time field, or else of the latest of the dates among their fields."
    ),
    advanced=True,
)
PREDICTION_DISTANCES = Layer(
    "PREDICTION_DISTANCES",
    Message("Distances from the places"),
    Message("For a model on a distance table: another, from each place's id to the ids of the model's features."),
    optional=True,
    advanced=True,
)
PREDICTION_ID_FIELD = Field(
    "PREDICTION_ID_FIELD",
    Message("ID field of the places"),
    Message("For the distances from them. By default it has the name of the model's own."),
    of="PREDICTION_INPUT",
    advanced=True,
)
SAVED_MODEL = FileToRead(
    "MODEL",
    Message("Saved model"),
    Message("A file that one of the fitting tools saved."),
    (Message("GWR models (*.gwr)"), Message("All files (*.*)")),
)

FIELDS = (INPUT, DEPENDENT, EXPLANATORY, CATEGORICAL, LOG_FIELDS, REFERENCE_LEVELS)
REGRESSION = (*FIELDS, MODEL_TYPE, EXPOSURE, TRIALS, WEIGHT, EVENT_LEVEL, DISPERSION, PANEL_FIELD, CURVED_FIELDS)
GLOBAL_TERMS = (GLOBAL_FIELDS, LOCAL_CATEGORIES)
COORDINATES = (X_FIELD, Y_FIELD, FIELDS_CRS, DECIMAL_MARK)
READING = (*COORDINATES, DATE_ORDER)
PREDICTION = (PREDICTION_INPUT, PREDICTION_FIELDS, PREDICTION_TIME, PREDICTION_DISTANCES, PREDICTION_ID_FIELD)
