"""The groups of parameters that tools share, so that one idea has one name and one help text.

Choices are in the order of `core.settings.CHOICES`, and only ever grow at the end.
"""

from qgis.core import (
    Qgis,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputString,
    QgsProcessingParameterCrs,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
)

from ..base import Definition
from ..text import tr
from .kinds import (
    Parameter,
    advanced,
    choice,
    field,
    helped,
    integer,
    real,
    results,
    sink,
    source,
    string,
    switch,
)


def input_layer() -> Parameter:
    return source(
        "INPUT",
        tr("Input layer"),
        tr("Points, lines or polygons in any CRS, located at their centroids; or a table with X and Y fields."),
    )


def data(*, counts: bool = True) -> list[Parameter]:
    types = [tr("Continuous (Gaussian)"), tr("Binary (logistic)"), tr("Count (Poisson or negative binomial)")]
    exposure = field(
        "EXPOSURE",
        tr("Exposure (count models)"),
        tr("The population, area or expected count that each count arises from. Give it raw, not as a logarithm."),
    )
    return [
        input_layer(),
        field(
            "DEPENDENT",
            tr("Dependent field"),
            tr("What the model explains. Features without a value stay in the output, with the reason in STATUS."),
            optional=False,
        ),
        field(
            "EXPLANATORY",
            tr("Explanatory fields"),
            tr("What may explain it. Numbers stored as text are read as numbers. An intercept is always added."),
            many=True,
            optional=False,
        ),
        choice(
            "MODEL_TYPE",
            tr("Model type"),
            tr("Continuous for measurements, binary for two outcomes such as 0 and 1, count for numbers of events."),
            types if counts else [tr("Continuous (regression)"), tr("Binary (classification)")],
        ),
        *([exposure] if counts else []),
        *advanced(
            string(
                "EVENT_LEVEL",
                tr("Event (binary models)"),
                tr(
                    "The value of the dependent field whose probability is modeled. By default 1, true or yes, or "
                    "the later of two words in the alphabet."
                ),
            )
        ),
    ]


def kernel() -> Parameter:
    return choice(
        "KERNEL",
        tr("Kernel"),
        tr(
            "How weight falls with distance. Bisquare, tricube and boxcar reach zero at the bandwidth. The others "
            "never do, so their bandwidths are smaller and their fits slower."
        ),
        [tr("Bisquare"), tr("Gaussian"), tr("Gaussian (ArcGIS form)"), tr("Exponential"), tr("Tricube"), tr("Boxcar")],
    )


def neighborhood() -> list[Parameter]:
    return [
        choice(
            "NEIGHBORHOOD",
            tr("Neighborhood"),
            tr(
                "A number of neighbors widens where features are sparse, and suits most data. A distance band is "
                "the same size everywhere, and suits evenly spread features."
            ),
            [tr("Number of neighbors"), tr("Distance band")],
        ),
        kernel(),
    ]


def bandwidth() -> Parameter:
    return real(
        "BANDWIDTH",
        tr("Bandwidth (empty to search)"),
        tr(
            "A number of neighbors, the feature itself included, or a distance in meters. With a distance table "
            "it is in the table's unit, and without a CRS in the layer's own."
        ),
    )


def criterion() -> Parameter:
    return choice(
        "CRITERION",
        tr("Criterion"),
        tr("What the search minimizes. AICc balances fit against complexity; BIC prefers wider bandwidths."),
        ["AICc", tr("Cross-validation"), "AIC", "BIC"],
    )


def search() -> list[Parameter]:
    return advanced(
        choice(
            "SEARCH",
            tr("Search method"),
            tr(
                "Automatic scans from local to global and refines. Golden section is the classic method, and can "
                "stop at a local minimum. Manual intervals try every step between the limits."
            ),
            [tr("Automatic"), tr("Golden section"), tr("Manual intervals")],
        ),
        criterion(),
        real(
            "STEP", tr("Step for manual intervals"), tr("In neighbors or meters. By default, a twentieth of the range.")
        ),
    )


def limits() -> list[Parameter]:
    return advanced(
        real("MIN_BANDWIDTH", tr("Minimum bandwidth"), tr("The smallest to try, in neighbors or meters.")),
        real("MAX_BANDWIDTH", tr("Maximum bandwidth"), tr("The largest to try, in neighbors or meters.")),
        integer(
            "NEIGHBOR_LIMIT",
            tr("Neighbor limit"),
            tr("Keeps only the nearest so many features in each window, as ArcGIS does at 1,000. By default, all."),
            minValue=2,
        ),
    )


def categories() -> list[Parameter]:
    return advanced(
        field(
            "CATEGORICAL",
            tr("Categorical fields"),
            tr(
                "Text or coded fields, whether or not they are among the explanatory ones. Each level but the "
                "reference becomes a term of its own. At most 100 levels."
            ),
            many=True,
        ),
        string(
            "REFERENCE_LEVELS",
            tr("Reference levels"),
            tr("One per categorical field, separated by semicolons. By default, each field's most frequent level."),
        ),
    )


