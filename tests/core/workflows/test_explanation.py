"""One place explained, and the methods paragraph."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from gwr_toolbox.core import GwrError, explain_place, fit_global, fit_gwr, fit_learner, fit_mgwr, predict
from gwr_toolbox.core.workflows.analysis.references import REFERENCES
from support import data

COORDS, X, Y = data.base(300)


@pytest.mark.parametrize("place", [COORDS[7], np.array([4000.0, 6000])])
def test_the_weights_slopes_and_sway_are_those_of_a_naive_fit(place):
    fit, design = fit_gwr(COORDS, X, Y, bandwidth=60), np.column_stack([np.ones(300), X])
    distances = np.linalg.norm(COORDS - place, axis=1)
    weights = (1 - (distances / np.sort(distances)[59]) ** 2).clip(0) ** 2

    def slopes(w):
        return np.linalg.solve(design.T * w @ design, design.T * w @ Y)

    found = explain_place(fit, place)
    rows = found.to_dict()
    assert set(rows["INPUT_ID"]) == set(np.flatnonzero(weights > 1e-6))
    assert_allclose(rows["WEIGHT"], weights[rows["INPUT_ID"]])
    assert_allclose(list(found.coefficients.values()), slopes(weights))
    without = np.array([slopes(weights * (np.arange(300) != row))[1] for row in rows["INPUT_ID"]])
    assert_allclose(rows["SWAY_x1"] * found.core.standard_errors[1], slopes(weights)[1] - without, atol=1e-9)
    assert sum(found.parts.values()) == pytest.approx(design[distances.argmin()] @ slopes(weights))


def every_kind():
    (coords, fields, counts, people), (*panel, site) = data.counts(), data.panel()
    columns = {"a": X[:, 0], "b": np.exp(X[:, 1]), "kind": np.resize(["u", "v", "w"], 300)}
    return {
        "global": (fit_global, (COORDS, X, Y), {}),
        "mixed": (fit_gwr, (COORDS, columns, np.exp(Y)), {"log_y": True, "log_terms": ["b"], "kernel": "gaussian"}),
        "counts": (fit_gwr, (coords, fields, counts), {"family": "poisson", "exposure": people}),
        "binary": (fit_gwr, data.binary(), {"family": "binomial"}),
        "multiscale": (fit_mgwr, (COORDS, X, Y), {}),
        "panel": (fit_gwr, panel, {"panel": site}),
        "time": (fit_mgwr, (COORDS, X, Y), {"times": X[::-1, 0], "time_scales": [10, 500, 0], "bandwidths": [80] * 3}),
        "table": (fit_gwr, (COORDS, X, Y), {"distances": cdist(COORDS, COORDS), "resist_outliers": True}),
        "no field": (fit_gwr, (COORDS, None, Y), {}),
    }


@pytest.mark.parametrize("kind", every_kind())
def test_every_kind_of_model_is_explained_and_has_its_methods(kind):
    model, rows, options = every_kind()[kind]
    fit = model(*rows, **options)
    found = explain_place(fit, rows[0][20])
    row = found.core.fit.frame.order[found.core.row]
    assert (rows[0][row] == rows[0][20]).all()
    assert found.predicted == pytest.approx(fit.fitted[row])
    assert explain_place(fit, rows[0][20] + 0.01).predicted == pytest.approx(found.predicted, rel=1e-3)
    assert "Level here" in str(found)
    for each in found.core.relationships if fit.family.least_squares else ():
        x = each.x - np.average(each.x, weights=each.weights)
        slope = (each.weights * x * each.partial).sum() / (each.weights * x * x).sum()
        assert slope == pytest.approx(found.core.coefficients[each.term], rel=0.1)
    text, _, *references = fit.methods.split("\n")
    assert set(references) == {entry for key, entry in REFERENCES.items() if key in text}


def test_an_outlier_sways_it_most_and_a_learner_gets_a_linear_stand_in():
    y = Y + 30 * (np.arange(300) == X[:, 0].argmax())
    place = COORDS[X[:, 0].argmax()] + 200
    rows = explain_place(fit_gwr(COORDS, X, y, bandwidth=60), place).to_dict()
    assert rows["INPUT_ID"][rows["SWAY_x1"].argmax()] == X[:, 0].argmax()
    learner = fit_learner(COORDS, X, Y, learner="linear", bandwidth=60)
    found = explain_place(learner, COORDS[3])
    assert "explains linear GWR" in str(found)
    assert found.predicted == pytest.approx(predict(fit_gwr(COORDS, X, Y, bandwidth=60), COORDS, X).mean[3])
    assert "machine learning (linear" in learner.methods


def test_a_place_that_cannot_be_explained_says_why():
    fit = fit_gwr(COORDS, X, Y, adaptive=False, bandwidth=3000)
    with pytest.raises(GwrError, match="No feature is within the bandwidth"):
        explain_place(fit, [1e6, 0])
    with pytest.raises(GwrError, match="one point"):
        explain_place(fit, COORDS[:2])


def test_the_paragraph_states_this_run_and_the_docs_list_its_references():
    options = {"kernel": "tricube", "errors": "classic", "significance": "da-silva-fotheringham", "criterion": "cv"}
    fit = fit_gwr(COORDS, X, Y, global_terms=[1], **options)
    for words in (
        "tricube",
        f"{fit.bandwidth:g} neighbors",
        "cross-validation",
        "x2 was held",
        "independent noise",
        "da Silva",
    ):
        assert words in fit.methods
    page = re.sub(r"\s+", " ", (data.ROOT / "docs" / "methods.md").read_text())
    assert not [key for key, entry in REFERENCES.items() if entry not in page]
