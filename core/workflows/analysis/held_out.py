"""Models side by side, by their held-out errors."""

import math
from dataclasses import dataclass

from ...support.messages import Message
from ...support.numerals import aligned, number
from .base import Cell, Table

MEASURES: dict[str, tuple[Cell, Message]] = {
    "RMSE": ("RMSE", Message("The root mean squared error. Lower is better.")),
    "MAE": ("MAE", Message("The mean absolute error. Lower is better.")),
    "R2": ("R²", Message("The share of the variation that is predicted. Higher is better.")),
    "DEVIANCE": (Message("Deviance"), Message("The misfit, as the model type measures it. Lower is better.")),
    "LOG_LOSS": (Message("Log loss"), Message("It punishes confident mistakes most. Lower is better.")),
    "BRIER": (Message("Brier score"), Message("The mean squared error of the probabilities. Lower is better.")),
    "ACCURACY": (Message("Accuracy"), Message("The share whose likeliest class is the right one. Higher is better.")),
    "MEDIAN_RATIO": (Message("Median ratio"), Message("Predicted over observed. Assessors ask for 0.90 to 1.10.")),
    "COD": ("COD", Message("The ratios' mean distance from their median, in percent of it. Lower is more uniform.")),
    "PRD": ("PRD", Message("Above 1, low values are overvalued against high ones. Assessors ask for 0.98 to 1.03.")),
    "PRB": ("PRB", Message("The ratio's change when the value doubles. Assessors ask for -0.05 to 0.05.")),
    "AUC": ("AUC", Message("The chance that a 1 gets a higher probability than a 0. Higher is better.")),
}


@dataclass(frozen=True)
class Contest:
    entries: list[tuple[Message, dict[str, float]]]
    """Each model's name and measures."""

    def ranking(self) -> Message:
        ranked = sorted(self.entries, key=lambda entry: entry[1]["RMSE"])
        listed = [Message("{name} ({value})", name=name, value=number(found["RMSE"])) for name, found in ranked]
        return Message("From the lowest held-out error (RMSE) to the highest: {listed}.", listed=listed)

    def table(self) -> Table:
        """Its last column explains the row."""
        names, measures = zip(*self.entries, strict=True)
        rows = [
            [MEASURES[key][0], *aligned([each.get(key, math.nan) for each in measures], 4), MEASURES[key][1]]
            for key in measures[0]
        ]
        return [Message("Held-out score"), *names, ""], rows