def global_terms() -> list[Parameter]:
    return advanced(
        field(
            "GLOBAL_FIELDS",
            tr("Global fields"),
            tr(
                "Fields with one coefficient for the whole area, whether or not they are among the explanatory "
                "ones. Use it for a field that is constant within some windows, such as a region."
            ),
            many=True,
        ),
        switch(
            "LOCAL_CATEGORIES",
            tr("Let categorical effects vary locally"),
            tr("Categories are global by default, since most windows lack some of the levels."),
        ),
    )


def standardize() -> list[Parameter]:
    return advanced(
        switch(
            "STANDARDIZE",
            tr("Also give standardized coefficients"),
            tr("Adds a Z_ field for each coefficient, in standard deviations, so that their sizes can be compared."),
        )
    )


def dispersion() -> list[Parameter]:
    return advanced(
        choice(
            "DISPERSION",
            tr("Dispersion (count models)"),
            tr(
                "Counts often vary more than Poisson allows, and Poisson then invents local effects. Automatic "
                "tests for that, and fits a negative binomial if it finds it."
            ),
            [tr("Automatic"), "Poisson", tr("Negative binomial")],
        )
    )


def significance() -> list[Parameter]:
    return advanced(
        choice(
            "SIGNIFICANCE",
            tr("Significance"),
            tr(
                "Map-wide keeps to alpha the chance that a field with no effect is marked anywhere. The da "
                "Silva-Fotheringham correction, usual in papers, marks one on about a quarter of such maps."
            ),
            [tr("Map-wide"), "da Silva-Fotheringham", tr("Uncorrected")],
        )
    )


def alpha() -> list[Parameter]:
    help_text = tr("The level of tests, and one minus the coverage of prediction intervals.")
    return advanced(real("ALPHA", tr("Alpha"), help_text, 0.05, minValue=0.001, maxValue=0.5))


def seed() -> list[Parameter]:
    help_text = tr("Starts the random numbers. The same seed gives the same result.")
    return advanced(integer("SEED", tr("Random seed"), help_text, 0, maxValue=2**31 - 1))


def coordinates() -> list[Parameter]:
    return advanced(
        field(
            "X_FIELD", tr("X field"), tr("Easting or longitude. It locates the rows of a table, or replaces centroids.")
        ),
        field("Y_FIELD", tr("Y field"), tr("Northing or latitude, to go with the X field.")),
        helped(
            QgsProcessingParameterCrs("FIELDS_CRS", tr("CRS of the X and Y fields"), optional=True),
            tr("By default the layer's own, or WGS 84 for fields named like longitude and latitude."),
        ),
    )


def decimal_mark() -> list[Parameter]:
    help_text = tr("Only for numbers in text that could be read either way, such as 1.033 among whole numbers.")
    return advanced(choice("DECIMAL_MARK", tr("Decimal mark"), help_text, [tr("Automatic"), tr("Point"), tr("Comma")]))


def date_order() -> list[Parameter]:
    help_text = tr("Only for dates in text that could be read either way, such as 01/02/2024.")
    orders = [tr("Automatic"), tr("Day first"), tr("Month first"), tr("Year first")]
    return advanced(choice("DATE_ORDER", tr("Order of dates"), help_text, orders))


def time_field() -> Parameter:
    return field(
        "TIME_FIELD",
        tr("Time field"),
        tr("A date, a date and time, or a number. Features are then near if they are close in both space and time."),
    )


def id_field(*, optional: bool) -> Parameter:
    help_text = tr("The field whose values stand for the features in the distance table. They must be unique.")
    return field("ID_FIELD", tr("ID field"), help_text, optional=optional)


def other_distances() -> list[Parameter]:
    return advanced(
        time_field(),
        *date_order(),
        real(
            "TIME_SCALE",
            tr("Time scale (empty to search)"),
            tr("The meters that one day is worth, or one unit of a numeric time field."),
        ),
        source(
            "DISTANCES",
            tr("Distance table"),
            tr(
                "Replaces straight lines. It has the columns origin_id, destination_id and distance, or comes from "
                "QGIS's Distance matrix tool. A missing pair is unreachable."
            ),
            optional=True,
        ),
        id_field(optional=True),
    )


def prediction_fields(layer: str) -> Parameter:
    return field(
        "PREDICTION_FIELDS",
        tr("Fields for prediction"),
        tr(
            "Leave it empty if they are named as in the model. Otherwise list one for each explanatory field, then "
            "any for the exposure and time. Those with the model's names are matched by name, and the rest in order."
        ),
        of=layer,
        many=True,
    )


