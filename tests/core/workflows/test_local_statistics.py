"""Local statistics against a naive computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from gwr_toolbox.core import GwrError, local_statistics
from support import data

COORDS, X, Y = data.clustered(250)
FIELDS = {"a": 1e6 + X[:, 0], "b": np.exp(X[:, 1]), "c": np.round(Y)}
KERNELS = {
    "bisquare": lambda u: (1 - u**2).clip(0) ** 2,
    "tricube": lambda u: (1 - u**3).clip(0) ** 3,
    "boxcar": lambda u: 1.0 * (u <= 1),
    "gaussian": lambda u: np.exp(-(u**2) / 2),
    "exponential": lambda u: np.exp(-u),
}


def naive(weights):
    found = {}
    for w in weights / weights.sum(1, keepdims=True):
        gaps = {name: values - w @ values for name, values in FIELDS.items()}
        sd = {name: np.sqrt(w @ each**2) for name, each in gaps.items()}
        own = {"COR_a_c": w @ (gaps["a"] * gaps["c"]) / sd["a"] / sd["c"]}
        for name, values in FIELDS.items():
            order = np.argsort(values)
            low, middle, high = values[order][w[order].cumsum().searchsorted(np.array([0.25, 0.5, 0.75]) - 1e-12)]
            own |= {f"MEAN_{name}": w @ values, f"SD_{name}": sd[name], f"MEDIAN_{name}": middle}
            own |= {f"SKEW_{name}": w @ gaps[name] ** 3 / sd[name] ** 3, f"IQR_{name}": high - low}
        for name, value in own.items():
            found.setdefault(name, []).append(value)
    return found


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ["neighbors", "band", "weights", "time", "table"])
def test_they_match_a_naive_computation(kernel, kind):
    times, weights = np.random.default_rng(1).random(250), data.case_weights(250)
    distances = cdist(*[np.column_stack([COORDS, times * 3000 * (kind == "time")])] * 2)
    options = {
        "band": {"adaptive": False, "bandwidth": 6000},
        "weights": {"weights": weights},
        "time": {"times": times, "time_scale": 3000},
        "table": {"distances": distances},
    }.get(kind, {})
    radii = 6000 if kind == "band" else np.sort(distances, axis=1)[:, [39]]
    found = local_statistics(COORDS, FIELDS, kernel=kernel, **{"bandwidth": 40} | options).to_dict()
    for name, values in naive(KERNELS[kernel](distances / radii) * options.get("weights", 1)).items():
        assert_allclose(found[name], values, rtol=1e-7, atol=1e-7, err_msg=name)


def test_a_correlation_that_changes_sign_is_found_and_a_placebo_is_not():
    coords, X, _ = data.base(1000)
    y = np.tanh((coords[:, 0] - 5000) / 1000) * X[:, 0] + np.random.default_rng(5).normal(0, 0.7, 1000)
    found = local_statistics(coords, {"x": X[:, 0], "y": y, "placebo": np.exp(X[:, 1])})
    fields, turned = found.to_dict(), local_statistics(coords, {"y": y, "x": X[:, 0]}).to_dict()
    assert fields["SIG_x_y"][coords[:, 0] > 8000].mean() > 0.9 < -fields["SIG_x_y"][coords[:, 0] < 2000].mean()
    assert not fields["SIG_y_placebo"].any()
    assert_array_equal(fields["SIG_x_y"] != 0, fields["P_x_y"] < 0.05)
    assert_allclose(turned["P_y_x"], fields["P_x_y"], atol=1e-9)
    assert "negative in others: the correlation of x with y" in str(found)


@pytest.mark.parametrize("options", [{}, {"adaptive": False}, {"kernel": "gaussian", "adaptive": False}])
def test_the_default_window_is_about_as_steady_for_any_kernel_or_neighborhood(options):
    coords, X, _ = data.base(2500)
    assert 0.06 < local_statistics(coords, X[:, 0], **options).to_dict()["MEAN_x1"].std() < 0.13


def test_flat_windows_twins_gaps_and_tiny_windows():
    coords, X, _ = data.base(300)
    flat, gappy = np.where(coords[:, 0] < 5000, 0.1, X[:, 1]), np.where(np.arange(300) == 7, np.nan, X[:, 0])
    fields = local_statistics(coords, {"a": gappy, "twin": -2 * X[:, 0], "flat": flat}, bandwidth=30).to_dict()
    west = (coords[:, 0] < 2000) & (np.arange(300) != 7)
    assert set(fields["STATUS"][west]) == {"flat does not vary here"}
    assert not fields["SD_flat"][west].any()
    assert np.isnan([fields[name][west] for name in ("SKEW_flat", "COR_a_flat", "SIG_a_flat")]).all()
    assert (fields["SIG_a_twin"][west] == -1).all()
    assert fields["STATUS"][7] == "a is missing"
    assert not np.nansum(local_statistics(coords, X, bandwidth=3).to_dict()["SIG_x1_x2"])


def test_what_is_no_number_is_named():
    for fields, words in (
        ({}, "at least one"),
        ({"a": Y, "b": ["u", "v"] * 125}, "Leave out b"),
        ({"b": ["u", "v"] * 125}, "Leave out b"),
    ):
        with pytest.raises(GwrError, match=words):
            local_statistics(COORDS, fields)
    with pytest.raises(GwrError, match="at most 20"):
        local_statistics(COORDS, np.random.default_rng(0).random((250, 21)))
