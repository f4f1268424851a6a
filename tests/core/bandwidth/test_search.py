import numpy as np
import pytest

from gwr_toolbox.core import GwrError, fit_gwr
from support import data, oracle


def wavy(n, seed, length):
    (coords, X, _), random = (data.clustered if seed % 2 else data.base)(n, seed), np.random.default_rng(seed + 9)
    return coords, X, np.sin(coords[:, 0] / length) + np.cos(coords[:, 1] / length) * X[:, 0] + random.standard_t(4, n)


@pytest.mark.parametrize(("seed", "length"), list(enumerate([300, 600, 1500, 3000, 6000, 1e9])))
@pytest.mark.parametrize("adaptive", [True, False])
def test_automatic_is_as_good_as_exhaustive(seed, length, adaptive):
    rows = wavy(450, seed, length)
    fit = fit_gwr(*rows, adaptive=adaptive)
    every = fit_gwr(*rows, adaptive=adaptive, search="intervals", step=1 if adaptive else fit.core.range.high / 400)
    assert fit.aicc <= every.aicc + 0.5


def test_fine_structure_is_found_beside_a_broad_one():
    coords, X, y = data.base(4000, noise=0.3)
    fit = fit_gwr(coords, X, y + np.sin(coords[:, 0] / 200) * np.sin(coords[:, 1] / 200) * 1.5)
    assert fit.bandwidth < 40
    counts = np.random.default_rng(0).poisson(np.exp(X[:, 0] * coords[:, 0] / 2e4 + np.sin(coords / 220).prod(1) * 2.5))
    assert fit_gwr(coords, X, counts, family="poisson").bandwidth < 60


@pytest.mark.parametrize("criterion", ["aicc", "cv", "aic", "bic"])
def test_each_criterion_follows_its_definition(criterion):
    coords, X, y = data.base()
    fit = fit_gwr(coords, X, y, criterion=criterion, search="intervals", min_bandwidth=20, max_bandwidth=120, step=25)
    scores = []
    for score in fit.core.trail:
        naive = oracle.gwr(coords, X, y, bandwidth=score.bandwidth)
        errors, trace = y - naive.fitted, naive.influence.sum()
        misfit = 200 * (np.log(2 * np.pi * np.mean(errors**2)) + 1)
        cv = np.mean((errors / (1 - naive.influence)) ** 2)
        scores.append(
            {"aicc": naive.aicc, "cv": cv, "aic": misfit + 2 * (trace + 1), "bic": misfit + (trace + 1) * np.log(200)}[
                criterion
            ]
        )
        assert getattr(score, criterion) == pytest.approx(scores[-1])
    assert [score.bandwidth for score in fit.core.trail] == [20, 45, 70, 95, 120]
    assert fit.bandwidth == fit.core.trail[np.argmin(scores)].bandwidth
    assert getattr(fit.summary, criterion) == pytest.approx(min(scores))


@pytest.mark.parametrize("adaptive", [True, False])
def test_golden_section_finds_a_smooth_minimum(adaptive):
    rows = data.base(1200)
    golden = fit_gwr(*rows, search="golden", adaptive=adaptive)
    assert golden.aicc < fit_gwr(*rows, adaptive=adaptive).aicc + 1
    assert len(golden.core.trail) < 25
    assert not adaptive or (golden.core.range.low, golden.core.range.high) == (20, 1000)


def test_golden_section_says_when_its_range_is_inverted():
    coords, X, y = data.base(1500)
    coords[0] = 90_000
    assert "automatic range" in data.said(fit_gwr(coords, X, y, search="golden", adaptive=False).warnings)


def test_an_optimum_on_a_limit_is_reported():
    assert "upper limit" in data.said(fit_gwr(*data.base(), max_bandwidth=35).warnings)
    assert "lower limit" in data.said(fit_gwr(*data.base(), min_bandwidth=150).warnings)
    assert not fit_gwr(*data.base()).warnings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bandwidth": 5000}, "choose a distance band"),
        ({"bandwidth": 0}, "must be positive"),
        ({"min_bandwidth": 90, "max_bandwidth": 50}, "above the maximum"),
        ({"search": "intervals", "adaptive": False, "step": 0.01}, "larger step"),
        ({"bandwidth": 0.001, "adaptive": False}, "by itself alone"),
        ({"max_bandwidth": 3}, "fits the data exactly"),
        ({"kernel": "round"}, "must be one of"),
    ],
)
def test_impossible_settings_name_the_cure(options, message):
    with pytest.raises(GwrError, match=message):
        fit_gwr(*data.base(), **options)