def prediction() -> list[Parameter]:
    help_text = tr("Points or polygons to predict at, in any CRS, with the model's explanatory fields.")
    return advanced(
        source("PREDICTION_INPUT", tr("Places to predict at"), help_text, optional=True),
        prediction_fields("PREDICTION_INPUT"),
    )


def grid() -> list[Parameter]:
    return advanced(
        real(
            "CELL_SIZE",
            tr("Raster cell size"),
            tr(
                "In the units of the raster's CRS. By default about 300 cells span the layer, and a prediction "
                "follows its first predictor raster."
            ),
        ),
        helped(
            QgsProcessingParameterExtent("EXTENT", tr("Raster extent"), optional=True),
            tr("By default, that of the layer or of the first predictor raster."),
        ),
        string(
            "RASTER_TIME",
            tr("Raster date (space-time models)"),
            tr("The date, as 2024-12-31, or the number that rasters show. By default, the data's median."),
        ),
    )


def report() -> list[Parameter]:
    return [
        *advanced(
            switch(
                "LAYOUT",
                tr("Add the report's charts to the project"),
                tr("As a print layout, which is saved with the project."),
                default=True,
            )
        ),
        helped(
            QgsProcessingParameterFileDestination("REPORT", tr("Report"), tr("HTML files (*.html)"), optional=True),
            tr("One self-contained page with the findings, tables and charts."),
        ),
    ]


def fit_outputs(label: str) -> list[Definition]:
    model = QgsProcessingParameterFileDestination(
        "MODEL", tr("Saved model"), tr("GWR models (*.gwr)"), optional=True, createByDefault=False
    )
    return [
        sink("OUTPUT", label, tr("Every input feature with its results, styled on the residuals.")),
        *report(),
        sink(
            "PREDICTION_OUTPUT",
            tr("Predictions"),
            tr("The places to predict at, with predictions, standard errors and intervals."),
            optional=True,
        ),
        helped(
            model,
            tr(
                "For predicting and validating later. It holds the training rows, with their locations and values, "
                "so share it only as you would the data."
            ),
        ),
        *results(FEATURES_USED=tr("Features used")),
        QgsProcessingOutputString("CONFIG_HASH", tr("Configuration hash")),
    ]


def fit_figures() -> list[Definition]:
    return list(
        results(
            AICC="AICc",
            R2="R²",
            ADJ_R2=tr("Adjusted R²"),
            DEVIANCE_EXPLAINED=tr("Deviance explained"),
            GLOBAL_AICC=tr("AICc of the global model"),
            MORAN_I=tr("Moran's I of the residuals"),
        )
    )


def accuracy_figures() -> list[Definition]:
    labels = {
        "RMSE": "RMSE",
        "MAE": "MAE",
        "R2": "R²",
        "DEVIANCE": tr("Deviance"),
        "LOG_LOSS": tr("Log loss"),
        "BRIER": tr("Brier score"),
        "AUC": "AUC",
    }
    beside = {f"GLOBAL_{name}": tr("{score} of the global model").format(score=label) for name, label in labels.items()}
    return list(results(**labels, **beside))


def coefficient_rasters() -> list[Definition]:
    folder = QgsProcessingParameterFolderDestination(
        "RASTERS", tr("Coefficient rasters"), optional=True, createByDefault=False
    )
    return [
        *grid(),
        helped(folder, tr("A folder for GeoTIFFs of each coefficient and its standard error, fitted at every cell.")),
        QgsProcessingOutputMultipleLayers("RASTER_LAYERS", tr("All coefficient rasters")),
        QgsProcessingOutputRasterLayer("FIRST_RASTER", tr("Raster of the first field's coefficient")),
    ]


def saved_model() -> Parameter:
    filters = tr("GWR models (*.gwr)") + ";;" + tr("All files (*.*)")
    definition = QgsProcessingParameterFile("MODEL", tr("Saved model"), fileFilter=filters)
    return helped(definition, tr("A file that one of the fitting tools saved."))


def table_reach() -> list[Parameter]:
    return [
        integer(
            "NEIGHBORS",
            tr("Nearest features to keep"),
            tr("For each feature, with any ties. If this and the limit are both empty, 200."),
            minValue=1,
        ),
        real(
            "MAX_DISTANCE",
            tr("Distance limit"),
            tr("Keeps only pairs within it: meters, minutes if there is a speed field, or steps between polygons."),
        ),
    ]


def table_outputs() -> list[Definition]:
    return [
        sink(
            "OUTPUT",
            tr("Distance table"),
            tr("The columns origin_id, destination_id and distance, for the fitting tools' distance table."),
            Qgis.ProcessingSourceType.Vector,
        ),
        *results(PAIRS=tr("Number of pairs"), CUT_OFF=tr("Features that are cut off")),
    ]
